/** Comprehensions, unrolled over the items that the encoding holds. */
import type { Comprehension, Expr } from '../../../cel/ast.js';
import { isOptionalMacro, MACRO_TABLE } from '../../../cel/macro-table.js';
import { equal, integer, sum } from '../logic/arithmetic.js';
import { and, every, implies, not, or, some } from '../logic/boolean.js';
import { FALSE, isConstant, TRUE, type Term } from '../logic/term.js';
import { areEqual, entriesOf, mapValue, positionsOf, weightOf } from './collections.js';
import { choose, eachCase, ERROR, isDefined, isFalse, isTrue, listValue, only, optional, scalar } from './value.js';
import { verdict, type Entry, type Form, type Value } from './value.js';

/** Encodes an expression with the macro's variables bound to these values. */
type Encode = (expr: Expr, values: readonly Value[]) => Value;

const isBoolean = (value: Value): Term => or(isTrue(value), isFalse(value));

export function comprehend(node: Comprehension, range: Form, encode: Encode): Value {
  const { macro, variables, filter, body } = node;
  if (isOptionalMacro(macro)) {
    if (range.kind !== 'optional') return ERROR;
    const result = encode(body, [range.content]);
    const wrapped = macro === 'optMap' ? only(isDefined(result), optional(result)) : result;
    return choose(isDefined(range.content), wrapped, optional(ERROR));
  }
  if (range.kind !== 'list' && range.kind !== 'map') return ERROR;

  const { sources } = range.kind === 'list' ? range.list : range.map;
  const isSearch = MACRO_TABLE[macro].absorbsErrors;
  const rounds = roundsOf(range).map((entry) => {
    const values = variables.length === 2 ? [entry.key, entry.value] : [range.kind === 'map' ? entry.key : entry.value];
    const isKept = filter ? encode(filter, values) : scalar(TRUE);
    return { ...entry, item: values[0]!, isKept, result: encode(body, values) };
  });
  const hasSameItems = macro === 'map' && !filter;
  const sought = rounds.map(({ result }) => isTrue(result)).findLast((test) => !isConstant(test));
  for (const source of sources) {
    if (variables.length === 2 || !(isSearch || hasSameItems)) source.isTallied = true;
    if (sought) source.seek('loops', sought, rounds[0]!.when);
  }

  const eachIs = (test: (result: Value) => Term): Term => every(rounds.map((r) => implies(r.when, test(r.result))));
  const oneIs = (test: (result: Value) => Term): Term => some(rounds.map((r) => and(r.when, test(r.result))));
  switch (macro) {
    case 'all':
      return verdict(eachIs(isTrue), oneIs(isFalse));
    case 'exists':
      return verdict(oneIs(isTrue), eachIs(isFalse));
    case 'exists_one':
    case 'existsOne': {
      const count = sum(rounds.map((round) => weightOf({ ...round, when: and(round.when, isTrue(round.result)) })));
      return only(eachIs(isBoolean), scalar(equal(count, integer(1))));
    }
    case 'filter': {
      const kept = rounds.map((r) => ({ when: and(r.when, isTrue(r.result)), value: r.item, repeats: r.repeats }));
      return only(eachIs(isBoolean), listValue(kept, sources));
    }
  }

  const made = rounds.map((r): Entry => ({ ...r, when: and(r.when, isTrue(r.isKept)), value: r.result }));
  const succeeds = every([
    ...rounds.map(({ when, isKept }) => implies(when, isBoolean(isKept))),
    ...made.map(({ when, value }) => implies(when, isDefined(value))),
  ]);
  switch (macro) {
    case 'transformMap':
      return only(succeeds, mapValue(made, sources));
    case 'transformMapEntry':
      return only(succeeds, mergedMaps(made, sources));
    case 'map':
    case 'transformList':
      return only(succeeds, listValue(made, sources, hasSameItems && range.kind === 'list' && range.list.isDense));
  }
}

type Range = Extract<Form, { kind: 'list' | 'map' }>;

function roundsOf(range: Range): Entry[] {
  if (range.kind === 'map') return entriesOf(range.map, 'read');
  const items = range.list.items('read');
  const positions = positionsOf(range.list, items);
  const { sources } = range.list;
  return items
    .map((item, i) => ({ ...item, key: scalar(positions[i]!, sources) }))
    .filter(({ when }) => when !== FALSE);
}

/** An error if one of the values is no map, or two of them share a key. */
function mergedMaps(maps: readonly Entry[], sources: Parameters<typeof mapValue>[1]): Value {
  const entries = maps.flatMap(({ when, value }) =>
    value.flatMap((each) =>
      (each.kind === 'map' ? entriesOf(each.map, 'read') : []).map((e) => ({
        ...e,
        when: and(when, each.when, e.when),
      })),
    ),
  );
  const isMap = (value: Value): Term => isTrue(eachCase([value], (form) => scalar(form.kind === 'map' ? TRUE : FALSE)));
  const clashes = entries.flatMap((a, i) =>
    entries.slice(0, i).map((b) => and(a.when, b.when, areEqual(a.key, b.key))),
  );
  const isValid = every([...maps.map(({ when, value }) => implies(when, isMap(value))), not(some(clashes))]);
  return only(isValid, mapValue(entries, sources));
}
