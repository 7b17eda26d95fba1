/** Numbers from text. CEL's `double()` fails where JavaScript gives NaN, so a pattern decides first. */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { template } from '../ir/template.js';
import { ANY_DOUBLE, DOUBLE, variantsOf } from '../ir/type.js';
import { byFamily, familyOf } from '../lower/kinds.js';
import type { Lowering } from '../lower/lowering.js';
import { numberOf } from '../lower/numbers.js';
import { refusals } from '../lower/refusal.js';
import { requireTerm } from '../lower/terms.js';
import { textOf } from '../lower/text.js';
import { is, isKnown, known, term, UNDEFINED, type CelTerm, type JsValue } from '../lower/value.js';
import { WHITE_SPACE } from './regex-syntax.js';
import type { BuiltinFunction } from './table.js';

const SPACE = `[${WHITE_SPACE}]*`;
const DECIMAL = String.raw`[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|Infinity)`;

/** A way in which a number can be written, and how to read it. */
type Notation = readonly [shape: string, read: (text: Expr) => JsValue];

const found = (text: Expr, pattern: string): Expr => ir.method(text, 'find', ir.text(pattern));
const decimal = (text: Expr): JsValue => term(ir.call('double', found(text, DECIMAL)), ANY_DOUBLE);
const hexadecimal = (text: Expr): JsValue =>
  term(template`double(${found(text, '[-+]?0[xX][0-9a-fA-F]+')} + 'p0')`, DOUBLE);

/** Octal digits become bits, and each four bits a hexadecimal digit, by their place in a text that has all sixteen. */
function octalOrBinary(text: Expr): JsValue {
  const bits = template`${text}.matches('[bB]') ? ${found(text, '[bB][01]+')}.substring(1) :
    ${text}.findAll('[0-7]').map(d, '000001010011100101110111'.substring(3 * int(d), 3 * int(d) + 3)).join()`;
  const number = template`[${bits}].map(bits, double('0x' + ('000'.substring((size(bits) + 3) % 4) + bits).findAll('....')
    .map(four, '0124936da5b7fec8'.charAt('0000100110101111000'.indexOf(four))).join() + 'p0'))[0]`;
  return term(number, DOUBLE);
}

/** The tests with which authors make sure of a whole number first. After one of them, no other notation can occur. */
const WHOLE_NUMBERS = ['', '-?'].flatMap((sign) =>
  [String.raw`\d+`, '[0-9]+', String.raw`[1-9]\d*`, '[1-9][0-9]*'].map((digits) => ir.text(`^${sign}${digits}$`)),
);

function read(cx: Lowering, text: CelTerm, notations: readonly Notation[]): JsValue {
  const isWhole =
    variantsOf(text.type, 'string').every(({ isDigits }) => isDigits) ||
    WHOLE_NUMBERS.some((pattern) => cx.facts.decide(ir.method(text.expr, 'matches', pattern)));
  if (isWhole) return term(ir.call('double', text.expr), DOUBLE);
  const [first, ...others] = notations;
  if (!first) return known(NaN);
  const fits = ir.method(text.expr, 'matches', ir.text(first[0]));
  return cx.branch(
    fits,
    () => first[1](text.expr),
    () => read(cx, text, others),
  );
}

function toNumber(cx: Lowering, value: JsValue = known(0)): JsValue {
  return byFamily(cx, value, (leaf) => {
    if (leaf.kind !== 'term' || familyOf(leaf) !== 'string') return numberOf(cx, leaf);
    return read(cx, leaf, [
      [`^${SPACE}${DECIMAL}${SPACE}$`, decimal],
      [`^${SPACE}$`, () => term(ir.double(0), DOUBLE)],
      [`^${SPACE}0[xX][0-9a-fA-F]+${SPACE}$`, hexadecimal],
      [`^${SPACE}0([oO][0-7]+|[bB][01]+)${SPACE}$`, octalOrBinary],
    ]);
  });
}

function prefixOf(
  cx: Lowering,
  value: JsValue,
  native: (text: string) => number,
  notations: readonly Notation[],
): JsValue {
  return cx.use(value, (leaf) => {
    const text = textOf(cx, leaf);
    return isKnown(text) ? known(native(text.value as string)) : read(cx, requireTerm(cx, text), notations);
  });
}

function parseWhole(cx: Lowering, value: JsValue = UNDEFINED, radix: JsValue = UNDEFINED): JsValue {
  const digits: Notation = [
    String.raw`^${SPACE}[-+]?\d`,
    (text) => term(ir.call('double', found(text, String.raw`[-+]?\d+`)), DOUBLE),
  ];
  if (is(radix, 10)) return prefixOf(cx, value, (text) => parseInt(text, 10), [digits]);
  if (!is(radix, undefined) && !is(radix, 0))
    cx.refuse(refusals.unsupported('`parseInt` in another base than 10', 'test the text with a regular expression'));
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
  [parseFloat, (cx, value = UNDEFINED) => prefixOf(cx, value, parseFloat, [[`^${SPACE}${DECIMAL}`, decimal]])],
  [isNaN, (cx, value = UNDEFINED) => cx.call(known(Number.isNaN), [toNumber(cx, value)])],
  [isFinite, (cx, value = UNDEFINED) => cx.call(known(Number.isFinite), [toNumber(cx, value)])],
];
