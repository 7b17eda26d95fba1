/** `replace` and `replaceAll`: what is put in the place of a match. */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { STRING } from '../ir/type.js';
import { parametersOf } from '../lower/calls.js';
import { orElse } from '../lower/kinds.js';
import type { Lowering } from '../lower/lowering.js';
import { readMember } from '../lower/members.js';
import { refusals } from '../lower/refusal.js';
import { itemsIn } from '../lower/sequences.js';
import { requireTerm } from '../lower/terms.js';
import { concatenated, textOf } from '../lower/text.js';
import {
  is,
  isKnown,
  known,
  leavesOf,
  term,
  UNDEFINED,
  type ArrayValue,
  type CelTerm,
  type JsValue,
  type UnavailableValue,
} from '../lower/value.js';
import { replacedByRegex, replacesOnce } from './regex-replacing.js';
import { firstMatch, matches, regexOf } from './regexes.js';
import type { BuiltinMethod } from './table.js';

const THE_MATCH: UnavailableValue = {
  kind: 'unavailable',
  refusal: refusals.unsupported(
    'reading each match in a replacement',
    "take the text apart and join it again: `text.split('-').map((part) => part.toUpperCase()).join('-')`",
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
    const written = isFunction ? undefined : (ir.textOf(exprOf(cx, given)) ?? cx.refuse(refusals.placeholder()));
    if (written !== undefined && !PLACEHOLDER.test(written)) return replacedBy(ir.text(written));

    // A function runs, and can throw, only if there is a match.
    const isFound = regex ? matches(cx, text.expr, regex) : ir.method(text.expr, 'contains', exprOf(cx, sought));
    const replaced = (): JsValue => {
      const match = regex && replacesOnce(regex) ? firstMatch(cx, text.expr, regex) : undefined;
      const result =
        written === undefined ? cx.call(given, argumentsFor(cx, given, match)) : filledIn(cx, written, match);
      return cx.use(textOf(cx, result), (leaf) => replacedBy(requireTerm(cx, leaf).expr));
    };
    return cx.branch(isFound, replaced, () => text);
  };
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
