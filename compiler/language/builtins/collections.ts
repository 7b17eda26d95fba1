/** `Set` and `Map`. A `Map` has to be a constant; a `Set` may also be made from the request. */
import { sameValueZero } from '../lower/equality.js';
import { familiesOf } from '../lower/kinds.js';
import type { Lowering } from '../lower/lowering.js';
import { captured } from '../lower/constants.js';
import { lookedUp } from '../lower/objects.js';
import { refusals } from '../lower/refusal.js';
import { iteratorOver } from '../lower/sequences.js';
import { withOperands } from '../lower/terms.js';
import { isKnown, known, labelled, UNDEFINED, type KnownValue, type LeafValue, type JsValue } from '../lower/value.js';
import { contains } from './arrays.js';
import { methodTable, refused, type BuiltinMethod } from './table.js';

const changes = (name: string): [string, BuiltinMethod<LeafValue>] => [
  name,
  refused(refusals.mutation(`\`${name}\` changes the collection`, 'make it in one go: `new Set(xs.map(…))`')),
];
const MUTATORS = Object.fromEntries(['add', 'set', 'delete', 'clear', 'forEach'].map(changes));

function keysOf({ value, label }: KnownValue): JsValue {
  return labelled(known([...(value as Set<unknown>).keys()]), label);
}

export const setMethods = methodTable<LeafValue>({
  ...MUTATORS,
  has: (cx, set, sought = UNDEFINED) =>
    contains(cx, set.kind === 'set' ? set.members : keysOf(set as KnownValue), sought, 'a `Set`'),
  values: iteratorOver,
  keys: iteratorOver,
});

export const mapMethods = methodTable<KnownValue>({
  ...MUTATORS,
  has: (cx, map, key = UNDEFINED) => contains(cx, keysOf(map), key, 'a `Map`'),
  get: (cx, map, key = UNDEFINED) => withOperands(cx, [key], ([leaf]) => valueIn(cx, map, leaf!)),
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
