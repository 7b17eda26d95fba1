/**
 * CEL's `sum()` takes no quantities, and floats would make 700m + 200m + 100m more than 1. So each quantity is turned
 * into a whole number of thousandths, these are added, and the total is turned back. A quantity that would lose
 * anything on the way is an error.
 */
import { childrenOf, type Expr } from '#cel';
import * as ir from '../ir/build.js';
import { perNode, same } from '../ir/node.js';
import { template } from '../ir/template.js';
import { INT } from '../ir/type.js';
import { sumOf } from './consumers.js';
import type { Lowering } from './lowering.js';
import { eachOf, flatMapParts } from './sequences.js';
import { requireTerm, termOf } from './terms.js';
import { item, sequence, term, type ArrayPart, type CelTerm, type JsValue } from './value.js';

/** The key of a look-up that fails, so the server's error quotes it. */
const INEXACT = 'a quantity is too fine or too large to add up';
const ZERO = ir.call('quantity', ir.text('0'));

function thousandthsOf(amount: Expr): Expr {
  return template`[int(${amount}.asApproximateFloat() * 1000.0 + double(sign(${amount})) / 2.0)].map(milli,
    quantity(string(milli) + 'm').compareTo(${amount}) == 0 ? milli : {'': 0}[${ir.text(INEXACT)}])[0]`;
}

export function sumOfQuantities(cx: Lowering, initial: CelTerm, amounts: readonly ArrayPart[]): CelTerm {
  const inThousandths = (list: CelTerm): readonly ArrayPart[] =>
    flatMapParts(cx, [eachOf(list)], (amount) => [item(term(thousandthsOf(requireTerm(cx, amount).expr), INT))], [
      'amount',
    ]);
  const list = termOf(cx, sequence(amounts));
  const alone = (amount: JsValue): readonly ArrayPart[] => inThousandths(requireTerm(cx, sequence([item(amount)])));
  const total = sumOf(cx, list ? inThousandths(list) : flatMapParts(cx, amounts, alone), INT);
  const sum = template`quantity(string(${total.expr}) + 'm')`;
  return term(same(initial.expr, ZERO) ? sum : ir.method(sum, 'add', initial.expr), initial.type);
}

/** Whether a quantity comes from such a sum. It is held in thousandths, so the server never takes it for an integer. */
export const isSumOfQuantities: (expr: Expr) => boolean = perNode(
  (expr) => ir.textOf(expr) === INEXACT || childrenOf(expr).some(isSumOfQuantities),
);
