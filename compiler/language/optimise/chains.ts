/** Shorter forms of chains of `&&` and `||`. */
import type { Expr, Logical } from '#cel';
import * as ir from '../ir/build.js';
import type { Facts } from '../ir/facts.js';
import { admits, combine, JSON_TYPES, membershipOf, OPERATION, typeTest } from '../ir/membership.js';
import { inPlaceOf, isOutsideLoops, keyOf, type NodeKey, notesOf, same, sizeOf } from '../ir/node.js';

const SMALLEST_SHARED = 12;

/** A large, named part may become a variable, so it is kept whole, and alike wherever it stands. */
export function mayBeShared(expr: Expr): boolean {
  return notesOf(expr).label !== undefined && sizeOf(expr) >= SMALLEST_SHARED && isOutsideLoops(expr);
}

export function shortestChain(operator: '&&' | '||', operands: readonly Expr[], facts: Facts): Expr {
  const chain = factored(operator, operands);
  return chain.kind === 'logical' ? withMergedTests(chain, facts) : chain;
}

/** `(a && b) || (a && c)` is `a && (b || c)`, and likewise with the two operators swapped. */
function factored(operator: '&&' | '||', given: readonly Expr[]): Expr {
  const inner = operator === '&&' ? '||' : '&&';
  const links = (operand: Expr): readonly Expr[] => (mayBeShared(operand) ? [operand] : ir.operandsOf(operand, inner));
  const runs: (readonly Expr[])[][] = [];
  const originals: Expr[] = [];
  for (const operand of given.filter((each) => ir.booleanOf(each) !== (operator === '&&'))) {
    if (ir.booleanOf(operand) !== undefined) return operand;
    const run = runs.at(-1);
    if (run && same(run[0]![0]!, links(operand)[0]!)) run.push(links(operand));
    else originals[runs.push([links(operand)]) - 1] = operand;
  }
  const merged = (run: readonly (readonly Expr[])[]): Expr => {
    const rest = factored(
      operator,
      run.map((each) => ir.logical(inner, each.slice(1))),
    );
    return ir.logical(inner, [run[0]![0]!, rest]);
  };
  return ir.logical(
    operator,
    runs.map((run, i) => (run.length > 1 ? merged(run) : originals[i]!)),
  );
}

/** `x == 'a' || x == 'b'` becomes `x in ['a', 'b']`, and three tests of a type become one. */
function withMergedTests({ operator, operands }: Logical, facts: Facts): Expr {
  const groups = new Map<NodeKey, Expr[]>();
  for (const operand of operands) {
    const subject = notesOf(operand).label ? undefined : membershipOf(operand)?.subject;
    const key = subject && !same(subject, OPERATION) ? `about ${keyOf(subject)}` : keyOf(operand);
    groups.set(key, [...(groups.get(key) ?? []), operand]);
  }
  return ir.logical(
    operator,
    [...groups.values()].flatMap((group) => {
      const merged = group.length > 1 && mergedTest(group, operator, facts);
      return merged && sizeOf(merged) < sizeOf(ir.logical(operator, group)) ? [inPlaceOf(group[0]!, merged)] : group;
    }),
  );
}

function mergedTest(tests: readonly Expr[], operator: '&&' | '||', facts: Facts): Expr | undefined {
  const membership = combine(tests.map(membershipOf), operator)!;
  const typed = ir.argumentOf(membership.subject, 'type');
  if (typed) {
    const possible = JSON_TYPES.filter((type) => facts.decide(typeTest(typed, type)) !== false);
    const isOneOf = (admitted: boolean): Expr =>
      ir.or(...possible.filter((type) => admits(membership, type) === admitted).map((type) => typeTest(typed, type)));
    const [positive, negative] = [isOneOf(true), ir.not(isOneOf(false))];
    return sizeOf(positive) <= sizeOf(negative) ? positive : negative;
  }
  const constants = [...membership.constants];
  if (!constants.every((constant) => constant.startsWith("'"))) return undefined;
  const test = ir.oneOf(
    membership.subject,
    constants.map((constant) => ir.text(constant.slice(1))),
  );
  return membership.inside ? test : ir.not(test);
}
