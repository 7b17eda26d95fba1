import {
  callersOf,
  type CallSite,
  type Context,
  type KubernetesObject,
  type ObjectOf,
  type Operation,
  type ReinvocationPolicy,
  type Target,
} from '#k8s/api';
import {
  announced,
  type Binding,
  type Details,
  type ExceptionSubject,
  type PolicyBase,
  type PolicySpec,
  type SureContext,
} from './policy.js';
import type { Editable, Writable } from './writable.js';

/** The server mutates nothing on DELETE. */
export type MutatingOperation = Exclude<Operation, 'DELETE'>;

/** What a step gets. Only `object` is writable. */
export interface StepContext<T = KubernetesObject, O extends MutatingOperation = 'CREATE', P = unknown> extends Omit<
  Context<T, O, P>,
  'object'
> {
  readonly object: Writable<T> & Editable;
}

/** Edits `object`. What it returns is ignored. `S` is what the resources add to the context, as for a `Rule`. */
export type Step<T = KubernetesObject, O extends MutatingOperation = 'CREATE', P = unknown, S = unknown> = (
  context: StepContext<T, O, P> & S,
) => void;

/** A step with a description, a severity or a link. */
export interface DescribedStep<
  T = KubernetesObject,
  O extends MutatingOperation = 'CREATE',
  P = unknown,
  S = unknown,
> extends Details {
  readonly edit: Step<T, O, P, S>;
}

type StepInEitherForm<T, O extends MutatingOperation, P = unknown, S = unknown> =
  Step<T, O, P, S> | DescribedStep<T, O, P, S>;

/** A mutation's binding has no `actions`. */
export type MutationBinding = Omit<Binding, 'actions'>;

/** Frees one subject from one step, for a while. */
export interface StepException {
  readonly step: string;
  readonly subject: ExceptionSubject;
  readonly reason: string;
  /** The last day, as `YYYY-MM-DD`. */
  readonly until: string;
  /** Names of the config's environments. Unless given, it holds in all of them. */
  readonly environments?: readonly string[];
}

type OwnFields =
  'operations' | 'rules' | 'reportAllFailures' | 'auditAnnotations' | 'invariants' | 'exceptions' | 'bindings';

export interface MutationSpec<R extends Target, O extends MutatingOperation, P> extends Omit<
  PolicySpec<R, O, P>,
  OwnFields
> {
  /** `['CREATE']` unless given. */
  readonly operations?: readonly O[];
  /** They run in order, and the server's defaults are applied after each. */
  readonly steps: Readonly<
    Record<string, StepInEitherForm<ObjectOf<NoInfer<R>>, NoInfer<O>, NoInfer<P>, NoInfer<SureContext<R>>>>
  >;
  /** `Never` unless given. With `IfNeeded` the server runs the steps a second time. */
  readonly reinvocationPolicy?: ReinvocationPolicy;
  /** One that applies everywhere unless given. */
  readonly bindings?: readonly MutationBinding[];
  readonly exceptions?: readonly StepException[];
}

/** A mutation, whatever its kinds. */
export interface MutatingPolicy extends PolicyBase {
  readonly steps: Readonly<Record<string, StepInEitherForm<KubernetesObject, MutatingOperation>>>;
  readonly reinvocationPolicy?: ReinvocationPolicy;
  readonly exceptions?: readonly StepException[];
  /** The calls that led to `mutation()`, innermost first. */
  readonly definedAt: readonly CallSite[];
}

const MUTATION = Symbol.for('vapc.mutation');

/** Defines a mutating policy. A module of `policies/` exports it as it does a `policy()`. */
export function mutation<R extends Target, O extends MutatingOperation = 'CREATE', P = null>(
  spec: MutationSpec<R, O, P>,
): MutatingPolicy {
  return announced({
    ...spec,
    operations: spec.operations ?? ['CREATE'],
    definedAt: callersOf(mutation),
    [MUTATION]: true,
  } as unknown as MutatingPolicy);
}

export function isMutation(value: unknown): value is MutatingPolicy {
  return typeof value === 'object' && value !== null && MUTATION in value;
}
