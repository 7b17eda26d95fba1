/** A `Map`, or an object, whose keys come from the request. It is a list of pairs, of which the last with a key counts. */
import type { Expr } from '#cel';
import { endItem, someItem } from './consumers.js';
import { sameValueZero } from './equality.js';
import type { Lowering } from './lowering.js';
import { arrayOfParts, flatMapParts, partsOf, partsWhen } from './sequences.js';
import { item, NEVER, paired, UNDEFINED, unpaired, type ArrayPart, type JsValue, type TableValue } from './value.js';

function isKeyOf(cx: Lowering, pair: JsValue, key: JsValue): Expr {
  return sameValueZero(cx, unpaired(pair)[0], key, 'a `Map`');
}

export function tableHas(cx: Lowering, { entries }: TableValue, key: JsValue): Expr {
  return someItem(cx, entries, (pair) => isKeyOf(cx, pair, key));
}

export function readTable(cx: Lowering, { entries }: TableValue, key: JsValue, none: JsValue = UNDEFINED): JsValue {
  const hits = flatMapParts(cx, entries, (pair) =>
    partsWhen(cx, isKeyOf(cx, pair, key), () => [item(unpaired(pair)[1])]),
  );
  return endItem(cx, hits, 'last', none);
}

/** The keys, as a `Set`. */
export function keysOfTable(cx: Lowering, { entries }: TableValue): JsValue {
  return { kind: 'set', members: arrayOfParts(flatMapParts(cx, entries, (pair) => [item(unpaired(pair)[0])])) };
}

/** One pair for each key. */
export function pairsOfTable(cx: Lowering, table: TableValue): readonly ArrayPart[] {
  const keys = partsOf(cx, keysOfTable(cx, table));
  return flatMapParts(cx, keys, (key) => [paired(key, readTable(cx, table, key, NEVER))], ['key']);
}
