/**
 * "Some element has the same name as an earlier one" needs positions. "Some element's name is not the name of exactly
 * one" means the same, and needs none. Likewise, "some match has more than 2 earlier matches" is "there are more than 3".
 */
import { childrenOf, mapChildren, type Comprehension, type Expr } from '#cel';
import * as ir from '../ir/build.js';
import { freeNames, keyOf, loopVariable, notesOf, same, substitute } from '../ir/node.js';

/** Puts a test back where it was found. */
type Surroundings = (inner: Expr) => Expr;

/**
 * A test that some element passes exactly if some element passes `test`, and that does not read the position.
 * @param loop A loop with a position and an element.
 */
export function withoutEarlierElements(loop: Comprehension, test: Expr): Expr | undefined {
  const [position] = loop.variables;
  // Where one of these holds for some element the answer is settled, so the other tests may take them to be false.
  const settling = ir.operandsOf(test, '||').filter((each) => !freeNames(each).has(position));
  const implied = settling.flatMap((each) => ir.operandsOf(ir.not(each), '&&'));

  const visit = (expr: Expr, around: Surroundings): Expr | undefined => {
    if (!freeNames(expr).has(position)) return expr;
    if (expr.kind === 'logical') {
      const { operator, operands } = expr;
      if (operator === '&&' && operands.filter((each) => freeNames(each).has(position)).length > 1) return undefined;
      const rewritten = operands.map((operand) =>
        visit(
          operand,
          operator === '||'
            ? around
            : (inner) => around(ir.and(...operands.map((each) => (each === operand ? inner : each)))),
        ),
      );
      return rewritten.every((each) => each !== undefined) ? ir.logical(operator, rewritten) : undefined;
    }
    const earlier = asSearchOfEarlier(loop, expr);
    if (earlier) return visit(earlier, around);
    if (expr.kind === 'binary') return withTotalCount(loop, expr, around, implied);
    if (expr.kind !== 'comprehension' || expr.macro !== 'exists' || freeNames(expr.range).has(position))
      return undefined;
    const others = testOfOthers(loop, expr, expr.body, true);
    if (others) return withRepeatTest(loop, expr, others, around, implied);
    const body = expr.variables.length === 1 && visit(expr.body, (inner) => around({ ...expr, body: inner }));
    return body ? { ...expr, body } : undefined;
  };
  return visit(test, (inner) => inner);
}

/**
 * `xs.indexOf(x) != i`, or the same with `findIndex`, as "an earlier element is like this one". That is right if each
 * element is like itself, which `withRepeatTest` goes on to check.
 */
function asSearchOfEarlier({ range, variables: [position] }: Comprehension, test: Expr): Expr | undefined {
  if (test.kind !== 'binary' || test.operator !== '!=') return undefined;
  const i = ir.identifier(position);
  const search = same(test.right, i) ? test.left : same(test.left, i) ? test.right : undefined;
  if (search?.kind !== 'call' || search.name !== 'indexOf' || !search.target || search.args.length !== 1)
    return undefined;
  const { target, args } = search;
  const earlier = (element: string, isLike: Expr): Expr =>
    ir.comprehension(
      { range, variables: ['#earlier', element], hints: [undefined, 'other'] },
      'exists',
      ir.and(ir.binary(ir.identifier('#earlier'), '<', i), isLike),
    );
  const other = loopVariable(Number(position.slice(1)) + OUT_OF_THE_WAY);
  if (same(target, range)) return earlier(other, ir.binary(ir.identifier(other), '==', args[0]!));
  const isFindIndex =
    target.kind === 'comprehension' && target.macro === 'map' && !target.filter && same(args[0]!, ir.TRUE);
  return isFindIndex && same(target.range, range) ? earlier(target.variables[0], target.body) : undefined;
}

/** Added to a variable's number, it gives one that no loop has. */
const OUT_OF_THE_WAY = 1000;

/**
 * For a second loop over the same list whose test is `j < i && rest`, the rest.
 * @param allowsBothSides Whether `j != i` will do as well.
 */
function testOfOthers(
  loop: Comprehension,
  second: Comprehension,
  test: Expr,
  allowsBothSides = false,
): Expr | undefined {
  if (second.variables.length !== 2 || !same(second.range, loop.range)) return undefined;
  const [i, j] = [ir.identifier(loop.variables[0]), ir.identifier(second.variables[0])];
  const operators = allowsBothSides ? (['<', '>', '!='] as const) : (['<', '>'] as const);
  const sides = [
    ...operators.flatMap((operator) => [ir.binary(j, operator, i), ir.binary(i, operator, j)]),
    ir.binary(j, '>=', ir.binary(i, '+', ir.int(1))),
  ];
  const tests = ir.operandsOf(test, '&&');
  const kept = tests.filter((each) => !sides.some((side) => same(each, side)));
  const rest = ir.and(...kept);
  const readsPosition = [loop, second].some(({ variables }) => freeNames(rest).has(variables[0]));
  return kept.length === tests.length - 1 && !readsPosition ? rest : undefined;
}

function othersLoop(second: Comprehension): ir.Loop {
  return { range: second.range, variables: [second.variables[1]!], hints: notesOf(second).hints?.slice(1) };
}

/** Stands for "this is the key that is compared", so that the two elements' tests can be told to be alike. */
const asKey = (key: Expr): Expr => ir.call('#key', key);

function withRepeatTest(
  loop: Comprehension,
  second: Comprehension,
  others: Expr,
  around: Surroundings,
  implied: readonly Expr[],
): Expr | undefined {
  const ownTests: Expr[] = [];
  const split = (expr: Expr, bound: readonly string[]): Expr => {
    const isOther = (side: Expr): boolean => bound.some((name) => freeNames(side).has(name));
    if (!isOther(expr)) return (ownTests.push(expr), ir.TRUE);
    if (expr.kind === 'logical' && expr.operator === '&&')
      return ir.and(...expr.operands.map((each) => split(each, bound)));
    if (expr.kind === 'comprehension' && expr.macro === 'exists')
      return { ...expr, body: split(expr.body, [...bound, ...expr.variables]) };
    if (expr.kind !== 'binary' || isOther(expr.left) === isOther(expr.right)) return expr;
    const [theirs, own] = isOther(expr.left) ? [expr.left, expr.right] : [expr.right, expr.left];
    const isOfList = expr.operator === 'in' && theirs === expr.right && !notesOf(expr).isKeyTest;
    const readsElement = [...freeNames(own)].some((name) => name.startsWith('#'));
    if ((expr.operator !== '==' && !isOfList) || !readsElement || mayBeNaN(own)) return expr;
    ownTests.push(asKey(own));
    const member = ir.identifier('#member');
    return isOfList
      ? ir.comprehension({ range: theirs, variables: ['#member'] }, 'exists', asKey(member))
      : asKey(theirs);
  };
  const theirs = split(others, [second.variables[1]!]);
  const isSymmetric = areAlike(loop, second, around(ir.and(...ownTests)), theirs, implied);
  if (!isSymmetric || mayBeNaN(loop.range)) return undefined;
  const guards = ownTests.filter((test) => !ir.argumentOf(test, '#key'));
  const isOutside = (test: Expr): boolean => !freeNames(test).has(second.variables[1]!);
  if (guards.length > ir.operandsOf(others, '&&').filter(isOutside).length) return undefined;
  const match = ir.and(...ir.operandsOf(others, '&&').filter((test) => !isOutside(test)));
  return ir.and(...guards, ir.not(ir.comprehension(othersLoop(second), 'exists_one', match)));
}

/** `count(earlier matches) + n > limit`, which the last match passes if any does. */
function withTotalCount(
  loop: Comprehension,
  test: Expr & { kind: 'binary' },
  around: Surroundings,
  implied: readonly Expr[],
): Expr | undefined {
  const { left, operator, right } = test;
  const [count, added] =
    left.kind === 'binary' && left.operator === '+' ? [left.left, ir.intOf(left.right)] : [left, 0];
  const second = ir.argumentOf(count, 'size');
  const isFixed = !loop.variables.some((name) => freeNames(right).has(name));
  if ((operator !== '>' && operator !== '>=') || added === undefined || !isFixed) return undefined;
  if (second?.kind !== 'comprehension' || !second.filter) return undefined;
  const others = testOfOthers(loop, second, second.filter);
  if (!others || freeNames(others).has(loop.variables[1]!) || !areAlike(loop, second, around(ir.TRUE), others, implied))
    return undefined;
  const total = ir.size(ir.booleanOf(others) ? second.range : ir.comprehension(othersLoop(second), 'filter', others));
  return ir.binary(
    added === 1 ? total : ir.binary(total, added > 1 ? '+' : '-', ir.int(Math.abs(added - 1))),
    operator,
    right,
  );
}

/** NaN is not equal to itself. */
function mayBeNaN(expr: Expr): boolean {
  const makesOne = ir.argumentOf(expr, 'double') !== undefined || (expr.kind === 'binary' && expr.operator === '/');
  return makesOne || childrenOf(expr).some(mayBeNaN);
}

/** Whether the test of the first loop's element and that of the second's are the same but for names and order. */
function areAlike(
  loop: Comprehension,
  second: Comprehension,
  own: Expr,
  theirs: Expr,
  implied: readonly Expr[],
): boolean {
  const formsOf = (tests: readonly Expr[], element: string): string[] =>
    tests.map((test) => keyOf(inStandardForm(renamed(test, element, '#element'), 0)));
  const ignored = new Set([keyOf(ir.TRUE), ...formsOf(implied, loop.variables[1]!)]);
  const textOf = (test: Expr, element: string): string =>
    [...new Set(formsOf(ir.operandsOf(test, '&&'), element))]
      .filter((form) => !ignored.has(form))
      .sort()
      .join();
  return textOf(own, loop.variables[1]!) === textOf(theirs, second.variables[1]!);
}

function renamed(root: Expr, from: string, to: string): Expr {
  return substitute(root, (expr) => {
    if (!freeNames(expr).has(from)) return expr;
    if (expr.kind === 'identifier') return ir.identifier(to);
    const isHidden = expr.kind === 'comprehension' && expr.variables.includes(from);
    return isHidden ? { ...expr, range: renamed(expr.range, from, to) } : undefined;
  });
}

function inStandardForm(expr: Expr, depth: number): Expr {
  if (expr.kind === 'comprehension') {
    const variables = expr.variables.map((_, i) => `#bound${depth + i}`) as [string];
    const inner = (part: Expr): Expr =>
      inStandardForm(
        expr.variables.reduce((all, name, i) => renamed(all, name, variables[i]!), part),
        depth + 2,
      );
    return {
      ...expr,
      variables,
      range: inStandardForm(expr.range, depth),
      body: inner(expr.body),
      filter: expr.filter && inner(expr.filter),
    };
  }
  const node = mapChildren(expr, (child) => inStandardForm(child, depth));
  if (node.kind !== 'logical') return node;
  return ir.logical(
    node.operator,
    ir.operandsOf(node, node.operator).toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1)),
  );
}
