/** Drops the tests that earlier ones have settled, and writes common tests in their shortest form. */
import type { Binary, Expr, Logical } from '../../cel/ast.js';
import { mapChildren } from '../../cel/tree.js';
import * as ir from '../ir/build.js';
import { countedList, expandDistinctCount, hasNoDuplicates } from '../ir/distinct.js';
import { Facts } from '../ir/facts.js';
import { admits, combine, JSON_TYPES, membershipOf, OPERATION, typeTest } from '../ir/membership.js';
import {
  freeNames,
  inPlaceOf,
  isLoopVariable,
  keyOf,
  noted,
  notesOf,
  perNode,
  rewrite,
  same,
  sizeOf,
} from '../ir/node.js';

/** A named part of at least this size may become a variable, so it is kept alike wherever it stands. */
const SMALLEST_SHARED = 12;

export function simplified(root: Expr, given: Facts): Expr {
  const inIsolation = perNode((expr) => inPlaceOf(expr, step(expr, given, [])));

  function visit(expr: Expr, facts: Facts, bound: readonly string[]): Expr {
    const decided = facts.decide(expr);
    if (decided !== undefined) return ir.bool(decided);
    const isShared =
      notesOf(expr).label && sizeOf(expr) >= SMALLEST_SHARED && ![...freeNames(expr)].some(isLoopVariable);
    return isShared ? inIsolation(expr) : inPlaceOf(expr, step(expr, facts, bound));
  }

  function step(expr: Expr, facts: Facts, bound: readonly string[]): Expr {
    if (expr.kind === 'logical') {
      let known = facts;
      const operands = expr.operands.map((operand) => {
        const result = visit(operand, known, bound);
        known = known.assume(result, expr.operator === '&&');
        return result;
      });
      const chain = factored(expr.operator, operands);
      return chain.kind === 'logical' ? withMergedTests(chain, facts) : chain;
    }
    if (expr.kind === 'conditional') {
      const condition = visit(expr.condition, facts, bound);
      const [then, otherwise] = [true, false].map((holds) =>
        visit(holds ? expr.then : expr.otherwise, facts.assume(condition, holds), bound),
      ) as [Expr, Expr];
      return (isTest(then) && isTest(otherwise) ? ir.either : ir.conditional)(condition, then, otherwise);
    }
    if (expr.kind === 'comprehension') {
      // What is known of an outer variable does not hold for an inner one with the same number.
      const outer = expr.variables.some((name) => bound.includes(name)) ? given : facts;
      const inner = [...bound, ...expr.variables];
      const filter = expr.filter && visit(expr.filter, outer, inner);
      const loop = { range: visit(expr.range, facts, bound), variables: expr.variables, hints: notesOf(expr).hints };
      return ir.comprehension(loop, expr.macro, visit(expr.body, filter ? outer.assume(filter) : outer, inner), filter);
    }
    const rebuilt = mapChildren(expr, (child) => visit(child, facts, bound));
    if (rebuilt.kind === 'unary' && rebuilt.operator === '!') return ir.not(rebuilt.operand);
    const shorter = rebuilt.kind === 'binary' ? (uniquenessTest(rebuilt) ?? countTest(rebuilt)) : undefined;
    return shorter ?? rebuilt;
  }

  return rewrite(visit(root, given, []), expandDistinctCount);
}

/** Takes the parentheses off the parts that kept them for their names, once it is settled which become variables. */
export function flattened(root: Expr): Expr {
  const visit: (expr: Expr) => Expr = perNode((expr) => {
    const node = noted(mapChildren(expr, visit), { label: undefined });
    if (node.kind === 'unary' && node.operator === '!') return inPlaceOf(node, ir.not(node.operand));
    const chain = node.kind === 'logical' ? factored(node.operator, node.operands) : node;
    return inPlaceOf(node, chain.kind === 'logical' ? withMergedTests(chain, new Facts()) : chain);
  });
  return rewrite(visit(root), withNegationOutside);
}

/** `!xs.exists(x, x in ys)` reads better than `xs.all(x, !(x in ys))`. */
function withNegationOutside(expr: Expr): Expr {
  if (expr.kind !== 'comprehension' || expr.macro !== 'all' || expr.body.kind !== 'unary') return expr;
  const { operand } = expr.body;
  if (operand.kind !== 'binary' || operand.right.kind !== 'list') return expr;
  return { kind: 'unary', operator: '!', operand: { ...expr, macro: 'exists', body: operand } };
}

/** `(a && b) || (a && c)` is `a && (b || c)`, and likewise with the two operators swapped. */
function factored(operator: '&&' | '||', given: readonly Expr[]): Expr {
  const inner = operator === '&&' ? '||' : '&&';
  const links = (operand: Expr): readonly Expr[] =>
    notesOf(operand).label && sizeOf(operand) >= SMALLEST_SHARED ? [operand] : ir.operandsOf(operand, inner);
  const runs: (readonly Expr[])[][] = [];
  const originals: Expr[] = [];
  for (const operand of given) {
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

function isTest(expr: Expr): boolean {
  if (expr.kind === 'binary') return !'+-*/%'.includes(expr.operator);
  return expr.kind === 'logical' || expr.kind === 'has' || ir.booleanOf(expr) !== undefined;
}

/** `x == 'a' || x == 'b'` becomes `x in ['a', 'b']`, and three tests of a type become one. */
function withMergedTests({ operator, operands }: Logical, facts: Facts): Expr {
  const groups = new Map<number, Expr[]>();
  for (const operand of operands) {
    const subject = notesOf(operand).label ? undefined : membershipOf(operand)?.subject;
    const key = subject && !same(subject, OPERATION) ? -1 - keyOf(subject) : keyOf(operand);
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

/** A count that is compared with 0 or 1 need not be counted. */
function countTest({ left, operator, right }: Binary): Expr | undefined {
  const test = `${operator} ${ir.intOf(right)}`;
  const counted = ir.argumentOf(left, 'size');
  if ((test === '== 1' || test === '!= 1') && counted?.kind === 'comprehension' && counted.macro === 'filter') {
    const one: Expr = { ...counted, macro: 'exists_one' };
    return operator === '==' ? one : ir.not(one);
  }
  const asksForNone = ['== 0', '<= 0', '< 1'].includes(test);
  if (!asksForNone && !['!= 0', '> 0', '>= 1'].includes(test)) return undefined;
  const isPlain = counted && (counted.kind !== 'comprehension' || notesOf(counted).label);
  const none = isPlain ? undefined : isZero(left);
  return none && (asksForNone ? none : ir.not(none));
}

/** For what is sure to be a count, the test that it is 0. */
function isZero(count: Expr): Expr | undefined {
  const constant = ir.intOf(count);
  if (constant !== undefined) return constant >= 0 ? ir.bool(constant === 0) : undefined;
  if (count.kind === 'conditional' || (count.kind === 'binary' && count.operator === '+')) {
    const [a, b] = (count.kind === 'binary' ? [count.left, count.right] : [count.then, count.otherwise]).map(isZero);
    return a && b && (count.kind === 'binary' ? ir.and(a, b) : ir.either(count.condition, a, b));
  }
  const counted = ir.argumentOf(count, 'size');
  const kept =
    counted?.kind === 'comprehension' &&
    (counted.macro === 'filter' ? counted.body : /^(map|transformList)$/.test(counted.macro) && counted.filter);
  if (kept) return ir.comprehension({ ...counted, hints: notesOf(counted).hints }, 'all', ir.not(kept));
  const summed = count.kind === 'call' && count.name === 'sum' ? count.target : undefined;
  const each = summed?.kind === 'comprehension' && summed.macro !== 'filter' && !summed.filter && isZero(summed.body);
  if (each) return ir.comprehension({ ...summed, hints: notesOf(summed).hints }, 'all', each);
  return counted && ir.binary(count, '==', ir.int(0));
}

/** `new Set(xs).size === xs.length` */
function uniquenessTest({ left, operator, right }: Binary): Expr | undefined {
  const list = countedList(left) ?? countedList(right);
  const length = countedList(left) ? right : left;
  const [holds, fails] = countedList(left)
    ? [
        ['==', '>='],
        ['!=', '<'],
      ]
    : [
        ['==', '<='],
        ['!=', '>'],
      ];
  if (!list || ![...holds, ...fails].includes(operator)) return undefined;
  if (!same(spelledOut(ir.size(list)), rewrite(length, spelledOut))) return undefined;
  return holds.includes(operator) ? hasNoDuplicates(list) : ir.not(hasNoDuplicates(list));
}

/** The size of a list in terms of the lists that it was made of, which is how `length` is lowered. */
function spelledOut(count: Expr): Expr {
  const list = ir.argumentOf(count, 'size');
  const of = (inner: Expr): Expr => spelledOut(ir.size(inner));
  if (list?.kind === 'list') return ir.int(list.elements.length);
  if (list?.kind === 'conditional') return ir.conditional(list.condition, of(list.then), of(list.otherwise));
  if (list?.kind === 'binary' && list.operator === '+') return ir.binary(of(list.left), '+', of(list.right));
  if (list?.kind !== 'comprehension' || list.macro !== 'map') return count;
  return list.filter ? ir.size(ir.comprehension(list, 'filter', list.filter)) : of(list.range);
}
