/** Admission policies and their bindings, in the shape of their YAML. */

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

/** What every kind of admission policy has. Code that needs no more than this works for them all. */
export interface AnyPolicyManifest<Kind extends string = string, Spec = unknown> {
  readonly apiVersion: string;
  readonly kind: Kind;
  readonly metadata: ManifestMetadata;
  readonly spec: Spec & {
    readonly failurePolicy?: FailurePolicy;
    readonly paramKind?: { readonly apiVersion: string; readonly kind: string };
    readonly matchConstraints: MatchResources;
    readonly matchConditions?: readonly NamedExpression[];
    readonly variables?: readonly NamedExpression[];
  };
}

/** What the binding of every kind of admission policy has. */
export interface AnyBindingManifest<Kind extends string = string, Spec = unknown> {
  readonly apiVersion: string;
  readonly kind: Kind;
  readonly metadata: ManifestMetadata;
  readonly spec: Spec & {
    readonly policyName: string;
    readonly paramRef?: ParamRef;
    readonly matchResources?: MatchResources;
  };
}

export type PolicyManifest = AnyPolicyManifest<
  'ValidatingAdmissionPolicy',
  {
    readonly validations?: readonly Validation[];
    readonly auditAnnotations?: readonly { readonly key: string; readonly valueExpression: string }[];
  }
>;

export type BindingManifest = AnyBindingManifest<
  'ValidatingAdmissionPolicyBinding',
  { readonly validationActions: readonly ValidationAction[] }
>;

export type ReinvocationPolicy = 'Never' | 'IfNeeded';

/** One step of a mutating policy. It has the one field that its `patchType` names. */
export interface Mutation {
  readonly patchType: 'ApplyConfiguration' | 'JSONPatch';
  readonly applyConfiguration?: { readonly expression: string };
  readonly jsonPatch?: { readonly expression: string };
}

export type MutatingPolicyManifest = AnyPolicyManifest<
  'MutatingAdmissionPolicy',
  { readonly mutations: readonly Mutation[]; readonly reinvocationPolicy: ReinvocationPolicy }
>;

export type MutatingBindingManifest = AnyBindingManifest<'MutatingAdmissionPolicyBinding', object>;
