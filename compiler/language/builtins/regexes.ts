/** What regular expressions do. CEL can test for a match and find its text, but has no groups and no replacement. */
import type { AST } from '@eslint-community/regexpp';
import { ts } from 'ts-morph';
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { template } from '../ir/template.js';
import { listOf, STRING } from '../ir/type.js';
import type { Lowering } from '../lower/lowering.js';
import { refusals } from '../lower/refusal.js';
import { requireTerm, withOperands } from '../lower/terms.js';
import { textOf } from '../lower/text.js';
import {
  boolean,
  isKnown,
  item,
  known,
  sequence,
  term,
  UNDEFINED,
  type KnownValue,
  type JsValue,
} from '../lower/value.js';
import { canMatchEmpty, hasAssertion } from './regex-analysis.js';
import { parseRegex, toRe2, type RegexUse } from './regex-syntax.js';
import { methodTable, type BuiltinMethod } from './table.js';

/** A class with more characters than this is not written out as one `replace` each. */
const LARGEST_CLASS = 16;

export function regexOf(value: JsValue): RegExp | undefined {
  return isKnown(value) && value.value instanceof RegExp ? value.value : undefined;
}

function patternOf(cx: Lowering, regex: RegExp, use: RegexUse): Expr {
  return ir.text(toRe2(regex, use, (refusal) => cx.refuse(refusal)));
}

export function matches(cx: Lowering, text: Expr, regex: RegExp): Expr {
  return ir.method(text, 'matches', patternOf(cx, regex, 'test'));
}

/** Matches that RE2 would list otherwise than JavaScript. The array can be tested for being there, but not read. */
function unlistedMatches(cx: Lowering): JsValue {
  const help = 'make the pattern match at least one character, without the flag `m`; or use `test`';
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

const match = (values: readonly JsValue[]): JsValue => ({ ...sequence(values.map(item)), isMatch: true });

/** `text.match(regex)`. Of a single match only its text can be used. */
export function matched(cx: Lowering, text: Expr, regex: RegExp): JsValue {
  const found = (): JsValue => {
    const unknown: JsValue = { kind: 'unavailable', refusal: refusals.partOfMatch() };
    const pattern = cx.attempt(() => patternOf(cx, regex, 'find'));
    if (regex.global) {
      // RE2 skips an empty match that follows another match, and JavaScript does not.
      if (!pattern || canMatchEmpty(parseRegex(regex))) return unlistedMatches(cx);
      return term(
        ir.method(text, 'findAll', pattern),
        listOf(() => STRING),
      );
    }
    const groups = new RegExp(`${regex.source}|`, regex.flags).exec('')!.length - 1;
    return match([
      pattern ? term(ir.method(text, 'find', pattern), STRING) : unknown,
      ...Array<JsValue>(groups).fill(unknown),
    ]);
  };
  return cx.branch(matches(cx, text, regex), found, () => known(null));
}

/** The texts that a pattern matches, if it is a fixed text or one small class. */
export function literalsOf(regex: RegExp): string[] | undefined {
  const [only, ...others] = parseRegex(regex).alternatives;
  if (!only || others.length > 0 || regex.ignoreCase || regex.sticky || only.elements.length === 0) return undefined;
  const spelled = (nodes: readonly AST.Node[]): string[] | undefined =>
    nodes.length > 0 && nodes.every((node) => node.type === 'Character')
      ? nodes.map(({ value }) => String.fromCodePoint(value))
      : undefined;
  const [first] = only.elements;
  const isClass = only.elements.length === 1 && first?.type === 'CharacterClass' && !first.negate;
  const whole = spelled(only.elements)?.join('');
  const texts =
    isClass && first.elements.length <= LARGEST_CLASS ? spelled(first.elements) : whole ? [whole] : undefined;
  return texts?.some((text) => /\p{Surrogate}/u.test(text)) ? undefined : texts;
}

export function replacedByRegex(cx: Lowering, text: Expr, regex: RegExp, replacement: Expr): Expr {
  const pattern = parseRegex(regex);
  const { alternatives } = pattern;
  const anchors = alternatives.length === 1 && !regex.multiline ? alternatives[0]!.elements : [];
  const isAnchor = (node: AST.Element | undefined, kind: string): boolean =>
    node?.type === 'Assertion' && node.kind === kind;
  const [atStart, atEnd] = [isAnchor(anchors[0], 'start'), isAnchor(anchors.at(-1), 'end')];
  const literals = literalsOf(regex);
  const added = ir.textOf(replacement);
  if (
    literals &&
    regex.global &&
    (literals.length === 1 || literals.slice(1).every((each) => added?.includes(each) === false))
  ) {
    return literals.reduce((result, each) => ir.method(result, 'replace', ir.text(each), replacement), text);
  }
  const isSingle = !regex.global || atStart || (atEnd && !canMatchEmpty(pattern));
  if (!isSingle || (hasAssertion(pattern) && !atStart && !atEnd)) {
    return cx.refuse(
      refusals.regex('replacement of every match', 'use `replaceAll` with a string, or `split` and `join`'),
    );
  }
  const found = ir.method(text, 'find', patternOf(cx, regex, 'find'));
  const rest = atStart
    ? template`${text}.substring(size(${found}))`
    : template`${text}.substring(0, size(${text}) - size(${found}))`;
  if (added === '' && (atStart || atEnd)) return rest;
  const replaced = atStart
    ? ir.binary(replacement, '+', rest)
    : atEnd
      ? ir.binary(rest, '+', replacement)
      : ir.method(text, 'replace', found, replacement, ir.int(1));
  return ir.conditional(matches(cx, text, regex), replaced, text);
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
