/**
 * The ways in which a loop may change a variable. Each has a form in CEL that needs no state.
 *
 * | One round does              | After the loop                    |
 * |-----------------------------|-----------------------------------|
 * | `if (bad(x)) found = true`  | `xs.exists(x, bad(x))`            |
 * | `if (bad(x)) n++`           | `size(xs.filter(x, bad(x)))`      |
 * | `n += x.size`               | `xs.map(x, x.size).sum()`         |
 * | `n = Math.max(n, x.size)`   | `xs.map(x, x.size).max()`         |
 * | `text += x.name`            | `xs.map(x, x.name).join()`        |
 * | `names.push(x.name)`        | `xs.map(x, x.name)`               |
 * | `if (bad(x)) last = x`      | the last of `xs.filter(x, bad(x))`|
 */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { freeNames, keyOf, rewrite, same, substitute } from '../ir/node.js';
import { ANY, ANY_DOUBLE, BOOL, INT, isOnly, listOf, nameOf, STRING, union, type IrType } from '../ir/type.js';
import { collectionOf, removals, valueOfCollection, withoutMembers, type GrowingCollection } from './collections.js';
import { endItem, isNotEmpty, lengthOf, someItem, sumOf } from './consumers.js';
import { sameValueZero } from './equality.js';
import { additionTo, isSameValue, settled, sharedLength, withoutRuledOut } from './joins.js';
import { familiesOf, isNullish, truthy } from './kinds.js';
import type { Lowering } from './lowering.js';
import { arithmetic, asDouble, mayBeNotFinite } from './numbers.js';
import { sumOfQuantities } from './quantity-sums.js';
import { refusals } from './refusal.js';
import { arrayOfParts, eachOf, flatMapParts, iteratorOver, partsWhen } from './sequences.js';
import { requireTerm, termOf } from './terms.js';
import { concatenated, joined } from './text.js';
import { boolean, is, isKnown, item, known, leavesOf, NEVER, paired, term, testOf, unpaired } from './value.js';
import type { ArrayPart, CelTerm, JsValue, TableValue } from './value.js';
import { readTable, valuesWithKey } from './tables.js';

export interface Fold {
  /** Stands for the value that earlier rounds have left. The folds of one variable share it. */
  readonly placeholder: JsValue;
  /** The CEL identifiers in the placeholder. */
  readonly names: readonly string[];
  /** What a round adds, if this fold explains how it got from the placeholder to `after`. */
  stepsTo(after: JsValue): readonly ArrayPart[] | undefined;
  /** The value after all these steps. */
  total(steps: readonly ArrayPart[]): JsValue;
}

type FoldRule = Pick<Fold, 'stepsTo' | 'total'>;

/** A variable in a loop: its value before the loop, and its placeholder. */
interface Accumulator<Held extends JsValue = CelTerm> {
  readonly initial: JsValue;
  readonly held: Held;
  readonly name: string;
}

const CARRIED = '#carried';

const shapes = new WeakMap<readonly Fold[], readonly JsValue[]>();

/**
 * The folds that a variable may be, given its value before the loop and after one round.
 * @param earlier What was found so far. It is given back if its placeholder still covers every value.
 */
export function foldsFor(
  cx: Lowering,
  variable: string,
  initial: JsValue,
  after: JsValue,
  earlier?: readonly Fold[],
): readonly Fold[] {
  const before = earlier ? shapes.get(earlier)! : [];
  const leaves = [...before, ...leavesOf(initial), ...leavesOf(after)].filter(({ kind }) => kind !== 'never');
  const sorts = (some: readonly JsValue[]): number => new Set(some.flatMap((leaf) => sortsOf(cx, leaf))).size;
  if (earlier && sorts(leaves) === sorts(before)) return earlier;

  const name = cx.freshName(CARRIED.slice(1));
  const names = [name, `${name}null`, `${name}undefined`];
  const start = collectionOf(cx, initial);
  const grows = start && leavesOf(after).every((leaf) => collectionOf(cx, leaf)?.kind === start.kind);
  const [placeholder, rules] = grows
    ? growingFolds(cx, { initial, name, held: initial }, start, leaves)
    : valueFolds(cx, variable, initial, names, leaves);
  const folds = [...rules, lastWritten(cx, { initial, name, held: placeholder })].map((rule) => ({
    ...rule,
    placeholder,
    names,
  }));
  shapes.set(folds, leaves);
  return folds;
}

function sortsOf(cx: Lowering, leaf: JsValue): string[] {
  if (is(leaf, undefined)) return ['undefined'];
  const collection = collectionOf(cx, leaf);
  if (collection) return [collection.kind];
  const type = leaf.kind === 'term' || leaf.kind === 'known' ? termOf(cx, leaf)?.type : undefined;
  return type
    ? type.map((variant) => nameOf(variant) + (mayBeNotFinite(term(ir.NULL, [variant])) ? '!' : ''))
    : ['other'];
}

/** Whether a value reads any of these CEL identifiers. A function is taken to. */
export function mentions(cx: Lowering, value: JsValue, names: ReadonlySet<string>): boolean {
  const reads = (expr: Expr): boolean => [...freeNames(expr)].some((name) => names.has(name));
  const inValue = (each: JsValue): boolean => mentions(cx, each, names);
  const inParts = (parts: readonly ArrayPart[]): boolean =>
    parts.some((part) => {
      if (part.kind === 'item') return inValue(part.value);
      if (part.kind === 'either') return reads(part.test) || inParts(part.then) || inParts(part.otherwise);
      return (
        reads(part.range.expr) || cx.catching(() => cx.loop(part, (...each) => inParts(part.body(...each)))[1]).result
      );
    });
  if (names.size === 0) return false;
  switch (value.kind) {
    case 'term':
      return reads(value.expr);
    case 'choice':
      return reads(value.test) || inValue(value.then) || inValue(value.otherwise);
    case 'sequence':
      return inParts(value.parts);
    case 'table':
      return inParts(value.entries);
    case 'set':
      return inValue(value.members);
    case 'record':
      return value.layers.some((layer) =>
        'spread' in layer ? inValue(layer.spread) : [...layer.fields.values()].some(inValue),
      );
    default:
      return value.kind === 'closure' || value.kind === 'iterator' || value.kind === 'unavailable';
  }
}

function valueFolds(
  cx: Lowering,
  variable: string,
  initial: JsValue,
  [name, ...flags]: readonly string[],
  leaves: readonly JsValue[],
): [JsValue, FoldRule[]] {
  const present = leaves.filter((leaf) => leaf.kind !== 'known' || !isNullish(leaf));
  const types = present.map((leaf) =>
    leaf.kind === 'term' || leaf.kind === 'known' || leaf.kind === 'sequence'
      ? cx.attempt(() => termOf(cx, leaf))?.type
      : undefined,
  );
  const type = types.every((each) => each !== undefined) ? union(...types).map(widened) : [];
  const held = term(ir.identifier(name!), type);
  const placeholder = [null, undefined].reduce<JsValue>(
    (otherwise, absent, i) =>
      leaves.some((leaf) => is(leaf, absent))
        ? { kind: 'choice', test: ir.identifier(flags[i]!), then: otherwise, otherwise: known(absent) }
        : otherwise,
    type.length > 0 ? held : { kind: 'unavailable', refusal: refusals.noFold(variable) },
  );
  const accumulator = { initial, held, name: name! };
  if (placeholder !== held) return [placeholder, [firstWritten(cx, { ...accumulator, held: placeholder })]];
  if (isOnly(type, 'bool'))
    return [held, [flag(cx, accumulator, true), flag(cx, accumulator, false), switched(cx, accumulator)]];
  if (isOnly(type, 'int', 'double'))
    return [held, [sum(cx, accumulator), extreme(cx, accumulator, 'max'), extreme(cx, accumulator, 'min')]];
  if (isOnly(type, 'string')) return [held, [text(cx, accumulator)]];
  if (!type.every((variant) => nameOf(variant) === 'quantity')) return [held, []];
  return [
    held,
    [
      quantitySum(cx, accumulator),
      extremeQuantity(cx, accumulator, 'isGreaterThan'),
      extremeQuantity(cx, accumulator, 'isLessThan'),
    ],
  ];
}

/** What is known of the values so far, such as that none is negative, need not hold for later ones. */
function widened(variant: IrType[number]): IrType[number] {
  return variant.kind === 'int' || variant.kind === 'string' ? { kind: variant.kind } : variant;
}

/** The steps that `stepOf` finds in each case of `value`. A case that keeps the placeholder has none. */
function stepsIn(
  cx: Lowering,
  { held, name }: Accumulator<JsValue>,
  value: JsValue,
  stepOf: (value: JsValue) => readonly ArrayPart[] | undefined,
): readonly ArrayPart[] | undefined {
  const visit = (each: JsValue): readonly ArrayPart[] | undefined => {
    if (each.kind === 'never' || isSameValue(each, held)) return [];
    const cases = casesOf(each);
    if (!cases || [...freeNames(cases.test)].some((free) => free.startsWith(name))) return stepOf(each);
    if (each.kind === 'term' && !freeNames(each.expr).has(name)) return stepOf(each);
    return cx.fork(
      cases.test,
      () => visit(cases.then),
      () => visit(cases.otherwise),
      (then, otherwise) =>
        then &&
        otherwise &&
        partsWhen(
          cx,
          cases.test,
          () => then,
          () => otherwise,
        ),
    );
  };
  return visit(value);
}

function casesOf(value: JsValue): { test: Expr; then: JsValue; otherwise: JsValue } | undefined {
  if (value.kind === 'choice') return value;
  if (value.kind !== 'term' || value.expr.kind !== 'conditional') return undefined;
  const { condition, then, otherwise } = value.expr;
  return { test: condition, then: term(then, value.type), otherwise: term(otherwise, value.type) };
}

/** What the totals of inner loops were made from, by fold and CEL. */
const innerLoops = new WeakMap<Lowering, Map<string, { readonly initial: JsValue; readonly steps: readonly ArrayPart[] }>>();

/**
 * A fold whose total no longer shows that it only added to its first value, as `([most] + sizes).max()` does not. It
 * remembers its totals, so that the loop around it can take over their steps.
 */
function nestable(
  cx: Lowering,
  kind: string,
  accumulator: Accumulator,
  stepOf: FoldRule['stepsTo'],
  total: FoldRule['total'],
): FoldRule {
  const totals = innerLoops.get(cx) ?? innerLoops.set(cx, new Map()).get(cx)!;
  const keyFor = (value: JsValue): string => (value.kind === 'term' ? kind + keyOf(value.expr) : '');
  const stepsTo = (after: JsValue): readonly ArrayPart[] | undefined =>
    stepsIn(cx, accumulator, after, (value) => {
      const inner = totals.get(keyFor(value));
      const first = inner && stepsTo(inner.initial);
      return first ? [...first, ...inner.steps] : stepOf(value);
    });
  return {
    stepsTo,
    total: (steps) => {
      const result = total(steps);
      const isNew = result.kind === 'term' && !isSameValue(result, accumulator.initial);
      if (isNew) totals.set(keyFor(result), { initial: accumulator.initial, steps });
      return result;
    },
  };
}

/** `if (first === undefined) first = x`, where what is written is never `undefined` itself. */
function firstWritten(cx: Lowering, accumulator: Accumulator<JsValue>): FoldRule {
  const { initial, held } = accumulator;
  const stepOf = (value: JsValue): readonly ArrayPart[] | undefined =>
    isSameValue(value, initial) ? [] : value.kind === 'term' || value.kind === 'known' ? (familiesOf(value).some((family) => family === 'null' || family === 'undefined') ? undefined : [item(value)]) : undefined;
  return {
    stepsTo: (after) => {
      if (held.kind !== 'choice' || !isSameValue(held.otherwise, initial) || held.then.kind !== 'term') return undefined;
      const whenSet = cx.assuming(held.test, () => settled(cx, after));
      if (!isSameValue(whenSet, held.then)) return undefined;
      const whenUnset = cx.assuming(ir.not(held.test), () => withoutRuledOut(cx, after));
      return cx.assuming(ir.not(held.test), () => stepsIn(cx, accumulator, whenUnset, stepOf));
    },
    total: (steps) => endItem(cx, steps, 'first', initial),
  };
}

function lastWritten(cx: Lowering, accumulator: Accumulator<JsValue>): FoldRule {
  return {
    stepsTo: (after) => stepsIn(cx, accumulator, after, (value) => [item(value)]),
    total: (steps) => endItem(cx, steps, 'last', accumulator.initial),
  };
}

/** `test`, with a constant in the place of `part`. */
function supposing(test: Expr, part: Expr, value: boolean): Expr {
  return rewrite(test, (expr) => {
    if (same(expr, part)) return ir.bool(value);
    if (expr.kind === 'logical') return ir.logical(expr.operator, expr.operands);
    if (expr.kind === 'unary' && ir.booleanOf(expr.operand) !== undefined) return ir.not(expr.operand);
    if (expr.kind !== 'conditional') return expr;
    const isTest = [expr.then, expr.otherwise].some((side) => ir.booleanOf(side) !== undefined);
    return (isTest && ir.booleanOf(expr.condition) === undefined ? ir.either : ir.conditional)(
      expr.condition,
      expr.then,
      expr.otherwise,
    );
  });
}

/** A flag that keeps the value `raised` once it has it. */
function flag(cx: Lowering, { initial, held }: Accumulator, raised: boolean): FoldRule {
  const asRaised = (test: Expr): Expr => (raised ? test : ir.not(test));
  return {
    stepsTo: (after) => {
      const next = testOf(settled(cx, after));
      if (!next || ir.booleanOf(supposing(next, held.expr, raised)) !== raised) return undefined;
      return partsWhen(cx, asRaised(supposing(next, held.expr, !raised)), () => [item(known(raised))]);
    },
    total: (steps) => boolean(asRaised(ir.or(asRaised(truthy(cx, initial)), isNotEmpty(cx, steps)))),
  };
}

/** A flag that some elements set and others clear. */
function switched(cx: Lowering, { initial, held }: Accumulator): FoldRule {
  const neverToggles = (test: Expr): boolean => {
    if (same(test, held.expr) || !freeNames(test).has((held.expr as { name: string }).name)) return true;
    return test.kind === 'logical' && test.operands.every(neverToggles);
  };
  return {
    stepsTo: (after) => {
      const next = testOf(settled(cx, after));
      if (!next || !neverToggles(next)) return undefined;
      const [ifSet, ifClear] = [supposing(next, held.expr, true), supposing(next, held.expr, false)];
      return partsWhen(cx, ir.or(ifClear, ir.not(ifSet)), () => [item(term(ifClear, BOOL))]);
    },
    total: (steps) => endItem(cx, steps, 'last', initial),
  };
}

function withoutDouble(expr: Expr): Expr {
  return ir.argumentOf(expr, 'double') ?? expr;
}

/** What `next` adds to the total so far, if that is all that it does with it. */
function addedIn(next: Expr, total: string): Expr | undefined {
  const isTotal = (expr: Expr): boolean => same(withoutDouble(expr), ir.identifier(total));
  const isFree = (expr: Expr): boolean => !freeNames(expr).has(total);
  if (isTotal(next)) return next.kind === 'identifier' ? ir.int(0) : ir.double(0);
  if (ir.argumentOf(next, 'double')) {
    const inner = addedIn(withoutDouble(next), total);
    return inner && ir.call('double', inner);
  }
  if (next.kind === 'conditional' && isFree(next.condition)) {
    const [then, otherwise] = [addedIn(next.then, total), addedIn(next.otherwise, total)];
    return then && otherwise && ir.conditional(next.condition, then, otherwise);
  }
  if (next.kind !== 'binary' || (next.operator !== '+' && next.operator !== '-')) return undefined;
  const { left, operator, right } = next;
  if (isTotal(left) && isFree(right)) return operator === '+' ? right : { kind: 'unary', operator, operand: right };
  if (isTotal(right) && isFree(left) && operator === '+') return left;
  const inner = isFree(right) ? addedIn(left, total) : undefined;
  return inner && ir.binary(inner, operator, right);
}

function sum(cx: Lowering, accumulator: Accumulator): FoldRule {
  const { initial, held, name } = accumulator;
  const isWhole = isOnly(held.type, 'int');
  const type = isWhole ? INT : held.type.filter(({ kind }) => kind === 'double');
  const stepOf = (value: JsValue): readonly ArrayPart[] | undefined => {
    const next = termOf(cx, value);
    const added = next && addedIn(next.expr, name);
    if (!added) return undefined;
    const isDouble = isOnly(next.type, 'double') && next.expr.kind === 'binary';
    return [item(term(isWhole || isDouble ? added : ir.call('double', added), type))];
  };
  return nestable(cx, 'sum', accumulator, stepOf, (steps) => {
      if (isWhole) return arithmetic(cx, initial, '+', sumOfIntegers(cx, steps));
      const start = requireTerm(cx, initial);
      const lead = ir.intOf(start.expr) === 0 ? [] : [item(term(asDouble(start), ANY_DOUBLE))];
      const total = sumOf(cx, [...lead, ...steps], type);
      // The sum of an empty list is the integer 0.
      return lead.length > 0 ? total : term(total.expr, union(INT, type));
    });
}

/**
 * For `guard && beats(candidate, held) ? candidate : held`, the candidate under its guard.
 * @param contest Gives the candidate of a test that it is better than the placeholder.
 */
function candidateIn(
  cx: Lowering,
  { held, name }: Accumulator,
  value: JsValue,
  contest: (test: Expr) => Expr | undefined,
): readonly ArrayPart[] | undefined {
  const cases = casesOf(value);
  if (!cases) return undefined;
  const isKept = isSameValue(cases.otherwise, held);
  if (!isKept && !isSameValue(cases.then, held)) return undefined;
  const tests = ir.operandsOf(isKept ? cases.test : ir.not(cases.test), '&&');
  const [comparison, ...others] = tests.filter((test) => freeNames(test).has(name));
  const guard = ir.and(...tests.filter((test) => test !== comparison));
  const winner = cx.under(guard, () => termOf(cx, settled(cx, isKept ? cases.then : cases.otherwise)));
  const compared = comparison && others.length === 0 ? contest(comparison) : undefined;
  if (!winner || !compared || !same(winner.expr, compared)) return undefined;
  // A candidate that may be NaN has a test for that in its guard.
  const type = asFinite(winner.type);
  return partsWhen(cx, guard, () => [item(term(winner.expr, type))]);
}

function extreme(cx: Lowering, accumulator: Accumulator, which: 'min' | 'max'): FoldRule {
  const { initial, held } = accumulator;
  const contest = (test: Expr): Expr | undefined => {
    if (test.kind !== 'binary' || !/^[<>]/.test(test.operator)) return undefined;
    const [winner, loser] =
      test.operator.startsWith('>') === (which === 'max') ? [test.left, test.right] : [test.right, test.left];
    return same(loser, held.expr) ? winner : undefined;
  };
  const native = known(Reflect.get(Math, which));
  const ofAll = (parts: readonly ArrayPart[]): JsValue =>
    cx.call(native, [{ ...iteratorOver(cx, arrayOfParts(parts)), isSpread: true }]);
  // The placeholder is no NaN, since the first value is none and a NaN wins no comparison.
  const asNumber = (expr: Expr): Expr => supposing(expr, ir.binary(held.expr, '==', held.expr), true);
  const withoutTestForNaN = (value: JsValue): JsValue => {
    if (value.kind === 'term') return term(asNumber(value.expr), value.type);
    if (value.kind !== 'choice') return value;
    const test = asNumber(value.test);
    return ir.booleanOf(test) ? withoutTestForNaN(value.then) : { ...value, test };
  };
  // The placeholder of a loop around this one is no NaN either, if that loop is to be such a fold.
  const start = initial.kind === 'term' && initial.expr.kind === 'identifier' && initial.expr.name.startsWith(CARRIED) ? term(initial.expr, asFinite(initial.type)) : initial;
  const isNumber = leavesOf(start).every((leaf) => (leaf.kind === 'term' ? !mayBeNotFinite(leaf) : !is(leaf, NaN)));
  const stepOf = (value: JsValue): readonly ArrayPart[] | undefined =>
    isNumber ? candidateIn(cx, accumulator, withoutTestForNaN(value), contest) : undefined;
  return nestable(cx, which, accumulator, stepOf, (steps) => {
    if (is(start, which === 'max' ? -Infinity : Infinity)) return ofAll(steps);
    const isFinite = leavesOf(start).every((leaf) => !isKnown(leaf) || Number.isFinite(leaf.value));
    return isFinite ? ofAll([item(start), ...steps]) : cx.call(native, [start, ofAll(steps)]);
  });
}

function asFinite(type: IrType): IrType {
  return type.map((each) => (each.kind === 'double' ? { kind: each.kind } : each));
}

function text(cx: Lowering, accumulator: Accumulator): FoldRule {
  const stepOf = (value: JsValue): readonly ArrayPart[] | undefined => {
    const next = termOf(cx, value);
    const added = next && additionTo(accumulator.held.expr, next.expr);
    return added && [item(term(added, STRING))];
  };
  return {
    stepsTo: (after) => stepsIn(cx, accumulator, after, stepOf),
    total: (steps) => concatenated(cx, [accumulator.initial, joined(cx, steps, known(''))]),
  };
}

function quantitySum(cx: Lowering, accumulator: Accumulator): FoldRule {
  const { initial, held } = accumulator;
  const amountsIn = (expr: Expr): ArrayPart[] | undefined => {
    if (same(expr, held.expr)) return [];
    if (expr.kind !== 'call' || !expr.target || (expr.name !== 'add' && expr.name !== 'sub')) return undefined;
    const isSwapped = expr.name === 'add' && same(expr.args[0]!, held.expr);
    const [rest, amount] = isSwapped ? [expr.args[0]!, expr.target] : [expr.target, expr.args[0]!];
    const before = amountsIn(rest);
    // `add` also takes an integer.
    const zero = ir.call('quantity', ir.text('0'));
    const isQuantity = expr.name === 'add' && amount.kind === 'call' && /^(quantity|add|sub)$/.test(amount.name);
    return before && [...before, item(term(isQuantity ? amount : ir.method(zero, expr.name, amount), held.type))];
  };
  return {
    stepsTo: (after) =>
      stepsIn(cx, accumulator, after, (value) => (value.kind === 'term' ? amountsIn(value.expr) : undefined)),
    total: (steps) => sumOfQuantities(cx, requireTerm(cx, initial), steps),
  };
}

function extremeQuantity(cx: Lowering, accumulator: Accumulator, beats: 'isGreaterThan' | 'isLessThan'): FoldRule {
  const { initial, held } = accumulator;
  const contest = (test: Expr): Expr | undefined => {
    const isByOrder = test.kind === 'binary' && ir.intOf(test.right) === 0 && /^[<>]$/.test(test.operator);
    const call = isByOrder ? test.left : test;
    if (call.kind !== 'call' || !call.target || !(isByOrder ? /^compareTo$/ : /^is(Greater|Less)Than$/).test(call.name))
      return undefined;
    const isGreater = isByOrder ? test.operator === '>' : call.name === 'isGreaterThan';
    const [winner, loser] =
      isGreater === (beats === 'isGreaterThan') ? [call.target, call.args[0]!] : [call.args[0]!, call.target];
    return same(loser, held.expr) ? winner : undefined;
  };
  return nestable(cx, beats, accumulator, (value) => candidateIn(cx, accumulator, value, contest), (steps) => {
      const all = [eachOf(requireTerm(cx, arrayOfParts([item(initial), ...steps])))];
      const isBeaten = (one: JsValue): Expr =>
        someItem(cx, all, (other) => ir.method(requireTerm(cx, other).expr, beats, requireTerm(cx, one).expr), [
          'other',
        ]);
      const unbeaten = flatMapParts(cx, all, (one) => partsWhen(cx, ir.not(isBeaten(one)), () => [item(one)]), [
        'amount',
      ]);
      return endItem(cx, unbeaten, 'first', NEVER);
    });
}

/** An array, `Set`, `Map` or object that the loop adds to. */
function growingFolds(
  cx: Lowering,
  accumulator: Accumulator<JsValue>,
  start: GrowingCollection,
  leaves: readonly JsValue[],
): [JsValue, FoldRule[]] {
  const isKeyed = start.kind === 'map' || start.kind === 'object';
  const samples = leaves.flatMap((leaf) => collectionOf(cx, leaf)?.parts ?? []);
  const typeOf = (pick: (element: JsValue) => JsValue): IrType => typeOfElements(cx, samples, pick);
  const list = ir.identifier(accumulator.name);
  const elements = isKeyed ? typeOf((pair) => unpaired(pair)[0]) : typeOf((element) => element);
  const values = isKeyed ? typeOf((pair) => unpaired(pair)[1]) : [];
  const range = term(
    list,
    listOf(() => elements),
  );
  const earlier: ArrayPart = isKeyed
    ? { kind: 'each', range, body: (key) => [paired(key, term(ir.member(list, key.expr), values))] }
    : eachOf(range);
  const held = { ...start, parts: [earlier] };
  const placeholder = valueOfCollection(held);
  const addedTo = (value: JsValue): readonly ArrayPart[] | undefined => {
    const grown = collectionOf(cx, value);
    return grown && sharedLength(held, grown) === 1 ? grown.parts.slice(1) : undefined;
  };
  const stepsTo = (after: JsValue): readonly ArrayPart[] | undefined =>
    stepsIn(cx, { ...accumulator, held: placeholder }, after, addedTo);
  const total = (steps: readonly ArrayPart[]): JsValue =>
    valueOfCollection({ ...start, parts: [...start.parts, ...steps] });
  const isThere = (element: JsValue): Expr =>
    someItem(cx, [eachOf(range)], (each) => sameValueZero(cx, each, element, 'a `Set`'));
  const unique: FoldRule = {
    stepsTo: (after) => {
      const steps = stepsTo(after);
      return steps && cx.attempt(() => withoutTestsForRepeats(cx, steps, isThere, start.kind === 'set'));
    },
    total: (steps) =>
      start.kind === 'set' ? total(steps) : cx.call(known(Array.from), [{ kind: 'set', members: arrayOfParts(steps) }]),
  };
  const mayBeUnique = start.kind === 'set' || (start.kind === 'array' && start.parts.length === 0);
  const mayBeTally = placeholder.kind === 'table' && start.parts.length === 0 && isOnly(values, 'int');
  const others = mayBeUnique ? [unique] : mayBeTally ? [tally(cx, placeholder, stepsTo)] : [];
  const removedIn = ([part, ...more]: readonly ArrayPart[]): readonly ArrayPart[] | undefined => {
    if (!part || more.length > 0) return undefined;
    if (part.kind !== 'either') return part === earlier ? [] : removals.get(part)?.origin === earlier ? removals.get(part)!.removed : undefined;
    const [then, otherwise] = [removedIn(part.then), removedIn(part.otherwise)];
    return then && otherwise && [{ ...part, then, otherwise }];
  };
  const shrinking: FoldRule = {
    stepsTo: (after) => removedIn(collectionOf(cx, after)?.parts ?? []),
    total: (steps) => valueOfCollection({ ...start, parts: withoutMembers(cx, start.parts, steps) }),
  };
  return [placeholder, [{ stepsTo, total }, ...others, ...(start.kind === 'set' ? [shrinking] : [])]];
}

/** `counts[key] = (counts[key] ?? 0) + n`, whose steps are pairs of a key and what is added for it. */
function tally(cx: Lowering, held: TableValue, entriesTo: FoldRule['stepsTo']): FoldRule {
  const total = ir.identifier(cx.freshName('tally'));
  const simplest = (root: Expr): Expr =>
    rewrite(root, (expr) => {
      if (same(expr, ir.conditional(ir.binary(total, '!=', ir.int(0)), total, ir.int(0)))) return total;
      return expr.kind === 'binary' && expr.operator === '+' && ir.intOf(expr.left) === 0 ? expr.right : expr;
    });
  const stepOf = (pair: JsValue): readonly ArrayPart[] => {
    const [key, value] = unpaired(pair);
    const [old, next] = [readTable(cx, held, key), termOf(cx, value)?.expr];
    if (!next || old.kind !== 'choice' || old.then.kind !== 'term') return [paired(key, held)];
    const { expr: soFar } = old.then;
    const onTotal = substitute(next, (expr) => (same(expr, soFar) ? total : undefined));
    const added = addedIn(simplest(supposing(onTotal, old.test, true)), (total as { name: string }).name);
    const isFromZero = added && same(added, simplest(supposing(onTotal, old.test, false)));
    // A step that is no addition is given the placeholder, so that this fold is not chosen.
    return [paired(key, isFromZero ? term(added, INT) : held)];
  };
  return {
    stepsTo: (after) => {
      const entries = entriesTo(after);
      return entries && flatMapParts(cx, entries, stepOf);
    },
    total: (steps) => {
      const valueFor = (key: JsValue): JsValue => sumOfIntegers(cx, valuesWithKey(cx, steps, key));
      const entries = flatMapParts(cx, steps, (pair) => [paired(unpaired(pair)[0], valueFor(unpaired(pair)[0]))]);
      return { ...held, entries, valueFor };
    },
  };
}

/** A sum of ones is a count. */
function sumOfIntegers(cx: Lowering, steps: readonly ArrayPart[]): JsValue {
  const isOne = (parts: readonly ArrayPart[]): boolean =>
    parts.every((part) => {
      if (part.kind === 'item') return part.value.kind === 'term' && ir.intOf(part.value.expr) === 1;
      if (part.kind === 'either') return isOne(part.then) && isOne(part.otherwise);
      return cx.loop(part, (...each) => isOne(part.body(...each)))[1];
    });
  return isOne(steps) ? lengthOf(cx, steps) : sumOf(cx, steps, INT);
}

function typeOfElements(cx: Lowering, parts: readonly ArrayPart[], pick: (element: JsValue) => JsValue): IrType {
  const ofPart = (part: ArrayPart): IrType => {
    if (part.kind === 'either') return typeOfElements(cx, [...part.then, ...part.otherwise], pick);
    if (part.kind === 'each') return cx.loop(part, (...each) => typeOfElements(cx, part.body(...each), pick))[1];
    const types = leavesOf(pick(part.value)).map((leaf) =>
      leaf.kind === 'term' || leaf.kind === 'known' ? termOf(cx, leaf)?.type : undefined,
    );
    return union(...types.map((type) => type ?? []));
  };
  const type = cx.catching(() => union(...parts.map(ofPart))).result.map(widened);
  return type.length > 0 ? type : ANY;
}

/** The steps of `if (!seen.has(x)) seen.add(x)` without that test, since a `Set` makes it anyway. */
function withoutTestsForRepeats(
  cx: Lowering,
  steps: readonly ArrayPart[],
  isThere: (element: JsValue) => Expr,
  isSet: boolean,
): readonly ArrayPart[] | undefined {
  const visit = (parts: readonly ArrayPart[], path: Expr): ArrayPart[] | undefined => {
    const found = parts.map((part): readonly ArrayPart[] | undefined => {
      if (part.kind === 'each') return isSet ? [part] : undefined;
      if (part.kind === 'either') {
        const [then, otherwise] = [
          visit(part.then, ir.and(path, part.test)),
          visit(part.otherwise, ir.and(path, ir.not(part.test))),
        ];
        return then && otherwise && [...then, ...otherwise];
      }
      const repeat = isThere(part.value);
      if (!isSet && ir.booleanOf(supposing(path, repeat, true)) !== false) return undefined;
      return partsWhen(cx, supposing(path, repeat, false), () => [part]);
    });
    return found.every((each) => each !== undefined) ? found.flat() : undefined;
  };
  return visit(steps, ir.TRUE);
}
