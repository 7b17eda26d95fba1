import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { template } from '../ir/template.js';
import { COUNT, listOf, STRING } from '../ir/type.js';
import { orElse } from '../lower/kinds.js';
import type { Lowering } from '../lower/lowering.js';
import { elementAt } from '../lower/members.js';
import { numberOf, positionOf } from '../lower/numbers.js';
import { refusals } from '../lower/refusal.js';
import { clamped, sliced, substring } from '../lower/slices.js';
import { gathered, requireTerm } from '../lower/terms.js';
import { concatenated, textOf } from '../lower/text.js';
import {
  arrayOf,
  boolean,
  is,
  isKnown,
  known,
  leavesOf,
  term,
  UNDEFINED,
  type CelTerm,
  type JsValue,
} from '../lower/value.js';
import { fromEitherEnd } from './positions.js';
import { WHITE_SPACE } from './regex-syntax.js';
import { splitByRegex } from './regex-replacing.js';
import { matched, matchedEach, matches, positionOfMatch, regexOf } from './regexes.js';
import { replacing } from './replace.js';
import { methodTable, refused, type BuiltinMethod } from './table.js';

/** No expression may be longer. */
const LONGEST_PADDING = 100_000;
const SOLID = `[^${WHITE_SPACE}]`;

const argument = (cx: Lowering, value: JsValue): Expr => requireTerm(cx, textOf(cx, value)).expr;
const finding =
  (pattern: string): BuiltinMethod<CelTerm> =>
  (_, text) =>
    term(ir.method(text.expr, 'find', ir.text(pattern)), STRING);
const inLocale = refused(
  refusals.unsupported(
    'what depends on a locale',
    "compare with `===` or `<`, and change case with `toLowerCase`: `text.toLowerCase() < 'm'`",
  ),
);

const noCodes = refused(
  refusals.unsupported("a character's code", 'test the character with a pattern: `/^[a-z]/.test(text)`'),
);

function affixTest(name: string, side: 'from' | 'upTo'): BuiltinMethod<CelTerm> {
  return (cx, text, given = UNDEFINED, position = UNDEFINED) => {
    // JavaScript throws for a pattern here.
    const part = leavesOf(given).some(regexOf) ? cx.map(given, (leaf) => (regexOf(leaf) ? cx.raise() : leaf)) : given;
    if (part.kind === 'never') return part;
    const [start, end] = side === 'from' ? [position, UNDEFINED] : [known(0), position];
    const subject = is(position, undefined) ? text : substring(cx, text, start, end, 'substring');
    return is(part, '') ? known(true) : boolean(ir.method(subject.expr, name, argument(cx, part)));
  };
}

/** Older servers fail to search an empty string, so the search runs only where it will find something. */
function search(cx: Lowering, text: Expr, name: string, part: Expr, offset?: Expr): JsValue {
  const found = ir.method(text, name, part);
  const position = term(offset ? ir.binary(found, '+', offset) : found, [{ kind: 'int', least: 0 }]);
  return cx.branch(
    ir.method(text, 'contains', part),
    () => position,
    () => known(-1),
  );
}

function split(cx: Lowering, text: CelTerm, separator: JsValue): JsValue {
  if (is(separator, undefined)) return arrayOf([text]);
  const regex = regexOf(separator);
  return term(
    regex ? splitByRegex(cx, text.expr, regex) : ir.method(text.expr, 'split', argument(cx, separator)),
    listOf(() => STRING),
  );
}

/** A method that takes a pattern, or makes one of a string, with `flags`. */
function byPattern(lower: (cx: Lowering, text: Expr, regex: RegExp) => JsValue, flags = ''): BuiltinMethod<CelTerm> {
  return (cx, text, pattern = UNDEFINED) =>
    cx.use(pattern, (leaf) => {
      if (!isKnown(leaf)) return cx.refuse(refusals.dynamicRegex());
      const regex = regexOf(leaf) ? leaf : cx.builtins.construct(cx, known(RegExp), [leaf, known(flags)]);
      return cx.map(regex, (made) => lower(cx, text.expr, regexOf(made)!));
    });
}

function searched(cx: Lowering, text: Expr, regex: RegExp): JsValue {
  return cx.branch(
    matches(cx, text, regex),
    () => term(positionOfMatch(cx, text, regex), COUNT),
    () => known(-1),
  );
}

export const stringMethods = methodTable<CelTerm>({
  startsWith: affixTest('startsWith', 'from'),
  endsWith: affixTest('endsWith', 'upTo'),
  includes: affixTest('contains', 'from'),
  indexOf: (cx, text, part = UNDEFINED, from = known(0)) => {
    if (is(from, 0)) return search(cx, text.expr, 'indexOf', argument(cx, part));
    const rest = substring(cx, text, from, UNDEFINED, 'substring').expr;
    return search(cx, rest, 'indexOf', argument(cx, part), clamped(cx, text.expr, from, false).expr);
  },
  lastIndexOf: (cx, text, part = UNDEFINED, from = UNDEFINED) =>
    is(from, undefined)
      ? search(cx, text.expr, 'lastIndexOf', argument(cx, part))
      : cx.refuse(
          refusals.unsupported(
            '`lastIndexOf` from a position',
            "take a `slice` first: `text.slice(0, 10).lastIndexOf('/')`",
          ),
        ),
  slice: (cx, text, start = UNDEFINED, end = UNDEFINED) => substring(cx, text, start, end, 'slice'),
  substring: (cx, text, start = UNDEFINED, end = UNDEFINED) => substring(cx, text, start, end, 'substring'),
  substr: (cx, text, start = UNDEFINED, length = UNDEFINED) =>
    substring(cx, substring(cx, text, start, UNDEFINED, 'slice'), known(0), length, 'substring'),
  at: (cx, text, position = UNDEFINED) => fromEitherEnd(cx, text, position),
  charAt: (cx, text, position = UNDEFINED) =>
    orElse(cx, elementAt(cx, text, positionOf(cx, position)), () => known('')),
  split: (cx, text, separator = UNDEFINED, limit = UNDEFINED) => {
    const pieces = cx.use(gathered(cx, separator), (leaf) => split(cx, text, leaf));
    if (is(limit, undefined)) return pieces;
    const most = numberOf(cx, limit);
    if (!isKnown(most))
      return cx.refuse(refusals.notConstant('the limit of `split`', "give a number: `text.split('/', 2)`"));
    // JavaScript reads the limit as an unsigned 32-bit integer, so that `Infinity` is 0.
    return sliced(cx, pieces, known(0), known((most.value as number) >>> 0));
  },
  replace: replacing('first'),
  replaceAll: replacing('all'),
  match: byPattern(matched),
  matchAll: byPattern(matchedEach, 'g'),
  search: byPattern(searched),
  toLowerCase: (_, text) => term(ir.method(text.expr, 'lowerAscii'), STRING),
  toUpperCase: (_, text) => term(ir.method(text.expr, 'upperAscii'), STRING),
  // CEL's own `trim` takes off U+0085 and leaves U+FEFF, and JavaScript's the other way round.
  trim: finding(`(?s)${SOLID}(.*${SOLID})?`),
  trimStart: finding(`(?s)${SOLID}.*`),
  trimEnd: finding(`(?s).*${SOLID}`),
  concat: (cx, text, ...others) => concatenated(cx, [text, ...others]),
  padStart: (cx, text, length = UNDEFINED, fill = known(' ')) =>
    concatenated(cx, [padding(cx, text, length, fill), text]),
  padEnd: (cx, text, length = UNDEFINED, fill = known(' ')) =>
    concatenated(cx, [text, padding(cx, text, length, fill)]),
  valueOf: (_: Lowering, text: CelTerm) => text,
  charCodeAt: noCodes,
  codePointAt: noCodes,
  repeat: refused(
    refusals.unsupported('`repeat` on a value from the request', 'for a fixed count, join the copies: `text + text`'),
  ),
  normalize: refused(
    refusals.unsupported('`normalize`', 'allow only ASCII, which it leaves as it is: `/^[ -~]*$/.test(text)`'),
  ),
  localeCompare: inLocale,
  toLocaleLowerCase: inLocale,
  toLocaleUpperCase: inLocale,
});

function padding(cx: Lowering, text: CelTerm, length: JsValue, fill: JsValue): JsValue {
  const [width, filler] = [numberOf(cx, length), is(fill, undefined) ? known(' ') : textOf(cx, fill)];
  if (!isKnown(width) || !isKnown(filler))
    return cx.refuse(
      refusals.notConstant('the padding', "pad to a fixed length with a fixed text: `text.padStart(3, '0')`"),
    );
  if ((width.value as number) > LONGEST_PADDING) cx.refuse(refusals.tooLarge());
  const whole = ''.padEnd(width.value as number, filler.value as string);
  const most = ir.int([...whole].length);
  return term(
    template`size(${text.expr}) < ${most} ? ${requireTerm(cx, known(whole)).expr}.substring(0, ${most} - size(${text.expr})) : ''`,
    STRING,
  );
}
