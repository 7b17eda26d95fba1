/** Statements are lowered to how they end (see outcomes.ts). What they assign is kept in the state (see state.ts). */
import { ts } from 'ts-morph';
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { firstThatHolds } from './consumers.js';
import { declareBlock, isVar, namesIn } from './declarations.js';
import { strictlyEqual } from './equality.js';
import { evaluate, evaluateTest } from './expressions.js';
import { isFresh, returnedBy } from './locals.js';
import { runLoop } from './loop-statements.js';
import type { JsThrow, Lowering } from './lowering.js';
import { inSequence, jumpMark, NEXT, replacing } from './outcomes.js';
import { bind } from './patterns.js';
import { refusals } from './refusal.js';
import type { LexicalScope } from './scope.js';
import { NEVER, UNDEFINED, type JsValue } from './value.js';

/** What a function with this body returns. */
export function evaluateBody(cx: Lowering, scope: LexicalScope, body: ts.ConciseBody): JsValue {
  if (!ts.isBlock(body)) return returnedBy(cx, scope, body, () => evaluate(cx, scope, body));
  return replacing(cx, runBlock(cx, scope, body.statements), NEXT, () => UNDEFINED);
}

/** @param declaring The statements whose names the block has. In a `switch`, they include the cases that are skipped. */
export function runBlock(
  cx: Lowering,
  outer: LexicalScope,
  statements: readonly ts.Statement[],
  declaring = statements,
): JsValue {
  const scope = outer.child();
  declareBlock(scope, declaring);
  return inSequence(cx, (i) => statements[i] && runStatement(cx, scope, statements[i]));
}

function runStatement(cx: Lowering, scope: LexicalScope, node: ts.Statement): JsValue {
  return cx.at(node, () => {
    if (ts.isReturnStatement(node)) return node.expression ? evaluateBody(cx, scope, node.expression) : UNDEFINED;
    if (ts.isBlock(node)) return runBlock(cx, scope, node.statements);
    if (ts.isIfStatement(node)) {
      const otherwise = (): JsValue =>
        node.elseStatement ? runStatement(cx, scope.child(), node.elseStatement) : NEXT;
      return cx.branch(
        evaluateTest(cx, scope, node.expression),
        () => runStatement(cx, scope.child(), node.thenStatement),
        otherwise,
      );
    }
    if (ts.isVariableStatement(node)) return declare(cx, scope, node.declarationList);
    if (ts.isSwitchStatement(node)) return runSwitch(cx, scope, node);
    if (ts.isIterationStatement(node, false)) return runLoop(cx, scope, node);
    if (ts.isLabeledStatement(node))
      return replacing(cx, runStatement(cx, scope, node.statement), jumpMark('break', node.label.text), () => NEXT);
    if (ts.isTryStatement(node)) return runTry(cx, scope, node);
    if (ts.isThrowStatement(node)) return cx.raise();
    if (ts.isBreakOrContinueStatement(node))
      return jumpMark(ts.isBreakStatement(node) ? 'break' : 'continue', node.label?.text);
    if (ts.isFunctionDeclaration(node) || ts.isEmptyStatement(node)) return NEXT;
    if (ts.isExpressionStatement(node)) return evaluate(cx, scope, node.expression).kind === 'never' ? NEVER : NEXT;
    return cx.refuse(
      refusals.unsupported('this kind of statement', 'use `const`, `let`, `if`, `switch`, `for…of` and `return`'),
    );
  });
}

export function declare(cx: Lowering, scope: LexicalScope, { declarations }: ts.VariableDeclarationList): JsValue {
  for (const declaration of declarations) {
    if (isVar(declaration) && !declaration.initializer) continue;
    const value = declaration.initializer ? evaluate(cx, scope, declaration.initializer) : UNDEFINED;
    if (value.kind === 'never') return value;
    bind(cx, scope, declaration, value, true, declaration.initializer && isFresh(cx, declaration.initializer));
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
      ? cx.at(clause.expression, () =>
          strictlyEqual(
            cx,
            subject,
            cx.readOnly(() => evaluate(cx, labels, clause.expression)),
            '`switch`',
          ),
        )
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
  return replacing(cx, from(0), jumpMark('break'), () => NEXT);
}

function runTry(cx: Lowering, scope: LexicalScope, { tryBlock, catchClause, finallyBlock }: ts.TryStatement): JsValue {
  if (!catchClause || finallyBlock)
    return cx.refuse(refusals.unsupported('`finally`', 'a rule has nothing to clean up: leave it out'));
  const { result, throws } = cx.catching(() => runStatement(cx, scope, tryBlock));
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
    () => {
      restoreStateOf(cx, throws);
      return runStatement(cx, inner, catchClause.block);
    },
  );
}

/** Goes back to what the variables held when the first of `throws` happened. */
function restoreStateOf(cx: Lowering, [first, ...later]: readonly JsThrow[]): void {
  if (!first) return;
  const restore = (): void => void (cx.state = first.state);
  if (!later.some(({ state }) => state.hasChangedSince(first.state))) restore();
  else
    cx.fork(
      first.condition,
      restore,
      () => restoreStateOf(cx, later),
      () => undefined,
    );
}
