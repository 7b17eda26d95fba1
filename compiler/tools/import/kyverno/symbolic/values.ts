/** A JSON value as Kyverno would hold it, known only as far as the policy and the kind's schema tell. */
import { isJsonObject, WholeDouble, type Json } from '#base';
import { Untranslatable } from '../../format.js';
import { data, type TypeScriptCode } from '../../translate/code.js';
import { and, keyOfFormula, not, or, type Formula, type Reference } from './logic.js';

/** Exactly one of the cases holds, or else the value is null. */
export interface SymbolicValue {
  readonly cases: readonly { readonly when: Formula; readonly term: ValueTerm }[];
  readonly isNull: Formula;
  /** For a member of a map: whether the map lacks the key, which Kyverno tells from a null. */
  readonly isAbsent?: Formula;
  /** Code for the whole value, where there is any. */
  readonly whole?: Reference;
  /** For a value whose type is inferred: the same value, now that it is known to be used as a list or a map. */
  readonly usedAs?: (family: 'list' | 'map') => SymbolicValue;
}

export type ValueTerm = BooleanTerm | NumberTerm | TextTerm | ListTerm | MapTerm;

export interface BooleanTerm {
  readonly family: 'boolean';
  readonly constant: boolean;
}

interface ScalarTerm extends Reference {
  /** For `===`, if `code` has to narrow the type first. */
  readonly unnarrowed?: TypeScriptCode;
}

export interface NumberTerm extends ScalarTerm {
  readonly family: 'number';
  readonly constant?: number;
  /** For a count. */
  readonly isPositive?: Formula;
}

export interface TextTerm extends ScalarTerm {
  readonly family: 'string';
  readonly constant?: string;
  /** All that it can be. */
  readonly choices?: readonly string[];
  /** What the server's validation guarantees. A `name` has no wildcard or operator, and a `word` is no number either. */
  readonly form?: 'name' | 'word' | 'quantity';
  /** The number that it spells. */
  readonly number?: NumberTerm;
}

export interface ListTerm {
  readonly family: 'list';
  readonly constant?: readonly Json[];
  /** Its items, if their number is known. */
  readonly items?: readonly SymbolicValue[];
  /** The array, if the list is one in the request, and was not computed. */
  readonly source?: ListSource;
  /** A shorter test for a constant item. */
  readonly includes?: (text: string) => Formula;
  fold<T>(fold: ListFold<T>, each: (item: SymbolicValue) => T): T;
}

export interface ListSource extends Reference {
  readonly itemName: string;
  /** Set for a map's keys, which Kyverno visits in any order. */
  readonly isUnordered?: boolean;
  itemAt(reference: Reference): SymbolicValue;
}

/** A computed list is never built. It is only visited, to test, count or pick its items. */
export interface ListFold<T> {
  all(parts: readonly T[]): T;
  onlyIf(condition: Formula, part: T): T;
  loop(source: ListSource, each: (item: SymbolicValue) => T): T;
}

export interface MapTerm {
  readonly family: 'map';
  readonly constant?: Json;
  readonly source?: Reference;
  member(key: string): SymbolicValue;
  /** The member under a key that depends on the request. */
  lookUp?(key: TextTerm): SymbolicValue;
  keys(): ListTerm;
  values(): ListTerm;
}

export const NULL_VALUE: SymbolicValue = { cases: [], isNull: true };
export const ABSENT_VALUE: SymbolicValue = { ...NULL_VALUE, isAbsent: true };

export const valueOf = (term: ValueTerm): SymbolicValue => ({ cases: [{ when: true, term }], isNull: false });

export const computed = (code: TypeScriptCode): Reference => ({ code, isLoose: false, implies: [] });
export const textTerm = (constant: string): TextTerm => ({ family: 'string', constant, ...computed(data(constant)) });
export const numberTerm = (constant: number): NumberTerm => ({
  family: 'number',
  constant,
  ...computed(data(constant)),
});

export function booleanValue(isTrue: Formula, isFalse = not(isTrue)): SymbolicValue {
  const cases = [isTrue, isFalse].map((when, i) => ({ when, term: { family: 'boolean', constant: i === 0 } as const }));
  return { cases: cases.filter(({ when }) => when !== false), isNull: false };
}

export function constantValue(json: Json): SymbolicValue {
  if (json === null) return NULL_VALUE;
  if (typeof json === 'boolean') return booleanValue(json);
  if (typeof json === 'string') return valueOf(textTerm(json));
  if (Array.isArray(json)) return valueOf(fixedList(json.map(constantValue)));
  if (isJsonObject(json))
    return valueOf(fixedMap(new Map(Object.entries(json).map(([key, member]) => [key, constantValue(member)]))));
  return valueOf(numberTerm(Number(json instanceof WholeDouble ? json.value : json)));
}

/** The one term that a value always is. */
export const soleTermOf = ({ cases }: SymbolicValue): ValueTerm | undefined =>
  cases.length === 1 && cases[0]!.when === true ? cases[0]!.term : undefined;

export function constantOf(value: SymbolicValue): Json | undefined {
  return value.isNull === true ? null : (soleTermOf(value)?.constant as Json | undefined);
}

export function fixedList(items: readonly SymbolicValue[]): ListTerm {
  const constants = items.map(constantOf);
  return {
    family: 'list',
    items,
    constant: constants.includes(undefined) ? undefined : (constants as Json[]),
    fold: (fold, each) => fold.all(items.map((item) => each(item))),
  };
}

export function fixedMap(members: ReadonlyMap<string, SymbolicValue>): MapTerm {
  const constants = [...members].map(([key, member]) => [key, constantOf(member)] as const);
  const present = (itemOf: (key: string, member: SymbolicValue) => SymbolicValue): ListTerm => ({
    family: 'list',
    fold: (fold, each) =>
      fold.all(
        [...members].map(([key, member]) => fold.onlyIf(not(member.isAbsent ?? false), each(itemOf(key, member)))),
      ),
  });
  return {
    family: 'map',
    constant: constants.some(([, one]) => one === undefined) ? undefined : (Object.fromEntries(constants) as Json),
    member: (key) => members.get(key) ?? ABSENT_VALUE,
    keys: () => present((key) => constantValue(key)),
    values: () => present((_, member) => member),
  };
}

/** A map of which only single members can be read. `what` names it in the refusal. */
export function opaqueMap(what: string, member: MapTerm['member']): MapTerm {
  const refuse = (): never => {
    throw new Untranslatable(`it reads all of ${what}, and vapc translates only reads of its fields`);
  };
  return { family: 'map', member, keys: refuse, values: refuse };
}

/** Whether `test` holds of the value, whichever case it is. */
export function holdsOf(value: SymbolicValue, test: (term: ValueTerm | null) => Formula): Formula {
  const results = value.cases.map(({ term }) => test(term));
  const ifNull = value.isNull === false ? false : test(null);
  if (results.length > 0 && results.every((result) => keyOfFormula(result) === keyOfFormula(results[0]!))) {
    if (results[0] === true && ifNull === true) return true;
    return or(and(value.isNull, ifNull), and(not(value.isNull), results[0]!));
  }
  if (ifNull === true && results.filter((result) => result !== true).length === 1) {
    const odd = results.findIndex((result) => result !== true);
    return or(not(value.cases[odd]!.when), results[odd]!);
  }
  return or(and(value.isNull, ifNull), ...value.cases.map(({ when }, i) => and(when, results[i]!)));
}

/** The value of whichever choice holds. Exactly one has to. */
export function oneOf(choices: readonly (readonly [when: Formula, value: SymbolicValue])[]): SymbolicValue {
  const possible = choices.filter(([when]) => when !== false);
  if (possible.length === 1) return possible[0]![1];
  const cases: { when: Formula; term: ValueTerm }[] = [];
  for (const [outer, value] of possible) {
    for (const { when, term } of value.cases) {
      const isScalar = term.constant !== undefined && typeof term.constant !== 'object';
      const same = cases.find((other) => isScalar && other.term.constant === term.constant);
      if (same) same.when = or(same.when, and(outer, when));
      else cases.push({ when: and(outer, when), term });
    }
  }
  const present = possible.filter(([, { isNull }]) => isNull !== true);
  return {
    cases: cases.filter(({ when }) => when !== false),
    isNull:
      present.length === 1
        ? or(not(present[0]![0]), present[0]![1].isNull)
        : or(...possible.map(([when, { isNull }]) => and(when, isNull))),
  };
}

export const either = (condition: Formula, then: SymbolicValue, otherwise: SymbolicValue): SymbolicValue =>
  oneOf([
    [condition, then],
    [not(condition), otherwise],
  ]);

export function mapCases(value: SymbolicValue, convert: (term: ValueTerm | null) => SymbolicValue): SymbolicValue {
  return oneOf([
    [value.isNull, value.isNull === false ? NULL_VALUE : convert(null)],
    ...value.cases.map(({ when, term }) => [when, convert(term)] as const),
  ]);
}

export const usedAs = (value: SymbolicValue, family: 'list' | 'map'): SymbolicValue => value.usedAs?.(family) ?? value;

/** Null where the value is no map. `isAbsent` holds only where it is a map that lacks the key. */
export function memberOf(parent: SymbolicValue, key: string | TextTerm): SymbolicValue {
  const value = usedAs(parent, 'map');
  const read = (term: MapTerm): SymbolicValue => {
    if (typeof key === 'string') return term.member(key);
    if (!term.lookUp) throw new Untranslatable('it picks a field by a name that depends on the request');
    return term.lookUp(key);
  };
  const maps = value.cases.flatMap(({ when, term }) => (term.family === 'map' ? { when, member: read(term) } : []));
  const isAbsent = or(...maps.map(({ when, member }) => and(when, member.isAbsent ?? false)));
  const isMap = or(...maps.map(({ when }) => when));
  const result = oneOf([[not(isMap), NULL_VALUE], ...maps.map(({ when, member }) => [when, member] as const)]);
  // A member of a part of the request is read with `?.`, and so is null by itself where the parent is.
  return { ...(maps.length === 1 && value.whole && maps[0]!.member.whole ? maps[0]!.member : result), isAbsent };
}
