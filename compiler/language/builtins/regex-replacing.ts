/** `split` and `replace` by a pattern. CEL has neither, so both are made of `find` and `findAll`. */
import type { AST } from '@eslint-community/regexpp';
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { noted } from '../ir/node.js';
import { template } from '../ir/template.js';
import type { Lowering } from '../lower/lowering.js';
import { refusals } from '../lower/refusal.js';
import { listOf, STRING } from '../ir/type.js';
import { term } from '../lower/value.js';
import { canMatchEmpty, complementOf, descendantsOf, groupsOf, hasAssertion, isAnchoredAt } from './regex-analysis.js';
import { isWholeText } from './regex-groups.js';
import { withoutLookarounds } from './regex-lookarounds.js';
import { parseRegex } from './regex-syntax.js';
import { matches, patternOf, positionOfMatch } from './regexes.js';

/** A class with more characters than this is not written out as one `replace` each. */
const LARGEST_CLASS = 3;

/** The texts that a pattern matches, if it is a fixed text or one small class. */
function literalsOf(regex: RegExp): string[] | undefined {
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

/** For `/[,;]/` or `/\s+/`: a pattern for any other character, and whether a whole run is one separator. */
function classOf(regex: RegExp): { others: string; isRun: boolean } | undefined {
  const [only, ...alternatives] = parseRegex(regex).alternatives;
  const [node, ...rest] = only?.elements ?? [];
  // With both `i` and `u`, a class and its negation can match the same character.
  if (!node || rest.length + alternatives.length > 0 || /i.*[uv]|v/.test(regex.flags)) return undefined;
  const isRun = node.type === 'Quantifier' && node.greedy && node.min === 1 && node.max === Infinity;
  const others = complementOf(isRun ? node.element : node);
  return others === undefined ? undefined : { others, isRun };
}

/** A text, cut after each match of a pattern. */
interface TextChunks {
  /** The list of chunks. Each is a piece of the text with the match that ends it. */
  readonly chunks: Expr;
  readonly matchIn: (chunk: Expr) => Expr;
  readonly pieceIn: (chunk: Expr) => Expr;
  /** What follows the last match. */
  readonly rest: Expr;
}

export function chunksOf(cx: Lowering, text: Expr, regex: RegExp): TextChunks {
  const pattern = parseRegex(regex);
  if (canMatchEmpty(pattern) || hasAssertion(pattern)) cx.refuse(refusals.unclearSeparator());
  const separator = patternOf(cx, regex, 'find');
  const chunks = noted(ir.method(text, 'findAll', ir.text(`(?s:.*?)(?:${ir.textOf(separator)!})`)), {
    label: 'chunks',
  });
  const matchIn = (chunk: Expr): Expr => ir.method(chunk, 'find', separator);
  const pieceIn = (chunk: Expr): Expr => template`${chunk}.substring(0, size(${chunk}) - size(${matchIn(chunk)}))`;
  return { chunks, matchIn, pieceIn, rest: template`${text}.substring(size(${chunks}.join()))` };
}

/** The texts before, between and after the matches. */
function piecesBetween(cx: Lowering, text: Expr, regex: RegExp): Expr {
  const separators = classOf(regex);
  if (separators) {
    // `findAll` leaves out an empty match right after another match, so these give an empty piece just where `split` does.
    const piece = new RegExp(separators.others + (separators.isRun ? '+|^|$' : '*'), regex.flags);
    return ir.method(text, 'findAll', patternOf(cx, piece, 'find'));
  }
  const { chunks, pieceIn, rest } = chunksOf(cx, text, regex);
  const each = {
    kind: 'each',
    range: term(
      chunks,
      listOf(() => STRING),
    ),
    hints: ['chunk'],
    body: () => [],
  } as const;
  const [loop, piece] = cx.loop(each, (chunk) => pieceIn(chunk.expr));
  return ir.binary(ir.comprehension(loop, 'map', piece), '+', ir.list([rest]));
}

export function splitByRegex(cx: Lowering, text: Expr, regex: RegExp): Expr {
  if (groupsOf(parseRegex(regex)).length > 0)
    cx.refuse(
      refusals.regex(
        '`split` that keeps what a group matched',
        'write a group that keeps nothing: `text.split(/(?:, |;)/)`',
      ),
    );
  const [literal, ...others] = literalsOf(regex) ?? [];
  if (literal === undefined || others.length > 0) return piecesBetween(cx, text, regex);
  return ir.method(text, 'split', ir.text(literal));
}

/** Whether `replace` can find only one match. */
export function replacesOnce(regex: RegExp): boolean {
  const pattern = parseRegex(withoutLookarounds(regex).core);
  const isAnchored = isAnchoredAt(pattern, '^') || (isAnchoredAt(pattern, '$') && !canMatchEmpty(pattern));
  return !regex.global || (isAnchored && !regex.multiline);
}

export function replacedByRegex(cx: Lowering, text: Expr, regex: RegExp, replacement: Expr): Expr {
  return replacesOnce(regex) ? firstReplaced(cx, text, regex, replacement) : allReplaced(cx, text, regex, replacement);
}

function firstReplaced(cx: Lowering, text: Expr, regex: RegExp, replacement: Expr): Expr {
  const { core, conditions } = withoutLookarounds(regex);
  const pattern = parseRegex(core);
  const match = ir.method(text, 'find', patternOf(cx, regex, 'find'));
  const [atStart, atEnd] = [isAnchoredAt(pattern, '^'), isAnchoredAt(pattern, '$')];
  const ifMatching = (replaced: Expr): Expr => ir.conditional(matches(cx, text, regex), replaced, text);
  if (isWholeText(pattern)) return ifMatching(replacement);
  if (atStart || atEnd) {
    const rest = atStart
      ? template`${text}.substring(size(${match}))`
      : template`${text}.substring(0, size(${text}) - size(${match}))`;
    if (ir.textOf(replacement) === '') return conditions.length === 0 ? rest : ifMatching(rest);
    return ifMatching(atStart ? ir.binary(replacement, '+', rest) : ir.binary(rest, '+', replacement));
  }
  if (!hasAssertion(pattern)) return ifMatching(ir.method(text, 'replace', match, replacement, ir.int(1)));
  const start = positionOfMatch(cx, text, regex);
  return ifMatching(
    template`${text}.substring(0, ${start}) + ${replacement} + ${text}.substring(${start} + size(${match}))`,
  );
}

function allReplaced(cx: Lowering, text: Expr, regex: RegExp, replacement: Expr): Expr {
  const added = ir.textOf(replacement);
  const literals = literalsOf(regex);
  if (literals?.slice(1).every((each) => added?.includes(each) === false))
    return literals.reduce((result, each) => ir.method(result, 'replace', ir.text(each), replacement), text);
  const ends = added === '' ? bothEndsOf(regex) : undefined;
  if (ends) return ends.reduce((result, end) => firstReplaced(cx, result, end, replacement), text);
  return ir.method(piecesBetween(cx, text, regex), 'join', ...(added === '' ? [] : [replacement]));
}

/** The two halves of a pattern that trims a text, such as `/^-+|-+$/g`. */
function bothEndsOf(regex: RegExp): RegExp[] | undefined {
  const pattern = parseRegex(regex);
  const [start, end, ...others] = pattern.alternatives;
  const assertions = descendantsOf(pattern).filter(({ type }) => type === 'Assertion');
  if (!start || !end || others.length > 0 || assertions.length !== 2 || canMatchEmpty(pattern)) return undefined;
  if (start.elements[0]?.raw !== '^' || end.elements.at(-1)?.raw !== '$') return undefined;
  return [start, end].map(({ raw }) => new RegExp(raw, regex.flags));
}
