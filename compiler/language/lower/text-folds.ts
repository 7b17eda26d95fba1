/** Text that a loop adds to. See folds.ts. */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { same } from '../ir/node.js';
import { STRING } from '../ir/type.js';
import { someItem } from './consumers.js';
import { additionTo, isSameValue } from './joins.js';
import { truthy } from './kinds.js';
import type { Lowering } from './lowering.js';
import { arrayOfParts, flatMapParts } from './sequences.js';
import { requireTerm, termOf } from './terms.js';
import { concatenated, joined } from './text.js';
import { boolean, is, item, known, term } from './value.js';
import type { ArrayPart, JsValue } from './value.js';
import { type FoldRule, type Accumulator, stepsIn, supposing } from './fold-steps.js';

export function appendedText(cx: Lowering, accumulator: Accumulator): FoldRule {
  const stepOf = (value: JsValue): readonly ArrayPart[] | undefined => {
    const next = termOf(cx, value);
    const added = next && additionTo(accumulator.held.expr, next.expr);
    return added && [item(term(added, STRING))];
  };
  return {
    stepsTo: (after) => stepsIn(cx, accumulator, after, stepOf),
    total: (steps) => concatenated(cx, [accumulator.initial, joined(cx, steps, known(''))]),
  };
}

/** `if (text) text += ', '; text += x.name`, which is a `join`. */
export function separatedText(cx: Lowering, accumulator: Accumulator): FoldRule {
  const { initial, held } = accumulator;
  const separators = new Set<string>();
  const piecesIf = (isEmpty: boolean, next: Expr): Expr[] => {
    const decided = (['==', '!='] as const).reduce(
      (expr, operator) => supposing(expr, ir.binary(held.expr, operator, ir.text('')), isEmpty === (operator === '==')),
      next,
    );
    return piecesOfText(decided).filter((piece) => !isEmpty || !same(piece, held.expr));
  };
  const stepOf = (value: JsValue): readonly ArrayPart[] | undefined => {
    const next = termOf(cx, value)?.expr;
    const [[before, ...added], alone] = next ? [piecesIf(false, next), piecesIf(true, next)] : [[], []];
    const [lead, ownLead] = [added, alone].map(([piece]) => (piece && ir.textOf(piece)) ?? '') as [string, string];
    if (!before || !same(before, held.expr) || !lead.endsWith(ownLead)) return undefined;
    const separator = lead.slice(0, lead.length - ownLead.length);
    const textOf = (pieces: readonly Expr[]): JsValue =>
      concatenated(
        cx,
        pieces.map((piece) => term(piece, STRING)),
      );
    separators.add(separator);
    const isAlike = separators.size === 1 && isSameValue(textOf(added), textOf([ir.text(separator), ...alone]));
    return isAlike ? [item(textOf(alone))] : undefined;
  };
  return {
    stepsTo: (after) => (is(initial, '') ? stepsIn(cx, accumulator, after, stepOf) : undefined),
    total: (steps) => {
      const [separator = ''] = separators;
      const whole = requireTerm(cx, joined(cx, steps, known(separator))).expr;
      const isFilled = (piece: JsValue): Expr =>
        piecesOfText(requireTerm(cx, piece).expr).some((each) => ir.textOf(each)) ? ir.TRUE : truthy(cx, piece);
      if (ir.booleanOf(someItem(cx, steps, (piece) => ir.not(isFilled(piece)))) === false) return term(whole, STRING);
      // Empty pieces at the start get no separator, since the text is still empty then.
      const filled = requireTerm(
        cx,
        arrayOfParts(flatMapParts(cx, steps, (piece) => [item(boolean(isFilled(piece)))])),
      );
      const skipped = ir.binary(ir.method(filled.expr, 'indexOf', ir.TRUE), '*', ir.int([...separator].length));
      return cx.branch(
        someItem(cx, steps, isFilled),
        () => term(ir.method(whole, 'substring', skipped), STRING),
        () => initial,
      );
    },
  };
}

/** The operands of a concatenation, with neighbouring constants as one and no empty one. */
function piecesOfText(expr: Expr): Expr[] {
  if (expr.kind !== 'binary' || expr.operator !== '+') return ir.textOf(expr) === '' ? [] : [expr];
  const [left, right] = [piecesOfText(expr.left), piecesOfText(expr.right)];
  const [end, start] = [left.at(-1), right[0]].map((piece) => piece && ir.textOf(piece));
  return end && start ? [...left.slice(0, -1), ir.text(end + start), ...right.slice(1)] : [...left, ...right];
}
