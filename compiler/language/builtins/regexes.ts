/** Testing a text against a pattern, and reading the match. */
import type { AST } from '@eslint-community/regexpp';
import { ts } from 'ts-morph';
import { failureOf, Regex } from '#k8s/values';
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { COUNT, listOf, STRING, type IrType } from '../ir/type.js';
import { whenOf } from '../lower/kinds.js';
import type { Lowering } from '../lower/lowering.js';
import { refusals } from '../lower/refusal.js';
import { iteratorOver } from '../lower/sequences.js';
import { requireTerm, withOperands } from '../lower/terms.js';
import { textOf } from '../lower/text.js';
import {
  boolean,
  isKnown,
  item,
  known,
  labelled,
  record,
  sequence,
  term,
  UNDEFINED,
  type ArrayValue,
  type CelTerm,
  type KnownValue,
  type JsValue,
  type LeafValue,
} from '../lower/value.js';
import {
  canMatchEmpty,
  descendantsOf,
  groupsOf,
  hasAssertion,
  isAnchoredAt,
  matchesOnlyDigits,
} from './regex-analysis.js';
import { holdsForEveryText, searchFor } from './regex-automaton.js';
import { groupRecipe, isWholeText } from './regex-groups.js';
import { withNeighboursMatched, withoutLookarounds } from './regex-lookarounds.js';
import { parseRegex, toRe2, type RegexUse } from './regex-syntax.js';
import { methodTable, type BuiltinMethod } from './table.js';

const UNKNOWN_PART: JsValue = { kind: 'unavailable', refusal: refusals.partOfMatch() };

function typeOfMatch(node: AST.Pattern | AST.CapturingGroup): IrType {
  return [{ kind: 'string', isDigits: matchesOnlyDigits(node), isNotEmpty: !canMatchEmpty(node) }];
}

export function regexOf(value: JsValue): RegExp | undefined {
  return isKnown(value) && value.value instanceof RegExp ? value.value : undefined;
}

/** The RE2 for a pattern. Its look-arounds are left out, so `matches` has to be asked first. */
export function patternOf(cx: Lowering, regex: RegExp, use: RegexUse): Expr {
  return ir.text(toRe2(withoutLookarounds(regex).core, use, (refusal) => cx.refuse(refusal)));
}

/** The patterns that each function has tested something against so far. */
const testedPatterns = new WeakMap<Lowering, Map<string, RegExp>>();

/** Whether a test that led here has shown that the whole of `text` matches the pattern `source`. */
export function isKnownToMatch(cx: Lowering, text: Expr, source: string): boolean {
  return [...(testedPatterns.get(cx)?.values() ?? [])].some((regex) => {
    const { core } = withoutLookarounds(regex);
    if (/[imv]/.test(regex.flags) || withNeighboursMatched(core) || !cx.facts.decide(matches(cx, text, regex)))
      return false;
    const sources = [searchFor(core.source), source];
    return holdsForEveryText({ flags: core.flags.replace(/[gd]/g, ''), sources, holds: ([, wider]) => wider!.matches });
  });
}

export function matches(cx: Lowering, text: Expr, regex: RegExp): Expr {
  const { core, conditions } = withoutLookarounds(regex);
  const tests = conditions.map(({ pattern, isNegated }) => {
    const test = matches(cx, text, pattern);
    return isNegated ? ir.not(test) : test;
  });
  const test = ir.and(...tests, ir.method(text, 'matches', patternOf(cx, withNeighboursMatched(core) ?? core, 'test')));
  testedPatterns.set(cx, (testedPatterns.get(cx) ?? new Map<string, RegExp>()).set(String(regex), regex));
  return test;
}

export function everyMatch(cx: Lowering, text: Expr, regex: RegExp): CelTerm {
  const type = typeOfMatch(parseRegex(regex));
  return term(
    ir.method(text, 'findAll', patternOf(cx, regex, 'find')),
    listOf(() => type),
  );
}

/** RE2 skips an empty match that follows another match, and JavaScript does not. */
function canListMatches(cx: Lowering, regex: RegExp): boolean {
  return cx.attempt(() => patternOf(cx, regex, 'find')) !== undefined && !canMatchEmpty(parseRegex(regex));
}

/** Matches that RE2 would list otherwise than JavaScript. The array can be tested for being there, but not read. */
function unlistedMatches(cx: Lowering): JsValue {
  const help =
    'make the pattern match at least one character, without look-arounds or the flag `m`: `text.match(/a+/g)?.length`';
  const body = (): never =>
    cx.refuse(refusals.regex("list of this pattern's matches that agrees with JavaScript's", help));
  return sequence([
    {
      kind: 'each',
      range: term(
        ir.list([]),
        listOf(() => STRING),
      ),
      body,
    },
  ]);
}

/** `text.match(regex)` */
export function matched(cx: Lowering, text: Expr, regex: RegExp): JsValue {
  const found = (): JsValue => {
    if (!regex.global) return firstMatch(cx, text, regex);
    return canListMatches(cx, regex) ? everyMatch(cx, text, regex) : unlistedMatches(cx);
  };
  return cx.branch(matches(cx, text, regex), found, () => known(null));
}

/** `text.matchAll(regex)` */
export function matchedEach(cx: Lowering, text: Expr, regex: RegExp): JsValue {
  if (!regex.global) return cx.raise();
  if (!canListMatches(cx, regex)) return iteratorOver(cx, unlistedMatches(cx));
  const body = (match: CelTerm): ArrayValue['parts'] => [item(matchArray(cx, regex, match))];
  const all = sequence([{ kind: 'each', range: everyMatch(cx, text, regex), hints: ['match'], body }]);
  const hasConditions = withoutLookarounds(regex).conditions.length > 0;
  return iteratorOver(
    cx,
    hasConditions
      ? cx.branch(
          matches(cx, text, regex),
          () => all,
          () => known([]),
        )
      : all,
  );
}

/** The first match, in a text that is known to have one. */
export function firstMatch(cx: Lowering, text: Expr, regex: RegExp): ArrayValue {
  const { core, conditions } = withoutLookarounds(regex);
  const wider = conditions.length === 0 ? withNeighboursMatched(core) : undefined;
  if (wider) {
    const { parts, matchMembers } = firstMatch(cx, text, wider);
    return { ...sequence(parts.slice(1)), matchMembers: new Map(matchMembers).set('index', UNKNOWN_PART) };
  }
  const pattern = cx.attempt(() => patternOf(cx, regex, 'find'));
  const type = typeOfMatch(parseRegex(core));
  const match = pattern && term(isWholeText(parseRegex(core)) ? text : ir.method(text, 'find', pattern), type);
  return matchArray(cx, regex, match, text);
}

/** @param text The text that was searched, unless this is one of several matches in it. */
export function matchArray(cx: Lowering, regex: RegExp, match: CelTerm | undefined, text?: Expr): ArrayValue {
  const groups = groupsOf(parseRegex(regex));
  const values = groups.map((group) => (match ? groupOf(cx, regex, group, match.expr, text) : UNKNOWN_PART));
  const named = groups.flatMap(({ name }, i) => (name === null ? [] : [[name, labelled(values[i]!, name)] as const]));
  const members = new Map<string, JsValue>([
    ['groups', named.length > 0 ? record(named) : UNDEFINED],
    ['index', match && text ? term(positionOfMatch(cx, text, regex), COUNT) : UNKNOWN_PART],
    ['input', text ? term(text, STRING) : UNKNOWN_PART],
    ['indices', regex.hasIndices ? UNKNOWN_PART : UNDEFINED],
  ]);
  return { ...sequence([match ?? UNKNOWN_PART, ...values].map(item)), matchMembers: members };
}

function groupOf(cx: Lowering, regex: RegExp, group: AST.CapturingGroup, match: Expr, text?: Expr): JsValue {
  const { core } = withoutLookarounds(regex);
  const lookarounds = descendantsOf(parseRegex(regex)).filter(({ type }) => type === 'Assertion');
  const hidden = new Set(lookarounds.flatMap(groupsOf).map(({ start }) => start));
  const kept = groupsOf(parseRegex(regex)).filter(({ start }) => !hidden.has(start));
  const number = kept.findIndex(({ start }) => start === group.start) + 1;
  const recipe = number > 0 ? groupRecipe(core, number, text !== undefined) : undefined;
  if (!recipe) return { kind: 'unavailable', refusal: refusals.unclearGroup(group.raw) };
  const subject = recipe.readsMatch || !text ? match : text;
  const pattern = (source: string): Expr => patternOf(cx, new RegExp(source, regex.flags), 'find');
  const value = term(recipe.text(subject, pattern), typeOfMatch(group));
  return cx.branch(
    recipe.isPresent(subject, pattern),
    () => value,
    () => UNDEFINED,
  );
}

/** Where the first match starts, in a text that is known to have one. */
export function positionOfMatch(cx: Lowering, text: Expr, regex: RegExp): Expr {
  const pattern = parseRegex(withoutLookarounds(regex).core);
  const re2 = patternOf(cx, regex, 'find');
  const match = ir.method(text, 'find', re2);
  if (isAnchoredAt(pattern, '^')) return ir.int(0);
  // Older servers fail to search an empty string.
  if (!hasAssertion(pattern) && !canMatchEmpty(pattern)) return ir.method(text, 'indexOf', match);
  const upToItsEnd = isAnchoredAt(pattern, '$')
    ? text
    : ir.method(text, 'find', ir.text(`^(?s:.*?)(?:${ir.textOf(re2)!})`));
  return ir.binary(ir.size(upToItsEnd), '-', ir.size(match));
}

/** Whether a method is called right on `/…/` or `new RegExp(…)`, so that no other search sees the position that it leaves. */
function isMadeForThisCall(methodName: ts.Node | undefined): boolean {
  let receiver: ts.Node | undefined =
    methodName && ts.isPropertyAccessExpression(methodName.parent) ? methodName.parent.expression : undefined;
  while (receiver && ts.isParenthesizedExpression(receiver)) receiver = receiver.expression;
  return receiver !== undefined && (ts.isRegularExpressionLiteral(receiver) || ts.isNewExpression(receiver));
}

/** A method that takes one text. */
function onText(
  native: 'test' | 'exec',
  lower: (cx: Lowering, text: Expr, regex: RegExp) => JsValue,
): BuiltinMethod<KnownValue> {
  return (cx, { value }, text = UNDEFINED) => {
    const { source, flags, global, sticky } = value as RegExp;
    if ((global || sticky) && !isMadeForThisCall(cx.nodes.at(-1))) {
      const flag = global ? 'g' : 'y';
      cx.refuse(
        refusals.mutation(
          `with the flag \`${flag}\` this changes where the next search starts`,
          `drop the \`${flag}\``,
        ),
      );
    }
    const regex = (): RegExp => new RegExp(source, flags.replace('g', ''));
    return withOperands(cx, [text], ([leaf]) => {
      const subject = textOf(cx, leaf!);
      return isKnown(subject)
        ? known(regex()[native](subject.value as string))
        : lower(cx, requireTerm(cx, subject).expr, regex());
    });
  };
}

export const regexMethods = methodTable<KnownValue>({
  test: onText('test', (cx, text, regex) => boolean(matches(cx, text, regex))),
  exec: onText('exec', matched),
});

/** `matchesRe2(text, pattern)` from vapc, which throws for what is no string. */
export function matchedByRe2(cx: Lowering, text: JsValue = UNDEFINED, pattern: JsValue = UNDEFINED): JsValue {
  const asString = (leaf: LeafValue, next: (string: CelTerm) => JsValue): JsValue =>
    whenOf(
      cx,
      leaf,
      ['string'],
      (string) => next(requireTerm(cx, string)),
      () => cx.raise(),
    );
  return withOperands(cx, [text, pattern], ([subject, source]) =>
    asString(source!, (re2) => {
      const constant = ir.textOf(re2.expr);
      const fault = constant === undefined ? undefined : failureOf(() => Regex.compile(constant));
      if (fault !== undefined) cx.refuse(refusals.invalidConstant(fault));
      if (constant === undefined && cx.nodes.some(ts.isTryStatement))
        cx.refuse(
          refusals.unsupported(
            'catching what `matchesRe2` throws',
            'call it outside `try`: a pattern that is not valid is an error',
          ),
        );
      return asString(subject!, ({ expr }) => boolean(ir.method(expr, 'matches', re2.expr)));
    }),
  );
}
