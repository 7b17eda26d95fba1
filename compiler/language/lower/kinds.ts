/** Tests of a value's type: `typeof`, truthiness, and the test for `null` or `undefined` behind `??` and `?.`. */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { typeTest } from '../ir/membership.js';
import { isOnly, mayBe, variantsOf, type TypeVariant } from '../ir/type.js';
import type { Lowering } from './lowering.js';
import { known, NEVER, term, testOf, type LeafValue, type CelTerm, type JsValue } from './value.js';

/** The kinds that JavaScript tells apart. A `map` is any object that is nothing more special. */
export type JsFamily = 'undefined' | 'null' | 'boolean' | 'number' | 'string' | 'list' | 'map' | 'function' | 'other';

const FAMILIES: Readonly<Record<TypeVariant['kind'], JsFamily>> = {
  null: 'null',
  bool: 'boolean',
  int: 'number',
  double: 'number',
  string: 'string',
  list: 'list',
  map: 'map',
  opaque: 'other',
};

export function familiesOf(leaf: LeafValue): JsFamily[] {
  if (leaf.kind === 'term') return [...new Set(leaf.type.map(({ kind }) => FAMILIES[kind]))];
  if (leaf.kind === 'known') return [familyOfConstant(leaf.value)];
  if (leaf.kind === 'table') return [leaf.isMap ? 'other' : 'map'];
  if (leaf.kind === 'part') return [leaf.part.family];
  const families: Partial<Record<LeafValue['kind'], JsFamily>> = {
    sequence: 'list',
    record: 'map',
    closure: 'function',
  };
  return [families[leaf.kind] ?? 'other'];
}

/** The family of a leaf that has only one, as `byFamily` gives them. */
export function familyOf(leaf: LeafValue): JsFamily {
  return familiesOf(leaf)[0]!;
}

function familyOfConstant(value: unknown): JsFamily {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'list';
  const type = typeof value;
  if (type === 'object') return Object.prototype.toString.call(value) === '[object Object]' ? 'map' : 'other';
  return type === 'bigint' || type === 'symbol' ? 'other' : type;
}

export function isContainer(family: JsFamily): boolean {
  return ['list', 'map', 'function', 'other'].includes(family);
}

export function isNullish(leaf: LeafValue): boolean {
  return leaf.kind === 'known' && (leaf.value === undefined || leaf.value === null);
}

/** Branches on whether a leaf is of one of `families`, and narrows it on both sides. */
export function whenOf(
  cx: Lowering,
  leaf: LeafValue,
  families: readonly JsFamily[],
  then: (leaf: LeafValue) => JsValue,
  otherwise: (leaf: LeafValue) => JsValue,
): JsValue {
  if (leaf.kind !== 'term') return families.includes(familyOf(leaf)) ? then(leaf) : otherwise(leaf);
  const inside = leaf.type.filter(({ kind }) => families.includes(FAMILIES[kind]));
  const outside = leaf.type.filter((variant) => !inside.includes(variant));
  if (outside.length === 0) return then(leaf);
  if (inside.length === 0) return otherwise(leaf);
  const isOf = (variants: readonly TypeVariant[]): Expr =>
    ir.or(
      ...variants.flatMap(({ kind }) =>
        kind === 'opaque' ? [] : typeTest(leaf.expr, kind === 'null' ? 'null_type' : kind),
      ),
    );
  return cx.branch(
    isOnly(outside, 'null') ? ir.not(isOf(outside)) : isOf(inside),
    () => cx.map(term(leaf.expr, inside), then),
    () => cx.map(term(leaf.expr, outside), otherwise),
  );
}

/** Applies `apply` to each value that `value` can be, split so that each is of one family. */
export function byFamily(cx: Lowering, value: JsValue, apply: (leaf: LeafValue) => JsValue): JsValue {
  return cx.use(value, (leaf) => whenOf(cx, leaf, [familyOf(leaf)], apply, (rest) => byFamily(cx, rest, apply)));
}

export function isOfFamily(cx: Lowering, value: JsValue, ...families: JsFamily[]): Expr {
  const [yes, no] = [() => known(true), () => known(false)];
  return testOf(cx.use(value, (leaf) => whenOf(cx, leaf, families, yes, no))) ?? ir.FALSE;
}

export function typeOf(cx: Lowering, value: JsValue): JsValue {
  return byFamily(cx, value, (leaf) => {
    if (leaf.kind === 'known') return known(typeof leaf.value);
    const family = familyOf(leaf);
    return known(['list', 'map', 'other'].includes(family) ? 'object' : family);
  });
}

/** `value ?? fallback()`, where `absent` are the families that take the fallback. */
export function orElse(
  cx: Lowering,
  value: JsValue,
  fallback: () => JsValue,
  absent: readonly JsFamily[] = ['undefined', 'null'],
): JsValue {
  return cx.branch(
    ir.not(isOfFamily(cx, value, ...absent)),
    () =>
      cx.map(value, (leaf) =>
        whenOf(
          cx,
          leaf,
          absent,
          () => NEVER,
          (present) => present,
        ),
      ),
    fallback,
  );
}

export function truthy(cx: Lowering, value: JsValue): Expr {
  return cx.test(value, (leaf) => {
    if (leaf.kind === 'known') return ir.bool(Boolean(leaf.value));
    return leaf.kind === 'term' ? truthyTerm(leaf) : ir.TRUE;
  });
}

function truthyTerm({ expr, type }: CelTerm): Expr {
  if (isOnly(type, 'bool')) return expr;
  if (isOnly(type, 'bool', 'null')) return ir.binary(expr, '==', ir.TRUE);
  const differs = (possible: boolean, falsy: Expr): Expr => (possible ? ir.binary(expr, '!=', falsy) : ir.TRUE);
  const mayBeNaN = variantsOf(type, 'double').some(({ maybeNotFinite }) => maybeNotFinite);
  const mayBeEmpty = variantsOf(type, 'string').some(
    ({ values, isQuantity, isNotEmpty }) => values?.includes('') ?? !(isQuantity || isNotEmpty),
  );
  return ir.and(
    differs(mayBe(type, 'null'), ir.NULL),
    differs(mayBe(type, 'bool'), ir.FALSE),
    differs(mayBe(type, 'int', 'double'), mayBe(type, 'int') ? ir.int(0) : ir.double(0)),
    differs(mayBeEmpty, ir.text('')),
    mayBeNaN ? ir.binary(expr, '==', expr) : ir.TRUE,
  );
}

/** What is left of `value` where it is known to be truthy, or falsy. */
export function restricted(cx: Lowering, value: JsValue, isTruthy: boolean): JsValue {
  return cx.map(value, (leaf) => {
    if (leaf.kind !== 'term') return (leaf.kind !== 'known' || Boolean(leaf.value)) === isTruthy ? leaf : NEVER;
    if (isOnly(leaf.type, 'bool')) return known(isTruthy);
    const dropped = isTruthy ? ['null'] : ['list', 'map', 'opaque'];
    const type = leaf.type.filter(({ kind }) => !dropped.includes(kind));
    if (type.length === 0) return NEVER;
    if (!isTruthy && isOnly(type, 'string')) return known('');
    return !isTruthy && isOnly(type, 'int') ? known(0) : cx.map(term(leaf.expr, type), (narrowed) => narrowed);
  });
}
