/** `for…of`, `for…in`, counting loops and `while`. Each finds its elements, and leaves the rest to loops.ts. */
import { ts } from 'ts-morph';
import { firstAccepted, type Expr } from '#cel';
import { inheritsListedKeys } from '#language/load';
import { COUNT, INT, listOf } from '../ir/type.js';
import { containsNode, declareNames, isVar } from './declarations.js';
import { evaluate, evaluateTest } from './expressions.js';
import { familyOf, orElse, truthy } from './kinds.js';
import { isIncrement, namesAssignedIn, newCell, slotOf, valueOfCell, withoutParentheses, writeCell } from './locals.js';
import { goingThrough, runOverParts } from './loops.js';
import type { Lowering } from './lowering.js';
import { arithmetic, isInt, leastOf, ordered, type Ordering } from './numbers.js';
import { entriesOf } from './objects.js';
import { inSequence, jumpMark, NEXT, replacing } from './outcomes.js';
import { bind } from './patterns.js';
import { refusals } from './refusal.js';
import type { LexicalScope } from './scope.js';
import { eachOf, flatMapParts, loopPartsOf, partsBy, partsWhen, positionedParts } from './sequences.js';
import { declare, runBlock } from './statements.js';
import { gathered, requireTerm, termOf } from './terms.js';
import { is, isKnown, item, known, leavesOf, term, type ArrayPart, type JsValue } from './value.js';
import * as ir from '../ir/build.js';

const { SyntaxKind: Syntax } = ts;

/** A loop whose test is known each time round is written out, this many times at most. */
const MOST_ROUNDS = 10_000;
const BREAK = jumpMark('break');

export function runLoop(cx: Lowering, scope: LexicalScope, node: ts.IterationStatement): JsValue {
  const outcome =
    ts.isForOfStatement(node) || ts.isForInStatement(node)
      ? runForEach(cx, scope, node)
      : runTestedLoop(cx, scope, node as ts.ForStatement | ts.WhileStatement | ts.DoStatement);
  return replacing(cx, outcome, BREAK, () => NEXT);
}

/** Runs a loop's body once. A `continue` ends it as reaching the end does. */
function runRound(
  cx: Lowering,
  scope: LexicalScope,
  loop: ts.IterationStatement,
  statements: readonly ts.Statement[] = [loop.statement],
): JsValue {
  const marks = [jumpMark('continue')];
  for (let at = loop.parent; ts.isLabeledStatement(at); at = at.parent) marks.push(jumpMark('continue', at.label.text));
  const outcome = runBlock(cx, scope, statements);
  const continues = (leaf: JsValue): boolean => marks.some(({ value }) => is(leaf, value));
  return leavesOf(outcome).some(continues) ? cx.map(outcome, (leaf) => (continues(leaf) ? NEXT : leaf)) : outcome;
}

function runForEach(cx: Lowering, scope: LexicalScope, node: ts.ForOfStatement | ts.ForInStatement): JsValue {
  const declaration = ts.isVariableDeclarationList(node.initializer)
    ? node.initializer.declarations[0]!
    : cx.refuse(refusals.unsupported('a loop over an existing variable', 'declare one: `for (const x of xs)`'));
  if (ts.isForOfStatement(node) && node.awaitModifier) cx.refuse(refusals.asynchronous());
  const head = scope.child();
  if (!isVar(declaration)) declareNames(head, declaration.name);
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
  const body = (element: JsValue): JsValue => {
    const inner = head.child();
    bind(cx, inner, declaration, element, false);
    return runRound(cx, inner, node);
  };
  const hints = [ts.isIdentifier(declaration.name) ? declaration.name.text : undefined];
  return goingThrough(cx, range, () => runOverParts(cx, parts, body, hints));
}

type TestedLoop = ts.ForStatement | ts.WhileStatement | ts.DoStatement;

function runTestedLoop(cx: Lowering, outer: LexicalScope, node: TestedLoop): JsValue {
  let scope = outer.child();
  const initializer = ts.isForStatement(node) ? node.initializer : undefined;
  const declared = initializer && ts.isVariableDeclarationList(initializer) ? initializer : undefined;
  const ownNames = (declared?.declarations ?? []).filter((each) => !isVar(each)).map(({ name }) => name);
  for (const name of ownNames) declareNames(scope, name);
  const started = declared
    ? declare(cx, scope, declared)
    : initializer && evaluate(cx, scope, initializer as ts.Expression);
  if (started?.kind === 'never') return started;
  const counted = runCountingLoop(cx, scope, node);
  if (counted) return counted;

  const [condition, step] = ts.isForStatement(node) ? [node.condition, node.incrementor] : [node.expression];
  return inSequence(cx, (round) => {
    if (round > MOST_ROUNDS) cx.refuse(refusals.endlessLoop());
    if (round > 0) scope = withCopies(cx, outer, scope, ownNames);
    if (round > 0 && step && evaluate(cx, scope, step).kind === 'never') return { kind: 'never' };
    const isTested = condition && (round > 0 || !ts.isDoStatement(node));
    const goesOn = cx.facts.decide(isTested ? evaluateTest(cx, scope, condition) : ir.TRUE);
    if (goesOn === undefined || (round > MOST_UNTESTED && (!condition || condition.kind === Syntax.TrueKeyword)))
      cx.refuse(refusals.endlessLoop());
    return goesOn ? runRound(cx, scope.child(), node) : undefined;
  });
}

/** `while (true)` may end by a `break` that constants decide. If it has not after this many rounds, the request does. */
const MOST_UNTESTED = 64;

/** Each round of `for (let i = …)` has an `i` of its own, which a closure keeps. */
function withCopies(
  cx: Lowering,
  outer: LexicalScope,
  last: LexicalScope,
  patterns: readonly ts.BindingName[],
): LexicalScope {
  if (!patterns.some((pattern) => containsNode(pattern.parent.parent.parent, ts.isFunctionLike))) return last;
  const scope = outer.child();
  for (const [name, binding] of last.ownNames()) {
    const isVariable = binding.kind === 'cell' && binding.isReassigned;
    scope.define(name, isVariable ? newCell(cx, name, slotOf(cx, binding)) : binding);
  }
  return scope;
}

/** A loop such as `for (let i = start; i < bound; i += step)`. */
interface CountingHead {
  readonly name: string;
  readonly comparison: Ordering;
  readonly bound: ts.Expression;
  readonly step: number;
  /** The `ok` of `i < bound && ok`. */
  readonly further?: ts.Expression;
  readonly statements: readonly ts.Statement[];
}

/** A `while` whose last statement counts is such a `for`, unless a `continue` skips that statement. */
function clausesOf(loop: TestedLoop): {
  test?: ts.Expression;
  step?: ts.Expression;
  statements: readonly ts.Statement[];
} {
  if (ts.isForStatement(loop)) return { test: loop.condition, step: loop.incrementor, statements: [loop.statement] };
  const statements = ts.isWhileStatement(loop) && ts.isBlock(loop.statement) ? loop.statement.statements : [];
  const last = statements.at(-1);
  const counts = last && ts.isExpressionStatement(last) && !containsNode(loop, ts.isContinueStatement);
  return { test: loop.expression, step: counts ? last.expression : undefined, statements: statements.slice(0, -1) };
}

/** By how much `i++` or `i += 2` moves the variable `name`. */
function stepOf(node: ts.Expression, name: string): number {
  if (isIncrement(node) && node.operand.getText() === name) return node.operator === Syntax.PlusPlusToken ? 1 : -1;
  if (!ts.isBinaryExpression(node) || node.left.getText() !== name || !/^\d+$/.test(node.right.getText())) return 0;
  return Number(node.right.getText()) * ({ '+=': 1, '-=': -1 }[node.operatorToken.getText()] ?? 0);
}

function countingHeadOf(loop: TestedLoop): CountingHead | undefined {
  const { test, step: incrementor, statements } = clausesOf(loop);
  const isBoth = test && ts.isBinaryExpression(test) && test.operatorToken.kind === Syntax.AmpersandAmpersandToken;
  const [condition, further] = isBoth ? [test.left, test.right] : [test];
  if (!condition || !incrementor || !ts.isBinaryExpression(condition) || !ts.isIdentifier(condition.left))
    return undefined;
  const name = condition.left.text;
  const comparison = (['<', '<=', '>', '>='] as const).find((each) => each === condition.operatorToken.getText());
  const step = stepOf(incrementor, name);
  const isAssigned = [...statements, ...(further ? [further] : [])].some((each) => namesAssignedIn(each).has(name));
  const isHidden = statements.some(
    (each) =>
      ts.isVariableStatement(each) && each.declarationList.declarations.some((one) => mentionsName(one.name, name)),
  );
  const isPlain = !isAssigned && !isHidden && !mentionsName(condition.right, name);
  return comparison && isPlain && (comparison.startsWith('<') ? step > 0 : step < 0)
    ? { name, comparison, bound: condition.right, step, further, statements }
    : undefined;
}

function mentionsName(root: ts.Node, name: string): boolean {
  const isName = (node: ts.Node): boolean => ts.isIdentifier(node) && node.text === name;
  return isName(root) || containsNode(root, isName);
}

/** A loop that counts to a number from the request. Any other loop gives nothing. */
function runCountingLoop(cx: Lowering, scope: LexicalScope, node: TestedLoop): JsValue | undefined {
  const head = countingHeadOf(node);
  const counter = head && scope.lookup(head.name);
  if (!head || counter?.kind !== 'cell') return undefined;
  const start = valueOfCell(cx, counter);
  const bound = cx.readOnly(() => evaluate(cx, scope, head.bound));
  if (bound.kind === 'never') return bound;
  if (isKnown(start) && isKnown(bound) && !head.further) return undefined;

  const positions = cx.at(head.bound.parent, () => countedPositions(cx, scope, head, start, bound));
  const body = (position: JsValue): JsValue => {
    const inner = scope.child();
    inner.define(head.name, position);
    const outcome = cx.branch(
      head.further ? evaluateTest(cx, inner, head.further) : ir.TRUE,
      () => runRound(cx, inner, node, head.statements),
      () => BREAK,
    );
    for (const cell of cx.state.writtenSince(entry)) {
      if (cell === counter || mayReach(head.bound, cell.name)) cx.refuse(refusals.endlessLoop());
    }
    return outcome;
  };
  // A function that was declared outside the loop would not see the counter move.
  const refusal = refusals.unsupported(`\`${head.name}\` outside its loop`, 'copy it to another variable in the loop');
  const hidden = { value: { kind: 'unavailable', refusal } } as const;
  writeCell(cx, counter, hidden);
  const entry = cx.state;
  return runOverParts(cx, positions, body, [undefined, head.name]);
}

/** Whether an expression may read the variable `name`, itself or through a function of the author's. */
function mayReach(expression: ts.Node, name: string): boolean {
  const callsHelper = (node: ts.Node): boolean => ts.isCallExpression(node) && ts.isIdentifier(node.expression);
  return mentionsName(expression, name) || callsHelper(expression) || containsNode(expression, callsHelper);
}

function countedPositions(
  cx: Lowering,
  scope: LexicalScope,
  head: CountingHead,
  start: JsValue,
  bound: JsValue,
): readonly ArrayPart[] {
  const [first, last] = [start, bound].map((value) => termOf(cx, gathered(cx, value, true)));
  if (!first || !last || !isInt(first) || !isInt(last))
    return cx.refuse(
      refusals.unsupported(
        'counting with what may be no whole number',
        'give a default with `??`, or loop with `for…of`',
      ),
    );
  const holds = (a: JsValue, operator: Ordering, b: JsValue): Expr => truthy(cx, ordered(cx, a, operator, b));
  if (isKnown(start) && isKnown(bound)) {
    const span = ((bound.value as number) - (start.value as number)) / head.step;
    const length = Math.max(0, head.comparison.length === 1 ? Math.ceil(span) : Math.floor(span) + 1);
    if (length > MOST_ROUNDS) cx.refuse(refusals.tooLarge());
    return Array.from({ length }, (_, i) => item(known((start.value as number) + i * head.step)));
  }
  const list = head.step > 0 && leastOf(first) >= 0 ? measuredBy(cx, scope, head, bound) : undefined;
  if (list) {
    const isToTheEnd = head.comparison === '<' && list.offset === 0;
    return partsBy(cx, list.value, (leaf) => {
      if (familyOf(leaf) !== 'list' && familyOf(leaf) !== 'string') return cx.refuse(refusals.endlessLoop());
      return positionedParts(
        cx,
        leaf,
        "an element's position",
        (_, position) => {
          const offset = (): JsValue => arithmetic(cx, arithmetic(cx, position, '-', start), '%', known(head.step));
          const isReached = ir.and(
            holds(position, '>=', start),
            isToTheEnd ? ir.TRUE : holds(position, head.comparison, bound),
            head.step === 1 ? ir.TRUE : ir.not(truthy(cx, offset())),
          );
          return partsWhen(cx, isReached, () => [item(position)]);
        },
        [undefined, head.name],
      );
    });
  }
  cx.require(
    firstAccepted('lists.range'),
    'counting down, or up to a number from the request',
    'loop over the array with `for…of`',
  );
  const [low, high] = head.step > 0 ? [start, bound] : [bound, start];
  const span = arithmetic(
    cx,
    arithmetic(cx, high, '-', low),
    '+',
    known(Math.abs(head.step) - (head.comparison.length === 1 ? 1 : 0)),
  );
  const total = requireTerm(cx, span).expr;
  const rounds = Math.abs(head.step) === 1 ? total : ir.binary(total, '/', ir.int(Math.abs(head.step)));
  const range = term(
    ir.method(ir.identifier('lists'), 'range', rounds),
    listOf(() => COUNT),
  );
  return partsWhen(cx, holds(start, head.comparison, bound), () =>
    flatMapParts(
      cx,
      [eachOf(range)],
      (round) => {
        const moved = arithmetic(cx, round, '*', known(Math.abs(head.step)));
        return [item(term(requireTerm(cx, arithmetic(cx, start, head.step > 0 ? '+' : '-', moved)).expr, INT))];
      },
      [head.name],
    ),
  );
}

/** The array of `i < xs.length - offset`, if the loop stays within it. */
function measuredBy(
  cx: Lowering,
  scope: LexicalScope,
  { bound: written, comparison }: CountingHead,
  bound: JsValue,
): { value: JsValue; offset: number } | undefined {
  const node = withoutParentheses(written);
  const isShortened =
    ts.isBinaryExpression(node) && node.operatorToken.kind === Syntax.MinusToken && ts.isNumericLiteral(node.right);
  const [length, offset] = isShortened ? [node.left, Number(node.right.getText())] : [node, 0];
  if (comparison === '<=' && offset < 1) return undefined;
  if (ts.isPropertyAccessExpression(length) && length.name.text === 'length' && !ts.isOptionalChain(length))
    return { value: cx.catching(() => evaluate(cx, scope, length.expression)).result, offset };
  const sized = bound.kind === 'term' ? ir.argumentOf(bound.expr, 'size') : undefined;
  const value = sized && cx.measured.get(sized);
  return value && { value, offset };
}
