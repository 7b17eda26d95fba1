/** The body of a rule's `validate`: `deny`, `pattern`, `anyPattern` or `foreach`. */
import { valueAt, type Json, type JsonObject } from '#base';
import { Untranslatable } from '../format.js';
import { conditionsOf } from './conditions.js';
import { malformed, objectAt, objectsAt, requireKnownKeys, textAt } from './fields.js';
import { passes, PatternMatcher } from './pattern.js';
import { itemAt, some } from './symbolic/lists.js';
import { and, not, or, type Formula } from './symbolic/logic.js';
import { fixedList, holdsOf, usedAs, valueOf, type ListTerm, type SymbolicValue } from './symbolic/values.js';
import type { VariableScope } from './variables.js';

/** Where `fails` holds, Kyverno reports an error, and `violates` means nothing. */
export interface ValidationResult {
  readonly violates: Formula;
  readonly fails: Formula;
  /** Set if `violates` is known to be false there. */
  readonly isExclusive?: boolean;
}

export interface ValidationSetting {
  readonly scope: VariableScope;
  /** What a pattern is matched against. */
  readonly target: SymbolicValue;
  /** The number of `foreach`es around it. */
  readonly depth: number;
  /** Whether an error has another effect than a violation. */
  readonly tellsErrorsApart: boolean;
}

const NOTHING: ValidationResult = { violates: false, fails: false };

export function validationOf(body: JsonObject, setting: ValidationSetting): ValidationResult {
  const deny = objectAt(body, 'deny');
  if (deny) {
    requireKnownKeys(deny, '`deny`', 'conditions');
    const { holds, fails } = conditionsOf(deny['conditions'], setting.scope);
    return { violates: holds, fails };
  }
  if (body['pattern'] != null) return patternsOf([body['pattern']], setting);
  if (body['anyPattern'] != null)
    return patternsOf(objectsAt(body, 'anyPattern'), { ...setting, tellsErrorsApart: false });
  const loops = objectsAt(body, 'foreach');
  if (loops.length === 0) throw malformed('it has no `pattern`, `anyPattern`, `deny` or `foreach`');
  // The first loop that does not pass decides.
  return loops
    .map((loop) => loopOf(loop, setting))
    .reduceRight((later, first) => ({
      violates: or(first.violates, and(not(first.fails), later.violates)),
      isExclusive: true,
      fails: or(first.fails, and(not(first.violates), later.fails)),
    }));
}

/** One pattern that passes is enough. If none does, one that fails is a violation, and one that is skipped is not. */
function patternsOf(
  patterns: readonly Json[],
  { scope, target, tellsErrorsApart }: ValidationSetting,
): ValidationResult {
  const matcher = new PatternMatcher(scope);
  const substituted = patterns.map((pattern) => matcher.substitute(pattern));
  if (target.isNull === true) return { violates: false, fails: matcher.error };
  const results = substituted.map((pattern) => matcher.match(target, pattern));
  const mayErr = matcher.mayLackAnchor && substituted.some(canFailBesideAnchor);
  if (mayErr) scope.records.differences.add('absent-anchor');
  if (mayErr && tellsErrorsApart)
    throw new Untranslatable(
      "where the key of an anchor is absent, Kyverno reports this pattern's failure as an error, and may let it pass",
    );
  const canSkip = results.length > 1 && results.some(({ skips }) => skips !== false);
  const failures = results.map(({ fails }) => fails);
  const violates = canSkip
    ? and(or(...failures), ...results.map((result) => not(passes(result))))
    : results.length > 0 && and(...failures);
  return { violates, fails: matcher.error };
}

/** False if the pattern is one chain of keys down to its anchors, since it then fails only where they are present. */
function canFailBesideAnchor(pattern: Json): boolean {
  if (Array.isArray(pattern)) return canFailBesideAnchor(pattern[0] ?? null);
  const entries = Object.entries((typeof pattern === 'object' && pattern) || {}) as [string, Json][];
  if (entries.some(([key]) => key.startsWith('(')))
    return entries.some(([, inner]) =>
      /"\^?\(/.test(JSON.stringify(inner, (_, one: unknown) => (typeof one === 'bigint' ? 0 : one))),
    );
  return entries.length > 1 || entries.some(([, inner]) => canFailBesideAnchor(inner));
}

function loopOf(loop: JsonObject, outer: ValidationSetting): ValidationResult {
  requireKnownKeys(loop, '`foreach`', 'list elementScope context preconditions pattern anyPattern deny foreach');
  const elementScope = valueAt(loop, ['elementScope']);
  const ofElement = (element: SymbolicValue): ValidationResult => {
    if (element.isNull === true) return NOTHING;
    const hasPattern = (loop['pattern'] ?? loop['anyPattern']) != null;
    const value = hasPattern && elementScope !== false ? usedAs(element, 'map') : element;
    const isMap = value.cases.map(({ term }) => term.family === 'map');
    if (
      (hasPattern || elementScope === true) &&
      isMap.includes(false) &&
      (isMap.includes(true) || elementScope === true)
    )
      throw new Untranslatable('its `foreach` needs elements that are maps, and they may be something else');
    const scope = outer.scope.withElement(value, outer.depth).withContext(objectsAt(loop, 'context'));
    const target = elementScope !== false && !isMap.includes(false) ? value : outer.target;
    const preconditions = conditionsOf(loop['preconditions'], scope);
    const body = validationOf(loop, { scope, target, depth: outer.depth + 1, tellsErrorsApart: true });
    const fails = or(preconditions.fails, and(preconditions.holds, body.fails));
    const isThere = not(element.isNull);
    return { violates: and(isThere, not(fails), preconditions.holds, body.violates), fails: and(isThere, fails) };
  };
  // A list that cannot be evaluated is skipped, and a value that is no list is one element.
  const listed = outer.scope.query(textAt(loop, 'list') ?? '');
  const ofList = (test: (list: ListTerm) => Formula): Formula =>
    and(
      not(listed.fails),
      holdsOf(
        usedAs(listed.value, 'list'),
        (term) => term !== null && test(term.family === 'list' ? term : fixedList([valueOf(term)])),
      ),
    );
  const violates = ofList((list) => some(list, (element) => ofElement(element).violates));
  // Kyverno passes over an error, unless it is in the last element.
  const lastFails = ofList(
    (list) => some(list, (element) => ofElement(element).fails) !== false && ofElement(itemAt(list, -1)).fails,
  );
  return { violates, fails: and(lastFails, not(violates)), isExclusive: true };
}
