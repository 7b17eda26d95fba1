/** `replace` and `replaceAll`: what is put in the place of a match. */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { template } from '../ir/template.js';
import { listOf, STRING } from '../ir/type.js';
import { parametersOf } from '../lower/calls.js';
import { orElse } from '../lower/kinds.js';
import type { Lowering } from '../lower/lowering.js';
import { readMember } from '../lower/members.js';
import { refusals } from '../lower/refusal.js';
import { eachOf, flatMapParts, itemsIn } from '../lower/sequences.js';
import { requireTerm } from '../lower/terms.js';
import { concatenated, joined, textOf } from '../lower/text.js';
import {
  is,
  isKnown,
  item,
  known,
  type ArrayPart,
  leavesOf,
  term,
  UNDEFINED,
  type ArrayValue,
  type CelTerm,
  type JsValue,
  type UnavailableValue,
} from '../lower/value.js';
import { chunksOf, replacedByRegex, replacesOnce } from './regex-replacing.js';
import { firstMatch, matchArray, matches, regexOf } from './regexes.js';
import type { BuiltinMethod } from './table.js';

const THE_MATCH: UnavailableValue = {
  kind: 'unavailable',
  refusal: refusals.unsupported(
    'reading the match of a fixed text in a replacement',
    'search with a pattern: `text.replace(/-/g, (match) => match + match)`',
  ),
};

/** What has a meaning of its own in a replacement text, such as `$1`. */
const PLACEHOLDER = /(\$(?:[$&`']|\d\d?|<[^>]*>))/;

const exprOf = (cx: Lowering, value: JsValue): Expr => requireTerm(cx, textOf(cx, value)).expr;

export function replacing(count: 'first' | 'all'): BuiltinMethod<CelTerm> {
  return (cx, text, sought = UNDEFINED, given = UNDEFINED) => {
    const regex = regexOf(sought);
    if (!regex && leavesOf(sought).some(regexOf))
      return cx.use(sought, (leaf) => replacing(count)(cx, text, leaf, given));
    if (regex && count === 'all' && !regex.global) return cx.raise();
    const replacedBy = (replacement: Expr): CelTerm => {
      if (regex) return term(replacedByRegex(cx, text.expr, regex, replacement), STRING);
      const limit = count === 'first' ? [ir.int(1)] : [];
      return term(ir.method(text.expr, 'replace', exprOf(cx, sought), replacement, ...limit), STRING);
    };
    const isFunction = given.kind === 'closure' || (isKnown(given) && typeof given.value === 'function');
    const written = isFunction ? undefined : ir.textOf(exprOf(cx, given));
    if (written !== undefined && !PLACEHOLDER.test(written)) return replacedBy(ir.text(written));
    if (!isFunction && written === undefined) {
      const fixed = regex || count === 'all' ? undefined : ir.textOf(exprOf(cx, sought));
      return replacedBy(
        fixed ? filledInLater(exprOf(cx, given), text.expr, ir.text(fixed)) : cx.refuse(refusals.placeholder()),
      );
    }
    const replacementFor = (match?: ArrayValue): JsValue =>
      textOf(cx, written === undefined ? cx.call(given, argumentsFor(cx, given, match)) : filledIn(cx, written, match));
    const readsMatch = written !== undefined || leavesOf(given).some((leaf) => parametersOf(cx, leaf)?.length !== 0);
    if (regex && readsMatch && !replacesOnce(regex)) return eachReplaced(cx, text.expr, regex, replacementFor);

    // A function runs, and can throw, only if there is a match.
    const isFound = regex ? matches(cx, text.expr, regex) : ir.method(text.expr, 'contains', exprOf(cx, sought));
    const isOnce = regex ? replacesOnce(regex) : count === 'first';
    const replaced = (): JsValue => {
      const match = regex && isOnce ? firstMatch(cx, text.expr, regex) : undefined;
      const replacement = isOnce ? replacementFor(match) : cx.readOnly(replacementFor);
      return cx.use(replacement, (leaf) => replacedBy(requireTerm(cx, leaf).expr));
    };
    return cx.branch(isFound, replaced, () => text);
  };
}

/** A global `replace` in which each match gets a text of its own. */
function eachReplaced(
  cx: Lowering,
  text: Expr,
  regex: RegExp,
  replacementFor: (match: ArrayValue) => JsValue,
): JsValue {
  const { chunks, matchIn, pieceIn, rest } = chunksOf(cx, text, regex);
  const replaced = (chunk: JsValue): ArrayPart[] => {
    const { expr } = requireTerm(cx, chunk);
    const replacement = cx.readOnly(() => replacementFor(matchArray(cx, regex, term(matchIn(expr), STRING))));
    return [item(concatenated(cx, [term(pieceIn(expr), STRING), replacement]))];
  };
  const parts = flatMapParts(
    cx,
    [
      eachOf(
        term(
          chunks,
          listOf(() => STRING),
        ),
      ),
    ],
    replaced,
    ['chunk'],
  );
  return concatenated(cx, [joined(cx, parts, known('')), term(rest, STRING)]);
}

/** A replacement from the request, which may turn out to hold placeholders, for the first `sought` in `text`. */
function filledInLater(replacement: Expr, text: Expr, sought: Expr): Expr {
  const sides = template`${text}.split(${sought}, 2)`;
  return template`${replacement}.findAll(r'(?s)\$?.').map(part, part == '$$' ? '$' : part == '$&' ? ${sought} :
    part == ${ir.text('$`')} ? ${sides}[0] : part == "$'" ? ${sides}[size(${sides}) - 1] : part).join()`;
}

function argumentsFor(cx: Lowering, replacer: JsValue, match: ArrayValue | undefined): JsValue[] {
  if (match) {
    const members = ['index', 'input', 'groups'].map((name) => match.matchMembers!.get(name)!);
    return [...itemsIn(match.parts)!, ...members.filter((member) => !is(member, undefined))];
  }
  const parameters = leavesOf(replacer).flatMap((leaf) => parametersOf(cx, leaf) ?? []);
  if (parameters.some(({ dotDotDotToken }) => dotDotDotToken)) cx.refuse(THE_MATCH.refusal);
  return Array<JsValue>(Math.max(1, parameters.length)).fill(THE_MATCH);
}

/** A replacement text with its placeholders filled in. */
function filledIn(cx: Lowering, written: string, match: ArrayValue | undefined): JsValue {
  const valueOf = (placeholder: string): JsValue => {
    if (placeholder === '$$') return known('$');
    if (!match) return THE_MATCH;
    const [values, groups] = [itemsIn(match.parts)!, match.matchMembers!.get('groups')!];
    if (placeholder === '$&') return values[0]!;
    const isNamed = placeholder.startsWith('$<') && !is(groups, undefined);
    const number = Number(placeholder.slice(1));
    const group = isNamed ? readMember(cx, groups, known(placeholder.slice(2, -1))) : number > 0 && values[number];
    return group ? orElse(cx, group, () => known('')) : cx.refuse(refusals.placeholder());
  };
  return concatenated(
    cx,
    written.split(PLACEHOLDER).map((piece, i) => (i % 2 === 0 ? known(piece) : valueOf(piece))),
  );
}
