/** Turning values into strings, and joining strings, as JavaScript does. */
import type { Expr } from '#cel';
import { isInert, isObject } from '#language/load';
import * as ir from '../ir/build.js';
import { noted } from '../ir/node.js';
import { template } from '../ir/template.js';
import { isOnly, STRING } from '../ir/type.js';
import { withoutNesting } from './consumers.js';
import { byFamily, familiesOf, familyOf, isContainer, orElse } from './kinds.js';
import type { Lowering } from './lowering.js';
import { arithmetic, mayBeNotFinite } from './numbers.js';
import { refusals } from './refusal.js';
import { flatMapParts, itemsIn, partsOf } from './sequences.js';
import { requireTerm, withOperands } from './terms.js';
import { isKnown, item, known, labelled, labelOf, leavesOf, NEVER, sequence, term } from './value.js';
import type { LeafValue, ArrayPart, CelTerm, JsValue } from './value.js';
import { wrapperText } from './wrapper-values.js';

const ONLY_SCALARS = "use one of its fields, or test it with `typeof x === 'string'` first";

/** `String(value)`, as one constant or one term. */
export function textOf(cx: Lowering, value: JsValue): JsValue {
  const text = cx.use(value, (leaf) => textOfLeaf(cx, leaf));
  return text.kind === 'choice' ? labelled(requireTerm(cx, text), labelOf(value)) : text;
}

function textOfLeaf(cx: Lowering, leaf: LeafValue): JsValue {
  if (leaf.kind === 'term' && isOnly(leaf.type, 'string')) return leaf;
  if (leaf.kind === 'term' && isOnly(leaf.type, 'string', 'int', 'bool'))
    return term(ir.call('string', leaf.expr), STRING);
  if (familiesOf(leaf).includes('map'))
    return cx.refuse(refusals.conversion('what may be an object', 'text', ONLY_SCALARS));
  if (familiesOf(leaf).length > 1) return byFamily(cx, leaf, (each) => textOfLeaf(cx, each));
  if (familyOf(leaf) === 'list') return joined(cx, partsOf(cx, leaf), known(','));
  if (isKnown(leaf) && hasFixedText(leaf.value)) return known(String(leaf.value));
  if (leaf.kind === 'term' && familyOf(leaf) === 'number') return term(textOfDouble(leaf), STRING);
  const text = leaf.kind === 'term' ? wrapperText(leaf) : undefined;
  return (
    text ??
    cx.refuse(refusals.conversion('a value that has no text in CEL', 'text', 'use the string that it was made from'))
  );
}

/** The text of a date depends on the machine's time zone, and that of other objects on their code. */
function hasFixedText(value: unknown): boolean {
  if (!isObject(value)) return typeof value !== 'symbol';
  return value instanceof RegExp || value instanceof URL || (value instanceof String && isInert(value));
}

/** CEL writes an exponent from 1e+06 and below 1e-04, JavaScript from 1e+21 and below 1e-06. */
function textOfDouble(number: CelTerm): Expr {
  const plain = template`[string(${number.expr})].map(s, !s.contains('e') ? (s == '-0' ? '0' : s) :
    [int(s.split('e')[1])].map(e, e < -6 || e > 20 ? s.replace('e-0', 'e-') : s.find('^-?') +
      [s.find('[0-9.]+').replace('.', '')].map(d, e < 0 ? '0.00000'.substring(0, 1 - e) + d :
        size(d) > e + 1 ? d.substring(0, e + 1) + '.' + d.substring(e + 1) :
        (d + '00000000000000000000').substring(0, e + 1))[0])[0])[0]`;
  const whole = mayBeNotFinite(number) ? template`${plain}.replace('+Inf', 'Inf').replace('Inf', 'Infinity')` : plain;
  return noted(whole, { longForm: 'text' });
}

export function concatenated(cx: Lowering, values: readonly JsValue[]): JsValue {
  const texts = values.map((value) => textOf(cx, value));
  if (texts.some(({ kind }) => kind === 'never')) return NEVER;
  if (texts.every(isKnown)) return known(texts.map(({ value }) => value).join(''));
  const pieces: Expr[] = [];
  for (const piece of texts.flatMap((text) => piecesOf(requireTerm(cx, text).expr))) {
    const [before, next] = [pieces.length > 0 ? ir.textOf(pieces.at(-1)!) : undefined, ir.textOf(piece)];
    if (before !== undefined && next !== undefined) pieces[pieces.length - 1] = ir.text(before + next);
    else if (next !== '') pieces.push(piece);
  }
  if (pieces.length === 0) return known('');
  return term(
    pieces.reduce((all, next) => ir.binary(all, '+', next)),
    STRING,
  );
}

/** Takes a concatenation apart, so that constants on both sides of a seam become one. */
function piecesOf(text: Expr): Expr[] {
  return text.kind === 'binary' && text.operator === '+' ? [...piecesOf(text.left), text.right] : [text];
}

/** `left + right`, which joins if either side is a string and adds otherwise. */
export function plus(cx: Lowering, left: JsValue, right: JsValue): JsValue {
  const joins = (family: ReturnType<typeof familyOf>): boolean => family === 'string' || isContainer(family);
  const familiesIn = (value: JsValue): ReturnType<typeof familiesOf> =>
    leavesOf(cx.use(value, (leaf) => leaf)).flatMap(familiesOf);
  const sides = [familiesIn(left), familiesIn(right)];
  const hasText = sides.some((families) => families.every((family) => family === 'string'));
  if (!hasText && [left, right].flatMap(leavesOf).some((leaf) => isKnown(leaf) && typeof leaf.value === 'bigint'))
    cx.refuse(refusals.unsupported('a `bigint`', 'use a number: in CEL, integers are exact up to 2^63'));
  if (sides.some((families) => families.every(joins))) return concatenated(cx, [left, right]);
  if (!sides.flat().some(joins)) return arithmetic(cx, left, '+', right);
  return withOperands(cx, [left, right], ([a, b]) => byFamily(cx, a!, (x) => byFamily(cx, b!, (y) => plus(cx, x, y))));
}

/** `join`, for which `null` and `undefined` are empty. */
export function joined(cx: Lowering, parts: readonly ArrayPart[], separator: JsValue): JsValue {
  return joinedTexts(
    cx,
    flatMapParts(cx, parts, (value) => [
      item(
        textOf(
          cx,
          orElse(cx, value, () => known('')),
        ),
      ),
    ]),
    separator,
  );
}

function joinedTexts(cx: Lowering, texts: readonly ArrayPart[], separator: JsValue): JsValue {
  const items = itemsIn(texts);
  if (items)
    return concatenated(
      cx,
      items.flatMap((text, i) => (i === 0 ? [text] : [separator, text])),
    );
  const list = requireTerm(cx, sequence(withoutNesting(cx, texts, (inner) => joinedTexts(cx, inner, separator))));
  const between = requireTerm(cx, separator).expr;
  return term(ir.method(list.expr, 'join', ...(ir.textOf(between) === '' ? [] : [between])), STRING);
}
