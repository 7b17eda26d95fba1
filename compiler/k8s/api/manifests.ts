/** ValidatingAdmissionPolicy and its Binding, in the shape of their YAML. */

export type Operation = 'CREATE' | 'UPDATE' | 'DELETE' | 'CONNECT';
export type ValidationAction = 'Deny' | 'Warn' | 'Audit';
export type FailurePolicy = 'Fail' | 'Ignore';
export type MatchPolicy = 'Equivalent' | 'Exact';
export type Scope = 'Namespaced' | 'Cluster';
export type Reason = 'Forbidden' | 'Invalid' | 'RequestEntityTooLarge';

export interface LabelSelector {
  readonly matchLabels?: Readonly<Record<string, string>>;
  readonly matchExpressions?: readonly {
    readonly key: string;
    readonly operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
    readonly values?: readonly string[];
  }[];
}

export interface ResourceRule {
  readonly apiGroups: readonly string[];
  readonly apiVersions: readonly string[];
  readonly operations: readonly (Operation | '*')[];
  readonly resources: readonly string[];
  readonly resourceNames?: readonly string[];
  readonly scope?: Scope | '*';
}

export interface MatchResources {
  readonly matchPolicy?: MatchPolicy;
  readonly namespaceSelector?: LabelSelector;
  readonly objectSelector?: LabelSelector;
  readonly resourceRules?: readonly ResourceRule[];
  readonly excludeResourceRules?: readonly ResourceRule[];
}

export interface ParamRef {
  readonly name?: string;
  readonly namespace?: string;
  readonly selector?: LabelSelector;
  readonly parameterNotFoundAction?: 'Allow' | 'Deny';
}

export interface ManifestMetadata {
  readonly name: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
}

export interface NamedExpression {
  readonly name: string;
  readonly expression: string;
}

export interface Validation {
  readonly expression: string;
  readonly message?: string;
  readonly messageExpression?: string;
  readonly reason?: Reason;
}

export interface PolicyManifest {
  readonly apiVersion: string;
  readonly kind: 'ValidatingAdmissionPolicy';
  readonly metadata: ManifestMetadata;
  readonly spec: {
    readonly failurePolicy?: FailurePolicy;
    readonly paramKind?: { readonly apiVersion: string; readonly kind: string };
    readonly matchConstraints: MatchResources;
    readonly matchConditions?: readonly NamedExpression[];
    readonly variables?: readonly NamedExpression[];
    readonly validations?: readonly Validation[];
    readonly auditAnnotations?: readonly { readonly key: string; readonly valueExpression: string }[];
  };
}

export interface BindingManifest {
  readonly apiVersion: string;
  readonly kind: 'ValidatingAdmissionPolicyBinding';
  readonly metadata: ManifestMetadata;
  readonly spec: {
    readonly policyName: string;
    readonly validationActions: readonly ValidationAction[];
    readonly paramRef?: ParamRef;
    readonly matchResources?: MatchResources;
  };
}
