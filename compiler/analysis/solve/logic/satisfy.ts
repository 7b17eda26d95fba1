/**
 * Decides a formula. Z3 decides its booleans, numbers and equalities; each of its models is then checked against what
 * the tests on texts and the unknown functions really mean, and what is wrong with it goes back to Z3 as a lemma.
 * "No" rests on true lemmas alone, and "yes" on values under which the formula computes to true.
 */
import { assignTexts, independentParts } from '../text/assign.js';
import { conflictsIn, factsAbout, groundFacts } from '../text/lemmas.js';
import { lengthFacts } from '../text/terms.js';
import { every, not } from './boolean.js';
import { implicantOf, leavesOf } from './implicant.js';
import { beforeDeadline } from './limits.js';
import { FALSE, isUninterpreted, substitution, subterms, TRUE, Unsupported } from './term.js';
import type { Constant, Term } from './term.js';
import { Z3Session } from './z3.js';

/** The value of any term. */
export type Model = (term: Term) => Constant;

const MOST_ROUNDS = 200;
const MOST_ABANDONED = 25;
const MOST_REFUSED = 8;

export interface SatisfyOptions<T> {
  /** A model meets as many of these as it can, the earlier ones first. */
  readonly preferences: readonly Term[];
  readonly resourceLimit: number;
  /** Set where only "there is no model" is of use. One guess that is dropped without proof rules that answer out. */
  readonly isProof: boolean;
  /** Turns a model into the result, or refuses it with undefined, and then another is sought. */
  readonly accept: (model: Model) => T | undefined;
}

/** What `accept` makes of a model of `goal`, or undefined if there is no model. Throws `Unsupported` if it cannot tell. */
export async function satisfy<T>(goal: Term, options: SatisfyOptions<T>): Promise<T | undefined> {
  if (goal === FALSE) return undefined;
  const z3 = await Z3Session.open(options.resourceLimit);
  try {
    return beforeDeadline(() => new Search(z3, goal, options.preferences).run(options));
  } finally {
    z3.close();
  }
}

class Search {
  private readonly required: readonly Term[];
  private readonly preferences: Term[];
  /** The guesses of Z3 for which no values were found, once and then for good. */
  private readonly doubted = new Set<Term>();
  private readonly abandoned: Term[] = [];
  /** The facts that made the goal true in the last model. */
  private lastGuess: readonly Term[] = [];

  constructor(
    private readonly z3: Z3Session,
    goal: Term,
    preferences: readonly Term[],
  ) {
    this.preferences = [...new Set(preferences)].filter((term) => term !== TRUE && term !== FALSE);
    const [required, seen] = [[goal], new Set<Term>()];
    for (const formula of required) {
      for (const term of subterms([formula], seen)) if (term.operator?.axiom) required.push(term.operator.axiom(term));
    }
    this.required = required;
    z3.assert(every([...this.required, ...factsAbout(this.required), ...lengthFacts(subterms(required))]));
  }

  run<T>({ accept, isProof }: SatisfyOptions<T>): T | undefined {
    let refused = 0;
    for (let round = 0; round < MOST_ROUNDS && this.abandoned.length < (isProof ? 1 : MOST_ABANDONED); round++) {
      if (!(round > 0 || this.z3.check()) || !this.checkWithPreferences()) {
        if (this.abandoned.length + refused === 0) return undefined;
        break;
      }
      const model = this.realise();
      if (model === undefined) continue;
      const result = accept(model);
      if (result !== undefined) return result;
      if (++refused === MOST_REFUSED) break;
      this.z3.assert(not(every(this.lastGuess)));
    }
    const functions = subterms(this.abandoned).filter((term) => isUninterpreted(term) && !term.operator!.language);
    const names = [...new Set(functions.map(describeFunction))].slice(0, 3);
    throw new Unsupported(
      names.length > 0
        ? `the answer depends on ${names.join(', ')}, which the encoding does not cover exactly`
        : "no real values were found for Z3's models, nor a proof that there are none",
    );
  }

  private checkWithPreferences(): boolean {
    while (!this.z3.check(this.preferences)) {
      const last = this.z3.blame(this.preferences).at(-1);
      if (last === undefined) return false;
      this.preferences.splice(this.preferences.indexOf(last), 1);
    }
    return true;
  }

  /** Turns Z3's model into real values, or else tells Z3 why that cannot be done. */
  private realise(): Model | undefined {
    const formulas = [...this.required, ...this.preferences];
    const guessed = this.z3.values(leavesOf(formulas));
    const literals = implicantOf(formulas, guessed);
    const conflicts = conflictsIn(literals, formulas);
    conflicts.forEach((lemma) => this.z3.assert(lemma));
    if (conflicts.length > 0) return undefined;

    const values = new Map<Term, Constant>();
    for (const term of subterms(literals)) if (term.unknown && guessed.has(term)) values.set(term, guessed.get(term)!);
    const withNumbers = substitution((variable) => values.get(variable));
    const evaluate = (): Model => {
      const replace = substitution((variable) => values.get(variable) ?? variable.unknown!.example);
      return (term) => replace(term).value!;
    };
    const failed = independentParts(literals).filter((part) => {
      const texts = assignTexts(withNumbers(every(part)), guessed, formulas);
      texts.values.forEach((text, variable) => values.set(variable, text));
      return !texts.isSolution;
    });
    for (const part of failed) this.refute(part, evaluate());
    if (failed.length > 0) return undefined;
    this.lastGuess = implicantOf(this.required, guessed);
    return evaluate();
  }

  private refute(literals: readonly Term[], attempt: Model): void {
    const guess = every(literals);
    this.z3.assert(every(groundFacts(literals, attempt)));
    if (this.doubted.has(guess)) {
      this.abandoned.push(guess);
      this.z3.assert(not(guess));
    }
    this.doubted.add(guess);
  }
}

/** A formula's name has a hole for each argument, and those that are constant are filled in. */
function describeFunction({ operator, args }: Term): string {
  const filled = operator!.name
    .replace(/ (succeeds|is NaN|is -?Infinity)$/, '')
    .replace(/\bx(\d+)\b/g, (_, index: string) => {
      const value = args[Number(index)]?.value;
      return typeof value === 'string' ? `'${value}'` : String(value ?? 'x');
    });
  return `\`${filled}\``;
}
