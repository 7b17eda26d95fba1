/** The difference between two JSON values: as data, as a JSON Patch, and as a diff for people. */
import { describePath, type Path } from './input/document.js';
import { stringifyJson } from './input/json.js';
import { isJsonObject, WholeDouble, type Json } from './json.js';

/** One difference. An index in `path` counts as in a JSON Patch: after the changes before this one have been made. */
export type JsonChange =
  | { readonly op: 'add'; readonly path: Path; readonly value: Json }
  | { readonly op: 'remove'; readonly path: Path; readonly old: Json }
  | { readonly op: 'replace'; readonly path: Path; readonly old: Json; readonly value: Json };

/** An operation of RFC 6902. */
export interface JsonPatchOperation {
  readonly op: JsonChange['op'];
  readonly path: string;
  readonly value?: Json;
}

/** Equality as JSON text has it: the order of keys does not count, and `1.0` equals `1`. */
export function sameJson(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) {
    if (!Array.isArray(b) || a.length !== b.length) return false;
    for (let i = 0; i < a.length; i++) if (!sameJson(a[i], b[i])) return false;
    return true;
  }
  if (!isJsonObject(a) || !isJsonObject(b)) return unboxed(a) === unboxed(b);
  const keys = Object.keys(a);
  if (keys.length !== Object.keys(b).length) return false;
  for (const key of keys) if (!Object.hasOwn(b, key) || !sameJson(a[key], b[key])) return false;
  return true;
}

const unboxed = (value: Json | undefined): unknown => (value instanceof WholeDouble ? value.value : value);

/** What turns `before` into `after`, in the order in which it has to be done. Empty if they are the same. */
export function changesBetween(before: Json, after: Json): JsonChange[] {
  const changes: JsonChange[] = [];
  compare(before, after, [], changes);
  return changes;
}

export function jsonPatchBetween(before: Json, after: Json): JsonPatchOperation[] {
  return changesBetween(before, after).map((change) => ({
    op: change.op,
    path: jsonPointerOf(change.path),
    ...(change.op !== 'remove' && { value: change.value }),
  }));
}

export function jsonPointerOf(path: Path): string {
  return path.map((step) => `/${escapePointerKey(String(step))}`).join('');
}

/** `example.com/team` becomes `example.com~1team`. */
export function escapePointerKey(key: string): string {
  return /[~/]/.test(key) ? key.replaceAll('~', '~0').replaceAll('/', '~1') : key;
}

/** Lines such as `- spec.replicas: 5` and `+ spec.replicas: 3`. */
export function describeChanges(changes: readonly JsonChange[]): string[] {
  return changes.flatMap((change) => {
    const line = (sign: string, value: Json): string => `${sign} ${describePath(change.path)}: ${stringifyJson(value)}`;
    return [
      ...(change.op === 'add' ? [] : [line('-', change.old)]),
      ...(change.op === 'remove' ? [] : [line('+', change.value)]),
    ];
  });
}

function compare(old: Json, value: Json, path: Path, changes: JsonChange[]): void {
  if (old === value) return;
  if (Array.isArray(old) && Array.isArray(value)) return compareLists(old, value, path, changes);
  if (!isJsonObject(old) || !isJsonObject(value)) {
    if (!sameJson(old, value)) changes.push({ op: 'replace', path, old, value });
    return;
  }
  for (const key of Object.keys(old)) {
    if (!Object.hasOwn(value, key)) changes.push({ op: 'remove', path: [...path, key], old: old[key]! });
  }
  for (const key of Object.keys(value)) {
    if (!Object.hasOwn(old, key)) changes.push({ op: 'add', path: [...path, key], value: value[key]! });
    else if (old[key] !== value[key]) compare(old[key]!, value[key]!, [...path, key], changes);
  }
}

/**
 * Pairs the items from the front. While the lists differ in length, an item that does not continue its counterpart is
 * taken to be new or gone. So a container that is put first shows as one addition, and not as a change to every other.
 */
function compareLists(old: readonly Json[], items: readonly Json[], path: Path, changes: JsonChange[]): void {
  for (let from = 0, to = 0; from < old.length || to < items.length;) {
    const growth = items.length - to - (old.length - from);
    if (growth === 0 || isSameItem(old[from], items[to])) compare(old[from++]!, items[to]!, [...path, to++], changes);
    else if (growth > 0) changes.push({ op: 'add', path: [...path, to], value: items[to++]! });
    else changes.push({ op: 'remove', path: [...path, to], old: old[from++]! });
  }
}

function isSameItem(a: Json | undefined, b: Json | undefined): boolean {
  return sameJson(a, b) || (isJsonObject(a) && isJsonObject(b) && a['name'] !== undefined && a['name'] === b['name']);
}
