/**
 * Static policies, for the API server's `staticManifestsDir`. The server refuses any other kind of file there, a
 * kustomization too, so each environment gets a whole directory of plain manifests.
 */
import { OVERLAYS, STATIC } from '#analysis/project';
import type { Release } from '../release.js';
import { BASE, policyFiles, within, type File } from './tree.js';

export function staticFiles(base: Release, environments: ReadonlyMap<string, Release>): File[] {
  if (environments.size === 0) return within(STATIC, policyFiles(base));
  const overlays = [...environments].flatMap(([name, release]) => within(`${OVERLAYS}/${name}`, policyFiles(release)));
  return within(STATIC, [...within(BASE, policyFiles(base)), ...overlays]);
}
