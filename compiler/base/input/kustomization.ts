import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { InputError, type Diagnostic } from '../diagnostics/diagnostic.js';
import { isJsonObject, ownValue, type Json } from '../json.js';
import { subdocument, valueAt, type Document, type Path } from './document.js';
import { stringifyJson } from './json.js';
import { parseDocuments } from './parse.js';
import { readText } from './text.js';

export const KUSTOMIZATION_NAMES: readonly string[] = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

const LISTS = ['resources', 'bases', 'components'];

/** Every other field changes the resources or makes more of them. */
const INERT = ['apiVersion', 'kind', 'metadata', 'sortOptions', 'buildMetadata', 'generatorOptions', 'configurations'];

const RENDER_IT = 'to read what kustomize would make, pass the output of `kubectl kustomize`';

export interface Kustomization {
  readonly resources: readonly string[];
  /** Whole objects that replace their namesakes, or have `$patch: delete`. vapc's own overlays use nothing else. */
  readonly patches: readonly Document[];
}

/** What else a kustomization does is not applied, and `warn` hears of that. */
export function readKustomization(file: string, warn?: (diagnostic: Diagnostic) => void): Kustomization {
  const [document] = parseDocuments(readText(file), file);
  if (document === undefined) return { resources: [], patches: [] };
  const { value } = document;
  if (!isJsonObject(value)) throw broken(document, [], 'a kustomization is a mapping with `resources`');

  const patches = wholeObjectPatches(document);
  const known = [...LISTS, ...INERT, ...(patches ? ['patches'] : [])];
  const ignored = Object.keys(value).filter((key) => !known.includes(key) && !isEmpty(value[key]));
  if (ignored.length > 0) {
    warn?.({
      id: 'kustomization-not-applied',
      severity: 'warning',
      message: `the resources are read as they are written, without ${ignored.map((key) => `\`${key}\``).join(', ')}`,
      span: document.span([ignored[0]!], 'key'),
      help: RENDER_IT,
    });
  }

  const resources = LISTS.flatMap((key) => {
    const entries = ownValue(value, key) ?? [];
    if (!Array.isArray(entries)) throw broken(document, [key], `\`${key}\` must be a list of paths`);
    return entries.map((_, index) => existingPath(document, [key, index]));
  });
  return { resources, patches: patches ?? [] };
}

/** Replaces or drops the documents that the patches name. */
export function applyPatches(documents: Document[], patches: readonly Document[]): Document[] {
  if (patches.length === 0) return documents;
  const patchOf = new Map(patches.map((patch) => [identityOf(patch), patch]));
  return documents
    .map((document) => patchOf.get(identityOf(document)) ?? document)
    .filter((document) => !isDeletion(document));
}

function isDeletion({ value }: Document): boolean {
  return ownValue(value, '$patch') === 'delete';
}

function identityOf({ value }: Document): string {
  const paths = [['apiVersion'], ['kind'], ['metadata', 'namespace'], ['metadata', 'name']];
  return stringifyJson(paths.map((path) => valueAt(value, path)));
}

/** All the patches, or undefined if one of them does something else. */
function wholeObjectPatches(kustomization: Document): Document[] | undefined {
  const entries = ownValue(kustomization.value, 'patches');
  const isInFile = (entry: Json): boolean =>
    isJsonObject(entry) && /^path(,target)?$/.test(Object.keys(entry).sort().join());
  if (!Array.isArray(entries) || !entries.every(isInFile)) return undefined;
  const patches = entries.flatMap((entry, index) => {
    const file = existingPath(kustomization, ['patches', index, 'path']);
    return parseDocuments(readText(file), file).map((patch) => wholeObjectOf(patch, ownValue(entry, 'target')));
  });
  return patches.every((patch) => patch !== undefined) ? patches : undefined;
}

function wholeObjectOf(patch: Document, target: Json | undefined): Document | undefined {
  if (target === undefined) return isDeletion(patch) ? patch : undefined;
  if (ownValue(patch.value, 'op') !== 'replace' || ownValue(patch.value, 'path') !== '') return undefined;
  const object = subdocument(patch, ['value']);
  const isOfTarget =
    ownValue(target, 'kind') === ownValue(object.value, 'kind') &&
    ownValue(target, 'name') === valueAt(object.value, ['metadata', 'name']);
  return isOfTarget ? object : undefined;
}

function existingPath(kustomization: Document, at: Path): string {
  const entry = valueAt(kustomization.value, at);
  if (typeof entry !== 'string') throw broken(kustomization, at, 'a path is needed here');
  const path = isAbsolute(entry) ? entry : join(dirname(kustomization.file), entry);
  if (existsSync(path)) return path;
  const isRemote = /^(?:\w+:\/\/|git@|github\.com\/)/.test(entry);
  if (isRemote) throw broken(kustomization, at, 'vapc does not fetch remote resources', RENDER_IT);
  throw broken(kustomization, at, `there is no file or directory \`${entry}\``);
}

function isEmpty(value: Json | undefined): boolean {
  return value === null || (Array.isArray(value) && value.length === 0);
}

function broken(document: Document, path: Path, message: string, help?: string): InputError {
  return new InputError({ id: 'bad-kustomization', message, span: document.span(path), ...(help && { help }) });
}
