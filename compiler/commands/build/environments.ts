import { documentOf, stringifyJson } from '#base';
import type { EnvironmentVariant } from '#analysis/prove';
import { releaseOf } from '#tools/emit';
import type { Project } from './project.js';

/** For each policy, by its name: the environments that give it other params. */
export function variantsOf({ policies, config }: Project): Map<string, EnvironmentVariant[]> {
  const variants = new Map(policies.map(({ definition }) => [definition.name, [] as EnvironmentVariant[]]));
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
