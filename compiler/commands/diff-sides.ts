/** The two versions that `vapc diff` compares: as an environment has them, or as they are written. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { CompiledPolicy } from '#targets';
import {
  listPolicyFiles,
  OVERLAYS,
  policySetOf,
  readPolicySources,
  type Config,
  type LoadOptions,
  type PolicySet,
} from '#analysis/project';
import { loadSides } from '#analysis/solve';
import { hasEnvironments } from './cluster/emitted.js';
import { configOfModules, sourcesInEnvironment, withEnvironmentParams } from './environment.js';

/** By an environment's name, all that it changes of the policies. It is only ever compared. */
type EnvironmentChanges = Map<string, unknown>;

export async function sidesToCompare(
  old: string,
  next: string,
  environment: string | undefined,
  options: LoadOptions,
): Promise<[PolicySet, PolicySet]> {
  if (environment !== undefined) {
    return loadSides(old, next, options, async (path, loading) => {
      const { compiled, documents, params } = await sourcesInEnvironment([path], environment, loading);
      return withEnvironmentParams(policySetOf(compiled, documents, loading), params);
    });
  }

  const changes: EnvironmentChanges[] = [];
  const sets = await loadSides(old, next, options, async (path, loading) => {
    const listing = listPolicyFiles(path, loading);
    const { compiled, documents } = await readPolicySources(listing, loading);
    changes.push(
      compiled.length > 0 ? writtenChanges(compiled, await configOfModules(listing, loading)) : emittedChanges(path),
    );
    return policySetOf(compiled, documents, loading);
  });
  // Without this, an exception that opens production would pass as "equivalent".
  const [before, after] = changes as [EnvironmentChanges, EnvironmentChanges];
  const names = [...new Set([...before.keys(), ...after.keys()])];
  const differing = names.filter((name) => !isDeepStrictEqual(before.get(name), after.get(name)));
  if (differing.length > 0) {
    options.warn?.({
      id: 'environment-left-out',
      severity: 'warning',
      message: `only the policies as they are written are compared, but the exceptions or settings of ${differing.join(' and ')} may differ too`,
      help: `compare each environment, as with \`--environment ${differing[0]}\``,
    });
  }
  return sets;
}

function writtenChanges(policies: readonly CompiledPolicy[], { environments }: Config): EnvironmentChanges {
  const exceptionsIn = (name: string): unknown[] =>
    policies.flatMap(({ definition }) =>
      (definition.exceptions ?? [])
        .filter((exception) => exception.environments?.includes(name))
        .map((exception) => [
          definition.name,
          'step' in exception ? exception.step : exception.rule,
          exception.subject,
        ]),
    );
  return new Map(Object.entries(environments).map(([name, settings]) => [name, [settings, exceptionsIn(name)]]));
}

function emittedChanges(directory: string): EnvironmentChanges {
  if (!hasEnvironments(directory)) return new Map();
  const overlays = join(directory, OVERLAYS);
  const textsIn = (overlay: string): string[] =>
    readdirSync(overlay, { withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ name }) => readFileSync(join(overlay, name), 'utf8'));
  return new Map(
    readdirSync(overlays, { withFileTypes: true })
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => [name, textsIn(join(overlays, name))]),
  );
}
