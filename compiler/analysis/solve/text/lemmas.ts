/** True statements about texts and unknown functions, with which Z3 is told why a model of its cannot be. */
import { equal } from '../logic/arithmetic.js';
import { every, implies, not, NOT } from '../logic/boolean.js';
import { constant, isConstant, isUninterpreted, subterms, type Constant, type Term } from '../logic/term.js';
import { oneOf } from './language.js';
import { sample, type Constraint } from './sample.js';
import { is, isIn, same, SAME, textOf } from './terms.js';

/** What a literal says of one text, where that is membership of a regular language. */
interface TextConstraint extends Constraint {
  readonly literal: Term;
  readonly subject: Term;
  /** Set where the language is this one text. */
  readonly word?: string;
}

export function constraintOf(literal: Term): TextConstraint | undefined {
  const isMember = literal.operator !== NOT;
  const { operator, args } = isMember ? literal : literal.args[0]!;
  const word = operator === SAME ? textOf(args[1]) : undefined;
  const language = word === undefined ? operator?.language : oneOf([word]);
  return language && { literal, subject: args[0]!, language, isMember, word };
}

const equalTerms = (a: Term, b: Term): Term => (a.sort === 'Text' ? same(a, b) : equal(a, b));

/** The value of each function of one text, at each constant that the formulas compare that text with. */
export function factsAbout(formulas: readonly Term[]): Term[] {
  const terms = subterms(formulas);
  const words = new Map<Term, Term[]>();
  for (const { operator, args } of terms) {
    if (operator === SAME && isConstant(args[1]!)) words.set(args[0]!, [...(words.get(args[0]!) ?? []), args[1]!]);
  }
  return terms.filter(isUninterpreted).flatMap((term) => {
    const [subject, other] = term.args.filter((arg) => !isConstant(arg));
    return (other ? [] : (words.get(subject!) ?? [])).map((word) => {
      const value = term.operator!.build(term.args.map((arg) => (arg === subject ? word : arg)));
      return implies(same(subject!, word), equalTerms(term, value));
    });
  });
}

/** The true value of each unknown function in `literals`, at the arguments that `valueOf` gives. */
export function groundFacts(literals: readonly Term[], valueOf: (term: Term) => Constant): Term[] {
  const hasItsValue = (term: Term): Term => equalTerms(term, constant(valueOf(term)));
  return subterms(literals)
    .filter(isUninterpreted)
    .map((term) => {
      const unknowns = subterms(term.args).filter(({ unknown }) => unknown);
      return implies(every(unknowns.map(hasItsValue)), hasItsValue(term));
    });
}

/** A lemma against each set of equal texts whose languages have no word in common. */
export function conflictsIn(literals: readonly Term[], formulas: readonly Term[]): Term[] {
  const equalities = literals.filter(({ operator }) => operator === SAME);
  const leaderOf = leaders(equalities.map(({ args }) => args));
  const classes = new Map<Term, TextConstraint[]>();
  for (const constraint of literals.flatMap((literal) => constraintOf(literal) ?? [])) {
    const leader = leaderOf(constraint.subject);
    classes.set(leader, [...(classes.get(leader) ?? []), constraint]);
  }
  return [...classes.values()].flatMap((constraints) => {
    const fixesText = ({ word, isMember }: TextConstraint): number => Number(word !== undefined && isMember);
    const { conflict } = sample(constraints.sort((a, b) => fixesText(b) - fixesText(a)));
    if (conflict === undefined) return [];
    const links = conflict.map(({ subject }) => same(subject, conflict[0]!.subject));
    const found = not(every([...conflict.map(({ literal }) => literal), ...links]));
    return [found, ...peersOf(conflict, formulas).map((peer) => not(every(conflict.map((c) => restated(c, peer)))))];
  });
}

/** The texts that face the same tests, such as the other items of a list: the conflict holds for them too. */
function peersOf(conflict: readonly TextConstraint[], formulas: readonly Term[]): Term[] {
  const { name } = (conflict.find(({ word }) => word === undefined) ?? conflict[0]!).language;
  return subterms(formulas).flatMap(({ operator, args }) => (operator?.name === name ? [args[0]!] : []));
}

function restated({ word, language, isMember }: TextConstraint, subject: Term): Term {
  const test = word === undefined ? isIn(subject, language) : is(subject, word);
  return isMember ? test : not(test);
}

/** Joins the members of each group, and gives one leader for all terms that are joined. */
export function leaders(groups: readonly (readonly Term[])[]): (term: Term) => Term {
  const parents = new Map<Term, Term>();
  const leaderOf = (term: Term): Term => (parents.has(term) ? leaderOf(parents.get(term)!) : term);
  for (const group of groups) {
    for (const member of group) {
      const [a, b] = [leaderOf(member), leaderOf(group[0]!)];
      if (a !== b) parents.set(a, b);
    }
  }
  return leaderOf;
}
