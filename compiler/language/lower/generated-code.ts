/** Code that tools write: the helpers that stand for `...` in a build for an older JavaScript, and coverage counters. */
import { ts } from 'ts-morph';
import type { AnyFunction } from '#language/load';
import { byFamily, familyOf, isNullish } from './kinds.js';
import type { Lowering } from './lowering.js';
import { refusals } from './refusal.js';
import { arrayOfParts, partsOf } from './sequences.js';
import { originOf, parseFunction } from './source.js';
import { isKnown, UNDEFINED, type JsValue, type KnownValue } from './value.js';

/** The names that esbuild, TypeScript, Babel and SWC give them. A bundler may add a number. */
const MERGES = /^(__spreadValues|__spreadProps|__assign|_objectSpread|_extends|_object_spread(_props)?)[$\d]*$/;
const OMITS = /^(__objRest|__rest|_objectWithoutProperties(Loose)?|_object_without_properties(_loose)?)[$\d]*$/;
const LISTS = /^(__read|_toConsumableArray|_slicedToArray|_to_consumable_array|_sliced_to_array)[$\d]*$/;
const APPENDS = /^__spreadArray[$\d]*$/;

/** The meaning of a call of such a helper, or of `Object.assign` on a new object. */
export function loweredHelper(cx: Lowering, callee: KnownValue, args: readonly JsValue[]): JsValue | undefined {
  const [first = UNDEFINED, second = UNDEFINED] = args;
  const name = callee.label ?? '';
  const isHelper = (names: RegExp): boolean => {
    const node = names.test(name) && parseFunction(cx.captures.current(callee.value as AnyFunction), cx.captures);
    return node ? !originOf(node) : false;
  };
  if (
    (callee.value === Object.assign || isHelper(MERGES)) &&
    mergesIntoNewObject(cx.nodes.findLast(ts.isCallExpression))
  )
    return { kind: 'record', layers: args.map((spread) => ({ spread, without: [] })) };
  if (isHelper(OMITS) && isKnown(second) && Array.isArray(second.value))
    return { kind: 'record', layers: [{ spread: first, without: second.value.map(String) }] };
  if (isHelper(LISTS)) return arrayOfParts(partsOf(cx, first));
  if (!isHelper(APPENDS)) return undefined;
  const added = byFamily(cx, second, (leaf) =>
    familyOf(leaf) === 'list' || isNullish(leaf)
      ? leaf
      : cx.refuse(refusals.unsupported('this spread of what is no array')),
  );
  return arrayOfParts([...partsOf(cx, first), ...partsOf(cx, added)]);
}

/** These helpers change their first argument, which does no harm to an object that has no name yet. */
function mergesIntoNewObject(call: ts.Node | undefined): boolean {
  if (!call || !ts.isCallExpression(call)) return false;
  const callee = call.expression.getText();
  const [target] = call.arguments;
  if (!target || (callee !== 'Object.assign' && !MERGES.test(/([\w$]*)\)?$/.exec(callee)![1]!))) return false;
  return ts.isObjectLiteralExpression(target) || mergesIntoNewObject(target);
}

/** Whether `operand` is one of Istanbul's counters, as in `cov_1x2y3z().s[4]++`. No verdict depends on them. */
export function isCoverageCounter(operand: ts.Expression): boolean {
  return /^cov_\w+(\(\))?\.([sf]\[\d+\]|b\[\d+\]\[\d+\])$/.test(operand.getText());
}
