import type { Expr } from '#cel';
import type { ExpressionSite } from '../site.js';
import type { RequestPlace } from './place.js';
import type { RequestScenario } from './scenario.js';
import { constant, EITHER, lift, mayBe, mustBe, truthOf } from './values.js';
import type { ReadFault, AbstractItem, PossibleValues, KnownScalar, AbstractValue } from './values.js';

/** Answers to yes-or-no questions about a request, by the question's term. */
export type Answers = ReadonlyMap<string, boolean>;

/** An operator or function of two operands, such as `==`, `in` or `startsWith`. */
export interface OperandTest {
  readonly kind: 'test';
  readonly operator: string;
  readonly operands: readonly [PossibleValues, PossibleValues];
  readonly node: Expr;
  readonly site: ExpressionSite;
}

/** Something that an expression did with the request. */
export type EvaluationEvent =
  | ReadFault
  | OperandTest
  | { readonly kind: 'touch'; readonly place: RequestPlace; readonly node: Expr; readonly site: ExpressionSite }
  /** It got as far as an `Object{…}` or a `JSONPatch{…}`. */
  | { readonly kind: 'struct'; readonly node: Expr }
  | { readonly kind: 'loop'; readonly place: RequestPlace; readonly inside: readonly RequestPlace[] }
  | { readonly kind: 'comparison'; readonly place: RequestPlace; readonly value: KnownScalar };

/** The distinct parts of the request that the events concern. */
export function placesIn(events: readonly EvaluationEvent[]): RequestPlace[] {
  return [...new Set(events.flatMap((event) => ('place' in event ? event.place : [])))];
}

export const isPresent = (place: RequestPlace): string => `has ${place.text}`;
export const isNull = (place: RequestPlace): string => `null ${place.text}`;

const LONGEST_TERM = 200;

/** A scenario's request, with some yes-or-no questions about it answered and the rest left open. */
export class World {
  /** The first question that was asked and is still open. */
  openQuestion: string | undefined;
  events: EvaluationEvent[] = [];
  /** The request's collections that are being iterated, outermost first. */
  loops: readonly RequestPlace[] = [];
  /** Whose expression is being evaluated. */
  site!: ExpressionSite;

  constructor(
    readonly scenario: RequestScenario,
    readonly answers: Answers,
    /** Answers what `answers` does not, so that no question stays open. */
    private readonly guess?: (question: string) => boolean,
  ) {}

  ask(question: string): PossibleValues {
    const answer = this.answers.get(question) ?? this.guess?.(question);
    if (answer !== undefined) return truthOf(answer);
    this.openQuestion ??= question;
    return EITHER;
  }

  /** A value cannot equal two constants at once. */
  askEquals(term: string, other: AbstractValue): PossibleValues {
    if (other.kind !== 'constant') return this.ask([term, other.term].sort().join(' == '));
    const prefix = `${term} is `;
    for (const [question, answer] of this.answers) {
      if (answer && question.startsWith(prefix)) return truthOf(question === prefix + other.term);
    }
    return this.ask(prefix + other.term);
  }

  has(place: RequestPlace): PossibleValues {
    const given = this.scenario.presenceOf(place);
    if (given !== undefined) return truthOf(given);
    if (place.presence === 'always' || place.presence === 'unlisted') return truthOf(place.presence === 'always');
    return this.ask(isPresent(place));
  }

  /** What a place holds, given that it is there. */
  valueOf(place: RequestPlace): PossibleValues {
    const given = this.scenario.values.get(place.text);
    if (Array.isArray(given))
      return [this.list(given.map((item: KnownScalar) => ({ value: [constant(item)], sure: true })))];
    if (given !== undefined && given !== null) return [{ ...constant(given as KnownScalar), heldBy: place }];
    if (given === undefined && !place.nullable) return [{ kind: 'input', term: place.text, place }];
    const holdsNull = given === null ? truthOf(true) : this.ask(isNull(place));
    return lift(holdsNull, (answer) => [
      mayBe([answer], true)
        ? { ...constant(null), term: isNull(place), origin: place }
        : { kind: 'input', term: place.text, place },
    ]);
  }

  /** If the place may be absent, this notes the possible fault and goes on as if it were there. */
  read(place: RequestPlace, node: Expr): PossibleValues {
    const known = this.scenario.presenceOf(place) ?? this.answers.get(isPresent(place));
    if (place.presence === 'unlisted' || (known === false && place.presence !== 'always')) {
      return [this.fault('absent', place, node)];
    }
    if (known === undefined && place.presence === 'optional') this.fault('absent', place, node);
    return this.valueOf(place);
  }

  fault(cause: ReadFault['cause'], place: RequestPlace, node: Expr): ReadFault {
    const fault: ReadFault = { kind: 'fault', term: `${cause}! ${place.text}`, cause, place, node, site: this.site };
    this.events.push(fault);
    return fault;
  }

  /** Applies `step` to each value that an operator can take: null is a fault. */
  use(outcome: PossibleValues, node: Expr, step: (value: AbstractValue) => PossibleValues): PossibleValues {
    return lift(outcome, (value) =>
      value.kind === 'constant' && value.origin ? [this.fault('null', value.origin, node)] : step(value),
    );
  }

  truth(outcome: PossibleValues, node: Expr): PossibleValues {
    return this.use(outcome, node, (value) =>
      value.kind === 'constant' ? [value] : this.askEquals(value.term, constant(true)),
    );
  }

  /** What iterating over a value gives: a list's items, or a map's keys. */
  itemsOf(value: AbstractValue): readonly AbstractItem[] {
    if (value.kind === 'list') return value.items;
    if (value.kind === 'map') return value.entries.map(([key]) => ({ value: [key], sure: true }));
    const source = value.kind === 'input' ? value.place.item() : undefined;
    const isFilled = source ? this.has(source) : this.ask(`has ${value.term}[*]`);
    if (!mayBe(isFilled, true)) return [];
    const sure = mustBe(isFilled, true);
    if (source === undefined) return [{ value: [this.unknown('item', [value])], sure }];
    const { shape, text } = source.parent!;
    const isKeyed = shape?.kind === 'map' || shape?.kind === 'object';
    const key: AbstractValue = { kind: 'unknown', term: `key(${text})`, keyOf: source.parent };
    return [{ value: isKeyed ? [key] : this.valueOf(source), sure, source }];
  }

  /** Notes that the work of an operation grows with these items. */
  traverse(items: readonly AbstractItem[]): void {
    for (const { source } of items) if (source) this.events.push({ kind: 'loop', place: source, inside: this.loops });
  }

  list(items: readonly AbstractItem[]): AbstractValue & { kind: 'list' } {
    const byTerm = new Map<string, AbstractItem>();
    for (const item of items) {
      const term = item.value.map((one) => one.term).join('|');
      if (!byTerm.get(term)?.sure) byTerm.set(term, item);
    }
    const terms = [...byTerm].map(([term, { sure }]) => (sure ? term : `${term}?`));
    return { kind: 'list', term: this.#shorten(`[${terms.join()}]`), items: [...byTerm.values()] };
  }

  /** The result of an operation that the analysis does not follow. */
  unknown(operation: string, operands: readonly AbstractValue[]): AbstractValue & { kind: 'unknown' } {
    return { kind: 'unknown', term: this.#shorten(`${operation}(${operands.map(({ term }) => term).join()})`) };
  }

  /** Terms nest, so without this a chain of variables could double their length at each step. */
  #shorten(term: string): string {
    if (term.length <= LONGEST_TERM) return term;
    const { abbreviations } = this.scenario;
    if (!abbreviations.has(term)) abbreviations.set(term, `#${abbreviations.size}`);
    return abbreviations.get(term)!;
  }
}
