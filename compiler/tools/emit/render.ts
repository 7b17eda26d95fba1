import type { CompiledPolicy } from '#targets';
import type { Config } from '#analysis/project';
import { signed } from './directory/signature.js';
import { helmFiles } from './formats/helm.js';
import { kustomizeFiles } from './formats/kustomize.js';
import { releaseOf } from './release.js';

/** What `emitted/` should hold, by path. It depends on nothing but the policies and the config. */
export function renderFiles(policies: readonly CompiledPolicy[], config: Config): Map<string, string> {
  const names = Object.keys(config.environments).sort();
  const environments = new Map(names.map((name) => [name, releaseOf(policies, config, name)]));
  const layOut = config.format === 'helm' ? helmFiles : kustomizeFiles;
  const files = layOut(releaseOf(policies, config), environments, config);
  return new Map(files.map(([path, text]) => [path, signed(path, text)]));
}
