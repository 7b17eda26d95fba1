/** What a mutation does when the server runs it again, or runs its bindings in another order. */
import { sameJson } from '#base';
import type { AnyBindingManifest } from '#k8s/api';
import { stepsOf, type CompiledPolicy } from '#targets';
import { textAt } from '#analysis/fixtures';
import type { RunFault } from '../faults.js';
import { describeOutcome, evaluationsOf, sameOutcome } from '../outcome.js';
import { Trial, type MutationRun } from '../trial.js';
import { acceptanceHelp, accepts } from './acceptance.js';
import { differenceNote } from './difference.js';

const WHY_TWICE = 'an object comes back to a mutation when it is copied, restored or updated, and under `IfNeeded`';

/** The steps that change the object, or fail, when they get what the mutation has made. */
export function secondRunFaultsOf(run: MutationRun, policy: CompiledPolicy): RunFault[] {
  const { change } = run.outcome;
  if (!change) return [];
  const again = run.runAgain(run.mutation.request) as MutationRun;
  const isStable =
    again.outcome.verdict !== 'error' && sameJson(again.outcome.change?.result ?? change.result, change.result);
  // Under `IfNeeded` the first request has had a second run already, which may have hidden a change.
  const reinvoked = run.mutation.passes[1]?.flatMap((trace) => evaluationsOf(trace)) ?? [];
  const evaluations = isStable ? reinvoked.filter(({ outcome }) => outcome === 'changed') : evaluationsOf(again.trace);
  const id = 'not-idempotent';
  return stepsOf(policy).flatMap(({ name, index, source }): RunFault | [] => {
    const result = evaluations
      .map(({ steps }) => steps[index])
      .find((step) => step && (step.failure ?? step.after !== step.before));
    if (!result || accepts(policy, id, name)) return [];
    return {
      id,
      key: `${id} ${name}`,
      message: `the step \`${name}\` ${result.failure ? 'fails on' : 'changes'} an object that has been mutated already`,
      span: source,
      details: [
        result.failure
          ? { message: `in the second run: ${result.failure.message}` }
          : differenceNote('the second run does this', result.before, result.after),
        { message: WHY_TWICE },
      ],
      help: `test first whether the change is there; or, ${acceptanceHelp(id, name)}`,
    };
  });
}

/** A mutation runs once for each binding and param object, and the server's order of those is chance too. */
export function bindingOrderFaultsOf(run: MutationRun, policy: CompiledPolicy): RunFault[] {
  const [id, { name }] = ['order-dependent' as const, policy.definition];
  const { policy: manifest, bindings = [] } = run.mutation.passes[0]?.[0] ?? {};
  const invocations = bindings.flatMap(({ binding, evaluations }) =>
    evaluations.map(({ inputs }) => ({ binding, params: inputs.params })),
  );
  if (!manifest || invocations.length < 2 || !run.outcome.change || accepts(policy, id, name)) return [];

  const reversed = invocations.reverse().map(({ binding, params }, at): AnyBindingManifest => {
    const paramRef = params
      ? { ...binding.spec.paramRef, selector: undefined, name: textAt(params, 'name') }
      : binding.spec.paramRef;
    return { ...binding, metadata: { name: `${binding.metadata.name}-${at}` }, spec: { ...binding.spec, paramRef } };
  });
  const { outcome } = new Trial(policy, { manifest, bindings: reversed }).runIn(run.cluster, run.request);
  if (sameOutcome(run.outcome, outcome)) return [];
  const detail = outcome.change
    ? differenceNote('from one order (-) to the other (+)', run.outcome.change.result, outcome.change.result)
    : { message: `in the other order the result is: ${describeOutcome(outcome)}` };
  return [
    {
      id,
      key: id,
      message: 'the result depends on the order of its bindings and param objects, which the server leaves to chance',
      span: policy.source,
      details: [detail],
      help: `let only one of them apply to a request; or, ${acceptanceHelp(id, name)}`,
    },
  ];
}
