/**
 * Searches for texts that make a formula true. Fixing one variable turns its relations to others into regular
 * languages, from which the next is drawn. The search is bounded, so a failure proves nothing.
 */
import { conjunctsOf, every } from '../logic/boolean.js';
import { FALSE, isConstant, isUninterpreted, substitution, subterms, TRUE } from '../logic/term.js';
import type { Constant, Term } from '../logic/term.js';
import { oneOf, type Language } from './language.js';
import { constraintOf, leaders } from './lemmas.js';
import { meets, sample, type Constraint } from './sample.js';
import { SAME, textOf } from './terms.js';

const MOST_TRIES = 400;
const SAMPLES = 3;

const variablesOf = (term: Term): Term[] => subterms([term]).filter(({ unknown, sort }) => unknown && sort === 'Text');

/** The literals in groups that share no text variable. */
export function independentParts(literals: readonly Term[]): Term[][] {
  const leaderOf = leaders(literals.map((literal) => [...variablesOf(literal), literal]));
  const parts = new Map<Term, Term[]>();
  for (const literal of literals) parts.set(leaderOf(literal), [...(parts.get(leaderOf(literal)) ?? []), literal]);
  return [...parts.values()];
}

/**
 * `guessed` holds Z3's values for the unknown functions, and `context` the formulas whose constants are worth a try.
 * Without a solution, `values` is the last attempt.
 */
export function assignTexts(
  formula: Term,
  guessed: ReadonlyMap<Term, Constant>,
  context: readonly Term[],
): { values: Map<Term, string>; isSolution: boolean } {
  const values = new Map<Term, string>();
  let tries = 0;
  const solve = (rest: Term): boolean => {
    if (isConstant(rest)) return rest === TRUE;
    const parts = independentParts(conjunctsOf(rest));
    if (parts.length > 1) return parts.every((part) => solve(every(part)));
    const variable = nextVariable(rest);
    let own = 0;
    for (const text of candidates(variable, rest, guessed, context)) {
      if (++tries > MOST_TRIES) return false;
      values.set(variable, text);
      const next = substitution((other) => (other === variable ? text : undefined))(rest);
      if (solve(next)) return true;
      // The fault is then likely to lie elsewhere.
      if (next !== FALSE && ++own > SAMPLES) return false;
    }
    return false;
  };
  return { isSolution: solve(formula), values };
}

/** One that has a single value if there is such; otherwise parts come before the wholes that are tested for them. */
function nextVariable(formula: Term): Term {
  const constraints = conjunctsOf(formula).flatMap((literal) => constraintOf(literal) ?? []);
  const fixed = constraints.find(({ subject, word, isMember }) => subject.unknown && word !== undefined && isMember);
  if (fixed) return fixed.subject;
  const wholes = subterms([formula]).flatMap(({ operator, sort, args }) => {
    if (sort !== 'Bool' || args.length !== 2 || args.some(isConstant) || args[0]!.sort !== 'Text') return [];
    return operator === SAME ? args.filter((arg) => arg.unknown) : variablesOf(args[0]!);
  });
  const demands = (variable: Term): number =>
    constraints.filter(({ subject, isMember }) => subject === variable && isMember).length;
  const rank = (variable: Term): number => (wholes.includes(variable) ? 1000 : 0) - demands(variable);
  return variablesOf(formula).reduce((best, variable) => (rank(variable) < rank(best) ? variable : best));
}

function* candidates(
  variable: Term,
  formula: Term,
  guessed: ReadonlyMap<Term, Constant>,
  context: readonly Term[],
): Generator<string> {
  const own = conjunctsOf(formula).flatMap((literal) => constraintOf(literal) ?? []);
  const constraints: Constraint[] = own.filter(({ subject }) => subject === variable);
  const tried: string[] = [];
  for (const idea of ideas(variable, formula, guessed, context)) {
    const untried = { language: oneOf(tried), isMember: false };
    const within = typeof idea === 'string' ? [] : idea.map((language) => ({ language, isMember: true }));
    const text = typeof idea === 'string' ? idea : sample([...constraints, ...within, untried]).text;
    if (text === undefined || ![...constraints, untried].every((constraint) => meets(text, constraint))) continue;
    yield text;
    tried.push(text);
  }
}

/** Texts, and intersections of languages to draw one from, the likeliest and most readable first. */
function* ideas(
  variable: Term,
  formula: Term,
  guessed: ReadonlyMap<Term, Constant>,
  context: readonly Term[],
): Generator<string | readonly Language[]> {
  const { example, realistic } = variable.unknown!;
  const users = subterms([formula]).filter((term) => term.operator && term.args.includes(variable));
  const words = users.flatMap(({ operator, args }) => (operator === SAME ? (textOf(args[1]) ?? []) : []));
  const suggested = users.flatMap((term) => term.operator!.suggest?.(guessed.get(term)) ?? []);
  yield* suggested.map((idea) => (typeof idea === 'string' ? idea : [idea]));
  yield* [example as string, ...words];
  if (realistic) yield [realistic];
  yield `${example}2`;
  for (let i = 0; i < SAMPLES; i++) yield [];
  if (!subterms([formula]).some((term) => isUninterpreted(term) && !term.operator!.language)) return;
  const constants = subterms([formula, ...context]).flatMap((term) => textOf(term) ?? []);
  yield* constants.flatMap((text) => [text, `${example}${text}`]);
  // A function of the text may have to pass a test that the text itself could pass.
  const languages = subterms([formula]).flatMap(({ operator }) => operator?.language ?? []);
  yield* languages.map((language) => [language]);
}
