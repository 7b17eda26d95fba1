import { isStaticName } from '#k8s/api';
import type { CompiledPolicy } from '#targets';
import type { Config } from '#analysis/project';
import { signed } from './directory/signature.js';
import { cautionsOf } from './formats/cautions.js';
import { helmFiles } from './formats/helm.js';
import { kustomizeFiles } from './formats/kustomize.js';
import { releaseOf, type Release } from './release.js';
import { staticFiles } from './formats/static.js';

/** What `emitted/` should hold, by path. It depends on nothing but the policies and the config. */
export function renderFiles(policies: readonly CompiledPolicy[], config: Config): Map<string, string> {
  const names = Object.keys(config.environments).sort();
  const releasesOf = (some: readonly CompiledPolicy[]): [Release, Map<string, Release>] => [
    releaseOf(some, config),
    new Map(names.map((name) => [name, releaseOf(some, config, name)])),
  ];
  const fromFiles = policies.filter(({ definition, kubernetes }) => isStaticName(definition.name, kubernetes));
  const applied = policies.filter((policy) => !fromFiles.includes(policy));
  const layOut = config.format === 'helm' ? helmFiles : kustomizeFiles;
  const files = [...layOut(...releasesOf(applied), config), ...staticFiles(...releasesOf(fromFiles))];
  return new Map(files.map(([path, text]) => [path, signed(path, text)]));
}

/** What whoever applies `emitted/` has to see to, so that no binding is left without its params. */
export function applyingCautions(policies: readonly CompiledPolicy[], config: Config): string[] {
  if (policies.every(({ manifest }) => !manifest.spec.paramKind)) return [];
  const releases = [undefined, ...Object.keys(config.environments).sort()].map((name) =>
    releaseOf(policies, config, name),
  );
  return cautionsOf(releases, config.format);
}
