import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { markDistinctCount } from '../ir/distinct.js';
import { template } from '../ir/template.js';
import { COUNT, DOUBLE } from '../ir/type.js';
import { lengthOf, someItem, sumOf } from './consumers.js';
import { sameValueZero } from './equality.js';
import type { Lowering } from './lowering.js';
import { readMember } from './members.js';
import { distinctList, flatMapParts, itemsIn, loopPartsOf, partsWhen } from './sequences.js';
import { gathered, requireTerm } from './terms.js';
import { item, known, term, type ArrayPart, type JsValue } from './value.js';

/** `new Set(members).size` */
export function distinctCount(cx: Lowering, members: JsValue): JsValue {
  const parts = loopPartsOf(cx, members);
  const areSame = (a: JsValue, b: JsValue): Expr => sameValueZero(cx, a, b, 'a `Set`');
  const items = itemsIn(parts);
  if (items) {
    const isFirst = (value: JsValue, i: number): Expr =>
      ir.not(someItem(cx, parts.slice(0, i), (earlier) => areSame(earlier, value)));
    return lengthOf(
      cx,
      items.flatMap((value, i) => partsWhen(cx, isFirst(value, i), () => [item(value)])),
    );
  }

  const twinsOf = (value: JsValue): readonly ArrayPart[] =>
    flatMapParts(cx, parts, (other) => partsWhen(cx, areSame(other, value), () => [item(other)]), ['b']);
  const occurrencesOf = (value: JsValue): Expr => requireTerm(cx, lengthOf(cx, twinsOf(value))).expr;
  // An element that occurs n times counts 1/n each time. Adding a half makes up for rounding.
  const shares = flatMapParts(
    cx,
    parts,
    (value) => [item(term(template`1.0 / double(${occurrencesOf(value)})`, DOUBLE))],
    ['a'],
  );
  const distinct = distinctList(cx, parts);
  const marked = markDistinctCount({
    count: distinct ? ir.size(distinct.expr) : template`int(${sumOf(cx, shares, DOUBLE).expr} + 0.5)`,
    length: requireTerm(cx, gathered(cx, readMember(cx, members, known('length')), true)).expr,
    hasNoDuplicates: ir.not(someItem(cx, parts, (value) => ir.binary(occurrencesOf(value), '!=', ir.int(1)), ['a'])),
  });
  return term(marked, COUNT);
}
