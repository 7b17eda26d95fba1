import { createHash } from 'node:crypto';
import { stringifyYaml } from '#base';
import type { Release } from '../release.js';
import { unitYaml } from '../yaml.js';

/** A path, with forward slashes, and the file's text. */
export type File = readonly [path: string, text: string];

export const BASE = 'base';
export const CRDS = 'crds';

/** Names that mean something to kustomize, or to Windows. */
const RESERVED = /^(?:kustomization$|(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))/;
const LONGEST_NAME = 120;

/** The file for an object. No object's name has a `_`, so what is added here cannot make two of them equal. */
export function fileName(name: string, suffix = ''): string {
  const safe = name.replace(/^\.|[^a-z0-9.-]/g, '-').slice(0, LONGEST_NAME);
  const hash = safe === name ? '' : `_${shortHash(name)}`;
  return `${RESERVED.test(safe) ? '_' : ''}${safe}${hash}${suffix}.yaml`;
}

export function shortHash(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 10);
}

export function within(directory: string, files: readonly File[]): File[] {
  return files.map(([path, text]) => [`${directory}/${path}`, text]);
}

export function pathsOf(files: readonly File[]): string[] {
  return files.map(([path]) => path);
}

export function kustomization(
  resources: readonly string[],
  patches: readonly object[] = [],
  configurations: readonly string[] = [],
): File {
  const content = {
    apiVersion: 'kustomize.config.k8s.io/v1beta1',
    kind: 'Kustomization',
    // Left to itself, kustomize sorts by API group, which puts bindings before most params.
    sortOptions: { order: 'fifo' },
    resources,
    patches: patches.length > 0 ? patches : undefined,
    configurations: configurations.length > 0 ? configurations : undefined,
  };
  return ['kustomization.yaml', stringifyYaml(content)];
}

export function policyFiles({ units }: Release): File[] {
  return units.map((unit) => [fileName(unit.manifest.metadata.name), unitYaml(unit)]);
}

export function crdFiles({ crds }: Release): File[] {
  return crds.map((crd) => [fileName(crd.metadata.name), stringifyYaml(crd)]);
}
