import { print, type CheckedExpression, type Expr } from '#cel';
import type { ModuleNames } from '../names.js';
import type { TypeScriptCode } from './code.js';
import { isNullish, isOnly, mayBe, type ValueFamily, type ValueKind, type ValueKinds } from './kinds.js';
import { hasTypeof, isNot, view, type TranslatedValue } from './terms.js';
import { and, type KnownFacts, type BooleanTest } from './tests.js';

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
export interface TranslationContext {
  readonly checked: CheckedExpression;
  readonly names: ModuleNames;
  /** `object`, `request`… */
  readonly input: (name: string, node: Expr) => TranslatedValue;
  /** One of the policy's `variables`. */
  readonly variable: (name: string, node: Expr) => TranslatedValue;
  /** A boolean variable with `onError` in place of a failure, if it has a helper for that. */
  readonly variableAsTest: (name: string, onError: boolean) => BooleanTest | undefined;
  /** Whether the request is sure to have a namespace. */
  readonly isNamespaced: boolean;
}

const TYPEOF: Partial<Record<ValueFamily, string>> = {
  string: 'string',
  bool: 'boolean',
  int: 'number',
  number: 'number',
};

/**
 * A part of an expression that fails as a whole if anything in it fails, such as `a.b + c.d`. Its TypeScript is written as
 * if nothing failed, and `guards` collects the tests that make sure of that, such as `a.b !== undefined`.
 */
export class TranslationScope {
  private readonly guards: BooleanTest[] = [];

  constructor(
    readonly around: TranslationContext,
    public facts: KnownFacts,
    readonly locals: ReadonlyMap<string, TranslatedValue> = new Map(),
  ) {}

  /** Whether no error arises. */
  get succeeds(): BooleanTest {
    return and(...this.guards);
  }

  /** A scope with guards of its own, which starts with what is known here, or with `facts`. */
  inner(facts = this.facts, locals = this.locals): TranslationScope {
    return new TranslationScope(this.around, facts, locals);
  }

  require(test: BooleanTest): void {
    if (this.facts.proves(test)) return;
    this.guards.push(test);
    this.facts = this.facts.assume(test);
  }

  isVariables(node: Expr): boolean {
    return this.around.checked.referenceOf(node) === 'variables' && !this.locals.has('variables');
  }

  kindsOf(term: TranslatedValue): ValueKinds {
    return view(term, this.facts).kinds;
  }

  codeOf(term: TranslatedValue): TypeScriptCode {
    return view(term, this.facts).code;
  }

  /** Requires that `term` is not `undefined`, since CEL would have failed to read it. */
  present(term: TranslatedValue, node: Expr): TranslatedValue {
    if (term.isOptional) throw new Untranslatable(`${brief(node)} is an optional that is used as a value`, node);
    this.require(isNot(term, this.facts, 'undefined'));
    return term;
  }

  /** `term` where CEL fails unless it is of one of `families`. A type that is being inferred takes the first. */
  as(term: TranslatedValue, node: Expr, ...families: [ValueFamily, ...ValueFamily[]]): TranslatedValue {
    const isGuess = families.includes('list') && families.length > 1;
    for (const kind of this.kindsOf(term)) {
      const isFitting = families.includes(kind.family);
      if (isGuess && !isFitting) kind.guess?.('list');
      if (!isGuess && (kind.isOpen || !isFitting)) kind.settle?.(families[0]);
    }
    const fits = ({ family }: ValueKind): boolean => families.includes(family);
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
