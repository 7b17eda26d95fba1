/**
 * Statements are lowered to values. Nothing is ever assigned, so all that matters of a statement is how it ends: with a
 * returned value, or with one of the marks below. `if (a) return 1;` is the choice `a ? 1 : NEXT`, and the statements
 * after it are then put in the place of `NEXT`.
 */
import { ts } from 'ts-morph';
import type { Expr } from '#cel';
import { inheritsListedKeys } from '#language/load';
import * as ir from '../ir/build.js';
import { endItem, firstThatHolds, someItem } from './consumers.js';
import { declareBlock, declareNames, isVar, namesIn, refuseReassignment } from './declarations.js';
import { strictlyEqual } from './equality.js';
import { evaluate, evaluateTest } from './expressions.js';
import { orElse } from './kinds.js';
import type { Lowering } from './lowering.js';
import { entriesOf } from './objects.js';
import { bind } from './patterns.js';
import { refusals } from './refusal.js';
import type { LexicalScope } from './scope.js';
import { flatMapParts, loopPartsOf, partsWhen } from './sequences.js';
import {
  is,
  item,
  known,
  leavesOf,
  NEVER,
  UNDEFINED,
  type KnownValue,
  type LeafValue,
  type ArrayPart,
  type JsValue,
} from './value.js';

const NEXT = known(Symbol('next statement'));
const BREAK = known(Symbol('break'));
const CONTINUE = known(Symbol('continue'));

const endsIn =
  (mark: KnownValue) =>
  (leaf: LeafValue): boolean =>
    is(leaf, mark.value);

/** What a function with this body returns. */
export function evaluateBody(cx: Lowering, scope: LexicalScope, body: ts.Block): JsValue {
  return replacing(cx, runBlock(cx, scope, body.statements), NEXT, () => UNDEFINED);
}

/** Puts the result of `next` wherever `outcome` is `mark`. `next` is lowered only once, however many places there are. */
function replacing(cx: Lowering, outcome: JsValue, mark: KnownValue, next: () => JsValue): JsValue {
  const isMark = endsIn(mark);
  const count = leavesOf(outcome).filter(isMark).length;
  if (count === 0) return outcome;
  if (count === 1) return cx.map(outcome, (leaf) => (isMark(leaf) ? next() : leaf));
  const endsOtherwise = cx.test(outcome, (leaf) => ir.bool(!isMark(leaf)));
  return cx.branch(endsOtherwise, () => cx.map(outcome, (leaf) => (isMark(leaf) ? NEVER : leaf)), next);
}

/** @param declaring The statements whose names the block has. In a `switch`, they include the cases that are skipped. */
function runBlock(
  cx: Lowering,
  outer: LexicalScope,
  statements: readonly ts.Statement[],
  declaring = statements,
): JsValue {
  const scope = outer.child();
  declareBlock(scope, declaring);
  const from = (i: number): JsValue => {
    const statement = statements[i];
    return statement ? replacing(cx, run(cx, scope, statement), NEXT, () => from(i + 1)) : NEXT;
  };
  return from(0);
}

function run(cx: Lowering, scope: LexicalScope, node: ts.Statement): JsValue {
  return cx.at(node, () => {
    if (ts.isReturnStatement(node)) return node.expression ? evaluate(cx, scope, node.expression) : UNDEFINED;
    if (ts.isBlock(node)) return runBlock(cx, scope, node.statements);
    if (ts.isIfStatement(node)) {
      const otherwise = (): JsValue => (node.elseStatement ? run(cx, scope.child(), node.elseStatement) : NEXT);
      return cx.branch(
        evaluateTest(cx, scope, node.expression),
        () => run(cx, scope.child(), node.thenStatement),
        otherwise,
      );
    }
    if (ts.isVariableStatement(node)) return declare(cx, scope, node.declarationList);
    if (ts.isSwitchStatement(node)) return runSwitch(cx, scope, node);
    if (ts.isForOfStatement(node) || ts.isForInStatement(node)) return runLoop(cx, scope, node);
    if (ts.isTryStatement(node)) return runTry(cx, scope, node);
    if (ts.isThrowStatement(node)) return cx.raise();
    if (ts.isBreakOrContinueStatement(node) && !node.label) return ts.isBreakStatement(node) ? BREAK : CONTINUE;
    if (ts.isFunctionDeclaration(node) || ts.isEmptyStatement(node)) return NEXT;
    if (ts.isExpressionStatement(node)) return evaluate(cx, scope, node.expression).kind === 'never' ? NEVER : NEXT;
    const help = 'loop with `for (const x of xs)`, or use `every`, `some` or `filter`';
    if (ts.isIterationStatement(node, false))
      return cx.refuse(refusals.mutation('this loop has to change a variable to end', help));
    return cx.refuse(
      refusals.unsupported('this kind of statement', 'use `const`, `if`, `switch`, `for…of` and `return`'),
    );
  });
}

function declare(cx: Lowering, scope: LexicalScope, { declarations }: ts.VariableDeclarationList): JsValue {
  for (const declaration of declarations) {
    if (isVar(declaration) && !declaration.initializer) continue;
    refuseReassignment(cx, scope, declaration);
    const value = declaration.initializer ? evaluate(cx, scope, declaration.initializer) : UNDEFINED;
    if (value.kind === 'never') return value;
    bind(cx, scope, declaration, value);
  }
  return NEXT;
}

function runSwitch(
  cx: Lowering,
  scope: LexicalScope,
  { expression, caseBlock: { clauses } }: ts.SwitchStatement,
): JsValue {
  const subject = evaluate(cx, scope, expression);
  const statementsFrom = (i: number): ts.Statement[] => clauses.slice(i).flatMap(({ statements }) => [...statements]);
  const enter = (i: number): JsValue => runBlock(cx, scope, statementsFrom(i), statementsFrom(0));
  const labels = scope.child();
  declareBlock(labels, statementsFrom(0));
  const matches = (clause: ts.CaseOrDefaultClause): Expr =>
    ts.isCaseClause(clause)
      ? cx.at(clause.expression, () => strictlyEqual(cx, subject, evaluate(cx, labels, clause.expression), '`switch`'))
      : ir.FALSE;
  // A label after the one that matches is not evaluated, so it cannot throw.
  const anyMatches = (group: readonly ts.CaseOrDefaultClause[]): Expr => firstThatHolds(cx, group, matches);
  const from = (i: number): JsValue => {
    if (i >= clauses.length)
      return clauses.some(ts.isDefaultClause) ? enter(clauses.findIndex(ts.isDefaultClause)) : NEXT;
    // Cases with no statements of their own share those of the next one.
    const last = clauses.findIndex((clause, j) => j >= i && (clause.statements.length > 0 || j === clauses.length - 1));
    return cx.branch(
      anyMatches(clauses.slice(i, last + 1)),
      () => enter(last),
      () => from(last + 1),
    );
  };
  return replacing(cx, from(0), BREAK, () => NEXT);
}

/** A loop is a search for the first element at which its body returns or breaks. */
function runLoop(cx: Lowering, scope: LexicalScope, node: ts.ForOfStatement | ts.ForInStatement): JsValue {
  const declaration = ts.isVariableDeclarationList(node.initializer)
    ? node.initializer.declarations[0]!
    : cx.refuse(refusals.assignment());
  if (ts.isForOfStatement(node) && node.awaitModifier) cx.refuse(refusals.asynchronous());
  refuseReassignment(cx, scope, declaration);
  const head = scope.child();
  declareNames(head, declaration.name);
  const range = evaluate(cx, head, node.expression);
  if (
    ts.isForInStatement(node) &&
    leavesOf(range).some((leaf) => leaf.kind === 'known' && inheritsListedKeys(leaf.value))
  )
    cx.refuse(refusals.unsupported('`for…in` over an object that inherits keys', 'loop over its `Object.keys`'));
  const parts = cx.at(node.expression, () =>
    ts.isForOfStatement(node)
      ? loopPartsOf(cx, range)
      : entriesOf(
          cx,
          orElse(cx, range, () => known({})),
          (key) => key,
        ),
  );
  const hints = [ts.isIdentifier(declaration.name) ? declaration.name.text : undefined];
  const goesOn = (leaf: LeafValue): boolean => endsIn(NEXT)(leaf) || endsIn(CONTINUE)(leaf);
  const runBody = (element: JsValue): JsValue => {
    const inner = head.child();
    bind(cx, inner, declaration, element, false);
    return run(cx, inner, node.statement);
  };
  const stopsAt = (outcome: JsValue): ReturnType<Lowering['test']> =>
    cx.test(outcome, (leaf) => ir.bool(!goesOn(leaf)));
  const ending = (element: JsValue): readonly ArrayPart[] => {
    let outcome: JsValue = NEVER;
    const ends = cx.unlessThrown(() => stopsAt((outcome = runBody(element))));
    return partsWhen(cx, ends, () => [item(cx.map(outcome, (leaf) => (goesOn(leaf) ? NEVER : leaf)))]);
  };
  const stops = someItem(cx, parts, (element) => stopsAt(runBody(element)), hints);
  const first = (): JsValue =>
    cx.catching(() => endItem(cx, flatMapParts(cx, parts, ending, hints), 'first', NEVER)).result;
  return replacing(
    cx,
    cx.branch(stops, first, () => NEXT),
    BREAK,
    () => NEXT,
  );
}

function runTry(cx: Lowering, scope: LexicalScope, { tryBlock, catchClause, finallyBlock }: ts.TryStatement): JsValue {
  if (!catchClause || finallyBlock)
    return cx.refuse(refusals.unsupported('`finally`', 'a rule has nothing to clean up: leave it out'));
  const { result, throws } = cx.catching(() => run(cx, scope, tryBlock));
  if (throws.some(({ isApproximate }) => isApproximate)) {
    cx.refuse(
      refusals.unsupported(
        'catching what `duration` or `timestamp` throws',
        'test the text with a regular expression first',
      ),
    );
  }
  const inner = scope.child();
  const caught = catchClause.variableDeclaration?.name;
  const refusal = refusals.unsupported('the caught error', 'write `catch { … }`, and a message of your own');
  if (caught && ts.isIdentifier(caught)) inner.define(caught.text, { kind: 'unavailable', refusal });
  else if (caught) for (const name of namesIn(caught)) inner.forbid(name, refusal);
  return cx.branch(
    ir.not(ir.or(...throws.map(({ condition }) => condition))),
    () => result,
    () => run(cx, inner, catchClause.block),
  );
}
