/** `Math` and `Number`. Kubernetes' CEL has no maths library, so these are built from comparisons and `int()`. */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { notesOf, type NodeNotes } from '../ir/node.js';
import { template } from '../ir/template.js';
import { COUNT, DOUBLE, INT, isOnly, itemsOf } from '../ir/type.js';
import { isNotEmpty, withoutNesting } from '../lower/consumers.js';
import { whenOf } from '../lower/kinds.js';
import type { Lowering } from '../lower/lowering.js';
import {
  arithmetic,
  asDouble,
  isInt,
  leastOf,
  mayBeNotFinite,
  negated,
  numberOf,
  orderedTerms,
  withNumbers,
} from '../lower/numbers.js';
import { refusals } from '../lower/refusal.js';
import { flatMapParts, partsOf } from '../lower/sequences.js';
import { requireTerm } from '../lower/terms.js';
import {
  boolean,
  isKnown,
  item,
  known,
  sequence,
  term,
  UNDEFINED,
  type ArrayPart,
  type CelTerm,
  type JsValue,
} from '../lower/value.js';
import { refused, type BuiltinFunction } from './table.js';

const ZERO = term(ir.int(0), INT);

/** From 2^53 up every double is whole, and soon too large for an int. */
const isSmall = (x: CelTerm): Expr =>
  ir.and(orderedTerms(x, '>', term(ir.double(-(2 ** 53)), DOUBLE)), ir.binary(x.expr, '<', ir.double(2 ** 53)));
const isFinite = (x: CelTerm): Expr => (mayBeNotFinite(x) ? template`${asDouble(x)} - ${asDouble(x)} == 0.0` : ir.TRUE);

type Fraction = NonNullable<NodeNotes['fraction']>;

/** @param dividendOf Allows integer division, which truncates: for `n >= 0`, `Math.ceil(n / 4)` is `(n + 3) / 4`. */
function rounding(
  native: (x: number) => number,
  adjust: (x: Expr, truncated: Expr) => Expr,
  dividendOf?: (fraction: Fraction) => Expr,
): [unknown, BuiltinFunction] {
  const lower = (cx: Lowering, x: CelTerm): JsValue => {
    if (isInt(x)) return x;
    const { fraction } = notesOf(x.expr);
    if (fraction && dividendOf)
      return term(ir.binary(dividendOf(fraction), '/', ir.int(fraction.divisor)), fraction.least >= 0 ? COUNT : INT);
    const whole = term(adjust(x.expr, ir.call('int', x.expr)), INT);
    return fraction
      ? whole
      : cx.branch(
          isSmall(x),
          () => whole,
          () => x,
        );
  };
  return [native, (cx, value = UNDEFINED) => withNumbers(cx, [value], native, (x) => lower(cx, x))];
}

const roundedDown = ({ dividend: n, least, divisor }: Fraction): Expr =>
  least >= 0 ? n : template`${n} < 0 ? ${n} - ${ir.int(divisor - 1)} : ${n}`;
const roundedUp = ({ dividend: n, least, divisor }: Fraction): Expr =>
  least >= 0 ? template`${n} + ${ir.int(divisor - 1)}` : template`${n} > 0 ? ${n} + ${ir.int(divisor - 1)} : ${n}`;

function extreme(name: 'min' | 'max'): [unknown, BuiltinFunction] {
  const ofTwo = (cx: Lowering, a: CelTerm, b: CelTerm): JsValue => {
    const picked = (): JsValue =>
      requireTerm(
        cx,
        cx.branch(
          orderedTerms(a, name === 'min' ? '<' : '>', b),
          () => a,
          () => b,
        ),
      );
    return mayBeNotFinite(a) ? cx.branch(ir.binary(a.expr, '==', a.expr), picked, () => a) : picked();
  };
  const ofParts = (cx: Lowering, parts: readonly ArrayPart[]): CelTerm => {
    const list = requireTerm(cx, sequence(withoutNesting(cx, parts, (inner) => ofParts(cx, inner))));
    if (mayBeNotFinite(term(list.expr, itemsOf(list.type))))
      cx.refuse(refusals.unsupported(`\`Math.${name}\` of what may be NaN`, 'rule out a division by zero first'));
    return term(ir.method(list.expr, name), itemsOf(list.type));
  };
  const native: (...numbers: number[]) => number = Reflect.get(Math, name);
  const lower: BuiltinFunction = (cx, ...args) => {
    const [spread] = args;
    if (spread?.kind !== 'iterator' || !spread.isSpread) {
      const [first = known(native()), ...rest] = args;
      return rest.reduce((a, b) => withNumbers(cx, [a, b], native, (x, y) => ofTwo(cx, x, y)), numberOf(cx, first));
    }
    const parts = flatMapParts(cx, partsOf(cx, spread.elements), (value) => [item(numberOf(cx, value))]);
    return cx.branch(
      isNotEmpty(cx, parts),
      () => ofParts(cx, parts),
      () => known(native()),
    );
  };
  return [native, lower];
}

function numberTest(native: (x: unknown) => boolean, holds: (x: CelTerm) => Expr): [unknown, BuiltinFunction] {
  const test = (cx: Lowering, value: JsValue): JsValue =>
    cx.use(value, (leaf) =>
      isKnown(leaf)
        ? known(native(leaf.value))
        : whenOf(
            cx,
            leaf,
            ['number'],
            (x) => boolean(holds(requireTerm(cx, x))),
            () => known(false),
          ),
    );
  return [native, (cx, value = UNDEFINED) => test(cx, value)];
}

export const MATH_FUNCTIONS: readonly [unknown, BuiltinFunction][] = [
  rounding(
    Math.trunc,
    (_, truncated) => truncated,
    ({ dividend }) => dividend,
  ),
  rounding(Math.floor, (x, n) => template`${n} - (${x} < ${n} ? 1 : 0)`, roundedDown),
  rounding(Math.ceil, (x, n) => template`${n} + (${x} > ${n} ? 1 : 0)`, roundedUp),
  rounding(
    Math.round,
    (x, n) => template`${n} + (double(${x}) - double(${n}) >= 0.5 ? 1 : double(${x}) - double(${n}) < -0.5 ? -1 : 0)`,
  ),
  extreme('min'),
  extreme('max'),
  [
    Math.abs,
    (cx, value = UNDEFINED) =>
      withNumbers(cx, [value], Math.abs, (x) => {
        if (leastOf(x) >= 0) return x;
        const { expr, type } = requireTerm(
          cx,
          cx.branch(
            orderedTerms(x, '<', ZERO),
            () => negated(cx, x),
            () => x,
          ),
        );
        return term(expr, isOnly(type, 'int') ? [{ kind: 'int', least: 0 }] : type);
      }),
  ],
  [
    Math.sign,
    (cx, value = UNDEFINED) =>
      withNumbers(cx, [value], Math.sign, (x) =>
        cx.branch(
          orderedTerms(x, '>', ZERO),
          () => known(1),
          () =>
            cx.branch(
              orderedTerms(x, '<', ZERO),
              () => known(-1),
              () => x,
            ),
        ),
      ),
  ],
  [Math.pow, (cx, base = UNDEFINED, exponent = UNDEFINED) => arithmetic(cx, base, '**', exponent)],
  [Math.random, refused(refusals.random())],

  numberTest(Number.isFinite, isFinite),
  numberTest(Number.isNaN, (x) => (mayBeNotFinite(x) ? ir.binary(x.expr, '!=', x.expr) : ir.FALSE)),
  numberTest(Number.isSafeInteger, (x) =>
    ir.and(isSmall(x), isInt(x) ? ir.TRUE : template`${x.expr} == int(${x.expr})`),
  ),
  numberTest(Number.isInteger, (x) =>
    isInt(x) ? ir.TRUE : ir.and(isFinite(x), ir.or(ir.not(isSmall(x)), template`${x.expr} == int(${x.expr})`)),
  ),
];
