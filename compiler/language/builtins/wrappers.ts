/** The functions that authors import from vapc. Each runs natively too, and is known here by its identity. */
import * as api from '../../authoring/wrappers/index.js';
import type { BinaryOperator, Call } from '../../cel/ast.js';
import { causeOf } from '../../base/diagnostics/diagnostic.js';
import * as ir from '../ir/build.js';
import { failureOf } from '../ir/failure.js';
import { BOOL, DOUBLE, INT, isOnly, listOf, mapOf, opaque, STRING, variantsOf, type Type } from '../ir/type.js';
import { deeplyEqual } from '../lower/equality.js';
import { familyOf, whenOf } from '../lower/kinds.js';
import type { Lowering } from '../lower/lowering.js';
import { refusals } from '../lower/refusal.js';
import { gathered, requireTerm, withOperands } from '../lower/terms.js';
import { boolean, is, isKnown, known, term, UNDEFINED, type Leaf, type Term, type Value } from '../lower/value.js';
import { FIRST_ACCEPTED, wrapperName, wrapperText } from '../lower/wrapper-values.js';
import type { Builtin } from './table.js';

const returning = (type: Type, names: string): Record<string, Type> =>
  Object.fromEntries(names.split(' ').map((name) => [name, type]));

const ORDERED = { ...returning(BOOL, 'isGreaterThan isLessThan'), compareTo: INT };
const CLOCK = returning(INT, 'getHours getMinutes getSeconds getMilliseconds');

/** The methods that have the same name in CEL, with their results. */
const METHODS: Readonly<Record<string, Readonly<Record<string, Type>>>> = {
  quantity: {
    ...ORDERED,
    ...returning(opaque('quantity'), 'add sub'),
    isInteger: BOOL,
    asInteger: INT,
    asApproximateFloat: DOUBLE,
  },
  url: {
    ...returning(STRING, 'getScheme getHost getHostname getPort getEscapedPath'),
    getQuery: mapOf(() => listOf(() => STRING)),
  },
  ip: {
    family: INT,
    ...returning(BOOL, 'isUnspecified isLoopback isLinkLocalMulticast isLinkLocalUnicast isGlobalUnicast'),
  },
  cidr: { ...returning(BOOL, 'containsIP containsCIDR'), ip: opaque('ip'), masked: opaque('cidr'), prefixLength: INT },
  semver: { ...ORDERED, ...returning(INT, 'major minor patch') },
  duration: CLOCK,
  timestamp: { ...CLOCK, ...returning(INT, 'getFullYear getMonth getDate getDayOfMonth getDayOfWeek getDayOfYear') },
  authorizer: { group: opaque('groupCheck'), path: opaque('pathCheck'), serviceAccount: opaque('authorizer') },
  groupCheck: { resource: opaque('resourceCheck') },
  pathCheck: { check: opaque('decision') },
  resourceCheck: {
    ...returning(opaque('resourceCheck'), 'subresource namespace name fieldSelector labelSelector'),
    check: opaque('decision'),
  },
  decision: { ...returning(BOOL, 'allowed errored'), ...returning(STRING, 'reason error') },
};

const TIME_OPERATORS: Readonly<Record<string, BinaryOperator>> = {
  isGreaterThan: '>',
  isLessThan: '<',
  add: '+',
  sub: '-',
};

/** Records that `call` fails on what does not parse, as the JavaScript throws. */
function mayFail(cx: Lowering, call: Call, type: Type): Term {
  const failure = failureOf(call);
  if (failure) cx.raise(failure.test, failure.isApproximate);
  return term(call, type);
}

/** A function of a text that makes a wrapper, or, given `result`, tells something about the text. */
function parser(
  name: string,
  native: (text: never, flag?: never) => unknown,
  wrapper = name,
  result?: Type,
): [unknown, Builtin] {
  const takesNumbers = wrapper === 'quantity' || wrapper === 'timestamp';
  const lower = (cx: Lowering, input: Leaf, flag: Value): Value => {
    if (isKnown(input) && isKnown(flag)) {
      const made = runNatively(cx, () => native(input.value as never, flag.value as never));
      if (result) return known(made);
    }
    const { expr, type } = requireTerm(cx, input);
    const text =
      wrapper === 'quantity' && !isOnly(type, 'string')
        ? isKnown(input)
          ? ir.text(String(input.value))
          : ir.call('string', expr)
        : expr;
    const args = [
      text,
      ...(wrapper === 'semver' && !is(flag, undefined) && !is(flag, false) ? [requireTerm(cx, flag).expr] : []),
    ];
    const call: Call =
      name === 'isCanonicalIP'
        ? { kind: 'call', target: ir.identifier('ip'), name: 'isCanonical', args }
        : { kind: 'call', name, args };
    const isValid =
      isKnown(input) || (takesNumbers && variantsOf(type, 'string').every(({ isQuantity }) => isQuantity));
    if (isValid && name === 'isQuantity') return known(true);
    return isValid ? term(call, opaque(wrapper)) : mayFail(cx, call, result ?? opaque(wrapper));
  };
  const builtin: Builtin = (cx, input = UNDEFINED, flag = UNDEFINED) => {
    cx.require(FIRST_ACCEPTED[wrapper] ?? '1.30', `\`${name}\``, 'use a regular expression');
    return cx.use(gathered(cx, input, true), (leaf) =>
      whenOf(
        cx,
        leaf,
        takesNumbers ? ['string', 'number'] : ['string'],
        (text) => lower(cx, text, wrapper === 'semver' ? flag : UNDEFINED),
        () => cx.raise(),
      ),
    );
  };
  return [native, builtin];
}

export function runNatively(cx: Lowering, run: () => unknown): unknown {
  try {
    return run();
  } catch (thrown) {
    return cx.refuse(refusals.alwaysThrows(causeOf(thrown)));
  }
}

function formatTest([name, native]: [string, (text: string) => boolean]): [unknown, Builtin] {
  const test = (cx: Lowering, text: Leaf): Value => {
    if (isKnown(text)) return known(native(text.value as string));
    cx.require('1.32', `\`format.${name}\``, 'use a regular expression');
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

export const WRAPPER_FUNCTIONS: readonly [unknown, Builtin][] = [
  parser('quantity', api.quantity),
  parser('isQuantity', api.isQuantity, 'quantity', BOOL),
  parser('url', api.url),
  parser('isURL', api.isURL, 'url', BOOL),
  parser('ip', api.ip),
  parser('isIP', api.isIP, 'ip', BOOL),
  parser('isCanonicalIP', api.isCanonicalIP, 'ip', BOOL),
  parser('cidr', api.cidr),
  parser('isCIDR', api.isCIDR, 'cidr', BOOL),
  parser('semver', api.semver),
  parser('isSemver', api.isSemver, 'semver', BOOL),
  parser('duration', api.duration),
  parser('timestamp', api.timestamp),
  ...Object.entries(api.format).map(formatTest),
  [api.equal, (cx, a = UNDEFINED, b = UNDEFINED) => boolean(deeplyEqual(cx, a, b))],
];

export function callWrapperMethod(cx: Lowering, receiver: Term, name: string, given: readonly Value[]): Value {
  const wrapper = wrapperName(receiver);
  const args = given
    .filter((arg) => !is(arg, undefined) || wrapper !== 'timestamp')
    .map((arg) => gathered(cx, arg, true));
  return withOperands(cx, args, (leaves) => {
    if (leaves.some((leaf) => ['undefined', 'null'].includes(familyOf(leaf)) && isKnown(leaf))) return cx.raise();
    const terms = leaves.map((leaf) => parsedArgument(cx, name, leaf));
    const special = specialMethod(cx, receiver, name, terms);
    if (special) return special;
    const result = Object.hasOwn(METHODS[wrapper]!, name) ? METHODS[wrapper]![name] : undefined;
    if (!result)
      return cx.refuse(
        refusals.unsupported(`\`${name}\` on a ${wrapper}`, `use one of: ${Object.keys(METHODS[wrapper]!).join(', ')}`),
      );
    const call: Call = { kind: 'call', target: receiver.expr, name, args: terms.map(({ expr }) => expr) };
    return name === 'asInteger' ? mayFail(cx, call, result) : term(call, result);
  });
}

/** `containsIP` and `containsCIDR` also take text, which may not parse. */
function parsedArgument(cx: Lowering, method: string, argument: Leaf): Term {
  const parse = { containsIP: api.ip, containsCIDR: api.cidr }[method];
  return requireTerm(
    cx,
    typeof parse === 'function' && familyOf(argument) !== 'other' ? cx.call(known(parse), [argument]) : argument,
  );
}

function specialMethod(cx: Lowering, receiver: Term, name: string, [other]: readonly Term[]): Value | undefined {
  const wrapper = wrapperName(receiver);
  if (name === 'toString') return wrapperText(receiver);
  if (name === 'sign' && wrapper === 'quantity') return term(ir.call('sign', receiver.expr), INT);
  if (other && (wrapper === 'duration' || wrapper === 'timestamp') && Object.hasOwn(TIME_OPERATORS, name)) {
    const result = name.startsWith('is') ? BOOL : opaque(wrapperName(other) === 'timestamp' ? 'duration' : wrapper);
    return term(ir.binary(receiver.expr, TIME_OPERATORS[name]!, other.expr), result);
  }
  if (wrapper !== 'resourceCheck' || !other || name === 'check') return undefined;
  if (ir.textOf(other.expr) === '' && isUnset(receiver.expr, name)) return receiver;
  if (name.endsWith('Selector')) cx.require('1.32', `\`${name}\``);
  return undefined;
}

/** Whether a chain of authorizer calls is sure not to have set a part yet. */
function isUnset(chain: Term['expr'], part: string): boolean {
  if (chain.kind !== 'call' || chain.name === part || !chain.target) return false;
  return chain.name === 'resource' || isUnset(chain.target, part);
}
