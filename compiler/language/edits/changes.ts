/**
 * Compares the object at the end of a step with the one at its start, and lists the JSON Patch operations between them.
 * Only what differs is written, however the step got there: `containers.map((c) => ({ ...c, image }))` sets the images.
 */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { freeNames, same, type OriginNote } from '../ir/node.js';
import { familyOf, isOfFamily } from '../lower/kinds.js';
import type { Lowering } from '../lower/lowering.js';
import { entriesOf, readKey } from '../lower/objects.js';
import { partsOf } from '../lower/sequences.js';
import { atMostOne, requireTerm } from '../lower/terms.js';
import {
  is,
  known,
  leavesOf,
  term,
  UNDEFINED,
  unpaired,
  type ArrayPart,
  type CelTerm,
  type JsValue,
  type LeafValue,
  type LoopPart,
} from '../lower/value.js';
import { isDefined, isUnedited, jsonOf, jsonOfList, listFor } from './json.js';
import { namedKeysOf, pairsOfMap } from './keys.js';
import { ABSENT, eachWrite, writesOfKey, writesTo, writesWithin } from './log.js';
import { asPart, EditablePart, partIn, type PartFamily } from './part.js';
import { isSamePlace, placeBelow, type Place, type PlaceStep } from './place.js';
import { writesSoFar } from './session.js';
import { isAnyMade, keyValueOf, lastWritten, UNWRITTEN } from './reading.js';
import { itemsOf } from '../ir/type.js';
import { isPlaceholder } from './substitution.js';

export interface PatchOperation {
  readonly kind: 'operation';
  readonly op: 'add' | 'replace' | 'remove';
  readonly path: readonly PlaceStep[];
  readonly value?: Expr;
  readonly origin?: OriginNote;
}

export type Changes = readonly (
  | PatchOperation
  | { readonly kind: 'either'; readonly test: Expr; readonly then: Changes; readonly otherwise: Changes }
  /** The passes of a loop touch different parts of the object, unless its body is one operation. */
  | { readonly kind: 'loop'; readonly loop: ir.Loop; readonly body: Changes }
)[];

/** A key or a position of the request's object, with what it held. */
interface Slot {
  readonly place: Place;
  readonly was: JsValue;
  readonly origin?: OriginNote;
}

export function changesOf(cx: Lowering, object: EditablePart): Changes {
  return mapChanges(cx, object, object.value);
}

function when(cx: Lowering, test: Expr, then: () => Changes, otherwise: () => Changes = () => []): Changes {
  return cx.fork(test, then, otherwise, (a, b) =>
    a.length + b.length === 0 ? [] : [{ kind: 'either', test, then: a, otherwise: b }],
  );
}

function byLeaf(cx: Lowering, given: JsValue, changes: (leaf: LeafValue) => Changes): Changes {
  const value = cx.map(given, (leaf) => leaf);
  if (value.kind !== 'choice') return value.kind === 'never' ? [] : changes(value);
  return when(
    cx,
    value.test,
    () => byLeaf(cx, value.then, changes),
    () => byLeaf(cx, value.otherwise, changes),
  );
}

function inLoop(cx: Lowering, each: LoopPart, changes: (element: CelTerm, index?: CelTerm) => Changes): Changes {
  const [loop, body] = cx.loop(each, changes);
  return body.length === 0 ? [] : [{ kind: 'loop', loop, body }];
}

function forEach(cx: Lowering, parts: readonly ArrayPart[], changes: (value: JsValue) => Changes): Changes {
  const inner = (some: readonly ArrayPart[]) => (): Changes => forEach(cx, some, changes);
  return parts.flatMap((part) => {
    if (part.kind === 'item') return changes(part.value);
    if (part.kind === 'either') return when(cx, part.test, inner(part.then), inner(part.otherwise));
    return inLoop(cx, part, (element, index) => inner(part.body(element, index))());
  });
}

function operation(op: PatchOperation['op'], { place, origin }: Omit<Slot, 'was'>, value?: Expr): Changes {
  return [{ kind: 'operation', op, path: place.steps, value, origin }];
}

function put(cx: Lowering, slot: Slot, value: Expr): Changes {
  const isThere = slot.place.steps.at(-1)!.element !== undefined || cx.facts.decide(isDefined(cx, slot.was));
  return operation(isThere ? 'replace' : 'add', slot, value);
}

/** @param unwritten The changes where `now` is `UNWRITTEN`. */
function slotChanges(cx: Lowering, slot: Slot, now: JsValue, unwritten: () => Changes = () => []): Changes {
  const isInList = slot.place.steps.at(-1)!.element !== undefined;
  const isKept = (leaf: LeafValue): boolean => {
    const was = cx.map(slot.was, (each) => each);
    if (leaf.kind === 'term') return leavesOf(was).some((old) => old.kind === 'term' && same(old.expr, leaf.expr));
    return is(leaf, null) && cx.facts.decide(isOfFamily(cx, was, 'null')) === true;
  };
  const changes = (leaf: LeafValue): Changes => {
    if (is(leaf, UNWRITTEN.value)) return unwritten();
    if (isKept(leaf)) return [];
    if (is(leaf, undefined) && !isInList) return when(cx, isDefined(cx, slot.was), () => operation('remove', slot));
    return changesInside(cx, slot, leaf) ?? put(cx, slot, jsonOf(cx, leaf));
  };
  // Where each case is a new scalar, one operation takes them all.
  const isNew = (leaf: LeafValue): boolean =>
    leaf.kind !== 'part' && ![undefined, null, UNWRITTEN.value].some((each) => is(leaf, each)) && !isKept(leaf);
  const split = (value: JsValue): Changes => {
    if (value.kind !== 'choice') return byLeaf(cx, value, changes);
    if (leavesOf(value).every(isNew)) return put(cx, slot, jsonOf(cx, value));
    return when(
      cx,
      value.test,
      () => split(value.then),
      () => split(value.otherwise),
    );
  };
  return split(cx.map(now, (leaf) => leaf));
}

/** The changes inside a map or list that is the slot's own, or is made from it. Nothing if it has to be put whole. */
function changesInside(cx: Lowering, slot: Slot, now: LeafValue): Changes | undefined {
  const part = partIn(now);
  const old = leavesOf(slot.was).find((leaf) => leaf.kind === 'term');
  if (!part || !old) return undefined;
  const { family } = part;
  const wasThere = isOfFamily(cx, slot.was, family);
  const initial = term(
    old.expr,
    old.type.filter(({ kind }) => kind === family),
  );
  if (initial.type.length === 0 || cx.facts.decide(wasThere) === false) return undefined;
  const original = new EditablePart({ family, place: slot.place, initial, wasThere });
  if (!cx.under(wasThere, () => isMadeFrom(cx, now, original))) return undefined;

  const parent = when(cx, ir.not(wasThere), () => put(cx, slot, emptyOf(family)));
  if (isSamePlace(part.place, slot.place) && isUnedited(cx, part)) return parent;
  if (family === 'map') return [...parent, ...mapChanges(cx, original, now)];
  const inside = listChanges(cx, original, partsOf(cx, now), slot.origin);
  return inside && [...parent, ...inside];
}

/** Whether a map is sure to have the keys of `original`, or a list to go through its elements. */
function isMadeFrom(cx: Lowering, value: JsValue, original: EditablePart): boolean {
  return leavesOf(cx.map(value, (leaf) => leaf)).every((leaf) => {
    const part = partIn(leaf);
    if (part && isSamePlace(part.place, original.place)) return true;
    if (familyOf(leaf) !== original.family) return false;
    if (original.family === 'list') return partsOf(cx, leaf).some((each) => loopsOver(each, original));
    if (part) return !part.original && isMadeFrom(cx, part.source.initial, original);
    return (
      leaf.kind === 'record' && leaf.layers.some((layer) => 'spread' in layer && isMadeFrom(cx, layer.spread, original))
    );
  });
}

function mapChanges(cx: Lowering, original: EditablePart, now: JsValue): Changes {
  const slotAt = (key: Expr): Slot => {
    const place = placeBelow(original.place, { key });
    const writes = writesSoFar(cx);
    const [last] = [
      ...eachWrite(writesOfKey(writesTo(writes, original.place), key)).reverse(),
      ...eachWrite(writesWithin(writes, place)),
    ];
    return { place, was: original.originalAt(cx, key), origin: last?.origin };
  };
  const { names, hasOthers } = namedKeysOf(cx, now, original.place);
  const self = partIn(now);
  const named = names.flatMap((name) =>
    self && isSamePlace(self.place, original.place)
      ? keyChanges(cx, original, slotAt(ir.text(name)))
      : slotChanges(cx, slotAt(ir.text(name)), readKey(cx, now, known(name))),
  );
  if (!hasOthers) return named;

  const ofOthers = (name: JsValue, changes: (slot: Slot) => Changes): Changes => {
    const key = requireTerm(cx, name).expr;
    const isNamed = ir.bool(names.includes(ir.textOf(key)!));
    const test = key.kind === 'literal' ? isNamed : ir.oneOf(key, names.map(ir.text));
    return when(cx, ir.not(test), () => changes(slotAt(key)));
  };
  const oldKeys = (): readonly ArrayPart[] => entriesOf(cx, original.source.initial, (key) => key);
  const removed = when(cx, original.source.wasThere, () =>
    forEach(cx, oldKeys(), (key) =>
      ofOthers(key, (slot) => {
        const isGone = cx.assuming(ir.hasMember(original.original!.expr, requireTerm(cx, key).expr), () =>
          ir.not(isDefined(cx, readKey(cx, now, key))),
        );
        return when(cx, isGone, () => operation('remove', slot));
      }),
    ),
  );
  const given = forEach(cx, pairsOfMap(cx, now), (pair) => {
    const [key, value] = unpaired(pair);
    return ofOthers(key, (slot) => when(cx, isDefined(cx, value), () => slotChanges(cx, slot, value)));
  });
  return [...named, ...removed, ...given];
}

/** The changes at one key of a map that is still the request's own. Each has just the tests that led to its write. */
function keyChanges(cx: Lowering, map: EditablePart, slot: Slot): Changes {
  const { key } = slot.place.steps.at(-1)!;
  const { value, isCreated } = lastWritten(cx, map.writes(cx), key);
  const now = cx.map(value, (leaf) => (is(leaf, ABSENT.value) ? UNDEFINED : leaf));
  return slotChanges(cx, slot, now, () => {
    const child = map.creatable(cx, key);
    const withCases = (): Changes => slotChanges(cx, slot, map.read(cx, keyValueOf(key)));
    if (!child) return byLeaf(cx, asPart(cx, slot.place, slot.was), (leaf) => (partIn(leaf) ? withCases() : []));
    const { family, source } = child;
    const created = when(cx, ir.and(isCreated(), ir.not(source.wasThere)), () => put(cx, slot, emptyOf(family)));
    if (isUnedited(cx, child)) return created;
    if (family === 'map') return [...created, ...mapChanges(cx, child, child.value)];
    const changes = listChanges(cx, child, child.elements(cx), slot.origin);
    if (changes && !putsWhole(changes, slot.place)) return [...created, ...changes];
    const isEdited = isAnyMade(cx, writesWithin(writesSoFar(cx), slot.place));
    const edited = when(cx, isEdited, () => changes ?? put(cx, slot, jsonOf(cx, child.value)));
    return [...created, ...edited];
  });
}

function putsWhole(changes: Changes, place: Place): boolean {
  return changes.some((change) =>
    change.kind === 'either'
      ? putsWhole([...change.then, ...change.otherwise], place)
      : change.kind === 'operation' && change.path.length === place.steps.length,
  );
}

function emptyOf(family: PartFamily): Expr {
  return family === 'list' ? ir.list([]) : ir.map([]);
}

function loopsOver(part: ArrayPart, original: EditablePart): boolean {
  if (part.kind === 'either') return [...part.then, ...part.otherwise].some((each) => loopsOver(each, original));
  return part.kind === 'each' && part.indexed === true && same(part.range.expr, original.original!.expr);
}

/** Edits of the old elements come first, while their positions hold. Then removals, and then new elements at both ends. */
function listChanges(
  cx: Lowering,
  original: EditablePart,
  parts: readonly ArrayPart[],
  origin: OriginNote | undefined,
): Changes | undefined {
  const at = parts.findIndex((part) => loopsOver(part, original));
  const [before, found, after] = [parts.slice(0, at), parts[at], parts.slice(at + 1)];
  const { place, source } = original;
  const whole = (some: readonly ArrayPart[]): Changes => operation('replace', { place, origin }, jsonOfList(cx, some));
  if (!found) return undefined;

  // A list that was just created has no old elements, and gets its new ones in the same way.
  const isPresence =
    found.kind === 'either' &&
    found.otherwise.length === 0 &&
    found.then.length === 1 &&
    cx.facts.assume(source.wasThere).decide(found.test) === true &&
    cx.facts.assume(found.test).decide(source.wasThere) === true;
  const each = isPresence ? found.then[0]! : found;
  if (each.kind === 'either') {
    if (found.kind !== 'either') return undefined;
    const side = (some: readonly ArrayPart[]) => (): Changes => {
      const all = [...before, ...some, ...after];
      return listChanges(cx, original, all, origin) ?? whole(all);
    };
    return when(cx, found.test, side(found.then), side(found.otherwise));
  }
  const inserted = insertions(cx, { place, origin }, before, after);
  if (each.kind !== 'each' || !inserted) return undefined;
  let isPossible = true;
  const old = when(cx, source.wasThere, () => {
    const changes = elementChanges(cx, { place, origin }, each);
    isPossible = changes !== undefined;
    return changes ?? [];
  });
  return isPossible ? [...old, ...inserted] : undefined;
}

function elementChanges(cx: Lowering, list: Omit<Slot, 'was'>, each: LoopPart): Changes | undefined {
  const [loop, found] = cx.loop(each, (element, index) => {
    const single = atMostOne(cx, each.body(element, index));
    if (!single) return undefined;
    const place = placeBelow(list.place, { key: index!.expr, element: element.expr });
    const edits = when(cx, single.test, () => slotChanges(cx, { ...list, place, was: element }, single.value));
    const own = partIn(single.value);
    return { isKept: single.test, edits, isItself: own !== undefined && isSamePlace(own.place, place) };
  });
  if (!found) return undefined;
  const edits: Changes = found.edits.length === 0 ? [] : [{ kind: 'loop', loop, body: found.edits }];
  if (ir.booleanOf(found.isKept)) return (found.isItself && pickedElementChanges(cx, list, each.range)) || edits;
  // Removals have an order, which a loop inside another cannot keep.
  if (cx.loopDepth > 0) return undefined;

  // Each removal moves the later elements up by one.
  const [position, count] = [loop.variables[0], loop.variables[1]!];
  const range = listFor(loop, ir.identifier(position), ir.not(found.isKept));
  const key = ir.binary(ir.identifier(position), '-', ir.identifier(count));
  const body = operation('remove', { ...list, place: placeBelow(list.place, { key, element: key }) });
  return [...edits, { kind: 'loop', loop: { range, variables: [count, position], hints: ['removed', 'i'] }, body }];
}

/** After `containers[0].tty = true` or an edit of what `find` gave, the position is known and needs no loop. */
function pickedElementChanges(cx: Lowering, list: Omit<Slot, 'was'>, range: CelTerm): Changes | undefined {
  const writes = writesWithin(writesSoFar(cx), list.place);
  const all = eachWrite(writes).flatMap(({ place }) => place.steps[list.place.steps.length] ?? []);
  const steps = all.filter((step, i) => all.findIndex(({ key }) => same(key, step.key)) === i);
  const areDistinct = steps.length === 1 || steps.every(({ key }) => key.kind === 'literal');
  if (!areDistinct || steps.some(({ key }) => [...freeNames(key)].some(isPlaceholder))) return undefined;
  return steps.flatMap(({ key }) => {
    const was = term(ir.member(range.expr, key), itemsOf(range.type));
    const place = placeBelow(list.place, { key, element: was.expr });
    const isEdited = isAnyMade(cx, writesWithin(writes, place));
    return when(cx, isEdited, () => slotChanges(cx, { ...list, place, was }, asPart(cx, place, was)));
  });
}

const END: PlaceStep = { key: ir.text('-') };
const START: PlaceStep = { key: ir.int(0), element: ir.NULL };

function insertions(
  cx: Lowering,
  list: Omit<Slot, 'was'>,
  before: readonly ArrayPart[],
  after: readonly ArrayPart[],
): Changes | undefined {
  const canAdd = (parts: readonly ArrayPart[], mayLoop: boolean): boolean =>
    parts.every((part) => {
      if (part.kind === 'item') return true;
      if (part.kind === 'either') {
        const side = (some: readonly ArrayPart[]) => (): boolean => canAdd(some, mayLoop);
        return cx.fork(part.test, side(part.then), side(part.otherwise), (a, b) => a && b);
      }
      const isSingle = (): boolean => cx.loop(part, (...at) => atMostOne(cx, part.body(...at)) !== undefined)[1];
      return mayLoop && familyOf(part.range) === 'list' && isSingle();
    });
  if (!canAdd(before, false) || !canAdd(after, cx.loopDepth === 0)) return undefined;
  const addAt = (step: PlaceStep, value: JsValue): Changes =>
    operation('add', { ...list, place: placeBelow(list.place, step) }, jsonOf(cx, value));
  const reversed = (parts: readonly ArrayPart[]): ArrayPart[] =>
    parts
      .toReversed()
      .map((part) =>
        part.kind === 'either' ? { ...part, then: reversed(part.then), otherwise: reversed(part.otherwise) } : part,
      );
  const appended = (parts: readonly ArrayPart[]): Changes =>
    parts.flatMap((part) => {
      if (part.kind === 'item') return addAt(END, part.value);
      if (part.kind === 'either')
        return when(
          cx,
          part.test,
          () => appended(part.then),
          () => appended(part.otherwise),
        );
      return inLoop(cx, part, (element, index) => {
        const { test, value } = atMostOne(cx, part.body(element, index))!;
        return when(cx, test, () => addAt(END, value));
      });
    });
  return [...forEach(cx, reversed(before), (value) => addAt(START, value)), ...appended(after)];
}
