import { keyOf } from '#base';
import { subterms, type Term } from './term.js';

/** What came of a formula. An answer that the time or the memory cut short is never one. */
export type FormulaAnswer = 'no model' | 'has a model' | { readonly stuck: string };

/** Answers from earlier runs, by `formulaKey`. With them, an edit that leaves the formulas alone never loads Z3. */
export interface FormulaMemory {
  get(key: string): FormulaAnswer | undefined;
  set(key: string, answer: FormulaAnswer): void;
}

/**
 * A hash that two lists of formulas share only if they are the same but for the names of their variables.
 * It holds from one run to the next, since the name of an operator says all that the operator means.
 * @param about All else that the answer depends on.
 */
export function formulaKey(formulas: readonly Term[], about: string): string {
  const terms = subterms(formulas);
  const positions = new Map(terms.map((term, position) => [term, position]));
  const placeOf = (term: Term): number => positions.get(term)!;
  const described = terms.map(({ sort, args, value, unknown, operator }) => {
    if (operator) return [sort, operator.name, operator.smt, args.map(placeOf)];
    return unknown ? [sort, 'unknown', String(unknown.example), unknown.range?.join()] : [sort, String(value)];
  });
  return keyOf(about, JSON.stringify([described, formulas.map(placeOf)]))!;
}
