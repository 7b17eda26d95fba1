import { stringifyYaml } from '#base';
import { splitApiVersion } from '#k8s/admission';
import { TARGETS } from '#targets';
import { OVERLAYS } from '#analysis/project';
import { byIdentity, identityOf, objectsOf, type Manifest, type Release, type Unit } from '../release.js';
import { joinDocuments, objectYaml } from '../yaml.js';
import { referenceFiles, type ReferenceFiles } from './references.js';
import {
  BASE,
  crdFiles,
  CRDS,
  fileName,
  kustomization,
  pathsOf,
  policyFiles,
  shortHash,
  within,
  type File,
} from './tree.js';

export function kustomizeFiles(base: Release, environments: ReadonlyMap<string, Release>): File[] {
  const listed = (files: readonly File[]): File[] => [...files, kustomization(pathsOf(files))];
  const policies = policyFiles(base);
  const first = base.crds.length > 0 ? [CRDS] : [];
  const crds = base.crds.length > 0 ? within(CRDS, listed(crdFiles(base))) : [];
  if (environments.size === 0)
    return [...crds, ...policies, ...kustomizationWith(referenceFiles(base), [...first, ...pathsOf(policies)])];

  // kustomize refuses an overlay that lies inside its base, so the base moves down a level.
  const overlays = [...environments].flatMap(([name, release]) =>
    within(`${OVERLAYS}/${name}`, overlay(base, release)),
  );
  const baseFiles = [...policies, ...kustomizationWith(referenceFiles(base), pathsOf(policies))];
  return [...crds, ...within(BASE, baseFiles), ...overlays, kustomization([...first, BASE])];
}

function kustomizationWith(
  { configurations, standIns }: ReferenceFiles,
  resources: readonly string[],
  patches?: readonly object[],
): File[] {
  return [
    ...configurations,
    ...standIns,
    kustomization([...resources, ...pathsOf(standIns)], patches, pathsOf(configurations)),
  ];
}

interface Patch {
  readonly file: File;
  readonly target?: object;
}

function overlay(base: Release, release: Release): File[] {
  const original = byIdentity(base.units.flatMap(objectsOf));
  const wanted = byIdentity(release.units.flatMap(objectsOf));
  const isChanged = (object: Manifest): boolean => {
    const before = original.get(identityOf(object));
    return before !== undefined && stringifyYaml(before) !== stringifyYaml(object);
  };
  const patches = [
    ...release.units.flatMap((unit) =>
      objectsOf(unit).flatMap((object) => (isChanged(object) ? replacement(object, unit) : [])),
    ),
    ...[...original].flatMap(([identity, object]) => (wanted.has(identity) ? [] : deletion(object))),
  ];
  const additions = release.units.flatMap(({ manifest, params }): File[] => {
    const added = params.filter((object) => !original.has(identityOf(object))).map(stringifyYaml);
    return added.length > 0 ? [[fileName(manifest.metadata.name, '_added'), joinDocuments(added)]] : [];
  });
  const resources = [...(base.crds.length > 0 ? [`../../${CRDS}`] : []), ...pathsOf(additions), `../../${BASE}`];
  const entries = patches.map(({ file: [path], target }) => ({ path, target }));
  return [
    ...additions,
    ...patches.map(({ file }) => file),
    ...kustomizationWith(referenceFiles(release, base), resources, entries),
  ];
}

/** A JSON patch of the whole object: a merge would mix two selectors, and kustomize ignores `$patch: replace` at the root. */
function replacement(object: Manifest, unit: Unit): Patch {
  const { apiVersion, kind, metadata } = object;
  const { group, version } = splitApiVersion(apiVersion);
  const value = objectYaml(object, unit).replace(/^(?=.)/gm, '    ');
  const literal = (text?: string): string | undefined => text?.replace(/[^\w:-]/g, '\\$&'); // A target holds patterns.
  return {
    file: [patchName(object), `- op: replace\n  path: ''\n  value:\n${value}`],
    target: { group: group || undefined, version, kind, name: literal(metadata.name), namespace: metadata.namespace },
  };
}

function deletion(object: Manifest): Patch {
  const { apiVersion, kind, metadata } = object;
  const patch = { $patch: 'delete', apiVersion, kind, metadata: { name: metadata.name } };
  return { file: [patchName(object), stringifyYaml(patch)] };
}

function patchName(object: Manifest): string {
  const { kind, metadata } = object;
  if (TARGETS.some(({ policyKind }) => kind === policyKind)) return fileName(metadata.name);
  if (TARGETS.some(({ bindingKind }) => kind === bindingKind)) return fileName(metadata.name, '_binding');
  return fileName(metadata.name, `_params-${shortHash(identityOf(object))}`); // Params of other kinds may share the name.
}
