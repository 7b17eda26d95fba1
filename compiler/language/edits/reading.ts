/** What a map or a list holds now: what it began with, and then each write to it. */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { STRING } from '../ir/type.js';
import { endItem, isNotEmpty } from '../lower/consumers.js';
import type { Lowering } from '../lower/lowering.js';
import { flatMapParts, partsOf, partsWhen } from '../lower/sequences.js';
import {
  is,
  item,
  known,
  paired,
  term,
  UNDEFINED,
  type ArrayPart,
  type JsValue,
  type LeafValue,
} from '../lower/value.js';
import {
  ABSENT,
  eachWrite,
  isOverList,
  onlyWrites,
  partsOfWrites,
  writesFor,
  writesOfKey,
  writesWhen,
  type Writes,
  type WritesInLoop,
} from './log.js';
import { placeholder } from './substitution.js';

export const UNWRITTEN = known(Symbol('unwritten'));

/** What a map held before any write. */
export interface InitialMap {
  /** `ABSENT` where it has no such key. `created` is the test that a `create` has given the key an empty value. */
  valueAt(key: Expr, created: Expr): JsValue;
  keys(): readonly ArrayPart[];
}

export function keyValueOf(key: Expr): LeafValue {
  const name = ir.textOf(key);
  return name === undefined ? term(key, STRING) : known(name);
}

/** The test that any of these writes is made. */
export function isAnyMade(cx: Lowering, writes: Writes): Expr {
  return isNotEmpty(
    cx,
    partsOfWrites(cx, writes, () => [item(UNDEFINED)]),
  );
}

/** What the last `set` of `key` gave it, or else `UNWRITTEN`, and the test that a `create` has given it an empty value. */
export function lastWritten(cx: Lowering, writes: Writes, key: Expr): { value: JsValue; isCreated: () => Expr } {
  const own = writesOfKey(writes, key);
  const values = partsOfWrites(cx, own, ({ does, value }) => (does === 'set' ? [item(value)] : []));
  const creations = onlyWrites(own, ({ does }) => does === 'create');
  return { value: endItem(cx, values, 'last', UNWRITTEN), isCreated: () => isAnyMade(cx, creations) };
}

/** The value that the last write to `key` gave it, or else its first one. */
export function currentValue(cx: Lowering, initial: InitialMap, writes: Writes, key: Expr): JsValue {
  const { value, isCreated } = lastWritten(cx, writes, key);
  return cx.map(value, (leaf) => (is(leaf, UNWRITTEN.value) ? initial.valueAt(key, isCreated()) : leaf));
}

/** Each key once, with its value. */
export function currentPairs(
  cx: Lowering,
  initial: InitialMap,
  writes: Writes,
  exprOf: (key: JsValue) => Expr,
): readonly ArrayPart[] {
  const pairAt = (key: Expr): readonly ArrayPart[] => {
    const value = currentValue(cx, initial, writes, key);
    const isThere = cx.test(value, (leaf) => ir.bool(!is(leaf, ABSENT.value)));
    return partsWhen(cx, isThere, () => [
      paired(
        keyValueOf(key),
        // The key is there, although the facts may be too weak to rule out the other case.
        cx.map(value, (leaf) => (is(leaf, ABSENT.value) ? UNDEFINED : leaf)),
      ),
    ]);
  };
  const unless = (key: Expr, others: Writes): readonly ArrayPart[] =>
    partsWhen(cx, ir.not(isAnyMade(cx, writesOfKey(others, key))), () => pairAt(key));

  // A key that is written more than once is listed at its last write.
  const written = (some: Writes, later: Writes): readonly ArrayPart[] =>
    some.flatMap((entry, i): readonly ArrayPart[] => {
      const after = [...some.slice(i + 1), ...later];
      if (entry.kind === 'write') return unless(entry.key!, after);
      if (entry.kind === 'either')
        return partsWhen(
          cx,
          entry.test,
          () => written(entry.then, after),
          () => written(entry.otherwise, after),
        );
      const { range, hints } = entry;
      return [
        {
          kind: 'each',
          range,
          hints,
          indexed: isOverList(entry),
          body: (element, index) =>
            written(writesFor(entry, element.expr, index?.expr), [...passesAfter(entry, index?.expr), ...after]),
        },
      ];
    });
  const names = [...new Set(eachWrite(writes).flatMap(({ key }) => ir.textOf(key!) ?? []))];
  const named = onlyWrites(writes, ({ key }) => ir.textOf(key!) !== undefined);
  const computed = onlyWrites(writes, ({ key }) => ir.textOf(key!) === undefined);
  return [
    ...flatMapParts(cx, initial.keys(), (key) => unless(exprOf(key), writes)),
    ...written(computed, named),
    ...names.map(ir.text).flatMap((key) => partsWhen(cx, isAnyMade(cx, writesOfKey(named, key)), () => pairAt(key))),
  ];
}

/** The passes of a loop that follow the one at `index`. Those of a loop over a map never share a computed key. */
function passesAfter(loop: WritesInLoop, position: Expr | undefined): Writes {
  if (!position) return [];
  const [element, index] = [placeholder(), placeholder()];
  const body = writesFor(loop, ir.identifier(element), ir.identifier(index));
  return [{ ...loop, element, index, body: writesWhen(ir.binary(ir.identifier(index), '>', position), body) }];
}

export function currentElements(cx: Lowering, initial: readonly ArrayPart[], writes: Writes): readonly ArrayPart[] {
  return writes.reduce((elements, entry) => {
    if (eachWrite([entry]).every(({ does }) => does === 'push'))
      return [...elements, ...partsOfWrites(cx, [entry], ({ value }) => partsOf(cx, value))];
    if (entry.kind === 'write') return partsOf(cx, entry.value);
    if (entry.kind === 'loop') throw new Error('a loop that rebuilds one list is refused when it is recorded');
    return partsWhen(
      cx,
      entry.test,
      () => currentElements(cx, elements, entry.then),
      () => currentElements(cx, elements, entry.otherwise),
    );
  }, initial);
}
