/** Reads from a model the few facts that make a formula true. What they do not mention stays out of a counterexample. */
import { ITE } from './arithmetic.js';
import { AND, not, NOT } from './boolean.js';
import { constant, isUninterpreted, subterms, type Constant, type Term } from './term.js';

/** The terms whose values `implicantOf` needs. */
export function leavesOf(formulas: readonly Term[]): Term[] {
  return subterms(formulas).filter((term) => {
    if (term.value !== undefined || term.sort === 'Text') return false;
    if (term.sort === 'Bool') return term.operator !== AND && term.operator !== NOT;
    return term.unknown !== undefined || isUninterpreted(term);
  });
}

/** Literals that hold in the model, hold no choice, and together imply all the formulas. */
export function implicantOf(formulas: readonly Term[], model: ReadonlyMap<Term, Constant>): Term[] {
  const literals = new Set<Term>();
  const justified = new Set<Term>();

  const holds = remembered((term): boolean => {
    if (term.operator === NOT) return !holds(term.args[0]!);
    return term.operator === AND ? term.args.every(holds) : (term.value ?? model.get(term)) === true;
  });

  /** Roughly how much it takes to realise the term's value: absence is cheapest, and an unknown function dearest. */
  const effort = remembered((term): number => {
    if (term.operator === NOT) return effort(term.args[0]!);
    if (term.operator === AND && !holds(term)) return effort(cheapestFalse(term));
    const own = term.unknown ? Number(model.get(term) === true) : isUninterpreted(term) ? 2 : 0;
    const surcharge = isUninterpreted(term) && !term.operator!.language ? 20 : 0;
    return term.args.reduce((total, arg) => total + effort(arg), own + surcharge);
  });

  const cheapestFalse = ({ args }: Term): Term =>
    args.filter((arg) => !holds(arg)).reduce((best, arg) => (effort(arg) < effort(best) ? arg : best));

  const settled = remembered((term): Term => {
    if (term.sort === 'Bool') return constant(justify(term));
    if (term.operator === ITE) return settled(term.args[justify(term.args[0]!) ? 1 : 2]!);
    return withSettledArguments(term);
  });

  const withSettledArguments = (term: Term): Term => {
    const args = term.args.map(settled);
    return args.every((arg, i) => arg === term.args[i]) ? term : term.operator!.build(args);
  };

  const justify = (term: Term): boolean => {
    const isTrue = holds(term);
    if (justified.has(term) || term.value !== undefined) return isTrue;
    justified.add(term);
    if (term.operator === NOT) justify(term.args[0]!);
    else if (term.operator === AND) (isTrue ? term.args : [cheapestFalse(term)]).forEach(justify);
    else literals.add(isTrue ? withSettledArguments(term) : not(withSettledArguments(term)));
    return isTrue;
  };

  formulas.forEach(justify);
  return [...literals];
}

function remembered<T>(compute: (term: Term) => T): (term: Term) => T {
  const results = new Map<Term, T>();
  return (term) => {
    if (!results.has(term)) results.set(term, compute(term));
    return results.get(term)!;
  };
}
