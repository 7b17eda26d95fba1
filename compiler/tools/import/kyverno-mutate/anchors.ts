/** The anchors of a `patchStrategicMerge`: when the patch applies, and what is left of it to merge. */
import { isJsonObject, stringifyJson, type Json, type JsonObject } from '#base';
import { Untranslatable } from '../format.js';
import { passes, PatternMatcher } from '../kyverno/pattern.js';
import { hasItems, some } from '../kyverno/symbolic/lists.js';
import { and, not, or, type Formula } from '../kyverno/symbolic/logic.js';
import { isScalar, printed } from '../kyverno/symbolic/scalars.js';
import { holdsOf, memberOf, usedAs, valueOf, type SymbolicValue } from '../kyverno/symbolic/values.js';
import type { VariableScope } from '../kyverno/variables.js';

/** `''` is the condition `(key)`, `<` the global condition, and `+` adds what is absent. */
type PatchAnchor = '' | '<' | '+';

export function patchAnchorOf(written: string): { readonly anchor?: PatchAnchor; readonly key: string } {
  const [, anchor, key = written] = /^([+<=X^]?)\((.+)\)$/.exec(written.trim()) ?? [];
  if (anchor && !'+<'.includes(anchor))
    throw new Untranslatable(
      `the anchor of \`${written}\` has no meaning in a mutation`,
      'correct it, and import it again',
    );
  return { anchor: anchor as PatchAnchor | undefined, key };
}

export function hasAnchor(patch: Json, ...anchors: PatchAnchor[]): boolean {
  if (!isJsonObject(patch)) return Array.isArray(patch) && patch.some((item) => hasAnchor(item, ...anchors));
  return Object.entries(patch).some(
    ([key, inner]) => anchors.includes(patchAnchorOf(key).anchor!) || hasAnchor(inner, ...anchors),
  );
}

const addsOnly = (patch: Json): boolean =>
  isJsonObject(patch) && Object.keys(patch).some((key) => patchAnchorOf(key).anchor === '+');

/** Whether the conditions hold that decide on all of `patch`. One in a list's item picks items, unless it is global. */
export function conditionsHold(patch: Json, value: SymbolicValue, scope: VariableScope): Formula {
  if (!hasAnchor(patch, '', '<')) return true;
  if (Array.isArray(patch))
    return and(...patch.filter((item) => hasAnchor(item, '<')).map((item) => someItemFits(item, value, scope)));
  return and(
    ...Object.entries(patch as JsonObject).map(([written, inner]) => {
      const { anchor, key } = patchAnchorOf(written);
      const member = memberOf(value, key);
      if (anchor === '+' && hasAnchor(inner, '', '<')) throw new Untranslatable(`\`${written}\` holds a condition`);
      if (anchor === undefined || anchor === '+') return conditionsHold(inner, member, scope);
      return and(not(member.isNull), addsOnly(inner) || fits(member, inner, scope));
    }),
  );
}

function someItemFits(item: Json, value: SymbolicValue, scope: VariableScope): Formula {
  if (hasAnchor(item, ''))
    throw new Untranslatable(
      'an item of a list has both a condition and a global condition',
      'give each a rule of its own',
    );
  return holdsOf(
    usedAs(value, 'list'),
    (list) =>
      list?.family === 'list' &&
      or(
        some(list, (one) => conditionsHold(item, one, scope)),
        not(hasItems(list)),
      ),
  );
}

/** Here Kyverno compares scalars as texts, so `1` fits `'1'`. */
function fits(member: SymbolicValue, pattern: Json, scope: VariableScope): Formula {
  const matcher = new PatternMatcher(scope);
  if (isJsonObject(pattern) || Array.isArray(pattern)) return passes(matcher.match(member, pattern));
  return holdsOf(
    member,
    (term) =>
      term !== null &&
      passes(
        matcher.match(
          valueOf(isScalar(term) ? printed(term) : term),
          typeof pattern === 'string' ? pattern : stringifyJson(pattern),
        ),
      ),
  );
}

/** The patch without its conditions. Kyverno also drops each map that is empty, or becomes so. */
export function withoutConditions(patch: Json): Json | undefined {
  if (Array.isArray(patch)) {
    if (patch.filter((item) => hasAnchor(item, '', '<', '+')).length > 1)
      throw new Untranslatable(
        'two items of one list have anchors, and Kyverno then drops the wrong ones',
        'give each a rule of its own',
      );
    // An item with a condition keeps it, since it picks the items to merge into.
    const kept = (item: Json): Json | undefined =>
      hasAnchor(item, '<') ? undefined : hasAnchor(item, '') ? item : withoutConditions(item);
    const items = patch.map(kept).filter((item) => item !== undefined);
    return items.length === 0 && patch.length > 0 ? undefined : items;
  }
  if (!isJsonObject(patch)) return patch;
  const entries = Object.entries(patch).flatMap(([written, inner]) => {
    const { anchor, key } = patchAnchorOf(written);
    const rest = withoutConditions(inner);
    if (rest === undefined) return [];
    if (anchor === undefined || anchor === '+') return [[written, rest] as const];
    if (addsOnly(inner)) return [[key, rest] as const];
    if (isJsonObject(rest) || Array.isArray(rest))
      throw new Untranslatable(
        `the condition \`${written}\` holds a map or a list, which Kyverno also merges into the object`,
        'put the anchor on a scalar, or use a precondition',
      );
    return [];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** A value that is set as a whole. */
export function withoutAnchors(patch: Json): Json {
  if (Array.isArray(patch)) {
    if (hasAnchor(patch, '', '+'))
      throw new Untranslatable(
        'it has an anchor in a list that Kyverno replaces as a whole',
        'use `foreach` with `patchesJson6902`',
      );
    return patch.map(withoutAnchors);
  }
  if (!isJsonObject(patch)) return patch;
  if (Object.keys(patch).some((key) => key.startsWith('$')))
    throw new Untranslatable('it has a directive inside a value that is set as a whole');
  return Object.fromEntries(
    Object.entries(patch).map(([written, inner]) => [patchAnchorOf(written).key, withoutAnchors(inner)]),
  );
}
