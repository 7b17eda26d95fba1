/** A `pattern` with its anchors. Each part of it passes, fails or is skipped, and the order of the parts matters. */
import { isJsonObject, stringifyJson, type Json, type JsonObject } from '#base';
import { malformed } from './fields.js';
import { fitsScalar, fitsTextPattern } from './scalar-pattern.js';
import { derivedList, every, hasItems, itemAt, lengthOf, some } from './symbolic/lists.js';
import { and, not, or, type Formula } from './symbolic/logic.js';
import { asText, compareNumbers, hasWildcard, matchesWildcard } from './symbolic/scalars.js';
import {
  ABSENT_VALUE,
  constantOf,
  constantValue,
  holdsOf,
  memberOf,
  numberTerm,
  soleTermOf,
  textTerm,
  usedAs,
  valueOf,
  type ListTerm,
  type MapTerm,
  type SymbolicValue,
  type ValueTerm,
} from './symbolic/values.js';
import { MARK, type VariableScope } from './variables.js';

/** The two kinds of skip count only where `fails` does not hold. */
export interface PatternResult {
  readonly fails: Formula;
  readonly skips: Formula;
  /** A skip that comes straight from an anchor. It skips the map around it, even if other anchors there apply. */
  readonly isUnmet: Formula;
}

const failsIf = (fails: Formula): PatternResult => ({ fails, skips: false, isUnmet: false });
const unmetIf = (skips: Formula): PatternResult => ({ fails: false, skips, isUnmet: skips });
export const passes = ({ fails, skips }: PatternResult): Formula => and(not(fails), not(skips));

/** `''` is the condition `(key)`. A key with no anchor has none. */
export function anchorOf(written: string): { readonly anchor?: string; readonly key: string } {
  const [, anchor, key = written] = /^([+<=X^]?)\((.+)\)$/.exec(written.trim()) ?? [];
  // In a validation, `+()` is part of the key.
  return anchor === '+' ? { key: written } : { anchor, key };
}

function hasAnchors(pattern: Json): boolean {
  if (!isJsonObject(pattern)) return Array.isArray(pattern) && pattern.some(hasAnchors);
  return Object.entries(pattern).some(([key, inner]) => anchorOf(key).anchor !== undefined || hasAnchors(inner));
}

/** The first part that does not pass decides. */
function inSequence(parts: readonly PatternResult[]): PatternResult {
  return parts.reduceRight(
    (later, first) => ({
      fails: or(first.fails, and(not(first.skips), later.fails)),
      skips: or(first.skips, later.skips),
      isUnmet: or(first.isUnmet, and(not(first.skips), later.isUnmet)),
    }),
    failsIf(false),
  );
}

/** Applies `check` where the value is of one family, and fails elsewhere. */
function asFamily<F extends 'list' | 'map'>(
  given: SymbolicValue,
  family: F,
  check: (term: ValueTerm & { family: F }) => PatternResult,
): PatternResult {
  const value = usedAs(given, family);
  const results = new Map<ValueTerm | null, PatternResult>(
    value.cases.flatMap(({ term }) =>
      term.family === family ? [[term, check(term as ValueTerm & { family: F })] as const] : [],
    ),
  );
  const part = (key: keyof PatternResult): Formula =>
    holdsOf(value, (term) => results.get(term)?.[key] ?? key === 'fails');
  return { fails: part('fails'), skips: part('skips'), isUnmet: part('isUnmet') };
}

export class PatternMatcher {
  /** Where a variable of the pattern has no value. */
  error: Formula = false;
  /** Set if the key of a `()` or `^()` may be absent. Kyverno then reports a failure elsewhere as an error. */
  mayLackAnchor = false;

  constructor(private readonly scope: VariableScope) {}

  /** `parents` are the keys that lead to the pattern, the nearest first. */
  match(value: SymbolicValue, pattern: Json, parents: readonly string[] = []): PatternResult {
    if (isJsonObject(pattern)) return asFamily(value, 'map', (map) => this.matchMap(valueOf(map), pattern, parents));
    if (Array.isArray(pattern)) return asFamily(value, 'list', (list) => this.matchList(list, pattern));
    const fits = this.leaf(pattern);
    const fitsEach = (list: ListTerm): Formula => every(list, (item) => holdsOf(item, fits));
    return failsIf(not(holdsOf(value, (term) => (term?.family === 'list' ? fitsEach(term) : fits(term)))));
  }

  /** Kyverno replaces all variables first, even those of parts that it never reaches. */
  substitute(pattern: Json): Json {
    if (Array.isArray(pattern)) return pattern.map((item) => this.substitute(item));
    if (isJsonObject(pattern))
      return Object.fromEntries(
        Object.entries(pattern).map(([key, inner]) => [this.scope.constantText(key), this.substitute(inner)]),
      );
    if (typeof pattern !== 'string') return pattern;
    const { text, fails, sole } = this.scope.mark(pattern);
    for (const [mark] of text.matchAll(MARK)) this.scope.noteReadAsPattern(this.scope.valueOfMark(mark)!);
    this.error = or(this.error, fails);
    const constant = sole && constantOf(sole);
    return constant === undefined ? text : constant;
  }

  private leaf(pattern: Json): (term: ValueTerm | null) => Formula {
    const variable = typeof pattern === 'string' ? this.scope.valueOfMark(pattern) : constantValue(pattern);
    const fitsText = (term: ValueTerm | null): Formula => fitsTextPattern(term, pattern as string, this.scope);
    if (!variable) return fitsText;
    return (term) =>
      holdsOf(variable, (wanted) => (wanted?.family === 'string' ? fitsText(term) : fitsScalar(term, wanted)));
  }

  private matchList(list: ListTerm, pattern: readonly Json[]): PatternResult {
    const [first] = pattern;
    if (first === undefined) return failsIf(true);
    if (Array.isArray(first)) {
      const parts = pattern.map((inner, i) => this.match(itemAt(list, i), inner));
      const isShort = compareNumbers(lengthOf(list), '<', numberTerm(pattern.length));
      return {
        fails: or(isShort, ...parts.map(({ fails }) => fails)),
        skips: and(...parts.map(({ skips }) => skips)),
        isUnmet: false,
      };
    }
    // Kyverno ignores all but the first item of the pattern.
    if (!isJsonObject(first)) return this.match(valueOf(list), first);
    const skips =
      /"<?\(/.test(stringifyJson(first)) &&
      and(
        hasItems(list),
        every(list, (item) => this.match(item, first).skips),
      );
    return { fails: some(list, (item) => this.match(item, first).fails), skips, isUnmet: false };
  }

  private matchMap(map: SymbolicValue, pattern: JsonObject, parents: readonly string[]): PatternResult {
    const isOfMetadata = parents[1] === 'metadata' && ['labels', 'annotations'].includes(parents[0]!);
    // There Kyverno drops what is no string.
    const keys = Object.keys(pattern)
      .filter((key) => !isOfMetadata || typeof pattern[key] === 'string')
      .sort();
    const resultOf = (written: string): PatternResult => {
      const { anchor, key } = anchorOf(written);
      const check = (member: SymbolicValue): PatternResult =>
        this.matchMember(member, anchor, pattern[written]!, [key, ...parents]);
      if (!isOfMetadata || !hasWildcard(key)) return check(memberOf(map, key));
      // `X()` fails on any key that fits, so it does not matter which is picked.
      if (anchor !== 'X') this.scope.records.differences.add('wildcard-key');
      return underWildcard(map, key, check);
    };
    const isEarly = (key: string): boolean => ![undefined, '<'].includes(anchorOf(key).anchor);
    const anchors = keys.filter(isEarly).map(resultOf);
    const others = keys.filter((key) => !isEarly(key));
    const goesFirst = (key: string): boolean => anchorOf(key).anchor === '<' || hasAnchors(pattern[key]!);
    const ofAnchors = {
      fails: anchors.reduceRight<Formula>((later, { fails, isUnmet }) => or(fails, and(not(isUnmet), later)), false),
      skips:
        anchors.length > 0 && or(...anchors.map(({ isUnmet }) => isUnmet), and(...anchors.map(({ skips }) => skips))),
      isUnmet: false,
    };
    return inSequence([
      ofAnchors,
      ...[...others.filter(goesFirst).reverse(), ...others.filter((key) => !goesFirst(key))].map(resultOf),
    ]);
  }

  private matchMember(
    member: SymbolicValue,
    anchor: string | undefined,
    pattern: Json,
    parents: readonly string[],
  ): PatternResult {
    const isThere = not(member.isAbsent ?? false);
    if (anchor === 'X') return failsIf(isThere);
    if (anchor === undefined && pattern === '*') return failsIf(member.isNull);
    if ((anchor === '' || anchor === '^') && isThere !== true) this.mayLackAnchor = true;
    if (anchor === '^') {
      if (!Array.isArray(pattern) || !pattern.every(isJsonObject))
        throw malformed('the anchor `^()` needs a list of objects');
      const hasEach = (list: ListTerm): Formula =>
        and(...pattern.map((inner) => some(list, (item) => passes(this.match(item, inner)))));
      return failsIf(and(isThere, asFamily(member, 'list', (list) => failsIf(not(hasEach(list)))).fails));
    }
    const inner = this.match(member, pattern, parents);
    if (anchor === '') return unmetIf(not(and(isThere, passes(inner))));
    if (anchor === '<') return unmetIf(and(isThere, not(passes(inner))));
    if (anchor === undefined) return inner;
    return { fails: and(isThere, inner.fails), skips: and(isThere, inner.skips), isUnmet: and(isThere, inner.isUnmet) };
  }
}

/** Kyverno checks one of the keys that fit, chosen by chance. Here a failure or a skip of any of them counts. */
function underWildcard(
  map: SymbolicValue,
  wildcard: string,
  check: (member: SymbolicValue) => PatternResult,
): PatternResult {
  const fits = (key: SymbolicValue): Formula => matchesWildcard(asText(key), textTerm(wildcard));
  const present = (key: SymbolicValue): SymbolicValue => {
    const { cases, whole } = memberOf(map, asText(key));
    return { cases: cases.slice(0, 1).map((one) => ({ ...one, when: true })), whole, isNull: false };
  };
  const members = derivedList((soleTermOf(map) as MapTerm).keys(), present, fits);
  const ifNone = check(ABSENT_VALUE);
  const part = (key: keyof PatternResult): Formula =>
    or(
      some(members, (member) => check(member)[key]),
      and(ifNone[key], not(hasItems(members))),
    );
  return { fails: part('fails'), skips: part('skips'), isUnmet: part('isUnmet') };
}
