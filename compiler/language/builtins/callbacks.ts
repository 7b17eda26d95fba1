/** Running an array method's callback over the elements. */
import { ts } from 'ts-morph';
import type { Expr } from '#cel';
import { isSemver, semver } from '#authoring';
import { freeNames, sizeOf } from '../ir/node.js';
import { parametersOf } from '../lower/calls.js';
import { someItem } from '../lower/consumers.js';
import { containsNode } from '../lower/declarations.js';
import { byFamily, familyOf, isContainer } from '../lower/kinds.js';
import type { Lowering, JsThrow } from '../lower/lowering.js';
import type { Refusal } from '../lower/refusal.js';
import {
  eachOf,
  flatMapParts,
  indexedParts,
  itemsIn,
  loopPartsOf,
  positionedParts,
  type NameHints,
} from '../lower/sequences.js';
import { termOf } from '../lower/terms.js';
import {
  isKnown,
  known,
  leavesOf,
  paired,
  unpaired,
  type LeafValue,
  type ListEnd,
  type ArrayPart,
  type JsValue,
} from '../lower/value.js';
import { goingThrough, runOverParts } from '../lower/loops.js';

/** A loop over constants replaces their written-out form only if it is at most this share of its size. */
const LOOP_IS_WORTH_IT = 0.6;
const FEWEST_FOR_A_LOOP = 4;
const MOST_WRITTEN_OUT = 64;

/** These built-ins declare one parameter, and yet read further arguments. */
const READS_MORE = new Set<unknown>([
  String.fromCharCode,
  String.fromCodePoint,
  String.raw,
  Array.from,
  semver,
  isSemver,
]);

/** What is passed for a position that the callback has no use for. */
const UNUSED_POSITION = known(0);

export interface ArrayCallback {
  readonly hints: NameHints;
  /** Whether the position of each element is needed. */
  readonly isIndexed: boolean;
  /** The parts that `use` gives for each element and its position. The callback is not run. */
  readonly each: (
    parts: readonly ArrayPart[],
    use: (element: JsValue, index: JsValue) => readonly ArrayPart[],
  ) => readonly ArrayPart[];
  /** Runs the callback for one element. */
  readonly on: (element: JsValue, index: JsValue) => JsValue;
  /** Like `on`, for a caller that runs it once for each element, in order. */
  readonly inTurn: ArrayCallback['on'];
  /** Whether `holds` for the callback's result on some element. The callback runs only up to the first such element. */
  readonly search: (parts: readonly ArrayPart[], holds: (result: JsValue) => Expr, from?: ListEnd) => Expr;
  /** Runs the callback as the body of a loop, so it may write to variables. `use` gives `NEXT` to go on. */
  readonly loop: (array: JsValue, use: (result: JsValue, element: JsValue, index: JsValue) => JsValue) => JsValue;
}

/** @param array The callback's third argument. `Array.from` passes none. */
export function callbackOf(cx: Lowering, fn: JsValue, array: JsValue | undefined, needsIndex = false): ArrayCallback {
  // JavaScript refuses what is no function even if the array is empty.
  const callable = byFamily(cx, fn, (leaf) => (familyOf(leaf) === 'function' ? leaf : cx.raise()));
  const candidates = leavesOf(callable).map((leaf) => ({ leaf, parameters: parametersOf(cx, leaf) }));
  const hints = (candidates[0]!.parameters ?? []).map(({ name }) => (ts.isIdentifier(name) ? name.text : undefined));
  const greedy = candidates.find(({ leaf, parameters }) => !parameters && !takesOneArgument(leaf))?.leaf;
  const isIndexed =
    needsIndex || greedy !== undefined || candidates.some(({ parameters = [] }) => readsPosition(parameters));
  const inTurn: ArrayCallback['on'] = (element, index) =>
    cx.map(callable, (leaf) => {
      const isUnary = !parametersOf(cx, leaf) && takesOneArgument(leaf);
      return cx.call(leaf, isUnary ? [element] : [element, index, ...(array ? [array] : [])]);
    });
  const on: ArrayCallback['on'] = (element, index) => cx.readOnly(() => inTurn(element, index));
  const each: ArrayCallback['each'] = (parts, use) => {
    if (!isIndexed) return flatMapParts(cx, parts, (element) => use(element, UNUSED_POSITION), hints);
    if (greedy && !itemsIn(parts)) cx.refuse(givenThePosition(greedy));
    return indexedParts(cx, parts, "an element's position", use, hints);
  };
  const search: ArrayCallback['search'] = (parts, holds, from) => {
    if (!isIndexed) return someItem(cx, parts, (element) => holds(on(element, UNUSED_POSITION)), hints, from);
    const pairs = each(parts, (element, index) => [paired(element, index)]);
    return someItem(cx, pairs, (pair) => holds(on(...unpaired(pair))), hints, from);
  };
  const loop: ArrayCallback['loop'] = (whole, use) => {
    const pair = (element: JsValue, index: JsValue): readonly ArrayPart[] => [paired(element, index)];
    const pairs = isIndexed
      ? positionedParts(cx, whole, "an element's position", pair, hints)
      : each(loopPartsOf(cx, whole), pair);
    const body = (given: JsValue): JsValue => {
      const [element, index] = unpaired(given);
      const result = inTurn(element, index);
      return result.kind === 'never' ? result : use(result, element, index);
    };
    return goingThrough(cx, whole, () => runOverParts(cx, pairs, body, hints));
  };
  return { hints, isIndexed, each, on, inTurn, search, loop };
}

function takesOneArgument(builtin: LeafValue): boolean {
  const fn = isKnown(builtin) ? builtin.value : undefined;
  return typeof fn === 'function' && fn.length === 1 && !READS_MORE.has(fn);
}

function givenThePosition(builtin: LeafValue): Refusal {
  const name = isKnown(builtin) && typeof builtin.value === 'function' ? builtin.value.name : 'f';
  return {
    id: 'unsupported',
    message: `as a callback, \`${name}\` is given each element's position as its second argument`,
    help: `pass it the element alone: \`(x) => ${name}(x)\``,
  };
}

function readsPosition(parameters: readonly ts.ParameterDeclaration[]): boolean {
  return parameters.slice(1, 2).some(isRead) || parameters.some(({ dotDotDotToken }) => dotDotDotToken);
}

export function isRead({ name, parent }: ts.ParameterDeclaration): boolean {
  return (
    !ts.isIdentifier(name) ||
    containsNode(parent, (node) => ts.isIdentifier(node) && node !== name && node.text === name.text)
  );
}

/** Lowers an operation on an array. For a list of constants, it takes a loop or writes each out, whichever is shorter. */
export function overElements(
  cx: Lowering,
  array: LeafValue,
  operation: (parts: readonly ArrayPart[]) => JsValue,
): JsValue {
  const constants = isKnown(array) && Array.isArray(array.value) ? (array.value as unknown[]) : [];
  const isFlat =
    constants.length >= FEWEST_FOR_A_LOOP &&
    constants.every((each) => each !== undefined && !isContainer(familyOf(known(each))));
  const writtenOut = (): JsValue => operation(loopPartsOf(cx, array));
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
function measured(cx: Lowering, lower: () => JsValue): { result: JsValue; throws: JsThrow[]; expr?: Expr } | undefined {
  const outcome = cx.attempt(() => cx.catching(lower));
  if (!outcome || isKnown(outcome.result)) return outcome;
  return { ...outcome, expr: cx.attempt(() => termOf(cx, outcome.result))?.expr };
}

function readsRequest(expr: Expr): boolean {
  return freeNames(expr).size > 0;
}
