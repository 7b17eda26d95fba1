/** Running an array method's callback over the elements. */
import { ts } from 'ts-morph';
import type { Expr } from '../../cel/ast.js';
import { freeNames, sizeOf } from '../ir/node.js';
import { parametersOf } from '../lower/calls.js';
import { familyOf, isContainer } from '../lower/kinds.js';
import type { Lowering, Throw } from '../lower/lowering.js';
import { eachOf, flatMapParts, indexedParts, loopPartsOf, type Hints } from '../lower/sequences.js';
import { termOf } from '../lower/terms.js';
import { isKnown, item, known, type Leaf, type Part, type Value } from '../lower/value.js';

/** A loop over constants replaces their written-out form only if it is at most this share of its size. */
const LOOP_IS_WORTH_IT = 0.6;
const FEWEST_FOR_A_LOOP = 4;
const MOST_WRITTEN_OUT = 64;

export interface Callback {
  readonly hints: Hints;
  /** Whether it declares a parameter for the position. */
  readonly isIndexed: boolean;
  /** The parts that `use` gives for each element and the callback's result for it. */
  readonly over: (
    parts: readonly Part[],
    use: (result: Value, element: Value, index: Value) => readonly Part[],
  ) => readonly Part[];
  readonly on: (element: Value) => Value;
}

export function callbackOf(cx: Lowering, fn: Value, array: Value, needsIndex = false): Callback {
  const parameters = parametersOf(cx, fn);
  const hints = parameters.map(({ name }) => (ts.isIdentifier(name) ? name.text : undefined));
  const isIndexed =
    needsIndex || parameters.slice(1, 2).some(isRead) || parameters.some(({ dotDotDotToken }) => dotDotDotToken);
  const on = (element: Value, index: Value = known(0)): Value =>
    cx.call(fn, parameters.length === 0 ? [element] : [element, index, array]);
  const over: Callback['over'] = (parts, use) =>
    isIndexed
      ? indexedParts(
          cx,
          parts,
          "an element's position",
          (element, index) => use(on(element, index), element, index),
          hints,
        )
      : flatMapParts(cx, parts, (element) => use(on(element), element, known(0)), hints);
  return { hints, isIndexed, over, on };
}

function isRead({ name, parent }: ts.ParameterDeclaration): boolean {
  const mentions = (node: ts.Node): boolean =>
    ts.isIdentifier(node) ? node !== name && node.text === name.getText() : (ts.forEachChild(node, mentions) ?? false);
  return !ts.isIdentifier(name) || mentions(parent);
}

/** The results of a callback, one for each element. */
export function resultsOf(callback: Callback, parts: readonly Part[]): readonly Part[] {
  return callback.over(parts, (result) => [item(result)]);
}

/** Lowers an operation on an array. For a list of constants, it takes a loop or writes each out, whichever is shorter. */
export function overElements(cx: Lowering, array: Leaf, operation: (parts: readonly Part[]) => Value): Value {
  const constants = isKnown(array) && Array.isArray(array.value) ? (array.value as unknown[]) : [];
  const isFlat =
    constants.length >= FEWEST_FOR_A_LOOP &&
    constants.every((each) => each !== undefined && !isContainer(familyOf(known(each))));
  const writtenOut = (): Value => operation(loopPartsOf(cx, array));
  const list = isFlat && termOf(cx, array);
  if (!list) return writtenOut();

  const loop = measured(cx, () => operation([eachOf(list)]));
  const isLong = constants.length > MOST_WRITTEN_OUT && loop?.expr !== undefined && readsRequest(loop.expr);
  const plain = isLong ? undefined : measured(cx, writtenOut);
  const isShorter = loop?.expr && plain?.expr && sizeOf(loop.expr) <= sizeOf(plain.expr) * LOOP_IS_WORTH_IT;
  const chosen = isShorter ? loop : (plain ?? loop);
  if (!chosen) return writtenOut();
  cx.rethrow(chosen.throws);
  return chosen.result;
}

/** One way to lower something, with its CEL, unless it is refused. A constant has no CEL to measure. */
function measured(cx: Lowering, lower: () => Value): { result: Value; throws: Throw[]; expr?: Expr } | undefined {
  const outcome = cx.attempt(() => cx.catching(lower));
  if (!outcome || isKnown(outcome.result)) return outcome;
  return { ...outcome, expr: cx.attempt(() => termOf(cx, outcome.result))?.expr };
}

function readsRequest(expr: Expr): boolean {
  return freeNames(expr).size > 0;
}
