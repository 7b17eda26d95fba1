import type { Diagnostic } from '../diagnostics/diagnostic.js';
import { releaseOf } from '../emit/index.js';
import type { Fixture } from '../fixtures/fixture.js';
import { documentOf, type Document } from '../input/document.js';
import { stringifyJson } from '../input/json.js';
import type { CompiledPolicy } from '../language/compiled.js';
import { faultsOf } from '../prove/faults.js';
import { Trial, type Manifests } from '../prove/trial.js';
import type { Project } from './project.js';

/** A policy as an environment with params of its own has it. */
export interface Variant {
  readonly environment: string;
  readonly manifests: Manifests;
  readonly params: readonly Document[];
}

/** By the name of the policy. */
export function variantsOf({ policies, config }: Project): Map<string, Variant[]> {
  const variants = new Map(policies.map(({ definition }) => [definition.name, [] as Variant[]]));
  const withParams = policies.some(({ definition }) => definition.params);
  for (const environment of withParams ? Object.keys(config.environments) : []) {
    const [base, { units }] = [releaseOf(policies, config), releaseOf(policies, config, environment)];
    const usual = new Set(base.units.flatMap(({ params }) => params).map((object) => stringifyJson(object)));
    const changed = units.flatMap(({ params }) => params).filter((object) => !usual.has(stringifyJson(object)));
    for (const { policy, manifest, bindings } of units) {
      const params = changed
        .filter(({ kind }) => kind === manifest.spec.paramKind?.kind)
        .map((object) => documentOf(object, policy.source));
      if (params.length > 0)
        variants.get(policy.definition.name)?.push({ environment, manifests: { manifest, bindings }, params });
    }
  }
  return variants;
}

/** Other params may well give other verdicts, but no request that evaluated cleanly may become an error. */
export function checkVariant(
  policy: CompiledPolicy,
  fixtures: readonly Fixture[],
  { environment, manifests, params }: Variant,
): Diagnostic[] {
  const [usual, trial] = [new Trial(policy), new Trial(policy, manifests)];
  const found = new Map<string, Diagnostic>();
  for (const fixture of fixtures) {
    const run = trial.run({ ...fixture, ownCluster: [...fixture.ownCluster, ...params] });
    for (const { id, key, message, span } of faultsOf(run, policy)) {
      if (found.has(key) || faultsOf(usual.run(fixture), policy).some((fault) => fault.key === key)) continue;
      const notes = [{ message: `on the request of "${fixture.name}"`, span: fixture.span() }];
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
