import {
  callersOf,
  usualOperationsOf,
  type CallSite,
  type ConditionContext,
  type Context,
  type FailurePolicy,
  type JsonMap,
  type KubernetesObject,
  type LabelSelector,
  type MatchPolicy,
  type MessageContext,
  type NamespaceObject,
  type ObjectOf,
  type Operation,
  type ParamRef,
  type Reason,
  type Resource,
  type Target,
  type UsualOperationOf,
  type ValidationAction,
} from '#k8s/api';

/** A function's result counts as JavaScript's `if` would count it. */
export type Predicate<C> = (context: C) => boolean | null | undefined;

/** What the context is sure to hold, given a policy's resources. */
export type SureContext<R> = ([R] extends [Namespaced<R>] ? { readonly namespaceObject: NamespaceObject } : unknown) &
  ([UsualOperationOf<R>] extends ['UPDATE'] ? { readonly oldObject: ObjectOf<R> } : unknown);

type Namespaced<R> = R extends { readonly scope: 'Namespaced' }
  ? R
  : ObjectOf<R> extends { readonly metadata: { readonly namespace: string } }
    ? R
    : never;

/**
 * The type of `request.operation` in a policy that names no `operations`. CREATE and UPDATE stay together, so that a
 * rule which tests for either fits every resource that is written.
 */
export type DefaultOperation<R> =
  UsualOperationOf<R> extends infer O ? (O extends 'CONNECT' ? O : 'CREATE' | 'UPDATE') : never;

/** From least to most grave, as a PolicyReport has them. */
export type PolicySeverity = 'info' | 'low' | 'medium' | 'high' | 'critical';

/** What reports say of a policy, a rule or a step. None of it changes a verdict. */
export interface Details {
  /** What it asks for, and why. */
  readonly description?: string;
  /** A rule or step that gives none has its policy's. */
  readonly severity?: PolicySeverity;
  /** The URL of a page that says more. A rule or step that gives none has its policy's. */
  readonly link?: string;
}

/** `S` is what the policy's resources add to the context, such as a `namespaceObject` that is not null. */
export interface Rule<
  T = KubernetesObject,
  O extends Operation = 'CREATE' | 'UPDATE',
  P = unknown,
  S = unknown,
> extends Details {
  /** True admits the request. */
  readonly check: Predicate<Context<T, O, P> & S>;
  /** One line that tells the user what to change. */
  readonly message?: string | ((context: MessageContext<T, O, P> & S) => string);
  /** `Invalid` (422) unless given. */
  readonly reason?: Reason;
  /** Lets an object that already broke this rule be updated. */
  readonly onlyNewViolations?: boolean;
  /** Such as `['Warn']` for a new rule. Where a binding's actions are milder, they apply. It is emitted as a policy of its own. */
  readonly actions?: readonly ValidationAction[];
}

/** Which requests a policy, or one of its bindings, concerns. */
export interface Matching {
  readonly exclude?: readonly Target[];
  readonly namespaceSelector?: LabelSelector;
  readonly objectSelector?: LabelSelector;
  /** `Equivalent` unless given. */
  readonly matchPolicy?: MatchPolicy;
}

export interface Labelled {
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
}

export interface Binding extends Matching, Labelled {
  /** The policy's name unless given, with `-2`, `-3`… after the first binding. */
  readonly name?: string;
  /** `['Deny']` unless given. */
  readonly actions?: readonly ValidationAction[];
  /** A part of the policy's resources. */
  readonly resources?: readonly Target[];
  /** Where `params` come from. `parameterNotFoundAction` is `Deny` unless given or the binding denies nothing. */
  readonly paramRef?: ParamRef;
}

/** What must hold for every request that the policy's resources and operations cover. */
export type Invariant<C> = ({ readonly denies: Predicate<C> } | { readonly admits: Predicate<C> }) & {
  /** Why it is acceptable that the solver cannot decide this. The warning then gives this reason. */
  readonly acceptUnknown?: string;
};

/** Whom an exception is for. Every field that is given has to match. */
export interface ExceptionSubject {
  readonly user?: string;
  readonly group?: string;
  /** `namespace/name` */
  readonly serviceAccount?: string;
  /** The object's namespace. */
  readonly namespace?: string;
  /** Labels that the object's namespace has. */
  readonly namespaceLabels?: Readonly<Record<string, string>>;
  /** The object's whole name, with no wildcards. A workload's ReplicaSets, Jobs and Pods count as that workload. */
  readonly name?: string;
  /** The start of the object's name. */
  readonly namePrefix?: string;
  /** Labels that the object has. Where the policy also matches a workload's Pods, they are read from its Pod template. */
  readonly labels?: Readonly<Record<string, string>>;
}

/** Frees one subject from one rule, for a while. */
export interface Exception {
  readonly rule: string;
  readonly subject: ExceptionSubject;
  readonly reason: string;
  /** The last day, as `YYYY-MM-DD`. */
  readonly until: string;
  /** Names of the config's environments. Unless given, it holds in all of them. */
  readonly environments?: readonly string[];
}

/** `true` is all of them. A name is `exemptNamespaces`, `namespaceSelector`, `objectSelector`, or that of a default condition. */
export type DefaultsToSkip = true | readonly string[];

export interface PolicySpec<R extends Target, O extends Operation, P> extends Matching, Labelled, Details {
  readonly name: string;
  readonly resources: readonly R[];
  /** CREATE and UPDATE unless given. A subresource that is never updated gets its own, such as CONNECT for `PodExec`. */
  readonly operations?: readonly O[];
  readonly params?: Resource<P>;
  /** Param objects that are tested and emitted with the policy. */
  readonly paramObjects?: readonly ParamObject<NoInfer<P>>[];
  /** `Fail` unless given. */
  readonly failurePolicy?: FailurePolicy;
  /** Match conditions: the policy applies only where all of them hold. */
  readonly when?: Readonly<Record<string, Predicate<ConditionContext<ObjectOf<NoInfer<R>>, NoInfer<O>, NoInfer<P>>>>>;
  /** Those of the config's `defaults` that this policy does not get. */
  readonly skipDefaults?: DefaultsToSkip;
  /** The first rule that fails gives the message. */
  readonly rules: Readonly<Record<string, Rule<ObjectOf<NoInfer<R>>, NoInfer<O>, NoInfer<P>, NoInfer<SureContext<R>>>>>;
  /** Makes the message list every rule that fails, and not just the first. */
  readonly reportAllFailures?: boolean;
  /** Values for the audit log, by key. `null` and `''` leave the key out. */
  readonly auditAnnotations?: Readonly<
    Record<
      string,
      (context: MessageContext<ObjectOf<NoInfer<R>>, NoInfer<O>, NoInfer<P>> & NoInfer<SureContext<R>>) => string | null
    >
  >;
  /** One that denies everywhere unless given. */
  readonly bindings?: readonly Binding[];
  readonly invariants?: Readonly<
    Record<string, Invariant<Context<ObjectOf<NoInfer<R>>, NoInfer<O>, NoInfer<P>> & NoInfer<SureContext<R>>>>
  >;
  readonly exceptions?: readonly Exception[];
  /** Lint findings that are accepted, each with the reason. A key is `id`, or `id:rule` for one rule alone. */
  readonly accept?: Readonly<Record<string, string>>;
  /** Documents as a fixture file holds them: fixtures, and the cluster's objects. They count as fixture files do. */
  readonly fixtures?: readonly JsonMap[];
}

export type ParamObject<P> = Omit<P, 'apiVersion' | 'kind' | 'metadata'> & {
  readonly metadata: Labelled & { readonly name: string; readonly namespace?: string };
};

/** A policy, whatever its kinds. */
export interface Policy extends Omit<PolicySpec<Target, Operation, unknown>, 'operations'> {
  readonly operations: readonly Operation[];
  /** The calls that led to `policy()`, innermost first. */
  readonly definedAt: readonly CallSite[];
}

/** What a definition has whatever its target: its name, what it matches, its params and its conditions. */
export type PolicyBase = Omit<Policy, 'rules' | 'reportAllFailures' | 'auditAnnotations' | 'invariants' | 'exceptions'>;

// These are registered symbols, so that policies made with another installed copy of vapc are known too.
const POLICY = Symbol.for('vapc.policy');
export const POLICY_OBSERVER = Symbol.for('vapc.policyObserver');

/** Defines a policy. A module of `policies/` exports one, or an array of them, as its default. */
export function policy<R extends Target, O extends Operation = DefaultOperation<R>, P = null>(
  spec: PolicySpec<R, O, P>,
): Policy {
  return announced({
    ...spec,
    ...withOperations(spec),
    definedAt: callersOf(policy),
    [POLICY]: true,
  } as unknown as Policy);
}

/** Tells the compiler of a definition as it is made, so that it can note what the functions capture at that moment. */
export function announced<D extends PolicyBase>(defined: D): D {
  (globalThis as { [POLICY_OBSERVER]?: (defined: D) => void })[POLICY_OBSERVER]?.(defined);
  return defined;
}

const OPERATION_ORDER: readonly Operation[] = ['CREATE', 'UPDATE', 'CONNECT'];

function withOperations({
  resources,
  operations,
}: Pick<PolicySpec<Target, Operation, unknown>, 'resources' | 'operations'>): Pick<Policy, 'resources' | 'operations'> {
  if (operations) return { resources, operations };
  // Plain JavaScript can pass anything here. The compiler reports that, with its place.
  const isList = Array.isArray(resources) && resources.every((each) => typeof each === 'object' && each !== null);
  if (!isList || resources.length === 0) return { resources, operations: ['CREATE', 'UPDATE'] };
  const targets: readonly Target[] = resources;
  const used = targets.flatMap((target) => [...usualOperationsOf(target), ...(target.operations ?? [])]);
  const all = OPERATION_ORDER.filter((operation) => used.includes(operation));
  // A pattern such as `pods/*` must not gain CONNECT because `PodExec` stands beside it.
  const isMixed = all.includes('CONNECT') && all.length > 1;
  const own = (target: Target): Target => ({ ...target, operations: target.operations ?? usualOperationsOf(target) });
  return { resources: isMixed ? targets.map(own) : targets, operations: all };
}

export function isPolicy(value: unknown): value is Policy {
  return typeof value === 'object' && value !== null && POLICY in value;
}
