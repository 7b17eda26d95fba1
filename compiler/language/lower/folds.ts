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
import { freeNames, same } from '../ir/node.js';
import { BOOL, isOnly, nameOf, union } from '../ir/type.js';
import { collectionOf } from './collections.js';
import { endItem, isNotEmpty } from './consumers.js';
import { isSameValue, settled, withoutRuledOut } from './joins.js';
import { familiesOf, isNullish, truthy } from './kinds.js';
import type { Lowering } from './lowering.js';
import { mayBeNotFinite } from './numbers.js';
import { refusals } from './refusal.js';
import { partsWhen } from './sequences.js';
import { termOf } from './terms.js';
import { boolean, is, item, known, leavesOf, term, testOf } from './value.js';
import type { ArrayPart, JsValue } from './value.js';
import { type FoldRule, type Accumulator, CARRIED, stepsIn, supposing, widened } from './fold-steps.js';
import { numberSum, extremeNumber, quantitySum, extremeQuantity } from './number-folds.js';
import { appendedText, separatedText } from './text-folds.js';
import { growingFolds } from './collection-folds.js';

export interface Fold extends FoldRule {
  /** Stands for the value that earlier rounds have left. The folds of one variable share it. */
  readonly placeholder: JsValue;
  /** The CEL identifiers in the placeholder. */
  readonly names: readonly string[];
}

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
    return [
      held,
      [numberSum(cx, accumulator), extremeNumber(cx, accumulator, 'max'), extremeNumber(cx, accumulator, 'min')],
    ];
  if (isOnly(type, 'string')) return [held, [appendedText(cx, accumulator), separatedText(cx, accumulator)]];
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

/** `if (first === undefined) first = x`, where what is written is never `undefined` itself. */
function firstWritten(cx: Lowering, accumulator: Accumulator<JsValue>): FoldRule {
  const { initial, held } = accumulator;
  const stepOf = (value: JsValue): readonly ArrayPart[] | undefined =>
    isSameValue(value, initial)
      ? []
      : value.kind === 'term' || value.kind === 'known'
        ? familiesOf(value).some((family) => family === 'null' || family === 'undefined')
          ? undefined
          : [item(value)]
        : undefined;
  return {
    stepsTo: (after) => {
      if (held.kind !== 'choice' || !isSameValue(held.otherwise, initial) || held.then.kind !== 'term')
        return undefined;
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
