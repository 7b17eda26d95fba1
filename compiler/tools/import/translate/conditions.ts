/**
 * A CEL condition is true, false or an error, and its TypeScript has to be true or false. So the caller says, in
 * `onError`, which of the two an error counts as. `&&`, `||`, `all` and `exists` pass that on to their operands, and `!`
 * flips it. A comparison turns it into guards: with `onError` false, `a.b > 1` becomes `a.b !== undefined && a.b > 1`.
 */
import { isQuantifier, print, type Binary, type Expr, type Has, type Logical } from '#cel';
import { binary, suffixed, word } from './code.js';
import { comparison, isAmongKinds } from './comparisons.js';
import { isOnly } from './kinds.js';
import { quantifier } from './macros.js';
import { hasField } from './members.js';
import type { TranslationScope } from './scope.js';
import { and, atom, chain, either, not, or, textOfTest, withDefaultedLoop, type BooleanTest } from './tests.js';
import { valueOf } from './values.js';

export function testOf(node: Expr, outer: TranslationScope, onError: boolean): BooleanTest {
  if (node.kind === 'unary' && node.operator === '!') return not(testOf(node.operand, outer, !onError));
  if (node.kind === 'logical') return logicalTest(node, outer, onError);
  const isVariable = node.kind === 'select' && !node.optional && outer.isVariables(node.operand);
  const variable = isVariable ? outer.around.variableAsTest(node.field, onError) : undefined;
  if (variable !== undefined) return variable;
  const scope = outer.inner();
  const test = leafTest(node, scope, onError);
  return withDefaultedLoop(onError ? or(not(scope.succeeds), test) : and(scope.succeeds, test));
}

/** Translates a condition whose error counts as neither true nor false. The guards against it go to `scope`. */
export function exactTest(node: Expr, scope: TranslationScope): BooleanTest {
  if (node.kind === 'unary' && node.operator === '!') return not(exactTest(node.operand, scope));
  const absorbs = node.kind === 'logical' || node.kind === 'conditional' || isQuantifier(node);
  if (!absorbs) return leafTest(node, scope);
  const [isTrue, isNotFalse] = [testOf(node, scope, false), testOf(node, scope, true)];
  if (textOfTest(isTrue) !== textOfTest(isNotFalse)) scope.require(or(isTrue, not(isNotFalse)));
  return isTrue;
}

export function isTest(node: Expr): boolean {
  if (node.kind === 'binary') return !'+-*/%'.includes(node.operator);
  return (
    node.kind === 'logical' ||
    node.kind === 'has' ||
    isQuantifier(node) ||
    (node.kind === 'unary' && node.operator === '!')
  );
}

/** Given `onError`, a test may skip a guard where it comes to that value anyway. */
function leafTest(node: Expr, scope: TranslationScope, onError?: boolean): BooleanTest {
  if (node.kind === 'literal' && node.type === 'bool') return node.value;
  const byKind = isAmongKinds(node, scope);
  if (byKind !== undefined) return byKind;
  if (node.kind === 'has') return hasTest(node, scope, onError);
  if (node.kind === 'binary' && isTest(node)) return comparison(node, scope, onError);
  if (isQuantifier(node)) return quantifier(node, scope, onError!);
  if (node.kind === 'conditional') {
    const condition = exactTest(node.condition, scope);
    const arm = (one: Expr, holds: BooleanTest): BooleanTest =>
      holds !== false && testOf(one, scope.inner(scope.facts.assume(holds)), onError!);
    return either(condition, arm(node.then, condition), arm(node.otherwise, not(condition)));
  }
  return atom(scope.codeOf(scope.as(valueOf(node, scope), node, 'bool')));
}

function hasTest(node: Has, scope: TranslationScope, onError?: boolean): BooleanTest {
  if (scope.isVariables(node.operand)) {
    // Every variable is there, but asking evaluates it.
    scope.present(scope.around.variable(node.field, node), node);
    return true;
  }
  const owner = valueOf(node.operand, scope);
  if (onError !== false && !owner.isOptional) scope.present(owner, node.operand);
  if (owner.id === "request['userInfo']" && node.field === 'groups') {
    return atom(binary(suffixed(scope.codeOf(owner), '.groups.length'), '>', word('0')));
  }
  return hasField(owner, node, scope);
}

function logicalTest({ operator, operands }: Logical, outer: TranslationScope, onError: boolean): BooleanTest {
  const isAnd = operator === '&&';
  const tests: BooleanTest[] = [];
  const scope = outer.inner();
  let isAbsenceHandled = false;
  for (const [i, operand] of operands.entries()) {
    // `has(a.b) && a.b == 1` is `a.b === 1`, and `!has(a.b) || !has(a.b.c)` is `a.b?.c === undefined`.
    const absenceCounts: boolean = isAbsenceHandled ? !isAnd : onError;
    const guard = guardIn(operand, isAnd, scope);
    isAbsenceHandled =
      guard !== undefined &&
      isCoveredBy(guard, operands[i + 1], isAnd, scope) &&
      (absenceCounts === !isAnd || isSure(guard.node, scope));
    if (isAbsenceHandled) continue;
    const test = testOf(operand, scope, absenceCounts);
    tests.push(test);
    if (test === !isAnd) break;
    scope.facts = scope.facts.assume(isAnd ? test : not(test));
  }
  return withDefaultedLoop(chain(operator, tests));
}

/** A test that `owner` has the field or key `key`: `has(owner.key)` or `'key' in owner`. */
interface PresenceTest {
  readonly node: Expr;
  readonly owner: Expr;
  readonly key: string;
}

/** The presence test of an operand that ends the chain where a field is absent. */
function guardIn(operand: Expr | undefined, isAnd: boolean, scope: TranslationScope): PresenceTest | undefined {
  const node = isAnd ? operand : operand?.kind === 'unary' ? operand.operand : undefined;
  if (node?.kind === 'has') return { node, owner: node.operand, key: node.field };
  if (node?.kind !== 'binary' || node.operator !== 'in') return undefined;
  const key = stringIn(node.left);
  if (key === undefined) return undefined;
  const trial = scope.inner();
  const isMap = isOnly(trial.kindsOf(valueOf(node.right, trial)), 'map', 'undefined');
  return isMap ? { node, owner: node.right, key } : undefined;
}

const stringIn = (node: Expr): string | undefined =>
  node.kind === 'literal' && node.type === 'string' ? node.value : undefined;

/** Whether `next` reads the very field that the presence test asks about, so that it can do that test's job. */
function isCoveredBy(
  { owner, key }: PresenceTest,
  next: Expr | undefined,
  isAnd: boolean,
  scope: TranslationScope,
): boolean {
  const compared = next?.kind === 'binary' && isLiteralComparison(next, isAnd) ? next.left : undefined;
  const read = compared ?? guardIn(next, isAnd, scope)?.owner;
  if ((read?.kind !== 'select' && read?.kind !== 'index') || read.optional) return false;
  return (read.kind === 'select' ? read.field : stringIn(read.index)) === key && print(read.operand) === print(owner);
}

function isLiteralComparison({ operator, right }: Binary, isAnd: boolean): boolean {
  return operator === (isAnd ? '==' : '!=') && right.kind === 'literal';
}

/** Whether a presence test itself cannot fail. */
function isSure(guard: Expr, scope: TranslationScope): boolean {
  const trial = scope.inner();
  leafTest(guard, trial);
  return trial.succeeds === true;
}
