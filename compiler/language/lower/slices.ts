/** `slice`. CEL has one for lists only from 1.35. That and `substring` fail where JavaScript clamps the positions. */
import { isAtLeast } from '#k8s/api';
import { firstAccepted, type Expr } from '#cel';
import { same } from '../ir/node.js';
import { COUNT, itemsOf, STRING } from '../ir/type.js';
import { orElse } from './kinds.js';
import type { Lowering } from './lowering.js';
import { leastOf, orderedTerms, positionOf } from './numbers.js';
import { arrayOfParts, eachOf, indexedParts, itemsIn, partsOf, partsWhen } from './sequences.js';
import { requireTerm } from './terms.js';
import { is, isKnown, item, known, sequence, term, type ArrayPart, type CelTerm, type JsValue } from './value.js';
import { holdsParts } from './part-elements.js';
import * as ir from '../ir/build.js';

/** A slice of at most this many elements is written out one by one, which every release can run. */
const LONGEST_WRITTEN_OUT = 8;
const TO_THE_END = 2 ** 31;

const ZERO = term(ir.int(0), COUNT);

function pick(cx: Lowering, test: Expr, then: () => Expr, otherwise: () => Expr): Expr {
  return cx.fork(test, then, otherwise, (a, b) => ir.conditional(test, a, b));
}

/** A position brought into `0..size(whole)`. If `fromEnd`, a negative one counts back from the end. */
export function clamped(cx: Lowering, whole: Expr, given: JsValue, fromEnd: boolean): CelTerm {
  const position = positionOf(cx, given);
  const size = term(ir.size(whole), COUNT);
  const constant = ir.intOf(position.expr);
  if (constant === 0) return ZERO;
  if (constant === TO_THE_END) return size;
  const back =
    constant === undefined ? ir.binary(size.expr, '+', position.expr) : ir.binary(size.expr, '-', ir.int(-constant));
  const reaches =
    constant === undefined ? ir.binary(back, '>=', ZERO.expr) : ir.binary(size.expr, '>=', ir.int(-constant));
  const ifNegative = (): Expr =>
    fromEnd
      ? pick(
          cx,
          reaches,
          () => back,
          () => ZERO.expr,
        )
      : ZERO.expr;
  const fits = isFoundIn(position.expr, whole) ? ir.TRUE : orderedTerms(size, '>=', position);
  const ifPositive = (): Expr =>
    pick(
      cx,
      fits,
      () => position.expr,
      () => size.expr,
    );
  const isNegative = constant === undefined ? orderedTerms(position, '<', ZERO) : ir.bool(constant < 0);
  return term(pick(cx, isNegative, ifNegative, ifPositive), COUNT);
}

/** Whether a position is that of a search in `whole`, or just after it, and so is not past the end. */
function isFoundIn(position: Expr, whole: Expr): boolean {
  if (position.kind === 'conditional') return isFoundIn(position.then, whole) && ir.intOf(position.otherwise) === -1;
  const [search, offset] =
    position.kind === 'binary' && position.operator === '+' ? [position.left, ir.intOf(position.right)] : [position, 0];
  const found = search.kind === 'conditional' && ir.intOf(search.otherwise) === -1 ? search.then : search;
  if (found.kind !== 'call' || !/^(indexOf|lastIndexOf)$/.test(found.name) || !found.target) return false;
  return same(found.target, whole) && (offset === 0 || (offset === 1 && Boolean(ir.textOf(found.args[0]!))));
}

function endOf(cx: Lowering, end: JsValue): JsValue {
  return orElse(cx, end, () => known(TO_THE_END), ['undefined']);
}

/** `text.slice(start, end)`, or `text.substring(start, end)`, which has no negative positions and swaps the two. */
export function substring(
  cx: Lowering,
  text: CelTerm,
  start: JsValue,
  end: JsValue,
  method: 'slice' | 'substring',
): CelTerm {
  const [from, to] = [start, endOf(cx, end)].map(
    (position) => clamped(cx, text.expr, position, method === 'slice').expr,
  ) as [Expr, Expr];
  const cut = (a: Expr, b: Expr): Expr => ir.method(text.expr, 'substring', a, b);
  if (same(to, ir.size(text.expr)))
    return same(from, ZERO.expr) ? text : term(ir.method(text.expr, 'substring', from), STRING);
  const constants =
    isKnown(start) && isKnown(end) ? [start, end].map(({ value }) => Math.trunc(Number(value))) : undefined;
  const isInOrder =
    same(from, ZERO.expr) || (constants && constants[0]! <= constants[1]! && constants[0]! * constants[1]! > 0);
  const reversed = method === 'slice' ? ir.text('') : cut(to, from);
  return term(isInOrder ? cut(from, to) : ir.conditional(ir.binary(from, '<=', to), cut(from, to), reversed), STRING);
}

/** `array.slice(start, end)` */
export function sliced(cx: Lowering, array: JsValue, start: JsValue, end: JsValue): JsValue {
  return cx.use(array, (leaf) => {
    const parts = partsOf(cx, leaf);
    const [first, last] = [start, endOf(cx, end)].map((position) => ir.intOf(positionOf(cx, position).expr));
    if (first === 0 && last === TO_THE_END) return arrayOfParts(parts);
    const isConstant = first !== undefined && last !== undefined;
    if (isConstant && (itemsIn(parts) || (first >= 0 && last === TO_THE_END && itemsIn(parts.slice(0, first))))) {
      return arrayOfParts(parts.slice(first, last));
    }
    const list = requireTerm(cx, leaf);
    const mayCopy = !holdsParts(cx, parts);
    const shortcut =
      isConstant && mayCopy
        ? (writtenOut(cx, list, first, last) ??
          piecesAfter(cx, list, first, last) ??
          foundPiecesAfter(cx, list, first, last))
        : undefined;
    if (shortcut) return sequence(shortcut);
    if (mayCopy && isAtLeast(cx.kubernetes, firstAccepted('slice'))) return listSlice(cx, list, start, end);
    const [from, to] = [start, endOf(cx, end)].map((position) => boundOf(cx, list.expr, position));
    return sequence(
      indexedParts(cx, mayCopy ? [eachOf(list)] : parts, '`slice` on an array', (value, index) => {
        const i = requireTerm(cx, index);
        return partsWhen(
          cx,
          ir.and(orderedTerms(i, '>=', from!), is(end, undefined) ? ir.TRUE : orderedTerms(i, '<', to!)),
          () => [item(value)],
        );
      }),
    );
  });
}

function listSlice(cx: Lowering, list: CelTerm, start: JsValue, end: JsValue): CelTerm {
  const [from, to] = [start, endOf(cx, end)].map((position) => clamped(cx, list.expr, position, true).expr) as [
    Expr,
    Expr,
  ];
  const cut = ir.method(list.expr, 'slice', from, to);
  const isInOrder = same(from, ZERO.expr) || same(to, ir.size(list.expr));
  return term(isInOrder ? cut : ir.conditional(ir.binary(from, '<=', to), cut, ir.list([])), list.type);
}

/** A position to compare indexes with, which need not be clamped. */
function boundOf(cx: Lowering, list: Expr, given: JsValue): CelTerm {
  const position = positionOf(cx, given);
  return leastOf(position) >= 0 ? position : clamped(cx, list, position, true);
}

function writtenOut(
  cx: Lowering,
  { expr, type }: CelTerm,
  first: number,
  given: number,
): readonly ArrayPart[] | undefined {
  const last = first < 0 && given === TO_THE_END ? 0 : given;
  const isFromOneEnd = first < 0 ? given < 0 || given === TO_THE_END : last >= 0;
  if (!isFromOneEnd || last - first > LONGEST_WRITTEN_OUT) return undefined;
  return Array.from({ length: Math.max(0, last - first) }, (_, i) => first + i).flatMap((i) => {
    const index = i < 0 ? ir.binary(ir.size(expr), '-', ir.int(-i)) : ir.int(i);
    const exists = ir.binary(ir.size(expr), '>', ir.int(i < 0 ? -i - 1 : i));
    return partsWhen(cx, exists, () => [item(term(ir.member(expr, index), itemsOf(type)))]);
  });
}

/** `text.split('/').slice(1)` is `text.split('/', 2)[1].split('/')`, which needs no positions. */
function piecesAfter(
  cx: Lowering,
  { expr, type }: CelTerm,
  first: number,
  last: number,
): readonly ArrayPart[] | undefined {
  if (first < 0 || last !== TO_THE_END || expr.kind !== 'call' || expr.name !== 'split') return undefined;
  const [separator, limit] = expr.args;
  if (!expr.target || !separator || !ir.textOf(separator) || limit) return undefined;
  const rest = ir.member(ir.method(expr.target, 'split', separator, ir.int(first + 1)), ir.int(first));
  return partsWhen(cx, ir.binary(ir.size(expr), '>', ir.int(first)), () => [
    eachOf(term(ir.method(rest, 'split', separator), type)),
  ]);
}

/** The same for a `split` at a class of characters, which is a `findAll` of the others: skip that many pieces, and go on. */
function foundPiecesAfter(
  cx: Lowering,
  { expr, type }: CelTerm,
  first: number,
  last: number,
): readonly ArrayPart[] | undefined {
  if (
    first < 0 ||
    first > LONGEST_WRITTEN_OUT ||
    last !== TO_THE_END ||
    expr.kind !== 'call' ||
    expr.name !== 'findAll'
  )
    return undefined;
  const [, others, ending] = /^\[\^((?:[^\\\]]|\\.)+)\](\*|\+\|\^\|\$)$/.exec(ir.textOf(expr.args[0]!) ?? '') ?? [];
  if (!expr.target || others === undefined || others.startsWith('^')) return undefined;
  const skipped = ir.text(`^(?:[^${others}]*[${others}]${ending === '*' ? '' : '+'}){${first}}`);
  const rest = ir.method(expr.target, 'substring', ir.size(ir.method(expr.target, 'find', skipped)));
  return partsWhen(cx, ir.binary(ir.size(expr), '>', ir.int(first)), () => [
    eachOf(term(ir.method(rest, 'findAll', expr.args[0]!), type)),
  ]);
}
