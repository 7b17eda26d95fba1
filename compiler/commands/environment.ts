/** A project's policies as one of its environments has them. */
import { documentOf, InputError, suggestName, type Document } from '#base';
import type { CompiledPolicy } from '#targets';
import type { Config } from '#analysis/project';
import type { Release } from '#tools/emit';

export function checkEnvironment({ environments }: Config, environment: string | undefined): void {
  const known = Object.keys(environments);
  if (environment === undefined || known.includes(environment)) return;
  const help = known.length > 0 ? suggestName(environment, known) : 'name it in vapc.config.ts';
  throw new InputError({ id: 'environment', message: `there is no environment \`${environment}\``, help });
}

export interface EnvironmentPolicies {
  /** With the manifests that `vapc build` emits for the environment. */
  readonly policies: readonly CompiledPolicy[];
  /** The environment's param objects. Put after others, they replace those of the same name. */
  readonly params: readonly Document[];
}

export async function policiesInEnvironment(
  policies: readonly CompiledPolicy[],
  config: Config,
  environment: string | undefined,
): Promise<EnvironmentPolicies> {
  if (environment === undefined) return { policies, params: [] };
  checkEnvironment(config, environment);
  const { releaseOf } = await import('#tools/emit');
  const release = releaseOf(policies, config, environment);
  return {
    policies: release.units.map(({ policy, manifest, bindings }) => ({ ...policy, manifest, bindings })),
    params: paramDocumentsOf(release),
  };
}

export function paramDocumentsOf({ units }: Release): Document[] {
  return units.flatMap(({ policy, params }) => params.map((object) => documentOf(object, policy.source)));
}
