/** Applies the body of a logged PATCH. A log does not say which of the four kinds of patch it is, so its form has to. */
import {
  applyJsonPatch,
  documentOf,
  InputError,
  isJsonObject,
  ownValue,
  sameJson,
  setOwn,
  type Json,
  type JsonObject,
} from '#base';
import { builtinTypeName } from '#k8s/schema';
import type { Cluster } from '#k8s/admission';
import { builtinMergeSchema, customMergeSchema, type MergeSchema } from '#targets';

export interface PatchedObject {
  readonly object: JsonObject;
  /** What had to be guessed. */
  readonly assumption?: string;
}

/** A server-side apply sends a whole manifest. */
export function isApply(patch: Json | undefined): patch is JsonObject {
  return ownValue(patch, 'apiVersion') !== undefined && ownValue(patch, 'kind') !== undefined;
}

/** Undefined if the patch does not fit `old`. */
export function applyLoggedPatch(
  old: JsonObject,
  patch: Json,
  { catalogue, kubernetes }: Cluster,
): PatchedObject | undefined {
  if (Array.isArray(patch)) {
    const object = withOperations(old, patch);
    return object && { object };
  }
  if (!isJsonObject(patch)) return undefined;
  const [apiVersion, kind] = [old['apiVersion'] as string, old['kind'] as string];
  const builtin = builtinTypeName(apiVersion, kind);
  const schema = builtin
    ? builtinMergeSchema(builtin, kubernetes)
    : customMergeSchema(catalogue.byKind(apiVersion, kind)?.schema as Json, kubernetes);
  const [byKeys, whole] = [merge(old, patch, schema), merge(old, patch, undefined)];
  if (!isJsonObject(byKeys) || !isJsonObject(whole)) return undefined;
  if (isApply(patch))
    return { object: byKeys, assumption: 'the patch was taken for a server-side apply that removes no field' };
  // A custom resource takes no strategic merge patch.
  if (!builtin) return { object: whole };
  if (sameJson(byKeys, whole) || hasDirective(patch)) return { object: byKeys };
  return {
    object: byKeys,
    assumption: "the patch was taken for a strategic one, kubectl's default, which merges lists",
  };
}

/** `object` after a JSON Patch, or undefined if that does not fit. */
export function withOperations(object: JsonObject, operations: readonly Json[]): JsonObject | undefined {
  try {
    const patched = applyJsonPatch(
      object,
      operations.map((operation) => documentOf(operation, { file: '' })),
    );
    return isJsonObject(patched) ? patched : undefined;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** A strategic merge patch. With no schema every list is replaced, as by a JSON merge patch. */
function merge(old: Json | undefined, patch: Json, schema: MergeSchema | undefined): Json | undefined {
  if (Array.isArray(patch))
    return schema?.list?.keys && Array.isArray(old) ? mergeItems(old, patch, schema.list) : patch;
  if (!isJsonObject(patch)) return patch ?? undefined;
  if (patch['$patch'] === 'delete') return undefined;
  const kept = patch['$retainKeys'];
  const members = isJsonObject(old) && patch['$patch'] !== 'replace' ? Object.entries(old) : [];
  const result = Object.fromEntries(members.filter(([key]) => !Array.isArray(kept) || kept.includes(key)));
  const changes = Object.entries(patch);
  for (const [key, change] of changes.filter(([name]) => !DIRECTIVE.test(name))) {
    const member = merge(ownValue(result, key), change, schema?.map?.field(key)?.schema ?? schema?.map?.others);
    if (member === undefined) delete result[key];
    else setOwn(result, key, member);
  }
  for (const [name, named] of changes) {
    const [directive, key = ''] = name.split('/');
    const list = ownValue(result, key);
    if (!Array.isArray(list) || !Array.isArray(named)) continue;
    if (directive === '$setElementOrder') setOwn(result, key, inOrder(list, named));
    if (directive === '$deleteFromPrimitiveList')
      setOwn(
        result,
        key,
        list.filter((item) => !named.includes(item)),
      );
  }
  return result;
}

const DIRECTIVE = /^\$(?:patch$|retainKeys$|setElementOrder\/|deleteFromPrimitiveList\/)/;

function hasDirective(patch: Json): boolean {
  if (Array.isArray(patch)) return patch.some(hasDirective);
  return (
    isJsonObject(patch) && Object.entries(patch).some(([key, member]) => DIRECTIVE.test(key) || hasDirective(member))
  );
}

/** As on the server, items that are new come first. */
function mergeItems(
  old: readonly Json[],
  patch: readonly Json[],
  { keys = [], items }: NonNullable<MergeSchema['list']>,
): Json[] {
  const isReplacing = (item: Json): boolean => sameJson(item, { $patch: 'replace' });
  if (patch.some(isReplacing)) return patch.filter((item) => !isReplacing(item));
  // A patch may leave out a key that has a default, such as a port's protocol.
  const isSame = (change: Json, item: Json): boolean =>
    keys.length === 0
      ? change === item
      : keys.every((key) => [undefined, ownValue(item, key)].includes(ownValue(change, key)));
  const added = patch.filter((change) => !old.some((item) => isSame(change, item)));
  return [
    ...added.map((change) => merge(undefined, change, items)),
    ...old.map((item) =>
      merge(item, patch.find((change) => isSame(change, item)) ?? (keys.length > 0 ? {} : item), items),
    ),
  ].filter((item) => item !== undefined);
}

/** The items that `order` names take each other's places, and the others keep theirs. */
function inOrder(list: readonly Json[], order: readonly Json[]): Json[] {
  const rankOf = (item: Json): number =>
    order.findIndex((named) =>
      isJsonObject(named)
        ? Object.entries(named).every(([key, value]) => ownValue(item, key) === value)
        : named === item,
    );
  const ranked = list.filter((item) => rankOf(item) >= 0).sort((a, b) => rankOf(a) - rankOf(b));
  return list.map((item) => (rankOf(item) < 0 ? item : ranked.shift()!));
}
