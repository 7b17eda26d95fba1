/** A `Map`, or an object, whose keys come from the request. It is a list of pairs, of which the last with a key counts. */
import type { Expr } from '#cel';
import { endItem, someItem } from './consumers.js';
import { sameValueZero } from './equality.js';
import type { Lowering } from './lowering.js';
import { arrayOfParts, flatMapParts, partsOf, partsWhen } from './sequences.js';
import {
  item,
  known,
  NEVER,
  paired,
  UNDEFINED,
  unpaired,
  type ArrayPart,
  type CelTerm,
  type LoopPart,
  type JsValue,
  type TableValue,
} from './value.js';
import { byFamily, familyOf, isContainer } from './kinds.js';
import { readMember } from './members.js';
import { isOnly } from '../ir/type.js';
import { isSameValue } from './joins.js';
import { atMostOne, termOf } from './terms.js';

function isKeyOf(cx: Lowering, pair: JsValue, key: JsValue): Expr {
  return sameValueZero(cx, unpaired(pair)[0], key, 'a `Map`');
}

export function tableHas(cx: Lowering, { entries }: TableValue, key: JsValue): Expr {
  return someItem(cx, entries, (pair) => isKeyOf(cx, pair, key));
}

/** The values of all the pairs with this key. */
export function valuesWithKey(cx: Lowering, entries: readonly ArrayPart[], key: JsValue): readonly ArrayPart[] {
  return flatMapParts(cx, entries, (pair) => partsWhen(cx, isKeyOf(cx, pair, key), () => [item(unpaired(pair)[1])]));
}

/** The loop that gives all the entries, if each has the loop's own element as its key, as filtered labels do. */
function loopOverKeys(cx: Lowering, [loop, ...others]: readonly ArrayPart[]): LoopPart | undefined {
  if (loop?.kind !== 'each' || loop.indexed || others.length > 0) return undefined;
  const isKeyed = (element: CelTerm): boolean => {
    const pair = atMostOne(cx, loop.body(element))?.value;
    return isOnly(element.type, 'string') && pair?.kind === 'sequence' && isSameValue(unpaired(pair)[0], element);
  };
  return cx.catching(() => cx.loop(loop, isKeyed)[1]).result ? loop : undefined;
}

/** Where an entry follows from its key alone, it need not be searched for. */
function shortcutFor(cx: Lowering, entries: readonly ArrayPart[], key: JsValue): TableValue['valueFor'] {
  const loop = loopOverKeys(cx, entries);
  const sought = loop && termOf(cx, key);
  if (!sought || !isOnly(sought.type, 'string')) return undefined;
  return () => cx.map(endItem(cx, loop.body(sought), 'first', NEVER), (pair) => unpaired(pair)[1]);
}

export function readTable(cx: Lowering, table: TableValue, key: JsValue, none: JsValue = UNDEFINED): JsValue {
  const { entries, valueFor = shortcutFor(cx, entries, key) } = table;
  if (!valueFor) return endItem(cx, valuesWithKey(cx, entries, key), 'last', none);
  return cx.branch(
    tableHas(cx, table, key),
    () => valueFor(key),
    () => none,
  );
}

/** What `new Map(entries)` or `Object.fromEntries(entries)` makes. Each throws for an entry that is no object. */
export function pairsFrom(cx: Lowering, entries: JsValue, asKey: (key: JsValue) => JsValue): readonly ArrayPart[] {
  return flatMapParts(cx, partsOf(cx, entries), (entry) => {
    const pair = byFamily(cx, entry, (leaf) => (isContainer(familyOf(leaf)) ? leaf : cx.raise()));
    return [paired(asKey(readMember(cx, pair, known(0))), readMember(cx, pair, known(1)))];
  });
}

/** The keys, as a `Set`. */
export function keysOfTable(cx: Lowering, { entries }: TableValue): JsValue {
  return { kind: 'set', members: arrayOfParts(flatMapParts(cx, entries, (pair) => [item(unpaired(pair)[0])])) };
}

/** One pair for each key. */
export function pairsOfTable(cx: Lowering, table: TableValue): readonly ArrayPart[] {
  const loop = loopOverKeys(cx, table.entries);
  if (loop && !table.valueFor && isOnly(loop.range.type, 'map')) return table.entries;
  const keys = partsOf(cx, keysOfTable(cx, table));
  return flatMapParts(cx, keys, (key) => [paired(key, readTable(cx, table, key, NEVER))], ['key']);
}
