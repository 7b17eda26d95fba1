/** Local variables that change: which ones do, what reading one gives, and who owns the array or object in it. */
import { ts } from 'ts-morph';
import { settled } from './joins.js';
import type { Lowering } from './lowering.js';
import { refusals } from './refusal.js';
import type { LexicalScope } from './scope.js';
import { isOwned, newOwnership, type CallFrame, type StateCell, type StateSlot } from './state.js';
import { known, labelled, record, type ArrayPart, type JsValue } from './value.js';
import { namedInStep } from './part-writes.js';
import { readMember } from './members.js';

const { SyntaxKind: Syntax } = ts;

const MAKES_AN_ARRAY =
  /^(split|map|filter|slice|concat|flat|flatMap|keys|values|entries|from|fromEntries|toSorted|toReversed)$/;
/** These give their own array back. */
const CHAINS = /^(sort|reverse)$/;
/** The results of these lead back to the collection. */
const KEEPS_RECEIVER = /^(keys|values|entries|valueOf)$/;
/** These look into their argument and do not keep it. */
const ONLY_READS = /^(Object\.(keys|values|entries|hasOwn|fromEntries)|Array\.(from|isArray)|Set|Map)$/;

export function withoutParentheses(node: ts.Expression): ts.Expression {
  return ts.isParenthesizedExpression(node) ? withoutParentheses(node.expression) : node;
}

/** Whether an expression, which has been evaluated, makes an array, object, `Set` or `Map` that nothing else holds. */
export function isFresh(cx: Lowering, given: ts.Expression): boolean {
  const node = withoutParentheses(given);
  if (ts.isArrayLiteralExpression(node) || ts.isObjectLiteralExpression(node) || ts.isNewExpression(node)) return true;
  if (ts.isConditionalExpression(node)) return isFresh(cx, node.whenTrue) && isFresh(cx, node.whenFalse);
  if (ts.isBinaryExpression(node) && node.operatorToken.kind === Syntax.QuestionQuestionToken)
    return isFresh(cx, node.left) && isFresh(cx, node.right);
  if (!ts.isCallExpression(node)) return false;
  const callee = node.expression;
  if (cx.freshCalls.get(node)) return true;
  if (!ts.isPropertyAccessExpression(callee) || cx.ownMethodCalls.has(callee)) return false;
  return MAKES_AN_ARRAY.test(callee.name.text) || (CHAINS.test(callee.name.text) && isFresh(cx, callee.expression));
}

export function isAssignment({ operatorToken: { kind } }: ts.BinaryExpression): boolean {
  return kind >= Syntax.FirstAssignment && kind <= Syntax.LastAssignment;
}

export function isIncrement(node: ts.Node): node is ts.PrefixUnaryExpression | ts.PostfixUnaryExpression {
  return (
    (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) &&
    (node.operator === Syntax.PlusPlusToken || node.operator === Syntax.MinusMinusToken)
  );
}

const assignedNames = new WeakMap<ts.Node, ReadonlySet<string>>();

/** The names that are assigned anywhere in `root`. It goes by spelling, so it may name too many. */
export function namesAssignedIn(root: ts.Node): ReadonlySet<string> {
  const remembered = assignedNames.get(root);
  if (remembered) return remembered;
  const names = new Set<string>();
  const addTarget = (target: ts.Node): void => {
    if (ts.isIdentifier(target)) names.add(target.text);
    else if (!ts.isPropertyAccessExpression(target) && !ts.isElementAccessExpression(target))
      ts.forEachChild(target, addTarget);
  };
  const visit = (node: ts.Node): void => {
    if (ts.isBinaryExpression(node) && isAssignment(node)) addTarget(node.left);
    if (isIncrement(node)) addTarget(node.operand);
    if (ts.isVariableDeclarationList(node) && !(node.flags & ts.NodeFlags.BlockScoped))
      for (const { name } of node.declarations) addTarget(name);
    ts.forEachChild(node, visit);
  };
  visit(root);
  assignedNames.set(root, names);
  return names;
}

export function newCell(cx: Lowering, name: string, slot: StateSlot, isReassigned = true): StateCell {
  const cell: StateCell = { kind: 'cell', name, isReassigned, initial: slot.value };
  cx.state = cx.state.with(cell, slot);
  return cell;
}

export function slotFor(value: JsValue, isOwner: boolean): StateSlot {
  return { value, ownership: isOwner ? newOwnership() : undefined };
}

/** Gives a declared name its first value. @param isFreshValue Whether nothing else holds the value. */
export function defineLocal(
  cx: Lowering,
  scope: LexicalScope,
  name: ts.Identifier,
  given: JsValue,
  isFreshValue: boolean,
): void {
  const value = namedInStep(cx, name, given, isFreshValue);
  const isOwner = isFreshValue && value === given && value.kind !== 'part';
  const declaration = ts.findAncestor(name, (node) => ts.isVariableDeclaration(node) || ts.isParameter(node))!;
  const flags = ts.isVariableDeclaration(declaration) ? ts.getCombinedNodeFlags(declaration) : ts.NodeFlags.Let;
  const hoisted = flags & ts.NodeFlags.BlockScoped ? undefined : scope.lookup(name.text);
  if (hoisted)
    return hoisted.kind === 'cell'
      ? writeCell(cx, hoisted, slotFor(value, isOwner))
      : cx.refuse(refusals.hoisted(name.text));
  const fn = ts.findAncestor(name, ts.isFunctionLike)!;
  const isReassigned = !(flags & ts.NodeFlags.Const) && namesAssignedIn(fn).has(name.text);
  const lender = ts.isParameter(name.parent) && !isReassigned ? borrowed(cx, value) : undefined;
  const fields = isOwner && !isReassigned ? fieldCellsOf(cx, name, value) : undefined;
  if (fields) {
    const cell: StateCell = { kind: 'cell', name: name.text, isReassigned, initial: value, fields };
    cx.state = cx.state.with(cell, slotFor(value, true));
    return scope.define(name.text, cell);
  }
  const needsCell = isReassigned || isOwner;
  scope.define(
    name.text,
    lender ?? (needsCell ? newCell(cx, name.text, slotFor(value, isOwner), isReassigned) : value),
  );
}

/** Cells for the fields of `const name = { … }`, if the function changes some of them and adds none. */
function fieldCellsOf(cx: Lowering, name: ts.Identifier, object: JsValue): StateCell['fields'] {
  const literal = ts.isVariableDeclaration(name.parent) ? name.parent.initializer : undefined;
  if (!literal || !ts.isObjectLiteralExpression(literal)) return undefined;
  const written = new Map<string, ts.Expression>();
  for (const each of literal.properties) {
    if (!ts.isPropertyAssignment(each) || !ts.isIdentifier(each.name) || each.name.text === '__proto__')
      return undefined;
    written.set(each.name.text, each.initializer);
  }
  const changed = fieldsChangedIn(ts.findAncestor(name, ts.isFunctionLike)!, name.text);
  if (changed.length === 0 || !changed.every((key) => key !== undefined && written.has(key))) return undefined;
  return new Map(
    [...written].map(([key, node]) => {
      const slot = slotFor(readMember(cx, object, known(key)), isFresh(cx, node));
      return [key, newCell(cx, key, slot)];
    }),
  );
}

/** The fields of `name` that are assigned or added to. One that is computed or deleted is `undefined`. */
function fieldsChangedIn(root: ts.Node, name: string): (string | undefined)[] {
  const found: (string | undefined)[] = [];
  const visit = (node: ts.Node): void => {
    const { parent } = node;
    if (
      (ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node)) &&
      node.expression.getText() === name
    ) {
      const isChanged =
        isIncrement(parent) ||
        (ts.isBinaryExpression(parent) && isAssignment(parent) && parent.left === node) ||
        (ts.isPropertyAccessExpression(parent) && /^(push|unshift|add|set)$/.test(parent.name.text));
      if (isChanged) found.push(ts.isPropertyAccessExpression(node) ? node.name.text : undefined);
      if (ts.isDeleteExpression(parent)) found.push(undefined);
    }
    ts.forEachChild(node, visit);
  };
  visit(root);
  return found;
}

/** The cell that `name` or `name.field` stands for. */
export function cellNamedBy(cx: Lowering, scope: LexicalScope, given: ts.Expression): StateCell | undefined {
  const node = withoutParentheses(given);
  if (ts.isPropertyAccessExpression(node)) {
    const holder = cellNamedBy(cx, scope, node.expression);
    const field = holder?.fields?.get(node.name.text);
    return field && isOwned(slotOf(cx, holder!)) ? field : undefined;
  }
  const binding = ts.isIdentifier(node) ? scope.lookup(node.text) : undefined;
  return binding?.kind === 'cell' ? binding : undefined;
}

export function slotOf(cx: Lowering, cell: StateCell): StateSlot {
  return (
    cx.state.slots.get(cell) ?? (cell.isWritten ? cx.refuse(refusals.outlived(cell.name)) : { value: cell.initial })
  );
}

export function writeCell(cx: Lowering, cell: StateCell, slot: StateSlot): void {
  if (!cx.state.slots.has(cell)) cx.refuse(refusals.outlived(cell.name));
  if (cx.frozen?.slots.has(cell)) cx.refuse(refusals.writeInCallback(cell.name));
  cell.isWritten = true;
  cx.state = cx.state.with(cell, slot);
}

export function valueOfCell(cx: Lowering, cell: StateCell): JsValue {
  if (cell.fields) return record([...cell.fields].map(([key, field]) => [key, valueOfCell(cx, field)]));
  const { value } = slotOf(cx, cell);
  // A name would turn a few optional elements into a list, where tests on each are shorter.
  const isShort = value.kind === 'known' || (value.kind === 'sequence' && !hasLoop(value.parts));
  return cell.isWritten && !isShort ? labelled(settled(cx, value), cell.name) : value;
}

function hasLoop(parts: readonly ArrayPart[]): boolean {
  return parts.some(
    (part) => part.kind === 'each' || (part.kind === 'either' && hasLoop([...part.then, ...part.otherwise])),
  );
}

/** What `node`, which names the cell, reads. */
export function readCell(cx: Lowering, cell: StateCell, node: ts.Expression): JsValue {
  const slot = slotOf(cx, cell);
  const key = ts.isPropertyAccessExpression(node.parent) ? node.parent.name.text : undefined;
  for (const [name, field] of cell.fields ?? []) {
    const { ownership } = slotOf(cx, field);
    if (name === key) readCell(cx, field, node.parent as ts.Expression);
    else if (ownership && !cell.fields!.has(key ?? '')) ownership.isShared = true;
  }
  const value = valueOfCell(cx, cell);
  if (!isOwned(slot)) return value;
  const reader = readerOf(node);
  if (reader) {
    slot.ownership!.readers.add(reader);
    return value;
  }
  slot.ownership!.isShared = true;
  if (!ts.isCallExpression(node.parent) || cell.isReassigned) return value;
  const lent = { ...value };
  const isAlone = node.parent.arguments.filter((each) => each.getText().includes(cell.name)).length === 1;
  if (isAlone) loans.set(lent, { cell, call: node.parent });
  return lent;
}

/** The code that uses the value of `node`, if it is sure not to keep it. */
export function readerOf(node: ts.Node): ts.Node | undefined {
  const { parent } = node;
  if (ts.isParenthesizedExpression(parent)) return readerOf(parent);
  if (ts.isPropertyAccessExpression(parent) || ts.isElementAccessExpression(parent)) {
    const isCalled = ts.isCallExpression(parent.parent) && parent.parent.expression === parent;
    if (!isCalled) return parent;
    const isLoopedOver = ts.isForOfStatement(parent.parent.parent) || ts.isSpreadElement(parent.parent.parent);
    if (ts.isPropertyAccessExpression(parent) && !KEEPS_RECEIVER.test(parent.name.text)) return parent.parent;
    return isLoopedOver ? parent.parent.parent : undefined;
  }
  if (ts.isCallExpression(parent) || ts.isNewExpression(parent))
    return ONLY_READS.test(parent.expression.getText()) ? parent : undefined;
  if (ts.isBinaryExpression(parent)) return parent.operatorToken.kind === Syntax.InKeyword ? parent : undefined;
  const isReader =
    ts.isForOfStatement(parent) ||
    ts.isForInStatement(parent) ||
    ts.isSpreadElement(parent) ||
    ts.isSpreadAssignment(parent) ||
    ts.isTemplateSpan(parent) ||
    ts.isPrefixUnaryExpression(parent) ||
    ts.isIfStatement(parent);
  return isReader && !(ts.isTemplateSpan(parent) && ts.isTaggedTemplateExpression(parent.parent.parent))
    ? parent
    : undefined;
}

/** The arguments that an owner has just passed, as in `check(container, errors)`. */
const loans = new WeakMap<JsValue, { readonly cell: StateCell; readonly call: ts.Node }>();

/** A parameter that is given an owner's array is another name for that variable, so the helper can add to it. */
function borrowed(cx: Lowering, argument: JsValue): StateCell | undefined {
  const loan = loans.get(argument);
  const ownership = loan && cx.state.slots.get(loan.cell)?.ownership;
  if (!loan || !ownership || cx.nodes.at(-2) !== loan.call) return undefined;
  ownership.isShared = false;
  return loan.cell;
}

/**
 * Passes a variable's value to a callback, as `reduce` does with its total, and lets the callback add to it.
 * @returns The callback's result, and the variable's slot if that result is the same collection again.
 */
export function lentBy(
  cx: Lowering,
  cell: StateCell,
  call: (held: JsValue) => JsValue,
): { result: JsValue; slot?: StateSlot } {
  const slot = slotOf(cx, cell);
  if (!isOwned(slot)) return { result: call(valueOfCell(cx, cell)) };
  // The callback gets a variable of its own, which it hands back by returning it.
  const own = newCell(cx, cell.name, slotFor(slot.value, true), false);
  own.isWritten = cell.isWritten;
  const lent = { ...valueOfCell(cx, cell) };
  const caller = cx.nodes.at(-1)!;
  loans.set(lent, { cell: own, call: caller });
  cx.returnable.add(own);
  cx.freshCalls.delete(caller);
  const result = call(lent);
  cx.state = cx.state.without([own]);
  own.isWritten = true;
  return { result, slot: cx.freshCalls.get(caller) ? { value: result, ownership: slot.ownership } : undefined };
}

/** Whether a variable ends with the function that is running. */
function endsWithFrame(cx: Lowering, cell: StateCell): boolean {
  const { entry } = cx.frames.at(-1)!;
  return !entry.slots.has(cell) || (cx.returnable.has(cell) && !cx.frames.at(-2)?.entry.slots.has(cell));
}

/** Runs a `return`. What it gives away is still owned on the paths that go on, as after `if (done) return errors;`. */
function returning(cx: Lowering, evaluate: () => JsValue): JsValue {
  const own = [...cx.state.slots].filter(([cell, slot]) => endsWithFrame(cx, cell) && isOwned(slot));
  const result = evaluate();
  for (const [, { ownership }] of own) ownership!.isShared = false;
  return result;
}

/** Runs a function's body. Its variables can still be read afterwards, by a closure, but own nothing any more. */
export function inFrame(cx: Lowering, run: () => JsValue): JsValue {
  const entry = cx.state;
  const caller = cx.nodes.at(-2);
  const frame: CallFrame = { entry, returnsFresh: true, handedOver: new Set() };
  cx.frames.push(frame);
  try {
    const result = run();
    const own = cx.state === entry ? [] : [...cx.state.slots].filter(([cell]) => !entry.slots.has(cell));
    for (const [, { ownership }] of own) if (ownership) ownership.isShared = true;
    cx.state = cx.state.without(
      own.map(([cell]) => cell).filter((cell) => !cell.isWritten || frame.handedOver.has(cell)),
    );
    for (const cell of frame.handedOver) cell.isWritten = true;
    if (caller) cx.freshCalls.set(caller, frame.returnsFresh && cx.freshCalls.get(caller) !== false);
    return result;
  } finally {
    cx.frames.pop();
  }
}

/** Evaluates what a function returns, and notes whether the caller will be its only owner. */
export function returnedBy(cx: Lowering, scope: LexicalScope, node: ts.Expression, evaluate: () => JsValue): JsValue {
  const frame = cx.frames.at(-1)!;
  const cell = ts.isIdentifier(node) ? scope.lookup(node.text) : undefined;
  const handsOver = cell?.kind === 'cell' && endsWithFrame(cx, cell) && isOwned(slotOf(cx, cell));
  const result = returning(cx, evaluate);
  if (handsOver) frame.handedOver.add(cell);
  if (!handsOver && !isFresh(cx, node)) frame.returnsFresh = false;
  return result;
}
