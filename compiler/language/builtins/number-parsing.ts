/** Numbers from text. CEL's `double()` fails where JavaScript gives NaN, so a pattern decides first. */
import type { Expr } from '#cel';
import { DECIMAL_PATTERN, wrappers } from '#authoring';
import { exactNumber, JS_DECIMAL, numberOfBits, octalAsBits } from '../ir/numbers.js';
import { foldedCall } from '../lower/constants.js';
import * as ir from '../ir/build.js';
import { template } from '../ir/template.js';
import { ANY_DOUBLE, DOUBLE, variantsOf } from '../ir/type.js';
import { byFamily, familyOf } from '../lower/kinds.js';
import type { Lowering } from '../lower/lowering.js';
import { numberOf } from '../lower/numbers.js';
import { refusals } from '../lower/refusal.js';
import { gathered, requireTerm } from '../lower/terms.js';
import { textOf } from '../lower/text.js';
import { boolean, is, isKnown, known, term, UNDEFINED, type CelTerm, type JsValue } from '../lower/value.js';
import { WHITE_SPACE } from './regex-syntax.js';
import type { BuiltinFunction } from './table.js';

const SPACE = `[${WHITE_SPACE}]*`;
/** A number has no white space inside, so all from its first solid character to its last is taken. */
const TRIMMED = `(?s)[^${WHITE_SPACE}](.*[^${WHITE_SPACE}])?`;

/** A way in which a number can be written, and how to read it. */
type Notation = readonly [shape: string, read: (text: Expr) => JsValue];

const found = (text: Expr, pattern: string): Expr => ir.method(text, 'find', ir.text(pattern));
const matches = (text: Expr, pattern: string): Expr => ir.method(text, 'matches', ir.text(pattern));
const asDouble = (text: Expr): CelTerm => term(ir.call('double', text), DOUBLE);
const leadingDecimal = (text: Expr): JsValue => term(ir.call('double', found(text, JS_DECIMAL)), ANY_DOUBLE);
const hexadecimal = (text: Expr): JsValue =>
  asDouble(ir.binary(found(text, '[-+]?0[xX][0-9a-fA-F]+'), '+', ir.text('p0')));

/** The tests with which authors make sure of a number first. After one of them, no other notation can occur. */
const WHOLE_NUMBERS = ['', '-?'].flatMap((sign) =>
  [String.raw`\d+`, '[0-9]+', String.raw`[1-9]\d*`, '[1-9][0-9]*'].map((digits) => `^${sign}${digits}$`),
);
const FRACTIONS = ['', '-?'].flatMap((sign) =>
  [String.raw`\d+(\.\d+)?`, String.raw`[0-9]+(\.[0-9]+)?`].map((digits) => `^${sign}${digits}$`),
);

function isWhole(cx: Lowering, { expr, type }: CelTerm): boolean {
  return (
    variantsOf(type, 'string').every(({ isDigits }) => isDigits) ||
    WHOLE_NUMBERS.some((pattern) => cx.facts.decide(matches(expr, pattern)))
  );
}

function isPlainDecimal(cx: Lowering, text: CelTerm): boolean {
  return isWhole(cx, text) || [DECIMAL_PATTERN, ...FRACTIONS].some((each) => cx.facts.decide(matches(text.expr, each)));
}

function read(cx: Lowering, text: CelTerm, notations: readonly Notation[]): JsValue {
  const [first, ...others] = notations;
  if (!first) return known(NaN);
  return cx.branch(
    matches(text.expr, first[0]),
    () => first[1](text.expr),
    () => read(cx, text, others),
  );
}

function toNumber(cx: Lowering, value: JsValue = known(0)): JsValue {
  return byFamily(cx, gathered(cx, value), (leaf) => {
    if (leaf.kind !== 'term' || familyOf(leaf) !== 'string') return numberOf(cx, leaf);
    if (isPlainDecimal(cx, leaf)) return asDouble(leaf.expr);
    // The server has written a quantity itself: digits, and then a unit or an exponent.
    if (variantsOf(leaf.type, 'string').every(({ isQuantity }) => isQuantity))
      return read(cx, leaf, [[String.raw`^[-+]?[\d.]+([eE][-+]?\d+)?$`, asDouble]]);
    return term(exactNumber(found(leaf.expr, TRIMMED)), ANY_DOUBLE);
  });
}

/** `decimal` and `isDecimal` of vapc, which take a number or a text. */
function decimalWrapper(
  native: (text: string | number) => unknown,
  ofNumber: (number: JsValue) => JsValue,
  ofText: (cx: Lowering, text: CelTerm) => JsValue,
): [unknown, BuiltinFunction] {
  const lower: BuiltinFunction = (cx, value = UNDEFINED) =>
    byFamily(cx, gathered(cx, value, true), (leaf) => {
      if (isKnown(leaf)) return foldedCall(cx, () => native(leaf.value as string));
      if (familyOf(leaf) === 'number') return ofNumber(leaf);
      return familyOf(leaf) === 'string' ? ofText(cx, requireTerm(cx, leaf)) : cx.raise();
    });
  return [native, lower];
}

export const DECIMAL_WRAPPERS: readonly [unknown, BuiltinFunction][] = [
  decimalWrapper(
    wrappers.decimal,
    (number) => number,
    (cx, text) => {
      if (isPlainDecimal(cx, text)) return asDouble(text.expr);
      cx.raise(ir.not(matches(text.expr, DECIMAL_PATTERN)));
      // Where nothing is found, `double('')` fails. By itself, `double` would also read `NaN` and `0x1p4`.
      return asDouble(found(text.expr, DECIMAL_PATTERN));
    },
  ),
  decimalWrapper(
    wrappers.isDecimal,
    () => known(true),
    (cx, text) => (isPlainDecimal(cx, text) ? known(true) : boolean(matches(text.expr, DECIMAL_PATTERN))),
  ),
];

function prefixOf(
  cx: Lowering,
  value: JsValue,
  native: (text: string) => number,
  notations: readonly Notation[],
): JsValue {
  return cx.use(value, (leaf) => {
    const text = textOf(cx, leaf);
    if (isKnown(text)) return known(native(text.value as string));
    const subject = requireTerm(cx, text);
    const isPlain = native === parseFloat ? isPlainDecimal(cx, subject) : isWhole(cx, subject);
    return isPlain ? asDouble(subject.expr) : read(cx, subject, notations);
  });
}

/** For file modes, such as `parseInt('0644', 8)`. */
function parseOctal(cx: Lowering, value: JsValue): JsValue {
  const signed = (text: Expr): JsValue => {
    const bits = octalAsBits(found(text, '[0-7]+'));
    return term(template`(${found(text, '[-+]?[0-7]')}.startsWith('-') ? -1.0 : 1.0) * ${numberOfBits(bits)}`, DOUBLE);
  };
  return cx.use(textOf(cx, value), (text) =>
    isKnown(text)
      ? known(parseInt(text.value as string, 8))
      : read(cx, requireTerm(cx, text), [[`^${SPACE}[-+]?[0-7]`, signed]]),
  );
}

function parseWhole(cx: Lowering, value: JsValue = UNDEFINED, radix: JsValue = UNDEFINED): JsValue {
  const digits: Notation = [String.raw`^${SPACE}[-+]?\d`, (text) => asDouble(found(text, String.raw`[-+]?\d+`))];
  if (is(radix, 10)) return prefixOf(cx, value, (text) => parseInt(text, 10), [digits]);
  if (is(radix, 8)) return parseOctal(cx, value);
  if (!is(radix, undefined) && !is(radix, 0))
    cx.refuse(
      refusals.unsupported('`parseInt` in another base than 10 or 8', 'test the text with a regular expression'),
    );
  const sign = `^${SPACE}[-+]?`;
  return prefixOf(cx, value, parseInt, [
    [`${sign}0[xX][0-9a-fA-F]`, hexadecimal],
    [`${sign}0[xX]`, () => known(NaN)],
    digits,
  ]);
}

export const NUMBER_PARSERS: readonly [unknown, BuiltinFunction][] = [
  [Number, toNumber],
  [parseInt, parseWhole],
  [
    parseFloat,
    (cx, value = UNDEFINED) => prefixOf(cx, value, parseFloat, [[`^${SPACE}${JS_DECIMAL}`, leadingDecimal]]),
  ],
  [isNaN, (cx, value = UNDEFINED) => cx.call(known(Number.isNaN), [toNumber(cx, value)])],
  [isFinite, (cx, value = UNDEFINED) => cx.call(known(Number.isFinite), [toNumber(cx, value)])],
];
