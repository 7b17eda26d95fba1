/** Merges an apply configuration into an object, as server-side apply does. Both must fit the schema. */
import { isJsonObject, ownValue, setOwn, type Json, type JsonObject } from '#base';
import { itemKeyOf } from './item-keys.js';
import type { ListSchema, MergeSchema } from './merge-schema.js';

/** The result shares with `live` all that the patch leaves alone. */
export function merged(live: Json | undefined, patch: Json, schema: MergeSchema): Json {
  const { list, map } = schema;
  // A null in the patch takes the first form that the schema allows, and adds nothing to a list or a map that is merged.
  if (map && (patch === null || isJsonObject(patch))) {
    const members = isJsonObject(live) ? live : {};
    if (map.isAtomic || (patch === null && Object.keys(members).length === 0)) return patch;
    const result: JsonObject = { ...members };
    for (const [key, member] of Object.entries(patch ?? {})) {
      setOwn(result, key, merged(ownValue(members, key), member, map.field(key)?.schema ?? map.others!));
    }
    return result;
  }
  if (!list?.keys || (patch !== null && !Array.isArray(patch))) return patch;
  const items = Array.isArray(live) ? live : [];
  return items.length + (patch?.length ?? 0) === 0 ? patch : mergedItems(items, patch ?? [], list);
}

/**
 * Items that only the object has keep their places. Items that both have come in the patch's order. A new item comes
 * just before the next one that both have, and so last if the patch names none after it.
 */
function mergedItems(live: readonly Json[], patch: readonly Json[], list: ListSchema): Json[] {
  const keysOf = (items: readonly Json[]): string[] => items.map((item) => itemKeyOf(item, list) as string);
  const [liveKeys, patchKeys] = [keysOf(live), keysOf(patch)];
  // Where the object repeats a key, the patch's item takes the place of them all.
  const liveItems = new Map<string, Json>();
  liveKeys.forEach((key, index) => liveItems.set(key, liveItems.has(key) ? null : live[index]!));
  const patched = new Set(patchKeys);
  const shared = patchKeys.filter((key) => liveItems.has(key));
  const done = new Set<string>();

  const result: Json[] = [];
  let [left, right, nextShared] = [0, 0, 0];
  const takeFromPatch = (): void => {
    const key = patchKeys[right]!;
    result.push(merged(liveItems.get(key), patch[right++]!, list.items));
    done.add(key);
    if (shared[nextShared] === key) nextShared++;
  };
  while (left < live.length || right < patch.length) {
    const key = liveKeys[left];
    if (key !== undefined && !patched.has(key)) {
      result.push(live[left++]!);
    } else if (key !== undefined && right < patch.length && (shared[nextShared] ?? key) !== key) {
      left++; // Its turn in the patch's order has passed, or is yet to come.
    } else {
      if (key !== undefined && (key === patchKeys[right] || done.has(key))) left++;
      if (right < patch.length) takeFromPatch();
    }
  }
  return result;
}
