/**
 * A CEL value that depends on the request: a list of cases, each with the condition under which it is the value.
 * The conditions exclude each other, and where none holds the value is an error. So an operation that leaves out the
 * kinds that it does not take has said all there is to say about its errors.
 */
import { BOOL, DOUBLE, DYN, INT, listOf, mapOf, NULL, optionalOf, STRING, typeType, type CelType } from '#cel';
import { ite } from '../logic/arithmetic.js';
import { and, every, not, or, some } from '../logic/boolean.js';
import { constant, FALSE, TRUE, Unsupported, type Term } from '../logic/term.js';
import type { Excerpt, Remainder } from '../proof/excerpt.js';
import type { Usage } from './usage.js';

export type SymbolicValue = readonly Case[];
export type Case = Form & { readonly when: Term };

export type Form =
  | Scalar
  | { readonly kind: 'null' }
  | { readonly kind: 'list'; readonly list: SymbolicList }
  | { readonly kind: 'map'; readonly map: SymbolicMap }
  /** `content` has no case in `optional.none()`. */
  | { readonly kind: 'optional'; readonly content: SymbolicValue }
  | { readonly kind: 'type'; readonly name: string }
  /** The calls so far on the way to an authorizer's decision, with their arguments. */
  | { readonly kind: 'access'; readonly calls: Readonly<Record<string, readonly Term[]>> }
  | Formula;

export interface Scalar {
  readonly kind: 'bool' | 'int' | 'double' | 'string';
  readonly term: Term;
  /** The inputs whose size this number is reckoned from. */
  readonly sizeOf?: readonly Usage[];
  /** For a map's unnamed key: the names that it is not. Without this, `a[k] == b[k]` would compare all with all. */
  readonly isNoneOf?: readonly string[];
  /** For such a key in a proof: the excerpt that it is a key of. */
  readonly keyOf?: Excerpt;
}

/** A value of a library's type, known by the CEL that computes it from scalars. */
export interface Formula {
  readonly kind: 'formula';
  readonly type: CelType;
  readonly parts: readonly (string | Term)[];
}

export interface SymbolicItem {
  readonly when: Term;
  readonly value: SymbolicValue;
  /** In a search: how many copies follow, so that a few items can make a long list. */
  readonly repeats?: Term;
  /** In a proof: the excerpt that keeps it. An item that is always encoded, such as a literal's, has none. */
  readonly excerpt?: Excerpt;
}

export interface SymbolicEntry extends SymbolicItem {
  readonly key: SymbolicValue;
}

/** What reads a list or map. Only `compare` lets items that nothing else looks into stay featureless. */
export type Purpose = 'compare' | 'read' | 'count';

/** Where a list or map comes from. */
export interface CollectionOrigin {
  /** The parts of the request that it was made from. */
  readonly sources: readonly Usage[];
  /** In a proof: the items that it leaves out. */
  readonly remainders: readonly Remainder[];
}

export const LITERAL: CollectionOrigin = { sources: [], remainders: [] };

interface Collection extends CollectionOrigin {
  /** Whether it is an input that has only ever been compared. */
  readonly isSealed?: boolean;
}

export interface SymbolicList extends Collection {
  /** Whether no item is there unless all before it are, and only the last repeats. */
  readonly isDense: boolean;
  items(purpose: Purpose): readonly SymbolicItem[];
  /** Set where an item can be had without a bound on the others. */
  at?(index: number): SymbolicValue;
  /** In a proof: any item, for the one at this index where that is left out. */
  omittedAt?(index: Term): SymbolicValue;
}

export interface SymbolicMap extends Collection {
  /** An error where the key is absent. */
  get(name: string, purpose?: Purpose): SymbolicValue;
  /** Constant keys: those that were asked for, or all that can be there. */
  names(purpose: Purpose): readonly string[];
  /** Keys that stand for all the fields of a typed object that nothing asks for. */
  spares?(): readonly string[];
  /** A free-form value may be a list or a map, but not both. So it is never indexed as a map by one of its own items. */
  isItemOfListForm?(key: Term): boolean;
  /** Entries whose keys are not constant strings. All keys that are present differ. */
  others(purpose: Purpose): readonly SymbolicEntry[];
}

const MOST_CASES = 500;

/** Conditions that the cases imply, in a far shorter form than they would give. */
const domains = new WeakMap<SymbolicValue, Term>();
const truths = new WeakMap<SymbolicValue, readonly [whenTrue: Term, whenFalse: Term]>();

export const ERROR: SymbolicValue = [];
export const NULL_VALUE = always({ kind: 'null' });

export function always(form: Form): SymbolicValue {
  return [{ ...form, when: TRUE }];
}

export function scalar(term: Term, sizeOf?: readonly Usage[]): SymbolicValue {
  const kind = ({ Bool: 'bool', Int: 'int', Real: 'double', Text: 'string' } as const)[term.sort];
  return always({ kind, term, sizeOf });
}

export const text = (value: string): SymbolicValue => scalar(constant(value));
export const optional = (content: SymbolicValue): SymbolicValue => always({ kind: 'optional', content });

export function listValue(
  items: readonly SymbolicItem[],
  { sources, remainders } = LITERAL,
  isDense = false,
): SymbolicValue {
  const kept = items.filter(({ when }) => when !== FALSE);
  isDense ||= remainders.length === 0 && kept.every(({ when, repeats }) => when === TRUE && repeats === undefined);
  return always({ kind: 'list', list: { sources, remainders, isDense, items: () => kept } });
}

/** A map with constant keys. A member is absent where it is an error. */
export function record(members: Readonly<Record<string, SymbolicValue>>): SymbolicValue {
  const get = (name: string): SymbolicValue => (Object.hasOwn(members, name) ? members[name]! : ERROR);
  return always({ kind: 'map', map: { ...LITERAL, get, names: () => Object.keys(members), others: () => [] } });
}

/** The value where `condition` holds, and an error elsewhere. */
export function only(condition: Term, value: SymbolicValue): SymbolicValue {
  if (condition === TRUE) return value;
  const cases = value
    .map((each) => ({ ...each, when: and(condition, each.when) }))
    .filter(({ when }) => when !== FALSE);
  domains.set(cases, and(condition, isDefined(value)));
  if (truths.has(value)) truths.set(cases, [and(condition, isTrue(value)), and(condition, isFalse(value))]);
  return cases;
}

/** Joins values of which at most one is no error. `domain` is where one is none. */
export function union(values: readonly SymbolicValue[], domain = some(values.map(isDefined))): SymbolicValue {
  const groups = new Map<unknown, Case[]>();
  for (const next of values.flat()) {
    const key = identityOf(next);
    if (groups.get(key)?.push(next) === undefined) groups.set(key, [next]);
  }
  if (groups.size > MOST_CASES) throw new Unsupported(`an expression has more than ${MOST_CASES} possible forms`);
  const cases = [...groups.values()].map((group) => ({
    ...merged(group),
    when: groups.size === 1 ? domain : isDefined(group),
  }));
  domains.set(cases, domain);
  if (values.some((value) => truths.has(value)))
    truths.set(cases, [some(values.map(isTrue)), some(values.map(isFalse))]);
  return cases;
}

/** Cases of one identity can be merged. */
function identityOf(form: Form): unknown {
  if (form.kind === 'string') return form.term;
  if (form.kind === 'list' || form.kind === 'map') return form.kind === 'list' ? form.list : form.map;
  if (form.kind === 'type') return `type ${form.name}`;
  return form.kind === 'formula' || form.kind === 'access' ? Symbol() : form.kind;
}

function merged(group: readonly Case[]): Form {
  const last = group.at(-1)!;
  if (group.length === 1) return last;
  if (last.kind === 'optional') {
    const contents = group.map((each) => (each.kind === 'optional' ? only(each.when, each.content) : ERROR));
    return { kind: 'optional', content: union(contents) };
  }
  if (!('term' in last) || last.kind === 'string') return last;
  if (last.kind === 'bool') return { kind: 'bool', term: isTrue(group) };
  const numbers = group.filter((each) => 'term' in each);
  const term = numbers.reduceRight((otherwise, each) => ite(each.when, each.term, otherwise), last.term);
  return { kind: last.kind, term, sizeOf: numbers.flatMap(({ sizeOf }) => sizeOf ?? []) };
}

export function choose(condition: Term, then: SymbolicValue, otherwise: SymbolicValue): SymbolicValue {
  const domain = ite(condition, isDefined(then), isDefined(otherwise));
  return union([only(condition, then), only(not(condition), otherwise)], domain);
}

/** Applies a strict operation to every combination of cases. */
export function eachCase<const V extends readonly SymbolicValue[]>(
  values: V,
  operation: (...forms: { [K in keyof V]: Case }) => SymbolicValue,
): SymbolicValue {
  let combinations: { when: Term; forms: Case[] }[] = [{ when: TRUE, forms: [] }];
  for (const value of values) {
    combinations = combinations
      .flatMap(({ when, forms }) => value.map((next) => ({ when: and(when, next.when), forms: [...forms, next] })))
      .filter(({ when }) => when !== FALSE);
    if (combinations.length > 10 * MOST_CASES) throw new Unsupported('the operands have too many possible forms');
  }
  const results = combinations.map(({ forms }) => operation(...(forms as { [K in keyof V]: Case })));
  if (combinations.length === 1) return only(combinations[0]!.when, results[0]!);
  const guarded = results.map((result, i) => only(combinations[i]!.when, result));
  const isTotal = results.every((result) => isDefined(result) === TRUE);
  return union(guarded, isTotal ? every(values.map(isDefined)) : undefined);
}

export function isDefined(value: SymbolicValue): Term {
  return domains.get(value) ?? some(value.map(({ when }) => when));
}

export function isTrue(value: SymbolicValue): Term {
  return (
    truths.get(value)?.[0] ?? some(value.map((each) => (each.kind === 'bool' ? and(each.when, each.term) : FALSE)))
  );
}

export function isFalse(value: SymbolicValue): Term {
  const isFalseCase = (each: Case): Term => (each.kind === 'bool' ? and(each.when, not(each.term)) : FALSE);
  return truths.get(value)?.[1] ?? some(value.map(isFalseCase));
}

/** A boolean that is an error where it is neither true nor false. */
export function verdict(whenTrue: Term, whenFalse: Term): SymbolicValue {
  const value = only(or(whenTrue, whenFalse), scalar(whenTrue));
  truths.set(value, [whenTrue, whenFalse]);
  return value;
}

const TYPES = {
  ...{ null: NULL, bool: BOOL, int: INT, double: DOUBLE, string: STRING, access: DYN },
  ...{ list: listOf(DYN), map: mapOf(DYN, DYN), optional: optionalOf(DYN), type: typeType() },
};

export function typeOfForm(form: Form): CelType {
  return form.kind === 'formula' ? form.type : TYPES[form.kind];
}
