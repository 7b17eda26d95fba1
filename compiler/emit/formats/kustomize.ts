import { stringifyYaml } from '../../input/write-yaml.js';
import { OVERLAYS } from '../../project/layout.js';
import { byIdentity, identityOf, objectsOf, type Manifest, type Release } from '../release.js';
import { joinDocuments, objectYaml } from '../yaml.js';
import { BASE, crdFiles, CRDS, fileName, kustomization, pathsOf, policyFiles, within, type File } from './tree.js';

export function kustomizeFiles(base: Release, environments: ReadonlyMap<string, Release>): File[] {
  const listed = (files: readonly File[]): File[] => [...files, kustomization(pathsOf(files))];
  const policies = policyFiles(base);
  const first = base.crds.length > 0 ? [CRDS] : [];
  const crds = base.crds.length > 0 ? within(CRDS, listed(crdFiles(base))) : [];
  if (environments.size === 0) return [...crds, ...policies, kustomization([...first, ...pathsOf(policies)])];

  // kustomize refuses an overlay that lies inside its base, so the base moves down a level.
  const overlays = [...environments].flatMap(([name, release]) =>
    within(`${OVERLAYS}/${name}`, overlay(base, release)),
  );
  return [...crds, ...within(BASE, listed(policies)), ...overlays, kustomization([...first, BASE])];
}

/** A changed object is replaced whole: a merge would mix the labels of two selectors. */
function overlay(base: Release, release: Release): File[] {
  const original = byIdentity(base.units.flatMap(objectsOf));
  const wanted = byIdentity(release.units.flatMap(objectsOf));
  const isChanged = (object: Manifest): boolean => {
    const before = original.get(identityOf(object));
    return before !== undefined && stringifyYaml(before) !== stringifyYaml(object);
  };

  const additions: File[] = [];
  const patches: File[] = [];
  for (const unit of release.units) {
    const { name } = unit.manifest.metadata;
    const added = unit.params.filter((object) => !original.has(identityOf(object))).map(stringifyYaml);
    const changed = objectsOf(unit).filter(isChanged);
    const replacements = changed.map((object) => `$patch: replace\n${objectYaml(object, unit)}`);
    if (added.length > 0) additions.push([fileName(name, '_params'), joinDocuments(added)]);
    if (changed.length > 0) patches.push([fileName(name), joinDocuments(replacements)]);
  }
  // Each has its own file, because some releases of kustomize crash on two deletions in one.
  for (const [identity, { apiVersion, kind, metadata }] of original) {
    const deletion = { $patch: 'delete', apiVersion, kind, metadata: { name: metadata.name } };
    if (!wanted.has(identity)) patches.push([fileName(metadata.name, '_disabled'), stringifyYaml(deletion)]);
  }
  const resources = [...(base.crds.length > 0 ? [`../../${CRDS}`] : []), ...pathsOf(additions), `../../${BASE}`];
  return [...additions, ...patches, kustomization(resources, pathsOf(patches))];
}
