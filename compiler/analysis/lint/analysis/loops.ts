/** CEL's macros. One item stands for all the items of a list in the request, so a loop's body runs once. */
import { isOptionalMacro, MACRO_TABLE, type Comprehension, type Expr } from '#cel';
import { isKeyed, MOST_ITEMS, select } from './operators.js';
import { faultsOf, junction, lift, mayBe, mustBe, some, truthOf, union } from './values.js';
import type { AbstractItem, PossibleValues, AbstractValue } from './values.js';
import type { World } from './world.js';

export type Locals = ReadonlyMap<string, PossibleValues>;
type Evaluate = (node: Expr, locals: Locals) => PossibleValues;

export function comprehend(
  world: World,
  node: Comprehension,
  range: AbstractValue,
  locals: Locals,
  evaluate: Evaluate,
): PossibleValues {
  const { macro, variables, filter, body } = node;
  if (isOptionalMacro(macro)) {
    if (range.kind === 'none') return [range];
    const value = range.kind === 'some' ? range.value : world.unknown('value', [range]);
    const result = evaluate(body, new Map(locals).set(variables[0], [value]));
    return lift(result, (one) => [
      range.kind !== 'some' ? world.unknown(macro, [range, one]) : macro === 'optMap' ? some(one) : one,
    ]);
  }

  const all = world.itemsOf(range);
  world.traverse(all);
  const items: readonly AbstractItem[] =
    all.length > MOST_ITEMS ? [{ value: [world.unknown('item', [range])], sure: true }] : all;
  const isTest = MACRO_TABLE[macro].body === 'condition';
  const outside = world.loops;
  const rounds = items.map((item) => {
    const inner = bind(world, node, range, item, locals);
    world.loops = item.source ? [...outside, item.source] : outside;
    const test = isTest ? body : filter;
    const passes = test ? world.truth(evaluate(test, inner), test) : truthOf(true);
    const result = isTest ? item.value : mayBe(passes, true) ? evaluate(body, inner) : [];
    // Sorting compares each item with every other.
    if (macro === 'sortBy') world.traverse(all);
    return { item, passes, result };
  });
  world.loops = outside;

  if (macro === 'all' || macro === 'exists') {
    const deciding = macro === 'exists';
    return junction(
      rounds.map(({ item, passes }) => (item.sure ? passes : union([passes, truthOf(!deciding)]))),
      deciding,
    );
  }
  const kept = rounds
    .filter(({ passes }) => mayBe(passes, true))
    .map(({ item, passes, result }) => ({
      ...item,
      value: (MACRO_TABLE[macro].result === 'items' ? item.value : result).filter((one) => one.kind !== 'fault'),
      sure: item.sure && mustBe(passes, true),
    }))
    .filter(({ value }) => value.length > 0);
  const list = world.list(kept);
  const faults = union(rounds.flatMap(({ passes, result }) => [faultsOf(passes), faultsOf(result)]));
  switch (MACRO_TABLE[macro].result) {
    case 'items':
    case 'list':
      return [list, ...faults];
    case 'map':
    case 'optional':
      return [world.unknown(macro, [list]), ...faults];
    case 'bool':
      return [...(kept.length === 0 ? truthOf(false) : world.ask(`one of ${list.term} `)), ...faults];
  }
}

function bind(
  world: World,
  { variables: [first, second] }: Comprehension,
  range: AbstractValue,
  item: AbstractItem,
  locals: Locals,
): Locals {
  const inner = new Map(locals).set(first, item.value);
  if (second === undefined) return inner;
  if (!isKeyed(range)) return inner.set(first, [world.unknown(`index ${first}`, [range])]).set(second, item.value);
  const { expr } = world.site.program;
  return inner.set(
    second,
    lift(item.value, (key) => select(world, range, key, expr, expr)),
  );
}

/** One list with the items of each alternative, so that a loop over `a + b + c` is not followed eight times. */
export function mergeLists(world: World, outcome: PossibleValues): PossibleValues {
  const lists = outcome.filter((one) => one.kind === 'list');
  if (lists.length < 2) return outcome;
  const isInAll = (item: AbstractItem): boolean =>
    lists.every(({ items }) => items.some(({ sure, value }) => sure && value[0]?.term === item.value[0]?.term));
  const merged = world.list(lists.flatMap(({ items }) => items.map((item) => ({ ...item, sure: isInAll(item) }))));
  return [merged, ...outcome.filter(({ kind }) => kind !== 'list')];
}
