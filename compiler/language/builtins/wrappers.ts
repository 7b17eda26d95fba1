/** The functions that authors import from vapc. Each runs natively too, and is known here by its identity. */
import { ts } from 'ts-morph';
import {
  argumentTestOf,
  callOfRow,
  firstAccepted,
  FUNCTION_TABLE,
  isLibraryType,
  jsExportOf,
  rowsNamed,
  successTestOf,
  type BinaryOperator,
  type Call,
  type CelType,
  type FunctionRow,
} from '#cel';
import { wrappers as api } from '#authoring';
import * as ir from '../ir/build.js';
import { failureOf } from '../ir/failure.js';
import { BOOL, DOUBLE, INT, isOnly, listOf, mapOf, opaque, STRING, variantsOf, type IrType } from '../ir/type.js';
import { foldedCall } from '../lower/constants.js';
import { deeplyEqual } from '../lower/equality.js';
import { familyOf, whenOf } from '../lower/kinds.js';
import type { Lowering } from '../lower/lowering.js';
import { mayBeNotFinite } from '../lower/numbers.js';
import { refusals } from '../lower/refusal.js';
import { gathered, requireTerm, withOperands } from '../lower/terms.js';
import {
  boolean,
  is,
  isKnown,
  known,
  term,
  UNDEFINED,
  type KnownValue,
  type LeafValue,
  type CelTerm,
  type JsValue,
} from '../lower/value.js';
import { wrapperMethods, wrapperName, wrapperNameOf } from '../lower/wrapper-values.js';
import { matchedByRe2 } from './regexes.js';
import type { BuiltinFunction } from './table.js';
import { isSumOfQuantities } from '../lower/quantity-sums.js';

const SCALARS: Partial<Record<CelType['kind'], IrType>> = { bool: BOOL, int: INT, double: DOUBLE, string: STRING };

/** The IR's type for what a function of the table returns. */
function resultType(type: CelType): IrType {
  if (type.kind === 'list') return listOf(() => resultType(type.parameters[0]!));
  if (type.kind === 'map') return mapOf(() => resultType(type.parameters[1]!));
  return SCALARS[type.kind] ?? opaque(wrapperNameOf(type));
}

const TIME_OPERATORS: Readonly<Record<string, BinaryOperator>> = {
  isGreaterThan: '>',
  isLessThan: '<',
  add: '+',
  sub: '-',
};

/** Records that `call` fails on what does not parse, as the JavaScript throws. */
function mayFail(cx: Lowering, call: Call, type: IrType): CelTerm {
  const failure = failureOf(call);
  if (failure) cx.raise(failure.test, failure.isApproximate);
  return term(call, type);
}

/** A function that `vapc` exports. It parses a string into a wrapper, or tells something about the string. */
function parser(row: FunctionRow): [unknown, BuiltinFunction] {
  const name = jsExportOf(row)!;
  const native: (text: never, flag?: never) => unknown = api[name];
  const result = resultType(row.overload.result);
  const takesFlag = rowsNamed(row.name).some(({ overload }) => !overload.member && overload.parameters.length > 1);
  const isOfQuantities = name === 'quantity' || name === 'isQuantity';
  const takesNumbers = isOfQuantities || name === 'timestamp';
  const lower = (cx: Lowering, input: LeafValue, flag: JsValue): JsValue => {
    if (isKnown(input) && isKnown(flag)) {
      const made = foldedCall(cx, () => native(input.value as never, flag.value as never));
      if (made.kind === 'never' && isWrittenMistake(cx, input))
        cx.refuse(refusals.invalidConstant(cx.constantFailure!));
      if (!isLibraryType(row.overload.result) || made.kind === 'never') return made;
    }
    const { expr, type } = requireTerm(cx, input);
    const text =
      isOfQuantities && !isOnly(type, 'string')
        ? isKnown(input)
          ? ir.text(String(input.value))
          : ir.call('string', expr)
        : expr;
    const args = [text, ...(!is(flag, undefined) && !is(flag, false) ? [requireTerm(cx, flag).expr] : [])];
    const call = callOfRow(row, args);
    const isValid =
      isKnown(input) ||
      (takesNumbers &&
        !mayBeNotFinite(term(expr, type)) &&
        variantsOf(type, 'string').every(({ isQuantity }) => isQuantity));
    if (isValid && name === 'isQuantity') return known(true);
    return isValid ? term(call, result) : mayFail(cx, call, result);
  };
  const builtin: BuiltinFunction = (cx, input = UNDEFINED, flag = UNDEFINED) => {
    cx.require(row.since, `\`${name}\``, 'use a regular expression');
    return cx.use(gathered(cx, input, true), (leaf) =>
      whenOf(
        cx,
        leaf,
        takesNumbers ? ['string', 'number'] : ['string'],
        (text) => lower(cx, text, takesFlag ? flag : UNDEFINED),
        () => cx.raise(),
      ),
    );
  };
  return [native, builtin];
}

/** A constant that the author wrote, and that does not parse, is a mistake, unless the code is ready to catch it. */
function isWrittenMistake(cx: Lowering, input: KnownValue): boolean {
  const call = cx.nodes.findLast(ts.isCallExpression);
  const isLiteral = call?.arguments.some(ts.isStringLiteralLike) ?? false;
  return (isLiteral || input.isCaptured === true) && !cx.nodes.some(ts.isTryStatement);
}

function formatTest([name, native]: [string, (text: string) => boolean]): [unknown, BuiltinFunction] {
  const test = (cx: Lowering, text: LeafValue): JsValue => {
    if (isKnown(text)) return known(native(text.value as string));
    cx.require(firstAccepted('validate'), `\`format.${name}\``, 'use a regular expression');
    const faults = ir.method(ir.method(ir.identifier('format'), name), 'validate', requireTerm(cx, text).expr);
    return boolean(ir.not(ir.method(faults, 'hasValue')));
  };
  return [
    native,
    (cx, text = UNDEFINED) =>
      cx.use(text, (leaf) =>
        whenOf(
          cx,
          leaf,
          ['string'],
          (each) => test(cx, each),
          () => cx.raise(),
        ),
      ),
  ];
}

export const WRAPPER_FUNCTIONS: readonly [unknown, BuiltinFunction][] = [
  ...FUNCTION_TABLE.filter((row) => jsExportOf(row) && row === rowsNamed(row.name)[0]).map(parser),
  ...Object.entries(api.format).map(formatTest),
  [api.matchesRe2, matchedByRe2],
  [api.equal, (cx, a = UNDEFINED, b = UNDEFINED) => boolean(deeplyEqual(cx, a, b))],
];

export function callWrapperMethod(cx: Lowering, receiver: CelTerm, name: string, given: readonly JsValue[]): JsValue {
  const wrapper = wrapperName(receiver);
  const args = given
    .filter((arg) => !is(arg, undefined) || wrapper !== 'timestamp')
    .map((arg) => gathered(cx, arg, true));
  return withOperands(cx, args, (leaves) => {
    if (leaves.some((leaf) => ['undefined', 'null'].includes(familyOf(leaf)) && isKnown(leaf))) return cx.raise();
    const methods = wrapperMethods(wrapper);
    const row = methods.get(name);
    const terms = leaves.map((leaf) => parsedArgument(cx, row, leaf));
    const special = specialMethod(cx, receiver, name, terms);
    if (special) return special;
    if (!row) {
      return cx.refuse(
        refusals.unsupported(`\`${name}\` on a ${wrapper}`, `use one of: ${[...methods.keys()].join(', ')}`),
      );
    }
    cx.require(row.since, `\`${name}\``);
    const call = callOfRow(row, [receiver.expr, ...terms.slice(0, mostArguments(row)).map(({ expr }) => expr)]);
    return mayFail(cx, call, resultType(row.overload.result));
  });
}

/** JavaScript ignores further arguments. */
function mostArguments({ name }: FunctionRow): number {
  return Math.max(...rowsNamed(name).map(({ overload }) => overload.parameters.length - 1));
}

/** A method such as `containsIP` also takes a string. It is parsed first, so that a failure is tracked. */
function parsedArgument(cx: Lowering, method: FunctionRow | undefined, argument: LeafValue): CelTerm {
  const test = method && argumentTestOf(method);
  const parserRow = test && FUNCTION_TABLE.find((row) => successTestOf(row) === test);
  const parse = parserRow && api[jsExportOf(parserRow)!];
  return requireTerm(
    cx,
    typeof parse === 'function' && familyOf(argument) !== 'other' ? cx.call(known(parse), [argument]) : argument,
  );
}

function specialMethod(
  cx: Lowering,
  receiver: CelTerm,
  name: string,
  [other]: readonly CelTerm[],
): JsValue | undefined {
  const wrapper = wrapperName(receiver);
  if ((name === 'isInteger' || name === 'asInteger') && isSumOfQuantities(receiver.expr))
    cx.refuse(
      refusals.unsupported(
        `\`${name}\` of a sum of quantities`,
        "compare it with a quantity: `total.isGreaterThan(quantity('4'))`",
      ),
    );
  if (other && (wrapper === 'duration' || wrapper === 'timestamp') && Object.hasOwn(TIME_OPERATORS, name)) {
    const result = name.startsWith('is') ? BOOL : opaque(wrapperName(other) === 'timestamp' ? 'duration' : wrapper);
    return term(ir.binary(receiver.expr, TIME_OPERATORS[name]!, other.expr), result);
  }
  if (wrapper !== 'resourceCheck' || !other || name === 'check') return undefined;
  return ir.textOf(other.expr) === '' && isUnset(receiver.expr, name) ? receiver : undefined;
}

/** Whether a chain of authorizer calls is sure not to have set a part yet. */
function isUnset(chain: CelTerm['expr'], part: string): boolean {
  if (chain.kind !== 'call' || chain.name === part || !chain.target) return false;
  return chain.name === 'resource' || isUnset(chain.target, part);
}
