import type { Expr } from '#cel';
import { isInert } from '#language/load';
import * as ir from '../ir/build.js';
import { same } from '../ir/node.js';
import { optionalFor } from '../ir/optional.js';
import { isOnly, nameOf, variantsOf } from '../ir/type.js';
import { someItem } from './consumers.js';
import { familiesOf, isContainer, isNullish, isOfFamily } from './kinds.js';
import type { Lowering } from './lowering.js';
import { leastOf, mayBeNotFinite } from './numbers.js';
import { entriesOf, readKey } from './objects.js';
import { refusals } from './refusal.js';
import { requireTerm, termOf, withOperands } from './terms.js';
import { boolean, is, isKnown, testOf, type KnownValue, type LeafValue, type CelTerm, type JsValue } from './value.js';

type Comparison = (cx: Lowering, a: LeafValue, b: LeafValue) => Expr;

/** `a === b`. `what` names the code that compares, for the refusal of a comparison by identity. */
export function strictlyEqual(cx: Lowering, a: JsValue, b: JsValue, what = '`===`'): Expr {
  return compared(cx, a, b, (_, left, right) => {
    if (isKnown(left) && isKnown(right)) return ir.bool(left.value === right.value);
    const shared = sharedFamilies(left, right);
    if (shared.some(isContainer)) cx.refuse(refusals.identity(what));
    return shared.length === 0 ? ir.FALSE : equalTerms(requireTerm(cx, left), requireTerm(cx, right));
  });
}

/** How `includes`, a `Set` and a `Map` compare: as `===` does, except that NaN is the same as NaN. */
export function sameValueZero(cx: Lowering, a: JsValue, b: JsValue, what: string): Expr {
  const isNaN = (value: JsValue): Expr =>
    cx.test(value, (leaf) =>
      leaf.kind === 'term' && mayBeNotFinite(leaf) ? ir.binary(leaf.expr, '!=', leaf.expr) : ir.bool(is(leaf, NaN)),
    );
  return ir.or(strictlyEqual(cx, a, b, what), ir.and(isNaN(a), isNaN(b)));
}

export function looselyEqual(cx: Lowering, a: JsValue, b: JsValue): Expr {
  if (isKnown(a) && isKnown(b) && isInert(a.value) && isInert(b.value) && [a, b].every(hasPrimitive))
    return ir.bool(looseOnConstants(a.value, b.value));
  if (isKnown(b) && isNullish(b)) return isOfFamily(cx, a, 'null', 'undefined');
  if (isKnown(a) && isNullish(a)) return isOfFamily(cx, b, 'null', 'undefined');
  return compared(cx, a, b, (_, left, right) => {
    if (isNullish(left) || isNullish(right)) return looselyEqual(cx, left, right);
    const families = new Set([...familiesOf(left), ...familiesOf(right)]);
    families.delete('null');
    if (families.size > 1) cx.refuse(refusals.conversion('one side', "the other's type", 'use `===`'));
    return strictlyEqual(cx, left, right, '`==`');
  });
}

/** An object without a prototype cannot be turned into a primitive, and `==` throws if it tries. */
function hasPrimitive({ value }: KnownValue): boolean {
  return Object(value) !== value || 'toString' in (value as object);
}

function looseOnConstants(a: unknown, b: unknown): boolean {
  // eslint-disable-next-line eqeqeq -- It is the operator that is being folded.
  return a == b;
}

/** `equal(a, b)`, which is CEL's own `==`. */
export function deeplyEqual(cx: Lowering, a: JsValue, b: JsValue): Expr {
  return compared(cx, a, b, (_, left, right) => {
    const shared = sharedFamilies(left, right);
    if (shared.length === 0 || shared[0] === 'undefined') return ir.bool(shared.length > 0);
    const [first, second] = [termOf(cx, left), termOf(cx, right)];
    if (first && second) return equalTerms(first, second);
    if (shared.join() !== 'map') return equalTerms(requireTerm(cx, left), requireTerm(cx, right));
    return cx.either(
      ir.and(isOfFamily(cx, left, 'map'), isOfFamily(cx, right, 'map')),
      () => equalByEntries(cx, left, right),
      () => ir.FALSE,
    );
  });
}

/** For objects that CEL has no value for, such as the rest of one after some keys were taken out. */
function equalByEntries(cx: Lowering, a: JsValue, b: JsValue): Expr {
  const differs = (one: JsValue, test: (value: JsValue, counterpart: JsValue) => Expr, other: JsValue): Expr =>
    someItem(
      cx,
      entriesOf(cx, one, (key, value) => boolean(test(value, readKey(cx, other, key)))),
      (found) => testOf(found)!,
      ['key'],
    );
  const isAbsent = (value: JsValue): Expr => isOfFamily(cx, value, 'undefined');
  return ir.and(
    ir.not(differs(a, (value, counterpart) => ir.not(deeplyEqual(cx, value, counterpart)), b)),
    ir.not(differs(b, (value, counterpart) => ir.and(ir.not(isAbsent(value)), isAbsent(counterpart)), a)),
  );
}

function compared(cx: Lowering, a: JsValue, b: JsValue, compare: Comparison): Expr {
  const [left, right] = [a, b].map((side) => cx.use(side, (leaf) => leaf)) as [JsValue, JsValue];
  const byLeaves = testOf(withOperands(cx, [left, right], ([x, y]) => boolean(compare(cx, x!, y!)))) ?? ir.FALSE;
  const [first, second] = [optionalOf(left), optionalOf(right)];
  const mayBeNull = [left, right].some(
    (side) => side.kind === 'choice' && side.then.kind === 'term' && familiesOf(side.then).includes('null'),
  );
  return first && second && !mayBeNull && ir.booleanOf(byLeaves) === undefined
    ? ir.binary(first, '==', second)
    : byLeaves;
}

/** `a.?b` for a field that may be absent. Two of these compare with no guards. */
function optionalOf(value: JsValue): Expr | undefined {
  if (value.kind !== 'choice' || value.then.kind !== 'term' || !is(value.otherwise, undefined)) return undefined;
  return optionalFor(value.then.expr, ir.operandsOf(value.test, '&&'));
}

function sharedFamilies(a: LeafValue, b: LeafValue): ReturnType<typeof familiesOf> {
  return familiesOf(a).filter((family) => familiesOf(b).includes(family));
}

function equalTerms(a: CelTerm, b: CelTerm): Expr {
  if (a.expr.kind === 'literal' && b.expr.kind !== 'literal') return equalTerms(b, a);
  const mayBeNaN = variantsOf(a.type, 'double').some(({ maybeNotFinite }) => maybeNotFinite);
  if (same(a.expr, b.expr) && !mayBeNaN) return ir.TRUE;
  if (a.expr.kind === 'literal' && b.expr.kind === 'literal') {
    // The literals `1` and `1.0` differ, but their values do not.
    return ir.bool(isOnly([...a.type, ...b.type], 'int', 'double') && Number(a.expr.value) === Number(b.expr.value));
  }

  // The server's `==` fails when the quantity on its right is a sum.
  if (a.type.some((variant) => nameOf(variant) === 'quantity'))
    return ir.binary(ir.method(a.expr, 'compareTo', b.expr), '==', ir.int(0));
  const truth = ir.booleanOf(b.expr);
  if (truth !== undefined && isOnly(a.type, 'bool')) return truth ? a.expr : ir.not(a.expr);
  const [wanted, values] = [ir.textOf(b.expr), variantsOf(a.type, 'string')[0]?.values];
  if (wanted !== undefined && values && !values.includes(wanted)) return ir.FALSE;
  if (wanted !== undefined && values?.length === 1 && isOnly(a.type, 'string')) return ir.TRUE;
  const whole = ir.intOf(b.expr);
  if (whole !== undefined && whole < leastOf(a)) return ir.FALSE;
  return ir.binary(a.expr, '==', whole !== undefined && isOnly(a.type, 'double') ? ir.double(whole) : b.expr);
}
