import { ownValue, isJsonObject, type Json } from '../json.js';
import { subdocument, type Document } from './document.js';
import { isJsonSyntaxError, parseJsonDocuments, skipFiller } from './json-documents.js';
import type { ReadOptions } from './options.js';
import { Source } from './source.js';
import { parseYamlDocuments } from './yaml.js';

const MAX_LIST_NESTING = 16;

/** The documents of a text of YAML, JSON or JSON Lines. Empty ones are dropped, and lists give their items. */
export function parseDocuments(text: string, file: string, options: ReadOptions = {}): Document[] {
  return parseAnyFormat(new Source(text, file), options).flatMap((document) => unwrapLists(document));
}

/** YAML would read much broken JSON as something else, so a file that is named as JSON has to be JSON. */
function parseAnyFormat(source: Source, options: ReadOptions): Document[] {
  const { text, file } = source;
  if (/\.(?:json|jsonl|ndjson)$/i.test(file)) return parseJsonDocuments(source);
  if (!/[{[]/.test(text.charAt(skipFiller(text, 0)))) return parseYamlDocuments(source, options);
  try {
    return parseJsonDocuments(source);
  } catch (jsonError) {
    if (!isJsonSyntaxError(jsonError)) throw jsonError;
    if (/\.ya?ml$/i.test(file) || /^---/m.test(text)) return parseYamlDocuments(source, options);
    try {
      return parseYamlDocuments(source, { ...options, onUnreadable: undefined });
    } catch {
      throw jsonError;
    }
  }
}

/** The items of an array, a `List` or a `PodList`; nothing for an empty document; else the document itself. */
export function unwrapLists(document: Document, depth = 0): Document[] {
  const { value } = document;
  if (value === null) return [];
  if (depth > MAX_LIST_NESTING) return [document];
  if (Array.isArray(value)) return value.flatMap((_, index) => unwrapLists(subdocument(document, [index]), depth + 1));

  const kind = ownValue(value, 'kind');
  if (typeof kind !== 'string' || !kind.endsWith('List')) return [document];
  const items = ownValue(value, 'items');
  if (items === null || (items === undefined && kind === 'List')) return [];
  if (!Array.isArray(items)) return [document];
  return items.flatMap((_, index) => {
    const item = subdocument(document, ['items', index]);
    return unwrapLists({ ...item, value: withTypeOfList(item.value, value, kind) }, depth + 1);
  });
}

/** The server leaves `apiVersion` and `kind` out of the items of a `PodList`. */
function withTypeOfList(item: Json, list: Json, listKind: string): Json {
  if (listKind === 'List' || !isJsonObject(item) || Object.hasOwn(item, 'kind')) return item;
  return { apiVersion: ownValue(list, 'apiVersion') ?? null, kind: listKind.slice(0, -'List'.length), ...item };
}
