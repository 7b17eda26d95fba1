import type { Diagnostic, Document } from '#base';
import type { CompiledPolicy, PolicyManifests } from '#targets';
import type { Fixture } from '#analysis/fixtures';
import { faultsOf } from './faults.js';
import { Trial } from './trial.js';

/** A policy's manifests and param objects in an environment that changes its params. */
export interface EnvironmentVariant {
  readonly environment: string;
  /** One for each of `partsOf(policy)`. */
  readonly manifests: PolicyManifests[];
  readonly params: readonly Document[];
}

/** Runs the fixtures with an environment's params. Verdicts may change, but no fixture may newly end in an error. */
export function checkVariant(
  policy: CompiledPolicy,
  fixtures: readonly Fixture[],
  { environment, manifests, params }: EnvironmentVariant,
): Diagnostic[] {
  const [usual, trial] = [new Trial(policy), new Trial(policy, manifests)];
  const found = new Map<string, Diagnostic>();
  for (const fixture of fixtures) {
    const run = trial.run({ ...fixture, ownCluster: [...fixture.ownCluster, ...params] });
    for (const { id, key, message, span, details = [] } of faultsOf(run, policy)) {
      if (
        id === 'slow-javascript' ||
        found.has(key) ||
        faultsOf(usual.run(fixture), policy).some((fault) => fault.key === key)
      )
        continue;
      const notes = [{ message: `on the request of "${fixture.name}"`, span: fixture.span() }, ...details];
      found.set(key, {
        id,
        severity: 'error',
        message: `${fixture.policy}: with the params of the environment ${environment}, ${message}`,
        span,
        notes,
      });
    }
  }
  return [...found.values()];
}
