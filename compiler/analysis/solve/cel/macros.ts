/** Macros such as `all` and `map`, unrolled into one round for each item that the encoding holds. */
import { isOptionalMacro, MACRO_TABLE, type Comprehension, type Expr } from '#cel';
import { atMost, equal, integer, sum } from '../logic/arithmetic.js';
import { and, every, implies, not, or, some } from '../logic/boolean.js';
import { FALSE, isConstant, TRUE, Unsupported, type Term } from '../logic/term.js';
import { everyItem, filtered, forAll, inLoop, keyOfTerms } from '../proof/excerpt.js';
import { areEqual, entriesOf, mapValue, positionsOf, presencesOf, weightOf } from './collections.js';
import { MOST_CHECKS, type CheckCounter } from './cost.js';
import { sorted } from './list-extensions.js';
import { choose, eachCase, ERROR, isDefined, isFalse, isTrue, listValue, only, optional, scalar } from './value.js';
import {
  verdict,
  type SymbolicEntry,
  type Form,
  type SymbolicItem,
  type CollectionOrigin,
  type SymbolicValue,
} from './value.js';

/** Encodes an expression with the macro's variables bound to these values. */
type Encode = (expr: Expr, values: readonly SymbolicValue[]) => SymbolicValue;

const isBoolean = (value: SymbolicValue): Term => or(isTrue(value), isFalse(value));

export function comprehend(node: Comprehension, range: Form, encode: Encode, counter: CheckCounter): SymbolicValue {
  const { macro, variables, filter, body } = node;
  if (isOptionalMacro(macro)) {
    if (range.kind !== 'optional') return ERROR;
    const result = counter.under(isDefined(range.content), () => encode(body, [range.content]));
    const wrapped = macro === 'optMap' ? only(isDefined(result), optional(result)) : result;
    return choose(isDefined(range.content), wrapped, optional(ERROR));
  }
  if (macro === 'sortBy') {
    const [result, checks] = counter.apart(() => sorted(range, (item) => encode(body, [item])));
    if (checks.length > 0) throw new Unsupported('a key of `sortBy` can end the whole evaluation');
    return result;
  }
  if (range.kind !== 'list' && range.kind !== 'map') return ERROR;

  const { sources, remainders } = range.kind === 'list' ? range.list : range.map;
  const isSearch = MACRO_TABLE[macro].absorbsErrors;
  const entries = roundsOf(range, variables.length === 2);
  let isRunning = TRUE;
  const rounds = inLoop(remainders, () =>
    entries.map((entry) => {
      const { key, value, when } = entry;
      const values = variables.length === 2 ? [key, value] : [range.kind === 'map' ? key : value];
      const [round, checks] = counter.apart(() => {
        const isKept = filter ? encode(filter, values) : scalar(TRUE);
        return {
          ...entry,
          item: values[0]!,
          isKept,
          result: counter.under(isTrue(isKept), () => encode(body, values)),
        };
      });
      if (checks.length > 0) {
        counter.add(and(when, isRunning), checks);
        counter.addOmitted(remainders);
        for (const source of sources) source.reach(MOST_CHECKS);
      }
      if (isSearch) isRunning = and(isRunning, not(and(when, (macro === 'all' ? isFalse : isTrue)(round.result))));
      return round;
    }),
  );
  const hasSameItems = !filter && (macro === 'map' || macro === 'transformList' || macro === 'transformMap');
  const sought = rounds.map(({ result }) => isTrue(result)).findLast((test) => !isConstant(test));
  for (const source of sources) {
    if (variables.length === 2 || !(isSearch || hasSameItems)) source.tally();
    if (sought) source.seek('loops', sought, rounds[0]!.when);
  }

  const eachIs = (test: (result: SymbolicValue) => Term): Term => everyItem(rounds, ({ result }) => test(result));
  const oneIs = (test: (result: SymbolicValue) => Term): Term => not(eachIs((result) => not(test(result))));
  const originOf = (items: readonly SymbolicItem[]): CollectionOrigin => ({
    sources,
    remainders: hasSameItems ? remainders : filtered(remainders, keyOfTerms(presencesOf(items))),
  });
  switch (macro) {
    case 'all':
      return verdict(eachIs(isTrue), oneIs(isFalse));
    case 'exists':
      return verdict(oneIs(isTrue), eachIs(isFalse));
    case 'exists_one':
    case 'existsOne': {
      const count = sum(rounds.map((round) => weightOf({ ...round, when: and(round.when, isTrue(round.result)) })));
      if (remainders.length === 0) return only(eachIs(isBoolean), scalar(equal(count, integer(1))));
      const isAtMostOne = forAll(remainders, atMost(count, integer(1)), 2);
      return only(eachIs(isBoolean), scalar(and(oneIs(isTrue), isAtMostOne)));
    }
    case 'filter': {
      const kept = rounds.map((r) => ({ ...r, when: and(r.when, isTrue(r.result)), value: r.item }));
      return only(eachIs(isBoolean), listValue(kept, originOf(kept)));
    }
  }

  const made = rounds.map((r): SymbolicEntry => ({ ...r, when: and(r.when, isTrue(r.isKept)), value: r.result }));
  const succeeds = everyItem(rounds, ({ isKept, result }) =>
    and(isBoolean(isKept), implies(isTrue(isKept), isDefined(result))),
  );
  switch (macro) {
    case 'transformMap':
      if (range.kind === 'list' && remainders.length > 0) throw new Unsupported('a list of any length is made a map');
      return only(succeeds, mapValue(made, originOf(made)));
    case 'transformMapEntry':
      return only(succeeds, mergedMaps(made, originOf(made)));
    case 'map':
    case 'transformList':
      return only(
        succeeds,
        listValue(made, originOf(made), hasSameItems && range.kind === 'list' && range.list.isDense),
      );
  }
}

type Range = Extract<Form, { kind: 'list' | 'map' }>;

function roundsOf(range: Range, needsIndexes: boolean): SymbolicEntry[] {
  if (range.kind === 'map') return entriesOf(range.map, 'read');
  const items = range.list.items('read');
  const positions = needsIndexes ? positionsOf(range.list, items) : undefined;
  const { sources } = range.list;
  return items
    .map((item, i) => ({ ...item, key: positions ? scalar(positions[i]!, sources) : ERROR }))
    .filter(({ when }) => when !== FALSE);
}

/** An error if one of the values is no map, or two of them share a key. */
function mergedMaps(maps: readonly SymbolicEntry[], origin: CollectionOrigin): SymbolicValue {
  const parts = maps.flatMap(({ value }) => value.flatMap((each) => (each.kind === 'map' ? [each.map] : [])));
  if ([origin, ...parts].some(({ remainders }) => remainders.length > 0))
    throw new Unsupported('`transformMapEntry` merges any number of entries');
  const entries = maps.flatMap(({ when, value }) =>
    value.flatMap((each) =>
      (each.kind === 'map' ? entriesOf(each.map, 'read') : []).map((e) => ({
        ...e,
        when: and(when, each.when, e.when),
      })),
    ),
  );
  const isMap = (value: SymbolicValue): Term =>
    isTrue(eachCase([value], (form) => scalar(form.kind === 'map' ? TRUE : FALSE)));
  const clashes = entries.flatMap((a, i) =>
    entries.slice(0, i).map((b) => and(a.when, b.when, areEqual(a.key, b.key))),
  );
  const isValid = every([...maps.map(({ when, value }) => implies(when, isMap(value))), not(some(clashes))]);
  return only(isValid, mapValue(entries, origin));
}
