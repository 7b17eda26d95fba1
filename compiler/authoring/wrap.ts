/** A team's own `policy()` or `mutation()`, which adds something to every definition. */
import { callersOf, type KubernetesObject, type Operation, type Target } from '#k8s/api';
import type { MutatingOperation, MutatingPolicy, MutationSpec } from './mutation.js';
import type { DefaultOperation, Policy, PolicySpec } from './policy.js';

/** A policy's definition as a wrapper sees it. The wrapper does not know the kinds, so it can read what every object has. */
export type AnyPolicySpec<O extends Operation = Operation> = PolicySpec<Target<KubernetesObject>, O, unknown>;
export type AnyMutationSpec = MutationSpec<Target<KubernetesObject>, MutatingOperation, unknown>;

/** Called like `policy()`, with the fields of `Extra` too, and only for `Allowed` operations. */
export type PolicyFunction<Extra = unknown, Allowed extends Operation = Operation> = <
  R extends Target,
  O extends Allowed = Extract<DefaultOperation<R>, Allowed>,
  P = null,
>(
  spec: PolicySpec<R, O, P> & Extra,
) => Policy;

/** Called like `mutation()`, with the fields of `Extra` too. */
export type MutationFunction<Extra = unknown> = <R extends Target, O extends MutatingOperation = 'CREATE', P = null>(
  spec: MutationSpec<R, O, P> & Extra,
) => MutatingPolicy;

/**
 * Makes a function that infers types as `policy()` does. Messages about a policy point at the call of that function.
 *
 *     const ourPolicy = wrapPolicy<{ team: string }>(({ team, ...spec }) => policy({ ...spec, labels: { team } }));
 */
export function wrapPolicy<Extra = unknown, Allowed extends Operation = Operation>(
  define: (spec: AnyPolicySpec<Allowed> & Extra) => Policy,
): PolicyFunction<Extra, Allowed> {
  return placedAtCaller(define) as PolicyFunction<Extra, Allowed>;
}

/** The same for `mutation()`. */
export function wrapMutation<Extra = unknown>(
  define: (spec: AnyMutationSpec & Extra) => MutatingPolicy,
): MutationFunction<Extra> {
  return placedAtCaller(define) as MutationFunction<Extra>;
}

function placedAtCaller<D extends Policy | MutatingPolicy>(define: (spec: never) => D): (spec: never) => D {
  const wrapper = (spec: never): D => ({ ...define(spec), definedAt: callersOf(wrapper) });
  return wrapper;
}
