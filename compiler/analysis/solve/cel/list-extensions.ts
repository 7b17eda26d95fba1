/**
 * The list functions of 1.35. Each is exact on a list whose items the encoding holds. A proof leaves items out, which
 * `slice` can allow for; the others are then unsupported, so the answer is "unknown" and never a false proof.
 */
import type { ResolvedCall } from '#cel';
import { atMost, equal, integer, ite, less, sum } from '../logic/arithmetic.js';
import { and, every, implies, not, or, some } from '../logic/boolean.js';
import { FALSE, isConstant, TRUE, Unsupported, variable, type Term } from '../logic/term.js';
import { filtered, inLoop, keyOfTerms } from '../proof/excerpt.js';
import { areEqual, countOf, positionsOf, presencesOf, sizeOf } from './collections.js';
import { operate } from './operators.js';
import { piecesList } from './pieces.js';
import type { Footprint } from './usage.js';
import { always, eachCase, ERROR, isDefined, isTrue, listValue, only, scalar, union } from './value.js';
import type { Form, SymbolicItem, SymbolicList, SymbolicValue } from './value.js';

/** In a longer list, the server does not keep the order of items with equal keys. */
const LONGEST_SORTED = 12;
const LONGEST_RANGE = 100;
const DEEPEST_FLATTENING = 4;

/** All the items of a list. A search that calls this does without long runs of copies. */
function allItemsOf(list: SymbolicList, name: string): SymbolicItem[] {
  if (list.remainders.length > 0) throw new Unsupported(`there is no proof about \`${name}\` on a list of any length`);
  for (const source of list.sources) source.tally();
  return withoutCopies(list, list.items('read'));
}

function withoutCopies({ sources }: SymbolicList, items: readonly SymbolicItem[]): SymbolicItem[] {
  return items.map(({ repeats, ...item }) => {
    if (repeats) sources[0]!.footprint.assumptions.push(equal(repeats, integer(0)));
    return item;
  });
}

const isOfKind = (value: SymbolicValue, kind: Form['kind']): Term =>
  isDefined(value.filter((each) => each.kind === kind));

/** Where the server's cost rule meets an argument that it does not expect, which ends the evaluation. */
export function callAborts({ name, overloads }: ResolvedCall, [list, depth]: readonly SymbolicValue[]): Term {
  if (name === 'distinct' || (name === 'sort' && overloads.length === 1)) return not(isOfKind(list!, 'list'));
  return name === 'flatten' && depth ? not(isOfKind(depth, 'int')) : FALSE;
}

/** The same for a `sortBy` whose keys have a known type. On a map it aborts only if a key fails, which is left unknown. */
export function sortByAborts(range: SymbolicValue, result: SymbolicValue): Term {
  const isMap = isOfKind(range, 'map');
  return and(not(isDefined(result)), or(not(isMap), variable(`a key of the map ${isMap.id} fails`)));
}

export function sliceOfList([form, from, to]: readonly Form[]): SymbolicValue {
  if (form!.kind !== 'list' || from!.kind !== 'int' || to!.kind !== 'int') return ERROR;
  const [{ list }, start, end] = [form!, from!.term, to!.term];
  for (const source of list.sources) {
    source.mark('isCounted');
    source.tally();
    for (const bound of [start, end].filter(isConstant)) source.reach(Number(bound.value));
  }
  const items = withoutCopies(list, list.items('count'));
  const positions = positionsOf(list, items);
  const kept = inLoop(list.remainders, () =>
    items.map((item, i) => ({ ...item, when: and(item.when, atMost(start, positions[i]!), less(positions[i]!, end)) })),
  );
  const remainders = filtered(list.remainders, keyOfTerms(presencesOf(kept)));
  const isInRange = and(atMost(integer(0), start), atMost(start, end), atMost(end, sizeOf(list, items)));
  return only(isInRange, listValue(kept, { sources: list.sources, remainders }));
}

export function reversed([form]: readonly Form[]): SymbolicValue {
  return form!.kind === 'list' ? listValue(allItemsOf(form!.list, 'reverse').reverse(), form!.list) : ERROR;
}

export function distinctItems([form]: readonly Form[]): SymbolicValue {
  if (form!.kind !== 'list') return ERROR;
  const items = allItemsOf(form!.list, 'distinct');
  const isRepeat = ({ value }: SymbolicItem, i: number): Term =>
    some(items.slice(0, i).map((earlier) => and(earlier.when, areEqual(value, earlier.value))));
  return listValue(
    items.map((item, i) => ({ ...item, when: and(item.when, not(isRepeat(item, i))) })),
    form!.list,
  );
}

export function flattened([form, depth = { kind: 'int', term: integer(1) }]: readonly Form[]): SymbolicValue {
  if (form!.kind !== 'list' || depth.kind !== 'int') return ERROR;
  const levels = isConstant(depth.term) ? Number(depth.term.value) : Infinity;
  if (levels > DEEPEST_FLATTENING) throw new Unsupported('`flatten` to a depth that is large or not constant');
  const sources = new Set<SymbolicList['sources'][number]>();
  const itemsOf = (list: SymbolicList, left: number): SymbolicItem[] => {
    for (const source of list.sources) sources.add(source);
    return allItemsOf(list, 'flatten').flatMap(({ when, value }) =>
      value.flatMap((each) =>
        (each.kind === 'list' && left > 0 ? itemsOf(each.list, left - 1) : [{ when: TRUE, value: always(each) }]).map(
          (item) => ({ ...item, when: and(when, each.when, item.when) }),
        ),
      ),
    );
  };
  if (levels < 0) return ERROR;
  const items = itemsOf(form!.list, levels);
  return listValue(items, { sources: [...sources], remainders: [] });
}

/** `sort`, and `sortBy` with the function that gives an item's key. */
export function sorted(form: Form, keyOf: (item: SymbolicValue) => SymbolicValue = (item) => item): SymbolicValue {
  if (form.kind !== 'list') return ERROR;
  const items = allItemsOf(form.list, 'sort').map((item) => ({ ...item, key: keyOf(item.value) }));
  if (items.length > LONGEST_SORTED) throw new Unsupported(`sorting more than ${LONGEST_SORTED} items`);
  if (items.some(({ key }) => key.some(({ kind }) => kind === 'formula')))
    throw new Unsupported('sorting by a library value');

  const allAre = (kind: Form['kind']): Term => every(items.map(({ when, key }) => implies(when, isOfKind(key, kind))));
  const isBefore = (a: SymbolicValue, b: SymbolicValue): Term =>
    isTrue(eachCase([a, b], (x, y) => (x.kind === y.kind && 'term' in x ? strictlyLess(x, y) : ERROR)));
  const ranks = items.map(({ key }, i) =>
    sum(
      items.map((other, j) => {
        const comesFirst = j < i ? not(isBefore(key, other.key)) : isBefore(other.key, key);
        return j === i ? integer(0) : ite(and(other.when, comesFirst), integer(1), integer(0));
      }),
    ),
  );
  const inOrder = items.map((_, rank) => ({
    when: less(integer(rank), countOf(items)),
    value: union(items.map(({ when, value }, i) => only(and(when, equal(ranks[i]!, integer(rank))), value))),
  }));
  return only(some((['bool', 'int', 'double', 'string'] as const).map(allAre)), listValue(inOrder, form.list, true));
}

function strictlyLess(a: Form, b: Form): SymbolicValue {
  if (a.kind === 'bool' && b.kind === 'bool') return scalar(and(not(a.term), b.term));
  const result = operate('<', a, b);
  if (result === undefined) throw new Unsupported(`sorting by a ${a.kind}`);
  return result;
}

export function rangeList([size]: readonly Form[], footprint: Footprint): SymbolicValue {
  if (size!.kind !== 'int') return ERROR;
  const { term } = size!;
  // Releases differ on a negative size, which gives `[]` or fails, so either is allowed for.
  const succeeds = or(atMost(integer(0), term), variable('`lists.range` takes a negative size'));
  const at = (index: number): SymbolicValue => scalar(integer(index));
  if (isConstant(term) && Number(term.value) <= LONGEST_RANGE) {
    return only(
      succeeds,
      listValue(Array.from({ length: Number(term.value) }, (_, i) => ({ when: TRUE, value: at(i) }))),
    );
  }
  if (footprint.isProof) throw new Unsupported('there is no proof about `lists.range` of any length');
  return only(
    succeeds,
    piecesList({ name: `the range of ${term.id}`, has: (index) => less(integer(index), term), at }, footprint),
  );
}
