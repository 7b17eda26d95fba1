/** `Set` and `Map`. A `Map` has to be a constant; a `Set` may also be made from the request. */
import { sameValueZero } from '../lower/equality.js';
import { familiesOf } from '../lower/kinds.js';
import type { Lowering } from '../lower/lowering.js';
import { captured } from '../lower/constants.js';
import { lookedUp } from '../lower/objects.js';
import { refusals } from '../lower/refusal.js';
import { iteratorOver } from '../lower/sequences.js';
import { withOperands } from '../lower/terms.js';
import { isKnown, known, labelled, UNDEFINED, type Known, type Leaf, type Value } from '../lower/value.js';
import { contains } from './arrays.js';
import { methodTable, refused, type Method } from './table.js';

const changes = (name: string): [string, Method<Leaf>] => [
  name,
  refused(refusals.mutation(`\`${name}\` changes the collection`, 'make it in one go: `new Set(xs.map(…))`')),
];
const MUTATORS = Object.fromEntries(['add', 'set', 'delete', 'clear', 'forEach'].map(changes));

function keysOf({ value, label }: Known): Value {
  return labelled(known([...(value as Set<unknown>).keys()]), label);
}

export const setMethods = methodTable<Leaf>({
  ...MUTATORS,
  has: (cx, set, sought = UNDEFINED) =>
    contains(cx, set.kind === 'set' ? set.members : keysOf(set as Known), sought, 'a `Set`'),
  values: iteratorOver,
  keys: iteratorOver,
});

export const mapMethods = methodTable<Known>({
  ...MUTATORS,
  has: (cx, map, key = UNDEFINED) => contains(cx, keysOf(map), key, 'a `Map`'),
  get: (cx, map, key = UNDEFINED) => withOperands(cx, [key], ([leaf]) => valueIn(cx, map, leaf!)),
});

function valueIn(cx: Lowering, { value, label }: Known, key: Leaf): Value {
  const map = value as Map<unknown, unknown>;
  const read = (name: unknown): Value => captured(cx, map.get(name), label ?? 'a value of the `Map`');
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
  const from = (i: number): Value =>
    i === names.length
      ? UNDEFINED
      : cx.branch(
          sameValueZero(cx, key, known(names[i]), 'a `Map`'),
          () => read(names[i]),
          () => from(i + 1),
        );
  return from(0);
}
