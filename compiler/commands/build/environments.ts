import { documentOf, ownValue, stringifyJson } from '#base';
import { partsOf, type CompiledPolicy } from '#targets';
import type { EnvironmentVariant, Rollout } from '#analysis/checks';
import { releaseOf } from '#tools/emit';
import type { Project } from './project.js';

/** The policies as each environment has them. */
export function rolloutsOf({ policies, config }: Project): Rollout[] {
  const usual = new Set(
    releaseOf(policies, config).units.flatMap(({ params }) => params.map((object) => stringifyJson(object))),
  );
  return Object.keys(config.environments).map((environment) => {
    const { units } = releaseOf(policies, config, environment);
    const byPolicy = new Map(
      units.map(({ policy, manifest, bindings }) => [keyOfPolicy(policy), { manifest, bindings }]),
    );
    const params = units.flatMap(({ policy, params: objects }) =>
      objects.filter((object) => !usual.has(stringifyJson(object))).map((object) => documentOf(object, policy.source)),
    );
    return { environment, params, manifestsOf: (policy) => byPolicy.get(keyOfPolicy(policy))! };
  });
}

function keyOfPolicy({ manifest }: CompiledPolicy): string {
  return `${manifest.kind} ${manifest.metadata.name}`;
}

/** For each policy, by its name: the environments that give it other params. */
export function variantsOf(project: Project): Map<string, EnvironmentVariant[]> {
  const withParams = project.policies.filter(({ definition }) => definition.params);
  const rollouts = withParams.length > 0 ? rolloutsOf(project) : [];
  return new Map(
    withParams.map((policy) => {
      const variants = rollouts.flatMap(({ environment = '', manifestsOf, params: all }): EnvironmentVariant | [] => {
        const params = all.filter(({ value }) => ownValue(value, 'kind') === policy.manifest.spec.paramKind?.kind);
        return params.length > 0 ? { environment, manifests: partsOf(policy).map(manifestsOf), params } : [];
      });
      return [policy.definition.name, variants];
    }),
  );
}
