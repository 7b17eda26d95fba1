/** `Set` and `Map`. Adding to one that a variable owns is in lower/writes.ts. */
import { sameValueZero } from '../lower/equality.js';
import { familiesOf, orElse } from '../lower/kinds.js';
import type { Lowering } from '../lower/lowering.js';
import { captured } from '../lower/constants.js';
import { lookedUp } from '../lower/objects.js';
import { refusals } from '../lower/refusal.js';
import { arrayOfParts, flatMapParts, iteratorOver, partsOf } from '../lower/sequences.js';
import { withOperands } from '../lower/terms.js';
import {
  boolean,
  isKnown,
  item,
  known,
  labelled,
  NEVER,
  UNDEFINED,
  type TableValue,
  type KnownValue,
  type LeafValue,
  type JsValue,
} from '../lower/value.js';
import { contains } from './arrays.js';
import { methodTable, refused } from './table.js';
import { runOverParts } from '../lower/loops.js';
import { readMember } from '../lower/members.js';
import { NEXT, replacing } from '../lower/outcomes.js';
import { keysOfTable, pairsFrom, readTable, tableHas } from '../lower/tables.js';

const MUTATORS = Object.fromEntries(
  ['add', 'set', 'delete', 'clear'].map((name) => [name, refused(refusals.notOwned(`\`${name}\``))]),
);

function keysOf({ value, label }: KnownValue): JsValue {
  return labelled(known([...(value as Set<unknown>).keys()]), label);
}

export const setMethods = methodTable<LeafValue>({
  ...MUTATORS,
  has: (cx, set, sought = UNDEFINED) =>
    contains(cx, set.kind === 'set' ? set.members : keysOf(set as KnownValue), sought, 'a `Set`'),
  values: iteratorOver,
  keys: iteratorOver,
  forEach: (cx, set, fn = UNDEFINED) => forEachOf(cx, set, (member) => cx.call(fn, [member, member, set])),
});

export function newMap(cx: Lowering, entries: JsValue): JsValue {
  const iterable = orElse(cx, entries, () => known([]));
  return { kind: 'table', entries: pairsFrom(cx, iterable, (key) => key), isMap: true };
}

function forEachOf(cx: Lowering, iterable: JsValue, run: (element: JsValue) => JsValue): JsValue {
  const body = (element: JsValue): JsValue => (run(element).kind === 'never' ? NEVER : NEXT);
  return replacing(cx, runOverParts(cx, partsOf(cx, iterable), body), NEXT, () => UNDEFINED);
}

export const mapMethods = methodTable<KnownValue | TableValue>({
  ...MUTATORS,
  has: (cx, map, key = UNDEFINED) =>
    isKnown(map) ? contains(cx, keysOf(map), key, 'a `Map`') : boolean(tableHas(cx, map, key)),
  get: (cx, map, key = UNDEFINED) =>
    isKnown(map) ? withOperands(cx, [key], ([leaf]) => valueIn(cx, map, leaf!)) : readTable(cx, map, key),
  entries: iteratorOver,
  keys: (cx, map) => iteratorOver(cx, isKnown(map) ? keysOf(map) : keysOfTable(cx, map)),
  values: (cx, map) =>
    iteratorOver(
      cx,
      arrayOfParts(flatMapParts(cx, partsOf(cx, map), (pair) => [item(readMember(cx, pair, known(1)))])),
    ),
  forEach: (cx, map, fn = UNDEFINED) =>
    forEachOf(cx, map, (pair) => cx.call(fn, [readMember(cx, pair, known(1)), readMember(cx, pair, known(0)), map])),
});

function valueIn(cx: Lowering, { value, label }: KnownValue, key: LeafValue): JsValue {
  const map = value as Map<unknown, unknown>;
  const read = (name: unknown): JsValue => captured(cx, map.get(name), label ?? 'a value of the `Map`');
  if (isKnown(key)) return read(key.value);
  const names = [...map.keys()];
  if (familiesOf(key).join() === 'string' && names.every((name) => typeof name === 'string')) {
    return lookedUp(
      cx,
      names.map((name) => [name, read(name)]),
      key,
      label,
    );
  }
  const from = (i: number): JsValue =>
    i === names.length
      ? UNDEFINED
      : cx.branch(
          sameValueZero(cx, key, known(names[i]), 'a `Map`'),
          () => read(names[i]),
          () => from(i + 1),
        );
  return from(0);
}
