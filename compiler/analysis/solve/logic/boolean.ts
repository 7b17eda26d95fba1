import { application, FALSE, TRUE, type Operator, type Term } from './term.js';

export const NOT: Operator = { name: 'not', smt: 'not', build: ([term]) => not(term!) };
export const AND: Operator = { name: 'and', smt: 'and', build: (terms) => every(terms) };

/** A wider conjunction is not merged into its parent, which would lose its sharing. */
const WIDEST_MERGED = 8;

export function not(term: Term): Term {
  if (term === TRUE || term === FALSE) return term === TRUE ? FALSE : TRUE;
  return term.operator === NOT ? term.args[0]! : application(NOT, 'Bool', [term]);
}

export function conjunctsOf(term: Term): readonly Term[] {
  return term.operator === AND ? term.args.flatMap(conjunctsOf) : term === TRUE ? [] : [term];
}

export function every(terms: readonly Term[]): Term {
  const parts = new Set<Term>();
  for (const term of terms) {
    if (term === FALSE) return FALSE;
    if (term.operator === AND && term.args.length <= WIDEST_MERGED) for (const part of term.args) parts.add(part);
    else if (term !== TRUE) parts.add(term);
  }
  for (const part of parts) {
    if (part.operator !== NOT) continue;
    const denied = part.args[0]!;
    if (parts.has(denied) || (denied.operator === AND && denied.args.every((arg) => parts.has(arg)))) return FALSE;
  }
  const args = [...parts].sort((a, b) => a.id - b.id);
  return args.length > 1 ? application(AND, 'Bool', args) : (args[0] ?? TRUE);
}

export function some(terms: readonly Term[]): Term {
  return not(every(terms.map(not)));
}

export const and = (...terms: Term[]): Term => every(terms);
export const or = (...terms: Term[]): Term => some(terms);
export const implies = (premise: Term, conclusion: Term): Term => or(not(premise), conclusion);
export const iff = (a: Term, b: Term): Term => and(implies(a, b), implies(b, a));
