/** A value as the CEL that builds its JSON: plain maps and lists all the way down, which a JSONPatch takes safely. */
import { isAtLeast } from '#k8s/api';
import { firstAccepted, type Expr } from '#cel';
import * as ir from '../ir/build.js';
import { loopVariable, same } from '../ir/node.js';
import { template } from '../ir/template.js';
import { mayBe } from '../ir/type.js';
import { familyOf } from '../lower/kinds.js';
import type { Lowering } from '../lower/lowering.js';
import { mayBeNotFinite } from '../lower/numbers.js';
import { readKey } from '../lower/objects.js';
import { partsOf } from '../lower/sequences.js';
import { atMostOne, requireTerm } from '../lower/terms.js';
import {
  is,
  isKnown,
  known,
  type ArrayPart,
  type JsValue,
  type LeafValue,
  type LoopPart,
  unpaired,
} from '../lower/value.js';
import { namedKeysOf, pairsOfMap } from './keys.js';
import { isOverList, writesWithin } from './log.js';
import { partIn, type EditablePart } from './part.js';
import { isSamePlace } from './place.js';
import { isAnyMade } from './reading.js';
import { editRefusals } from './refusal.js';
import { writesSoFar } from './session.js';

/** In a list, `undefined` becomes `null`, as in `JSON.stringify`. */
export function jsonOf(cx: Lowering, value: JsValue, holders: readonly EditablePart[] = []): Expr {
  const narrowed = cx.map(value, (leaf) => leaf);
  if (narrowed.kind !== 'choice') return jsonOfLeaf(cx, narrowed, holders);
  return cx.fork(
    narrowed.test,
    () => jsonOf(cx, narrowed.then, holders),
    () => jsonOf(cx, narrowed.otherwise, holders),
    (then, otherwise) => ir.conditional(narrowed.test, then, otherwise),
  );
}

function jsonOfLeaf(cx: Lowering, leaf: LeafValue, around: readonly EditablePart[]): Expr {
  if (leaf.kind === 'never' || is(leaf, undefined)) return ir.NULL;
  if (leaf.kind === 'unavailable') return cx.refuse(leaf.refusal);
  if (leaf.kind === 'term' && mayBe(leaf.type, 'opaque'))
    cx.refuse(editRefusals.notJson('a quantity, a URL or the like', 'store the text that it was made from'));
  if ((leaf.kind === 'term' && mayBeNotFinite(leaf)) || [NaN, Infinity, -Infinity].some((each) => is(leaf, each)))
    cx.refuse(editRefusals.notJson('`NaN` or `Infinity`, and this number may be one', 'divide only by a constant'));
  if (leaf.kind === 'term') return leaf.expr;
  const part = partIn(leaf);
  if (part?.original && isUnedited(cx, part)) {
    const empty = part.family === 'list' ? ir.list([]) : ir.map([]);
    const { wasThere } = part.source;
    return cx.facts.decide(wasThere) ? part.original.expr : ir.conditional(wasThere, part.original.expr, empty);
  }
  if (part && around.some(({ place }) => isSamePlace(place, part.place))) cx.refuse(editRefusals.holdsItself());
  const holders = part ? [...around, part] : around;
  const family = familyOf(leaf);
  if (family === 'list') return jsonOfList(cx, partsOf(cx, leaf), holders);
  if (family === 'map') return jsonOfMap(cx, leaf, holders);
  if (family === 'function' || family === 'other') cx.refuse(editRefusals.notJson('a function, a `Set` or the like'));
  return requireTerm(cx, leaf).expr;
}

export function isUnedited(cx: Lowering, { place }: EditablePart): boolean {
  return ir.booleanOf(isAnyMade(cx, writesWithin(writesSoFar(cx), place))) === false;
}

export function isDefined(cx: Lowering, value: JsValue): Expr {
  return cx.test(value, (leaf) => ir.bool(!is(leaf, undefined)));
}

function jsonOfMap(cx: Lowering, map: LeafValue, holders: readonly EditablePart[]): Expr {
  const { names, hasOthers } = namedKeysOf(cx, map);
  const named = mapLiteral(
    names.map((name) => {
      const value = readKey(cx, map, known(name));
      const test = isDefined(cx, value);
      return { key: ir.text(name), test, value: cx.under(test, () => jsonOf(cx, value, holders)) };
    }),
  );
  if (!hasOthers) return named;

  // CEL cannot add to a map, but `transformMapEntry` joins maps that have no key in common.
  const mapsOf = (parts: readonly ArrayPart[]): Expr[] =>
    parts.flatMap((part): Expr[] => {
      if (part.kind === 'item') {
        const [name, value] = unpaired(part.value);
        if (isKnown(name) && names.includes(String(name.value))) return [];
        const key = requireTerm(cx, name).expr;
        const test = ir.and(ir.not(ir.oneOf(key, names.map(ir.text))), isDefined(cx, value));
        if (cx.facts.decide(test) === false) return [];
        return [ir.conditional(test, ir.map([[key, cx.under(test, () => jsonOf(cx, value, holders))]]), EMPTY_MAP)];
      }
      if (part.kind === 'either') {
        const side = (some: readonly ArrayPart[]) => (): Expr => joinedMaps(mapsOf(some));
        return [cx.fork(part.test, side(part.then), side(part.otherwise), (a, b) => ir.conditional(part.test, a, b))];
      }
      const [loop, body] = cx.loop(part, (element, index) => joinedMaps(mapsOf(part.body(element, index))));
      return [mapOfLoop(loop, body)];
    });
  const pairs = pairsOfMap(cx, map);
  return joinedMaps([...mapsOf(pairs), named]);
}

const EMPTY_MAP = ir.map([]);

/** The maps that `body` gives for each element, joined into one. */
export function mapOfLoop(loop: ir.Loop, body: Expr): Expr {
  if (same(body, EMPTY_MAP)) return EMPTY_MAP;
  // The macro wants two variables, and a loop over a map's keys has only the first.
  const [first, second = loopVariable(UNUSED_DEPTH)] = loop.variables;
  const both: ir.Loop = {
    ...loop,
    variables: [first, second],
    hints: loop.variables.length === 2 ? loop.hints : [loop.hints?.[0], 'value'],
  };
  if (body.kind === 'conditional' && same(body.otherwise, EMPTY_MAP))
    return ir.comprehension(both, 'transformMapEntry', body.then, body.condition);
  if (body.kind === 'conditional' && same(body.then, EMPTY_MAP))
    return ir.comprehension(both, 'transformMapEntry', body.otherwise, ir.not(body.condition));
  return ir.comprehension(both, 'transformMapEntry', body);
}

/** Deeper than any loop can be. */
const UNUSED_DEPTH = 1000;

function joinedMaps(given: readonly Expr[]): Expr {
  const maps = given.filter((map) => !same(map, EMPTY_MAP));
  if (maps.length <= 1) return maps[0] ?? EMPTY_MAP;
  return template`${ir.list(maps.map((map) => ir.call('dyn', map)))}.transformMapEntry(i, part, part)`;
}

/** An entry whose test fails is left out, by CEL's `?key: optional`. */
function mapLiteral(given: readonly { key: Expr; test: Expr; value: Expr }[]): Expr {
  const entries = given.filter(({ test }) => ir.booleanOf(test) !== false);
  if (entries.every(({ test }) => ir.booleanOf(test))) return ir.map(entries.map(({ key, value }) => [key, value]));
  const optional = ir.identifier('optional');
  return {
    kind: 'map',
    entries: entries.map(({ key, test, value }) => {
      const loose = ir.call('dyn', value);
      if (ir.booleanOf(test)) return { key, value: loose, optional: false };
      const maybe = ir.conditional(test, ir.method(optional, 'of', loose), ir.method(optional, 'none'));
      return { key, value: maybe, optional: true };
    }),
  };
}

export function jsonOfList(cx: Lowering, parts: readonly ArrayPart[], holders: readonly EditablePart[] = []): Expr {
  return joinedLists(
    parts.map((part) => {
      if (part.kind === 'item') return ir.list([jsonOf(cx, part.value, holders)]);
      if (part.kind === 'each') return listOfLoop(cx, part, holders);
      const side = (some: readonly ArrayPart[]) => (): Expr => jsonOfList(cx, some, holders);
      return cx.fork(part.test, side(part.then), side(part.otherwise), (a, b) => ir.conditional(part.test, a, b));
    }),
  );
}

/** `a + b`, with neighbouring literals as one. */
export function joinedLists(lists: readonly Expr[]): Expr {
  const joined: Expr[] = [];
  for (const list of lists) {
    const last = joined.at(-1);
    if (list.kind === 'list' && list.elements.length === 0) continue;
    if (list.kind === 'list' && last?.kind === 'list')
      joined[joined.length - 1] = { ...last, elements: [...last.elements, ...list.elements] };
    else joined.push(list);
  }
  return joined.length === 0 ? ir.list([]) : joined.reduce((all, next) => ir.binary(all, '+', next));
}

function listOfLoop(cx: Lowering, each: LoopPart, holders: readonly EditablePart[]): Expr {
  if (!isOverList(each)) cx.refuse(editRefusals.mapOrder());
  const [loop, { test, body }] = cx.loop(each, (element, index) => {
    const parts = each.body(element, index);
    const single = atMostOne(cx, parts);
    if (!single) return { body: jsonOfList(cx, parts, holders) };
    return { test: single.test, body: cx.under(single.test, () => jsonOf(cx, single.value, holders)) };
  });
  if (!test) return flattened(cx, listFor(loop, body, ir.TRUE));
  return listFor(loop, body, test);
}

/** `body` for each element that passes `test`. */
export function listFor(loop: ir.Loop, body: Expr, test: Expr): Expr {
  if (ir.booleanOf(test) === false) return ir.list([]);
  const macro = loop.variables.length === 2 ? 'transformList' : 'map';
  return ir.comprehension(loop, macro, body, ir.booleanOf(test) ? undefined : test);
}

export function hasFlatten(cx: Lowering): boolean {
  return isAtLeast(cx.kubernetes, firstAccepted('flatten'));
}

/** Without `flatten`, the one thing that CEL can join any number of is text. So the positions travel as text: `0 0,0 1,`. */
function flattened(cx: Lowering, lists: Expr): Expr {
  if (hasFlatten(cx)) return ir.method(lists, 'flatten');
  return template`[${lists}].map(lists,
    lists.transformList(i, inner, inner.transformList(j, x, string(i) + ' ' + string(j) + ',').join()).join().split(',')
      .map(at, at != '', lists[int(at.split(' ')[0])][int(at.split(' ')[1])]))[0]`;
}
