/**
 * Arithmetic on doubles rounds, so Z3's reals cannot stand for it. But with one constant operand it keeps or reverses
 * order, and a test of its result against a constant is then exactly a test of the other operand.
 */
import { atMost } from '../logic/arithmetic.js';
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
