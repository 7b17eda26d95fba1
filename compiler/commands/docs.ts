/** `vapc docs` as a function. */
import { releaseOf } from '#tools/emit';
import { loadProject } from './build/project.js';
import { catalogueOf } from './docs/catalogue.js';
import { examplesOf } from './docs/examples.js';
import { checkEnvironment, paramDocumentsOf } from './environment.js';
import type { ProjectCommandOptions } from './options.js';

export interface DocsOptions extends ProjectCommandOptions {
  /** Describes the policies as this environment has them. */
  readonly environment?: string;
}

export interface DocsResult {
  readonly markdown: string;
}

/** A catalogue of the project's policies, for the teams whose objects they judge. */
export async function docs(options: DocsOptions = {}): Promise<DocsResult> {
  const { environment } = options;
  const { policies, config, fixtureFiles } = await loadProject(options);
  checkEnvironment(config, environment);
  const release = releaseOf(policies, config, environment);
  const params = environment === undefined ? [] : paramDocumentsOf(release);
  const fixtures = fixtureFiles.read(policies);
  const entries = policies.map((policy) => {
    const { name } = policy.definition;
    const units = release.units.filter((unit) => unit.policy.definition.name === name);
    return { policy, units, examples: examplesOf(policy, units, fixtures.get(name)!.fixtures, params) };
  });
  return { markdown: catalogueOf(entries, environment) };
}
