/** CEL's operators, on one form of each operand. Undefined leaves the operation to a formula. */
import { MAX_INT, MIN_INT, type BinaryOperator } from '#cel';
import { atMost, equal, integer, less, negated, product, quotient, sum, within } from '../logic/arithmetic.js';
import { and, not, or } from '../logic/boolean.js';
import { constant, isConstant, TRUE, type Term } from '../logic/term.js';
import { concat, sortsBefore } from '../text/terms.js';
import { comparable, isMember } from './collections.js';
import { withConstant } from './doubles.js';
import { compareOpaque } from './formulas.js';
import {
  always,
  ERROR,
  isFalse,
  isTrue,
  only,
  scalar,
  verdict,
  type Form,
  type Scalar,
  type SymbolicValue,
} from './value.js';

export const INT_RANGE = [MIN_INT, MAX_INT] as const;

export function negation(value: SymbolicValue): SymbolicValue {
  return verdict(isFalse(value), isTrue(value));
}

export function minus(form: Form): SymbolicValue | undefined {
  if (form.kind === 'double' && isConstant(form.term)) return scalar(constant(-(form.term.value as number)));
  return form.kind === 'int' ? checked(negated(form.term), form) : undefined;
}

export function operate(operator: Exclude<BinaryOperator, '==' | '!='>, a: Form, b: Form): SymbolicValue | undefined {
  switch (operator) {
    case 'in':
      return isMember(a, b);
    case '<':
    case '<=':
      return order(operator, a, b);
    case '>':
    case '>=':
      return order(operator === '>' ? '<' : '<=', b, a);
  }
  if (a.kind === 'int' && b.kind === 'int') return arithmetic(operator, a, b);
  const double =
    a.kind === 'double' && b.kind === 'double' && operator !== '%' && withConstant(operator, a.term, b.term);
  if (double) return scalar(double);
  if (operator !== '+') return undefined;
  if (a.kind === 'string' && b.kind === 'string') return scalar(concat([a.term, b.term]));
  if (a.kind !== 'list' || b.kind !== 'list') return undefined;
  const sources = [...a.list.sources, ...b.list.sources];
  const isFixed = a.list.sources.length === 0 && a.list.items('read').every(({ when }) => when === TRUE);
  const isDense = isFixed && a.list.isDense && b.list.isDense;
  const remainders = [...a.list.remainders, ...b.list.remainders].map((each) => ({ ...each, isWhole: false }));
  return always({
    kind: 'list',
    list: { sources, remainders, isDense, items: (purpose) => [...a.list.items(purpose), ...b.list.items(purpose)] },
  });
}

function order(operator: '<' | '<=', a: Form, b: Form): SymbolicValue {
  const isStrict = operator === '<';
  const numbers = comparable(a, b);
  if (numbers) return scalar((isStrict ? less : atMost)(...numbers));
  if (a.kind === 'string' && b.kind === 'string') {
    return scalar(isStrict ? sortsBefore(a.term, b.term) : not(sortsBefore(b.term, a.term)));
  }
  if (a.kind === 'bool' && b.kind === 'bool') return scalar((isStrict ? and : or)(not(a.term), b.term));
  return a.kind === 'formula' || b.kind === 'formula' ? compareOpaque(operator, a, b) : ERROR;
}

function arithmetic(operator: '+' | '-' | '*' | '/' | '%', a: Scalar, b: Scalar): SymbolicValue {
  const [x, y] = [a.term, b.term];
  if (operator === '*') return checked(product(x, y), a, b);
  if (operator === '+' || operator === '-') return checked(sum([x, operator === '+' ? y : negated(y)]), a, b);
  const overflows = and(equal(x, constant(MIN_INT)), equal(y, integer(-1)));
  const result = operator === '/' ? quotient(x, y) : sum([x, negated(product(y, quotient(x, y)))]);
  return only(not(or(equal(y, integer(0)), overflows)), scalar(result, sizesIn([a, b])));
}

function checked(term: Term, ...operands: Scalar[]): SymbolicValue {
  return only(within(term, INT_RANGE), scalar(term, sizesIn(operands)));
}

function sizesIn(operands: readonly Scalar[]): Scalar['sizeOf'] {
  return operands.flatMap(({ sizeOf }) => sizeOf ?? []);
}
