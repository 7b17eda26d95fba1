/** Lists and maps: size, lookup, membership and deep equality. */
import { INT } from '#cel';
import { atMost, equal, integer, ite, less, sum } from '../logic/arithmetic.js';
import { and, every, iff, implies, not, or, some } from '../logic/boolean.js';
import { constant, FALSE, isConstant, TRUE, Unsupported, type Term } from '../logic/term.js';
import {
  everyItem,
  forAll,
  gapsBefore,
  inLoop,
  keyOfTerms,
  omittedCount,
  pin,
  pinFirst,
  requireOrder,
} from '../proof/excerpt.js';
import { same, textOf } from '../text/terms.js';
import { toDouble } from './doubles.js';
import { compareOpaque, scalarOf } from './formulas.js';
import { always, choose, eachCase, ERROR, isDefined, isFalse, isTrue, only, optional, scalar, text } from './value.js';
import { LITERAL, union } from './value.js';
import type {
  SymbolicMap,
  SymbolicEntry,
  Form,
  SymbolicItem,
  SymbolicList,
  CollectionOrigin,
  Purpose,
  Scalar,
  SymbolicValue,
} from './value.js';

const DEEPEST = 32;
/** A proof keeps all items up to a constant index, unless that is as large as this. */
const MOST_FIRST_ITEMS = 8;

export function weightOf({ when, repeats = integer(0) }: Pick<SymbolicItem, 'when' | 'repeats'>): Term {
  return ite(when, sum([integer(1), repeats]), integer(0));
}

export const countOf = (items: readonly SymbolicItem[]): Term => sum(items.map(weightOf));
export const presencesOf = (items: readonly SymbolicItem[]): Term[] => items.map(({ when }) => when);

export const isEmpty = (items: readonly SymbolicItem[]): Term => everyItem(items, () => FALSE);

/** The size of a list or map with these items, counting those that a proof leaves out. */
export function sizeOf(origin: CollectionOrigin, items: readonly SymbolicItem[]): Term {
  if (origin.remainders.length === 0) return countOf(items);
  // If any item is left out, one is kept too.
  const keepsNone = isEmpty(items.filter(({ excerpt }) => excerpt));
  return sum([countOf(items), ite(keepsNone, integer(0), omittedCount(origin.remainders))]);
}

/** The index of each item among those that the encoding holds. */
function keptPositionsOf(list: SymbolicList, items: readonly SymbolicItem[]): Term[] {
  return items.map((_, i) => (list.isDense ? integer(i) : countOf(items.slice(0, i))));
}

/** The index of each item, where it is there. */
export function positionsOf(list: SymbolicList, items: readonly SymbolicItem[]): Term[] {
  const gaps = gapsBefore(list.remainders, presencesOf(items));
  return keptPositionsOf(list, items).map((position, i) => sum([position, gaps[i]!]));
}

export function entriesOf(map: SymbolicMap, purpose: Purpose): SymbolicEntry[] {
  const others = map.others(purpose);
  const named = map.names(purpose).map((name): SymbolicEntry => {
    const value = map.get(name);
    return { when: isDefined(value), key: text(name), value };
  });
  return [...named, ...others].filter(({ when }) => when !== FALSE);
}

/** A map whose later entries replace earlier ones of the same key. */
export function mapValue(entries: readonly SymbolicEntry[], { sources, remainders } = LITERAL): SymbolicValue {
  const distinct = entries.map((entry, i): SymbolicEntry => {
    const isReplaced = some(entries.slice(i + 1).map((later) => and(later.when, areEqual(later.key, entry.key))));
    return { ...entry, when: and(entry.when, not(isReplaced)) };
  });
  const nameOf = ({ key }: SymbolicEntry): string | undefined =>
    key.length === 1 && key[0]!.kind === 'string' ? textOf(key[0]!.term) : undefined;
  const map: SymbolicMap = {
    sources,
    remainders,
    get(name) {
      pin(remainders, `key ${constant(name).id}`);
      return lookUp(distinct, text(name));
    },
    names: () => [...new Set(distinct.flatMap((entry) => nameOf(entry) ?? []))],
    others: () =>
      distinct
        .filter((entry) => nameOf(entry) === undefined)
        .map((entry) => {
          const isNamed = some(map.names('read').map((name) => areEqual(entry.key, text(name))));
          return { ...entry, when: and(entry.when, not(isNamed)) };
        }),
  };
  return always({ kind: 'map', map });
}

function lookUp(entries: readonly SymbolicEntry[], key: SymbolicValue): SymbolicValue {
  return union(entries.map((entry) => only(and(entry.when, areEqual(entry.key, key)), entry.value)));
}

export function itemAt(list: SymbolicList, index: Term): SymbolicValue {
  const known = isConstant(index) ? Number(index.value) : undefined;
  if (known !== undefined && known < 0) return ERROR;
  if (known !== undefined && list.at) return list.at(known);
  for (const source of list.sources) {
    if (known === undefined) source.tally();
    else source.reach(known);
  }
  const { remainders } = list;
  const items = list.items('read');
  requireOrder(remainders);
  const isAtStart = known !== undefined && (known < MOST_FIRST_ITEMS || remainders.length === 0);
  if (isAtStart) pinFirst(remainders, known + 1, keyOfTerms(presencesOf(items)));
  if (isAtStart && list.isDense && items[known]) return only(items[known].when, items[known].value);

  const positions = isAtStart ? keptPositionsOf(list, items) : positionsOf(list, items);
  const isAtIndex = items.map(({ when, repeats = integer(0) }, i) =>
    and(when, atMost(positions[i]!, index), atMost(index, sum([positions[i]!, repeats]))),
  );
  const kept = union(items.map((item, i) => only(isAtIndex[i]!, item.value)));
  if (isAtStart || remainders[0] === undefined) return kept;

  const { usage } = remainders[0].excerpt;
  const isInRange = and(atMost(integer(0), index), less(index, sum([countOf(items), omittedCount(remainders)])));
  // In a loop over the same list, each item that is pinned would ask for another.
  if (list.omittedAt && usage.openLoops > 0)
    return choose(some(isAtIndex), kept, only(isInRange, list.omittedAt(index)));
  pin(remainders, `item at ${keyOfTerms([index, ...presencesOf(items)])}`);
  usage.footprint.assumptions.push(implies(isInRange, some(isAtIndex)));
  return kept;
}

/** An optional of what `container` holds under `key`. What is no container holds nothing. */
export function qualify(container: Form, key: Form): SymbolicValue {
  if (key.kind === 'formula') throw new Unsupported(`an index of the type ${key.type.name}`);
  if (!('term' in key)) return ERROR;
  if (container.kind === 'list') {
    if (!isNumber(key)) return ERROR;
    if (key.kind === 'int') return optional(itemAt(container.list, key.term));
    const index = scalarOf(['int(', key.term, ')'], INT);
    return only(equal(toDouble(index), key.term), optional(itemAt(container.list, index)));
  }
  return optional(container.kind === 'map' ? valueIn(container.map, key) : ERROR);
}

function valueIn(map: SymbolicMap, key: Form): SymbolicValue {
  const name = key.kind === 'string' ? textOf(key.term) : undefined;
  if (name !== undefined) return map.get(name);
  if (key.kind === 'string' && map.isItemOfListForm?.(key.term)) return ERROR;
  const entries = entriesOf(map, 'read');
  if (key.kind === 'string' && !key.isNoneOf) seek(map, entries, key.term);
  keepKey(map, key);
  return lookUp(entries, always(key));
}

/** A proof keeps the entry that is looked up. If the key comes from another map, both keep the same keys. */
function keepKey({ remainders }: SymbolicMap, key: Form): void {
  if (key.kind !== 'string') return;
  if (key.keyOf === undefined) return pin(remainders, `key ${key.term.id}`);
  for (const { excerpt } of remainders) excerpt.alignWith(key.keyOf);
}

function seek({ sources }: SymbolicList | SymbolicMap, [first]: readonly SymbolicItem[], target: Term): void {
  for (const source of sources) if (first) source.seek(isConstant(target) ? 'members' : 'loops', target, first.when);
}

export function isMember(item: Form, container: Form): SymbolicValue {
  if (container.kind === 'map') return scalar(isDefined(valueIn(container.map, item)));
  if (container.kind !== 'list') return ERROR;
  const items = container.list.items('read');
  if ('term' in item) seek(container.list, items, item.term);
  const differs = ({ value }: SymbolicItem): Term => not(areEqual(always(item), value));
  return scalar(not(inLoop(container.list.remainders, () => everyItem(items, differs))));
}

export function equals(a: SymbolicValue, b: SymbolicValue, depth = 0): SymbolicValue {
  if (depth > DEEPEST) throw new Unsupported('a value is compared with a part of itself');
  return eachCase([a, b], (left, right) => formsEqual(left, right, depth + 1));
}

export const areEqual = (a: SymbolicValue, b: SymbolicValue): Term => isTrue(equals(a, b));

/** Inside a list or map, only a comparison that is false counts against equality. */
const doNotDiffer = (a: SymbolicValue, b: SymbolicValue, depth: number): Term => not(isFalse(equals(a, b, depth)));

function isNumber(form: Form): form is Form & { kind: 'int' | 'double'; term: Term } {
  return form.kind === 'int' || form.kind === 'double';
}

/** Two numbers in one sort. A size that meets a constant tells its list how long it has to be able to be. */
export function comparable(a: Form, b: Form): [Term, Term] | undefined {
  if (!isNumber(a) || !isNumber(b)) return undefined;
  const sides = [a, b].flatMap((side) => ('sizeOf' in side ? (side.sizeOf ?? []) : []));
  const known = a.term.value ?? b.term.value;
  for (const source of sides) {
    if (known === undefined) source.tally();
    else source.reach(Math.ceil(Number(known)));
  }
  return a.kind === b.kind ? [a.term, b.term] : [toDouble(a.term), toDouble(b.term)];
}

const rulesOut = (key: Scalar, { term }: Scalar): boolean => key.isNoneOf?.some((name) => name === term.value) ?? false;

function formsEqual(a: Form, b: Form, depth: number): SymbolicValue {
  const numbers = comparable(a, b);
  if (numbers) return scalar(equal(...numbers));
  if (a.kind === 'formula' || b.kind === 'formula') return compareOpaque('==', a, b);
  if (a.kind === 'access') throw new Unsupported('a comparison of authorizer checks');
  if (a.kind === 'string' && b.kind === 'string')
    return scalar(rulesOut(a, b) || rulesOut(b, a) ? FALSE : same(a.term, b.term));
  if (a.kind === 'bool' && b.kind === 'bool') return scalar(iff(a.term, b.term));
  if (a.kind === 'type' && b.kind === 'type') return scalar(constant(a.name === b.name));
  if (a.kind === 'list' && b.kind === 'list') return scalar(listsEqual(a.list, b.list, depth));
  if (a.kind === 'map' && b.kind === 'map') return scalar(mapsEqual(a.map, b.map, depth));
  if (a.kind === 'optional' && b.kind === 'optional') {
    const [hasLeft, hasRight] = [isDefined(a.content), isDefined(b.content)];
    return choose(and(hasLeft, hasRight), equals(a.content, b.content, depth), scalar(not(or(hasLeft, hasRight))));
  }
  return scalar(constant(a.kind === 'null' && b.kind === 'null'));
}

/** What one side of a comparison can hold, the other has to be able to hold too. */
function purposeFor(a: SymbolicList | SymbolicMap, b: SymbolicList | SymbolicMap): Purpose {
  const sources = [...a.sources, ...b.sources];
  const slots = Math.max(0, ...sources.map((source) => source.slots));
  for (const source of sources) source.widen(slots);
  if (sources.some(({ isCounted }) => isCounted)) return 'count';
  return a.isSealed && b.isSealed ? 'compare' : 'read';
}

function listsEqual(a: SymbolicList, b: SymbolicList, depth: number): Term {
  if (a === b) return TRUE;
  const purpose = purposeFor(a, b);
  const [left, right] = [a.items(purpose), b.items(purpose)];
  const isWhole = ({ remainders: [first, ...more] }: SymbolicList): boolean =>
    first!.isWhole && first!.excerpt.kind === 'list' && first!.excerpt.prefix === 0 && more.length === 0;
  const remainders = [...a.remainders, ...b.remainders];
  requireOrder(remainders);
  if (a.remainders.length > 0 && b.remainders.length > 0) {
    if (!isWhole(a) || !isWhole(b)) throw new Unsupported('two lists are compared, and one is filtered or joined');
    return alignedEqual(a, b, purpose, () => itemsEqual([a, left], [b, right], depth));
  }
  for (const [list, own, other] of [[a, left, right] as const, [b, right, left] as const]) {
    for (const source of list.sources) if (other.every(({ when }) => when === TRUE)) source.reach(other.length);
    // One item more than the other list can have shows that this one is longer.
    pinFirst(list.remainders, other.length + 1, keyOfTerms(presencesOf(own)));
  }
  return itemsEqual([a, left], [b, right], depth);
}

/** In a proof, two collections that are compared keep the same positions or keys, and one at which they differ. */
function alignedEqual(a: CollectionOrigin, b: CollectionOrigin, purpose: Purpose, keptAreEqual: () => Term): Term {
  const remainders = [...a.remainders, ...b.remainders];
  for (const { excerpt } of remainders) excerpt.alignWith(remainders[0]!.excerpt);
  const isCounted = purpose === 'count' && a.remainders.length > 0 && b.remainders.length > 0;
  const omitAsMany = isCounted ? equal(omittedCount(a.remainders), omittedCount(b.remainders)) : TRUE;
  return forAll(remainders, and(inLoop(remainders, keptAreEqual), omitAsMany));
}

type ListItems = readonly [SymbolicList, readonly SymbolicItem[]];

function itemsEqual([a, left]: ListItems, [b, right]: ListItems, depth: number): Term {
  if (a.isDense && b.isDense && [...left, ...right].every(({ repeats }) => repeats === undefined)) {
    const pairs = Array.from({ length: Math.max(left.length, right.length) }, (_, i) => [left[i], right[i]]);
    return every(
      pairs.map(([x, y]) =>
        x && y ? and(iff(x.when, y.when), implies(x.when, doNotDiffer(x.value, y.value, depth))) : not((x ?? y)!.when),
      ),
    );
  }
  const spansOf = (list: SymbolicList, items: readonly SymbolicItem[]): (SymbolicItem & { start: Term; end: Term })[] =>
    keptPositionsOf(list, items).map((start, i) => {
      const item = items[i]!;
      return { ...item, start, end: sum([start, integer(1), item.repeats ?? integer(0)]) };
    });
  const overlaps = spansOf(a, left).flatMap((x) =>
    spansOf(b, right).map((y) => {
      const meet = and(x.when, y.when, less(x.start, y.end), less(y.start, x.end));
      return meet === FALSE ? TRUE : implies(meet, doNotDiffer(x.value, y.value, depth));
    }),
  );
  return every([equal(countOf(left), countOf(right)), ...overlaps]);
}

function mapsEqual(a: SymbolicMap, b: SymbolicMap, depth: number): Term {
  if (a === b) return TRUE;
  const purpose = purposeFor(a, b);
  const agreeOn = (name: string, how?: Purpose): Term => {
    const [x, y] = [a.get(name, how), b.get(name, how)];
    return and(iff(isDefined(x), isDefined(y)), doNotDiffer(x, y, depth));
  };
  const names = new Set([...a.names(purpose), ...b.names(purpose)]);
  const named = [...names].map((name) => agreeOn(name));
  const spares = [...new Set([...(a.spares?.() ?? []), ...(b.spares?.() ?? [])])];

  const [left, right] = [a.others(purpose), b.others(purpose)];
  // A literal's keys are like lookups in the other map.
  if (a.remainders.length === 0) for (const key of left.flatMap(({ key }) => key)) keepKey(b, key);
  if (b.remainders.length === 0) for (const key of right.flatMap(({ key }) => key)) keepKey(a, key);
  const isCovered = ({ when, key }: SymbolicEntry, partners: readonly Term[]): Term =>
    implies(when, some([...partners, ...[...names].map((name) => areEqual(key, text(name)))]));
  const othersAgree = (): Term => {
    const pairs = left.map((x) =>
      right.map((y) => {
        const isAsLong = equal(x.repeats ?? integer(0), y.repeats ?? integer(0));
        return and(x.when, y.when, areEqual(x.key, y.key), isAsLong, doNotDiffer(x.value, y.value, depth));
      }),
    );
    const columnOf = (j: number): Term[] => pairs.map((row) => row[j]!);
    return every([...left.map((x, i) => isCovered(x, pairs[i]!)), ...right.map((y, j) => isCovered(y, columnOf(j)))]);
  };
  return every([...named, ...spares.map((name) => agreeOn(name, 'compare')), alignedEqual(a, b, purpose, othersAgree)]);
}
