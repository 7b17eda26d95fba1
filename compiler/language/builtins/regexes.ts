/** What regular expressions do. CEL can test for a match and find its text, but has no groups and no replacement. */
import type { AST } from '@eslint-community/regexpp';
import type { Expr } from '../../cel/ast.js';
import * as ir from '../ir/build.js';
import { template } from '../ir/template.js';
import { listOf, STRING } from '../ir/type.js';
import type { Lowering } from '../lower/lowering.js';
import { refusals } from '../lower/refusal.js';
import { requireTerm, withOperands } from '../lower/terms.js';
import { textOf } from '../lower/text.js';
import { boolean, isKnown, item, known, sequence, term, UNDEFINED, type Known, type Value } from '../lower/value.js';
import { parseRegex, toRe2, type RegexUse } from './regex-syntax.js';
import { methodTable, type Method } from './table.js';

/** A class with more characters than this is not written out as one `replace` each. */
const LARGEST_CLASS = 16;

export function regexOf(value: Value): RegExp | undefined {
  return isKnown(value) && value.value instanceof RegExp ? value.value : undefined;
}

function patternOf(cx: Lowering, regex: RegExp, use: RegexUse): Expr {
  return ir.text(toRe2(regex, use, (refusal) => cx.refuse(refusal)));
}

export function matches(cx: Lowering, text: Expr, regex: RegExp): Expr {
  return ir.method(text, 'matches', patternOf(cx, regex, 'test'));
}

const match = (values: readonly Value[]): Value => ({ ...sequence(values.map(item)), isMatch: true });

/** `text.match(regex)`. Of a single match only its text can be used. */
export function matched(cx: Lowering, text: Expr, regex: RegExp): Value {
  const found = (): Value => {
    const unknown: Value = { kind: 'unavailable', refusal: refusals.partOfMatch() };
    const pattern = cx.attempt(() => patternOf(cx, regex, 'find'));
    if (!pattern) return match([unknown]);
    if (regex.global && !new RegExp(regex.source, regex.flags).test(''))
      return term(
        ir.method(text, 'findAll', pattern),
        listOf(() => STRING),
      );
    const groups = new RegExp(`${regex.source}|`, regex.flags.replace('g', '')).exec('')!.length - 1;
    return regex.global
      ? unknown
      : match([term(ir.method(text, 'find', pattern), STRING), ...Array<Value>(groups).fill(unknown)]);
  };
  return cx.branch(matches(cx, text, regex), found, () => known(null));
}

/** The texts that a pattern matches, if it is a fixed text or one small class. */
export function literalsOf(regex: RegExp): string[] | undefined {
  const [only, ...others] = parseRegex(regex).alternatives;
  if (!only || others.length > 0 || regex.ignoreCase || regex.sticky || only.elements.length === 0) return undefined;
  const spelled = (nodes: readonly AST.Node[]): string[] | undefined =>
    nodes.every((node) => node.type === 'Character')
      ? nodes.map(({ value }) => String.fromCodePoint(value))
      : undefined;
  const [first] = only.elements;
  const isClass = only.elements.length === 1 && first?.type === 'CharacterClass' && !first.negate;
  const whole = spelled(only.elements)?.join('');
  return isClass && first.elements.length <= LARGEST_CLASS ? spelled(first.elements) : whole ? [whole] : undefined;
}

export function replacedByRegex(cx: Lowering, text: Expr, regex: RegExp, replacement: Expr): Expr {
  const { alternatives } = parseRegex(regex);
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
  const isSingle = !regex.global || atStart || (atEnd && !new RegExp(regex.source, regex.flags).test(''));
  const looksAround = /\\[bB]|(?<![[\\])[$^]/.test(regex.source);
  if (!isSingle || (looksAround && !atStart && !atEnd)) {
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

/** A method that takes one text. */
function onText(native: 'test' | 'exec', lower: (cx: Lowering, text: Expr, regex: RegExp) => Value): Method<Known> {
  return (cx, { value, label }, text = UNDEFINED) => {
    const { source, flags, global } = value as RegExp;
    if (global && label !== undefined) {
      cx.refuse(refusals.mutation('with the flag `g` this changes where the next search starts', 'drop the `g`'));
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

export const regexMethods = methodTable<Known>({
  test: onText('test', (cx, text, regex) => boolean(matches(cx, text, regex))),
  exec: onText('exec', matched),
});
