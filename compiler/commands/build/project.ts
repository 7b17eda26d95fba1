import { existsSync } from 'node:fs';
import { Cache, displayPath, InputError, listFiles } from '#base';
import { OLDEST_KUBERNETES, type KubernetesVersion } from '#k8s/api';
import type { CompiledPolicy } from '#targets';
import { compileFiles } from '#targets/compile';
import { loadConfig, policySetOf, type Config } from '#analysis/project';
import { FixtureFiles } from '#analysis/fixtures';
import { namedRelease } from '../release.js';
import { type ProjectCommandOptions } from '../options.js';

/** A project whose policies compile to manifests that the API server would accept. */
export interface Project {
  readonly config: Config;
  readonly kubernetes: KubernetesVersion;
  /** Absent where `kubernetes` is only the default. */
  readonly namedRelease?: KubernetesVersion;
  readonly policies: readonly CompiledPolicy[];
  readonly fixtureFiles: FixtureFiles;
  readonly cache: Cache;
}

export interface ProjectOptions extends ProjectCommandOptions {
  /** True unless given. */
  readonly typeCheck?: boolean;
}

export async function loadProject(options: ProjectOptions = {}): Promise<Project> {
  const { root, typeCheck = true } = options;
  const config = await loadConfig(root);
  if (!existsSync(config.policies)) {
    const help = "run vapc in a project's root, or start a project with `vapc init`";
    throw new InputError({
      id: 'no-project',
      message: `there is no directory \`${displayPath(config.policies)}\``,
      help,
    });
  }
  const named = namedRelease(options, config);
  const kubernetes = named ?? OLDEST_KUBERNETES;
  const files = listFiles(config.policies, { extensions: ['.ts', '.mts'] }).filter((file) => !/\.d\.m?ts$/.test(file));
  const cache = new Cache(config.root);
  const policies = await compileFiles(files, { kubernetes, typeCheck, cache, defaults: config.defaults });
  const set = policySetOf(policies);
  return {
    config,
    kubernetes,
    namedRelease: named,
    policies,
    cache,
    fixtureFiles: new FixtureFiles(config.fixtures, policies, set.objects),
  };
}
