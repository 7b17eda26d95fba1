import type { Expr } from '../../../cel/ast.js';
import type { Checked } from '../../../cel/check.js';
import { print } from '../../../cel/print.js';
import type { Names } from '../names.js';
import type { Code } from './code.js';
import { isNullish, isOnly, mayBe, type Family, type Kind, type Kinds } from './kinds.js';
import { hasTypeof, isNot, view, type Term } from './terms.js';
import { and, type Facts, type Test } from './tests.js';

/** The expression has no TypeScript of the same meaning, so it stays CEL. */
export class Untranslatable extends Error {
  constructor(
    reason: string,
    readonly node?: Expr,
  ) {
    super(reason);
  }
}

export function brief(node: Expr): string {
  const text = print(node);
  return `\`${text.length > 60 ? `…${text.slice(-59)}` : text}\``;
}

/** What the translation of one expression draws on. */
export interface Surroundings {
  readonly checked: Checked;
  readonly names: Names;
  /** `object`, `request`… */
  readonly input: (name: string, node: Expr) => Term;
  /** One of the policy's `variables`. */
  readonly variable: (name: string, node: Expr) => Term;
  /** A boolean variable with `onError` in place of a failure, if it has a helper for that. */
  readonly variableAsTest: (name: string, onError: boolean) => Test | undefined;
  /** Whether the request is sure to have a namespace. */
  readonly isNamespaced: boolean;
}

const TYPEOF: Partial<Record<Family, string>> = { string: 'string', bool: 'boolean', int: 'number', number: 'number' };

/**
 * A stretch of an expression in which any error is the error of the whole. Its TypeScript is written for the case that
 * there is none, and `guards` collects the tests that make it so.
 */
export class Scope {
  private readonly guards: Test[] = [];

  constructor(
    readonly around: Surroundings,
    public facts: Facts,
    readonly locals: ReadonlyMap<string, Term> = new Map(),
  ) {}

  /** Whether no error arises. */
  get succeeds(): Test {
    return and(...this.guards);
  }

  /** A stretch of its own, which starts with what is known here, or with `facts`. */
  inner(facts = this.facts, locals = this.locals): Scope {
    return new Scope(this.around, facts, locals);
  }

  require(test: Test): void {
    if (this.facts.proves(test)) return;
    this.guards.push(test);
    this.facts = this.facts.assume(test);
  }

  isVariables(node: Expr): boolean {
    return this.around.checked.referenceOf(node) === 'variables' && !this.locals.has('variables');
  }

  kindsOf(term: Term): Kinds {
    return view(term, this.facts).kinds;
  }

  codeOf(term: Term): Code {
    return view(term, this.facts).code;
  }

  /** `term` as a value of CEL's: where it is `undefined`, CEL has failed. */
  present(term: Term, node: Expr): Term {
    if (term.isOptional) throw new Untranslatable(`${brief(node)} is an optional that is used as a value`, node);
    this.require(isNot(term, this.facts, 'undefined'));
    return term;
  }

  /** `term` where CEL fails unless it is of one of `families`. The first is taken for a type that is inferred. */
  as(term: Term, node: Expr, ...families: [Family, ...Family[]]): Term {
    for (const kind of this.kindsOf(term)) kind.settle?.(families[0]);
    const fits = ({ family }: Kind): boolean => families.includes(family);
    const kinds = this.kindsOf(term).filter((kind) => !isNullish(kind));
    const name = TYPEOF[families[0]];
    if (kinds.every(fits)) {
      this.present(term, node);
      this.require(isNot(term, this.facts, 'null'));
    } else if (name && kinds.some(fits) && isOnly(kinds, 'string', 'int', 'bool') && !term.isOptional) {
      this.require(hasTypeof(term, this.facts, name, fits));
    } else {
      const fault = mayBe(kinds, 'unknown') ? 'has no known type' : `is not sure to be of the type ${families[0]}`;
      throw new Untranslatable(`${brief(node)} ${fault}`, node);
    }
    return term;
  }
}
