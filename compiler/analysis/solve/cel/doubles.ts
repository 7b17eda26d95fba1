/**
 * Arithmetic on doubles rounds, so Z3's reals cannot stand for it. But with one constant operand it keeps or reverses
 * order, and a test of its result against a constant is then exactly a test of the other operand.
 */
import { AT_MOST, atMost, equal, integer, toReal, within } from '../logic/arithmetic.js';
import { and, implies, not } from '../logic/boolean.js';
import {
  application,
  constant,
  FALSE,
  isConstant,
  TRUE,
  Unsupported,
  type Operator,
  type Term,
} from '../logic/term.js';

type Arithmetic = '+' | '-' | '*' | '/';

const APPLY: Readonly<Record<Arithmetic, (a: number, b: number) => number>> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
};

/** Up to this size, every integer is a double. */
const LAST_EXACT = 2n ** 53n;

const ROUNDED: Operator = {
  name: 'double(x0)',
  build: ([term]) => toDouble(term!),
  against([term], side, bound) {
    const isBelow = (value: bigint): boolean => (side === 'most' ? Number(value) <= bound : Number(value) < bound);
    let [low, high] = [-(2n ** 64n), 2n ** 64n];
    while (high - low > 1n) {
      const middle = (low + high) >> 1n;
      if (isBelow(middle)) low = middle;
      else high = middle;
    }
    return side === 'most' ? atMost(term!, integer(low)) : not(atMost(term!, integer(low)));
  },
  axiom(rounded) {
    const term = rounded.args[0]!;
    // `atMost` would turn these back into tests of the integer.
    const isOrdered = (a: Term, b: Term): Term => application(AT_MOST, 'Bool', [a, b]);
    const last = Number(LAST_EXACT);
    return and(
      implies(within(term, [-LAST_EXACT, LAST_EXACT]), equal(rounded, toReal(term))),
      implies(atMost(integer(LAST_EXACT), term), isOrdered(constant(last), rounded)),
      implies(atMost(term, integer(-LAST_EXACT)), isOrdered(rounded, constant(-last))),
    );
  },
};

/** A number as a double. A large integer is rounded, which is exact in a test against a constant. */
export function toDouble(term: Term): Term {
  return term.sort === 'Real' || isConstant(term) ? toReal(term) : application(ROUNDED, 'Real', [term]);
}

/** Undefined unless the result keeps or reverses the order of the one operand that is not constant. */
export function withConstant(symbol: Arithmetic, a: Term, b: Term): Term | undefined {
  const isLeft = isConstant(a);
  const fixed = (isLeft ? a : b).value as number;
  if (isLeft === isConstant(b) || fixed === 0 || (isLeft && symbol === '/')) return undefined;
  const apply = (x: number): number => (isLeft ? APPLY[symbol](fixed, x) : APPLY[symbol](x, fixed));
  const operator: Operator = {
    name: isLeft ? `(${fixed} ${symbol} x0)` : `(x0 ${symbol} ${fixed})`,
    build([x]) {
      if (!isConstant(x!)) return application(operator, 'Real', [x!]);
      const result = apply(x!.value as number);
      if (!Number.isFinite(result)) throw new Unsupported('a double that is infinite or not a number');
      return constant(result);
    },
    against: ([x], side, bound) =>
      where(x!, (value) => (side === 'most' ? apply(value) <= bound : apply(value) >= bound)),
  };
  return operator.build([isLeft ? b : a]);
}

/** The test that `x` is among the doubles for which `holds`. These are all from one end up to some point. */
function where(x: Term, holds: (value: number) => boolean): Term {
  const [holdsBelow, holdsAbove] = [holds(-Number.MAX_VALUE), holds(Number.MAX_VALUE)];
  if (holdsBelow === holdsAbove) return holdsBelow ? TRUE : FALSE;
  let [low, high] = [-LAST_RANK, LAST_RANK];
  while (high - low > 1n) {
    const middle = (low + high) >> 1n;
    if (holds(doubleAt(middle)) === holdsBelow) low = middle;
    else high = middle;
  }
  return holdsBelow ? atMost(x, constant(doubleAt(low))) : atMost(constant(doubleAt(high)), x);
}

/** The bits of a positive double, read as an integer, count the doubles below it. */
const LAST_RANK = 0x7fef_ffff_ffff_ffffn;

function doubleAt(rank: bigint): number {
  return rank < 0n ? -doubleAt(-rank) : new Float64Array(BigInt64Array.of(rank).buffer)[0]!;
}
