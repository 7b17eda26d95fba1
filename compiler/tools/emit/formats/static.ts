/**
 * Static policies, for the API server's `staticManifestsDir`. The server refuses any other kind of file there, a
 * kustomization too. So each kind of policy, and each environment, gets a whole directory of plain manifests.
 */
import { TARGETS } from '#targets';
import { OVERLAYS } from '#analysis/project';
import type { Release } from '../release.js';
import { BASE, policyFiles, within, type File } from './tree.js';

export function staticFiles(base: Release, environments: ReadonlyMap<string, Release>): File[] {
  return TARGETS.flatMap(({ policyKind, staticDirectory }) => {
    const filesOf = (release: Release): File[] =>
      policyFiles({ ...release, units: release.units.filter(({ manifest }) => manifest.kind === policyKind) });
    if (environments.size === 0) return within(staticDirectory, filesOf(base));
    const overlays = [...environments].flatMap(([name, release]) => within(`${OVERLAYS}/${name}`, filesOf(release)));
    return within(staticDirectory, [...within(BASE, filesOf(base)), ...overlays]);
  });
}
