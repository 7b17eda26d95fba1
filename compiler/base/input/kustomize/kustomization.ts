/** Reads a `kustomization.yaml`: what it includes, and the patches that it names. */
import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { InputError, type Diagnostic } from '../../diagnostics/diagnostic.js';
import { isJsonObject, ownValue, type Json, type JsonObject } from '../../json.js';
import { documentOf, subdocument, type Document, type Path } from '../document.js';
import { parseDocuments } from '../parse.js';
import { readText } from '../text.js';
import { textOf } from './targets.js';

export const KUSTOMIZATION_NAMES: readonly string[] = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** The id of each warning that the objects differ from what kustomize would make. */
export const NOT_APPLIED = 'kustomization-not-applied';

/** The annotation of an object that is only there for kustomize's own use, and is left out of its output. */
export const LOCAL_CONFIG = 'config.kubernetes.io/local-config';

const APPLIED = [
  ...['resources', 'bases', 'components', 'patches', 'patchesStrategicMerge', 'patchesJson6902'],
  ...['namespace', 'labels', 'commonLabels', 'commonAnnotations', 'replicas', 'images'],
];
const WITHOUT_EFFECT = ['apiVersion', 'kind', 'metadata', 'sortOptions', 'buildMetadata', 'generatorOptions'];

const RENDER_IT = 'to read what kustomize would make, pass the output of `kubectl kustomize`';

export interface Kustomization {
  readonly document: Document;
  /** Files, and the kustomizations of included directories. */
  readonly resources: readonly (string | Kustomization)[];
  readonly components: readonly Kustomization[];
  readonly patches: readonly Patch[];
  /** Those of `patchesJson6902`, which kustomize applies after the namespace and the labels. */
  readonly latePatches: readonly Patch[];
}

export interface Patch {
  /** The operations of a JSON patch, or the objects of a strategic merge patch. */
  readonly parts: readonly Document[];
  readonly target: Json | undefined;
  /** Where the kustomization names it. */
  readonly entry: Document;
}

/** `include` says what an included path stands for. `warn` hears of the fields that vapc does not apply. */
export function readKustomization(
  file: string,
  include: (path: string, entry: Document) => (string | Kustomization)[],
  warn?: (diagnostic: Diagnostic) => void,
): Kustomization {
  const [document = documentOf({}, { file })] = parseDocuments(readText(file), file);
  const { value } = document;
  if (!isJsonObject(value)) throw broken(document, [], 'a kustomization is a mapping with `resources`');

  const hasNoEffect = (key: string): boolean =>
    WITHOUT_EFFECT.includes(key) ||
    isEmpty(value[key]) ||
    (key === 'configurations' && entriesOf(document, key).every(onlyFollowsNames));
  const ignored = Object.keys(value).filter((key) => !APPLIED.includes(key) && !hasNoEffect(key));
  if (ignored.length > 0) {
    const message = `the resources are read without ${ignored.map((key) => `\`${key}\``).join(', ')}`;
    warn?.({ ...notApplied(document, message), span: document.span([ignored[0]!], 'key') });
  }

  const included = (key: string): (string | Kustomization)[] =>
    entriesOf(document, key).flatMap((entry) => include(existingPath(entry), entry));
  const components = included('components');
  return {
    document,
    resources: [...included('resources'), ...included('bases'), ...components.filter((c) => typeof c === 'string')],
    components: components.filter((component) => typeof component !== 'string'),
    patches: [...entriesOf(document, 'patchesStrategicMerge'), ...entriesOf(document, 'patches')].map(patchOf),
    latePatches: entriesOf(document, 'patchesJson6902').map(patchOf),
  };
}

export function entriesOf(kustomization: Document, key: string): Document[] {
  const entries = ownValue(kustomization.value, key) ?? [];
  if (!Array.isArray(entries)) throw broken(kustomization, [key], `\`${key}\` must be a list`);
  return entries.map((_, index) => subdocument(kustomization, [key, index]));
}

export function notApplied(at: Document, message: string): Diagnostic {
  return { id: NOT_APPLIED, severity: 'warning', message, span: at.span(), help: RENDER_IT };
}

export function broken(document: Document, path: Path, message: string, help?: string): InputError {
  return new InputError({ id: 'bad-kustomization', message, span: document.span(path), ...(help && { help }) });
}

/** An entry is `{ path }` or `{ patch }`; in `patchesStrategicMerge` it is the path or the patch itself. */
function patchOf(entry: Document): Patch {
  const { value } = entry;
  const target = ownValue(value, 'target');
  const inline = typeof value === 'string' && /: |\n/.test(value) ? value : ownValue(value, 'patch');
  if (typeof inline !== 'string') {
    const file = existingPath(typeof value === 'string' ? entry : subdocument(entry, ['path']));
    return { parts: parseDocuments(readText(file), file), target, entry };
  }
  try {
    const parts = parseDocuments(inline, entry.file).map((part) => ({ ...part, span: () => entry.span() }));
    return { parts, target, entry };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw broken(entry, ['patch'], `this patch cannot be read: ${error.diagnostics[0]?.message}`);
  }
}

/** Whether a file of `configurations` only says which fields hold a name. That matters to `namePrefix`, which warns by itself. */
function onlyFollowsNames(entry: Document): boolean {
  const file = existingPath(entry);
  const { nameReference, ...rest } = (parseDocuments(readText(file), file)[0]?.value ?? {}) as JsonObject;
  const fields = [nameReference].flat().flatMap((reference) => ownValue(reference, 'fieldSpecs') ?? []);
  return Object.keys(rest).length === 0 && fields.every((field) => /name$/i.test(textOf(ownValue(field, 'path'))));
}

function existingPath(entry: Document): string {
  const written = entry.value;
  if (typeof written !== 'string') throw broken(entry, [], 'a path is needed here');
  const path = isAbsolute(written) ? written : join(dirname(entry.file), written);
  if (existsSync(path)) return path;
  const isRemote = /^(?:\w+:\/\/|git@|github\.com\/)/.test(written);
  if (isRemote) throw broken(entry, [], 'vapc does not fetch remote resources', RENDER_IT);
  throw broken(entry, [], `there is no file or directory \`${written}\``);
}

function isEmpty(value: Json | undefined): boolean {
  return value === null || value === '' || (Array.isArray(value) && value.length === 0);
}
