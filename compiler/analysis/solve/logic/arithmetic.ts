/** Equality, choice, and arithmetic without bounds. CEL's 64 bits are the encoder's concern. */
import { and, iff, not, or } from './boolean.js';
import { application, constant, FALSE, isConstant, TRUE, type Operator, type Term } from './term.js';

export const ITE: Operator = { name: 'ite', smt: 'ite', build: ([test, a, b]) => ite(test!, a!, b!) };
const EQUAL: Operator = { name: '=', smt: '=', build: ([a, b]) => equal(a!, b!) };
export const AT_MOST: Operator = { name: '<=', smt: '<=', build: ([a, b]) => atMost(a!, b!) };
const SUM: Operator = { name: '+', smt: '+', build: (terms) => sum(terms) };
const PRODUCT: Operator = { name: '*', smt: '*', build: ([a, b]) => product(a!, b!) };
const DIVISION: Operator = { name: 'div', smt: 'div', build: ([a, b]) => divideSizes(a!, b!) };
const TO_REAL: Operator = { name: 'to_real', smt: 'to_real', build: ([term]) => toReal(term!) };

export const integer = (value: number | bigint): Term => constant(BigInt(value));

/** Not for texts: a choice between those is kept as cases, so that every test on a text is about one term. */
export function ite(test: Term, a: Term, b: Term): Term {
  if (test === TRUE || a === b) return a;
  if (test === FALSE) return b;
  return a.sort === 'Bool' ? or(and(test, a), and(not(test), b)) : application(ITE, a.sort, [test, a, b]);
}

/** For booleans and numbers. */
export function equal(a: Term, b: Term): Term {
  if (a === b) return TRUE;
  if (a.sort === 'Bool') return iff(a, b);
  if (isConstant(a) && isConstant(b)) return FALSE;
  if (isConstant(a) || isConstant(b)) return and(atMost(a, b), atMost(b, a));
  return application(EQUAL, 'Bool', a.id < b.id ? [a, b] : [b, a]);
}

export function atMost(a: Term, b: Term): Term {
  if (a === b) return TRUE;
  if (isConstant(a) && isConstant(b)) return constant(a.value! <= b.value!);
  // With the constant always on the right, `x >= 1` and `!(x < 1)` and `x > 0` are one term.
  if (typeof a.value === 'bigint') return not(atMost(b, constant(a.value - 1n)));
  if (typeof b.value === 'bigint' && a.operator?.atMost) return a.operator.atMost(a.args, b.value);
  if (typeof b.value === 'number' && a.operator?.against) return a.operator.against(a.args, 'most', b.value);
  if (typeof a.value === 'number' && b.operator?.against) return b.operator.against(b.args, 'least', a.value);
  if (isConstant(b) && a.operator === ITE) return ite(a.args[0]!, atMost(a.args[1]!, b), atMost(a.args[2]!, b));
  return application(AT_MOST, 'Bool', [a, b]);
}

export const less = (a: Term, b: Term): Term => not(atMost(b, a));

export function within(term: Term, [least, most]: readonly [bigint, bigint]): Term {
  return and(atMost(constant(least), term), atMost(term, constant(most)));
}

export function sum(terms: readonly Term[]): Term {
  const known = terms.reduce((total, { value }) => total + ((value as bigint | undefined) ?? 0n), 0n);
  const args = terms.filter((term) => !isConstant(term)).sort((a, b) => a.id - b.id);
  if (known !== 0n || args.length === 0) args.push(constant(known));
  return args.length === 1 ? args[0]! : application(SUM, 'Int', args);
}

export function product(a: Term, b: Term): Term {
  if (isConstant(a) && isConstant(b)) return constant((a.value as bigint) * (b.value as bigint));
  return application(PRODUCT, 'Int', a.id < b.id ? [a, b] : [b, a]);
}

export const negated = (term: Term): Term => product(integer(-1), term);

/** Rounds towards zero. */
export function quotient(a: Term, b: Term): Term {
  const isNegative = (term: Term): Term => less(term, integer(0));
  const sizeOf = (term: Term): Term => ite(isNegative(term), negated(term), term);
  const size = divideSizes(sizeOf(a), sizeOf(b));
  return ite(iff(isNegative(a), isNegative(b)), size, negated(size));
}

function divideSizes(a: Term, b: Term): Term {
  if (b.value === 0n) return b;
  if (isConstant(a) && isConstant(b)) return constant((a.value as bigint) / (b.value as bigint));
  return application(DIVISION, 'Int', [a, b]);
}

export function toReal(term: Term): Term {
  if (term.sort === 'Real') return term;
  return isConstant(term) ? constant(Number(term.value)) : application(TO_REAL, 'Real', [term]);
}
