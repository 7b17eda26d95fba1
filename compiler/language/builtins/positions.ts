import * as ir from '../ir/build.js';
import { endItem } from '../lower/consumers.js';
import { familyOf } from '../lower/kinds.js';
import type { Lowering } from '../lower/lowering.js';
import { elementAt } from '../lower/members.js';
import { arithmetic, orderedTerms, positionOf } from '../lower/numbers.js';
import { itemsIn, partsOf } from '../lower/sequences.js';
import { requireTerm } from '../lower/terms.js';
import { known, term, UNDEFINED, type LeafValue, type JsValue } from '../lower/value.js';
import { COUNT } from '../ir/type.js';
import { holdsPart } from '../lower/part-elements.js';

/** `at`, of an array or a string. */
export function fromEitherEnd(cx: Lowering, target: LeafValue, given: JsValue): JsValue {
  const position = positionOf(cx, given);
  const constant = ir.intOf(position.expr);
  if (constant !== undefined && constant >= 0) return elementAt(cx, target, known(constant));
  if (constant !== undefined && target.kind !== 'term' && familyOf(target) === 'list') {
    const parts = partsOf(cx, target);
    const passed = -constant - 1;
    if (passed === 0 || itemsIn(parts.slice(-passed)))
      return endItem(cx, parts.slice(0, Math.max(0, parts.length - passed)), 'last');
  }
  const whole = requireTerm(cx, target);
  const list = holdsPart(cx, target) ? target : whole;
  const size = term(ir.size(whole.expr), COUNT);
  if (constant !== undefined) {
    const index = term(ir.binary(size.expr, '-', ir.int(-constant)), COUNT);
    const isInside = ir.binary(size.expr, '>', index.expr);
    return cx.branch(
      ir.binary(size.expr, '>=', ir.int(-constant)),
      () => cx.assuming(isInside, () => elementAt(cx, list, index)),
      () => UNDEFINED,
    );
  }
  const fromEnd = (): JsValue => cx.use(arithmetic(cx, size, '+', position), (index) => elementAt(cx, list, index));
  return cx.branch(orderedTerms(position, '>=', term(ir.int(0), COUNT)), () => elementAt(cx, list, position), fromEnd);
}
