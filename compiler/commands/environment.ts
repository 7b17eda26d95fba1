/** A project's policies as one of its environments has them. */
import { documentOf, InputError, suggestName, valueAt, type Document, type Listing } from '#base';
import type { CompiledPolicy } from '#targets';
import {
  listPolicyFiles,
  loadConfig,
  readPolicySources,
  rootOwning,
  type Config,
  type LoadOptions,
  type PolicySet,
  type PolicySources,
} from '#analysis/project';
import type { Release } from '#tools/emit';
import { appliedPathsOf, hasEnvironments, staticPathsOf } from './cluster/emitted.js';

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

/** What paths hold, as an environment has it. That of TypeScript policies is in the config, and that of manifests in their directory. */
export async function sourcesInEnvironment(
  paths: readonly string[],
  environment: string,
  loading: LoadOptions,
): Promise<PolicySources & Pick<EnvironmentPolicies, 'params'>> {
  const listing = listPolicyFiles(pathsInEnvironment(paths, environment), loading);
  const { compiled, documents } = await readPolicySources(listing, loading);
  if (compiled.length > 0) {
    const { policies, params } = await policiesInEnvironment(
      compiled,
      await configOfModules(listing, loading),
      environment,
    );
    return { compiled: policies, documents, params };
  }
  if (documents.length > 0 && paths.some(hasEnvironments)) return { compiled, documents, params: [] };
  throw new InputError({
    id: 'environment',
    message: `there are no policies of an environment \`${environment}\` in ${paths.join(', ')}`,
    help: 'give the emitted directory itself, or leave out --environment',
  });
}

/** An emitted directory gives way to the environment's part of it. Other paths are the same in every environment. */
export function pathsInEnvironment(paths: readonly string[], environment: string | undefined): string[] {
  return paths.flatMap((path) =>
    environment !== undefined && hasEnvironments(path)
      ? [...appliedPathsOf(path, environment), ...staticPathsOf(path, environment)]
      : [path],
  );
}

/** The config of the project that the listed TypeScript belongs to, which is also where its `defaults` come from. */
export async function configOfModules({ files }: Listing, { root, defaultsRoot }: LoadOptions): Promise<Config> {
  const current = await loadConfig(defaultsRoot ?? root);
  const module = files.find((file) => /\.m?[jt]s$/.test(file));
  const owner = module === undefined ? current.root : rootOwning(module, current);
  return owner === current.root ? current : loadConfig(owner);
}

/** The set with an environment's param objects in place of those of the same name. */
export function withEnvironmentParams(set: PolicySet, params: readonly Document[]): PolicySet {
  const identityOf = ({ value }: Document): string =>
    JSON.stringify(
      [['apiVersion'], ['kind'], ['metadata', 'namespace'], ['metadata', 'name']].map((path) => valueAt(value, path)),
    );
  const replaced = new Set(params.map(identityOf));
  return { ...set, objects: [...set.objects.filter((object) => !replaced.has(identityOf(object))), ...params] };
}

export function paramDocumentsOf({ units }: Release): Document[] {
  return units.flatMap(({ policy, params }) => params.map((object) => documentOf(object, policy.source)));
}
