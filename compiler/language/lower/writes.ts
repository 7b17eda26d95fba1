/** Assignments, `++`, `delete`, and the methods that change an array, a `Set` or a `Map`. */
import { ts } from 'ts-morph';
import { collectionOf, valueOfCollection, withoutMembers, type GrowingCollection } from './collections.js';
import { assignToPattern, isAssignmentPattern } from './assignment-patterns.js';
import { withElement } from './element-writes.js';
import { evaluate, keyOfProperty } from './expressions.js';
import { isCoverageCounter } from './generated-code.js';
import { isOfFamily, orElse, restricted, truthy } from './kinds.js';
import { evaluateArray } from './literals.js';
import { cellNamedBy, isFresh, slotFor, slotOf, valueOfCell, withoutParentheses, writeCell } from './locals.js';
import type { Lowering } from './lowering.js';
import { readMember } from './members.js';
import { arithmetic, numberOf } from './numbers.js';
import { applyOperator } from './operators.js';
import { refusals } from './refusal.js';
import type { LexicalScope } from './scope.js';
import { arrayOfParts, partsOf } from './sequences.js';
import { sliced } from './slices.js';
import { isOwned, type StateCell } from './state.js';
import { textOf } from './text.js';
import { isKnown, item, known, NEVER, paired, UNDEFINED, unpaired, type ArrayPart, type JsValue } from './value.js';
import { asWriteTarget, isEmptyLiteral, LENGTH_AFTER, namedInStep, writeToPart } from './part-writes.js';
import * as ir from '../ir/build.js';

const { SyntaxKind: Syntax } = ts;

type Access = ts.PropertyAccessExpression | ts.ElementAccessExpression;

/** What an assignment writes to. */
export interface WritablePlace {
  read(): JsValue;
  /** @param isOwner Whether nothing else holds the value. */
  write(value: JsValue, isOwner?: boolean): JsValue | void;
  /** `??= {}` or `??= []`, where that can be done without a branch. */
  create?(empty: () => JsValue): JsValue;
  /** Any other `??=` whose result is not used. */
  fill?(value: () => JsValue): JsValue;
}

/** A change to an object or an array. */
export type MemberWrite =
  | { readonly kind: 'set'; readonly key: JsValue; readonly value: JsValue }
  | { readonly kind: 'delete'; readonly key: JsValue };

function isAccess(node: ts.Node): node is Access {
  return ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node);
}

function keyOf(cx: Lowering, scope: LexicalScope, access: Access): JsValue {
  return ts.isPropertyAccessExpression(access)
    ? keyOfProperty(cx, scope, access.name)
    : evaluate(cx, scope, access.argumentExpression);
}

/** Whether the value of an expression is thrown away, so that it gets no second name from there. */
function isDiscarded({ parent }: ts.Node): boolean {
  if (ts.isBinaryExpression(parent) && parent.operatorToken.kind === Syntax.CommaToken) return isDiscarded(parent);
  return ts.isExpressionStatement(parent) || (ts.isParenthesizedExpression(parent) && isDiscarded(parent));
}

export function placeOf(cx: Lowering, scope: LexicalScope, given: ts.Expression): WritablePlace {
  const node = withoutParentheses(given);
  const cell = cellNamedBy(cx, scope, node);
  if (isAccess(node) && !cell) return memberPlace(cx, scope, node);
  if (!isAccess(node) && !ts.isIdentifier(node))
    return cx.refuse(refusals.unsupported('assigning to this', 'assign to a variable, a field or an element'));
  if (!cell?.isReassigned) {
    evaluate(cx, scope, node);
    return cx.refuse(refusals.notLocal(node.getText()));
  }
  return {
    read: () => evaluate(cx, scope, node),
    write: (given, isOwner = false) => {
      if (cellNamedBy(cx, scope, node) !== cell) cx.refuse(refusals.shared(node.getText()));
      const value = ts.isIdentifier(node) ? namedInStep(cx, node, given, isOwner) : given;
      writeCell(cx, cell, slotFor(value, isOwner && value === given));
      return value;
    },
  };
}

function memberPlace(cx: Lowering, scope: LexicalScope, access: Access): WritablePlace {
  const cell = cellNamedBy(cx, scope, access.expression);
  const before = cell && slotOf(cx, cell).ownership;
  const target = cell ? valueOfCell(cx, cell) : evaluate(cx, scope, access.expression);
  const key = keyOf(cx, scope, access);
  const isOwner = (): boolean => before !== undefined && slotOf(cx, cell!).ownership === before && !before.isShared;
  if (cx.state.edits && !before) return placeInPart(cx, asWriteTarget(cx, access.expression, target), key);
  return {
    read: () => readMember(cx, isOwner() ? valueOfCell(cx, cell!) : target, key),
    write: (value) => {
      if (!isOwner()) return writeToOther(cx, target, { kind: 'set', key, value }, cell);
      return change(cx, cell!, (collection, held) => {
        if (collection.kind === 'array') return withElement(cx, held, key, value);
        if (collection.kind !== 'object')
          cx.refuse(refusals.unsupported('assigning to a member of a `Set` or a `Map`', 'call `add` or `set`'));
        return withParts(collection, [paired(textOf(cx, key), value)]);
      });
    },
  };
}

function placeInPart(cx: Lowering, target: JsValue, key: JsValue): WritablePlace {
  return {
    read: () => readMember(cx, target, key),
    write: (value) => writeToPart(cx, target, (part) => part.set(cx, key, value)),
    create: (empty) => writeToPart(cx, target, (part) => part.setIfAbsent(cx, key, empty)),
    fill: (value) => writeToPart(cx, target, (part) => part.fill(cx, key, value)),
  };
}

/** A write to anything but a variable's own object: the request, a captured value, or an object with two names. */
function writeToOther(cx: Lowering, target: JsValue, write: MemberWrite, cell?: StateCell): void {
  const what = write.kind === 'set' ? 'this assignment' : '`delete`';
  cx.use(target, () =>
    cx.refuse(cell && slotOf(cx, cell).ownership ? refusals.shared(cell.name) : refusals.notOwned(what)),
  );
}

function withParts(collection: GrowingCollection, added: readonly ArrayPart[]): JsValue {
  return valueOfCollection({ ...collection, parts: [...collection.parts, ...added] });
}

/** Replaces what an owner holds with the result of `changed`. */
function change(
  cx: Lowering,
  cell: StateCell,
  changed: (collection: GrowingCollection, value: JsValue) => JsValue,
): void {
  const slot = slotOf(cx, cell);
  if (!isOwned(slot) || cell.fields) cx.refuse(refusals.shared(cell.name));
  if (cx.nodes.some((node) => slot.ownership!.readers.has(node))) cx.refuse(refusals.changedWhileRead(cell.name));
  const value = cx.use(valueOfCell(cx, cell), (leaf) => {
    if (isKnown(leaf) && (leaf.value === undefined || leaf.value === null)) return cx.raise();
    return changed(collectionOf(cx, leaf) ?? cx.refuse(refusals.notOwned('this')), leaf);
  });
  writeCell(cx, cell, { value, ownership: slot.ownership });
}

export function evaluateAssignment(cx: Lowering, scope: LexicalScope, node: ts.BinaryExpression): JsValue {
  if (isAssignmentPattern(node.left)) return assignToPattern(cx, scope, node.left, evaluate(cx, scope, node.right));
  const symbol = node.operatorToken.getText().slice(0, -1);
  const place = placeOf(cx, scope, node.left);
  const store = (value: JsValue, isOwner = false): JsValue => {
    return value.kind === 'never' ? value : (place.write(value, isOwner) ?? value);
  };
  const assign = (): JsValue => store(evaluate(cx, scope, node.right), isDiscarded(node) && isFresh(cx, node.right));
  if (symbol === '') return assign();
  if (symbol === '??' && place.create && isEmptyLiteral(node.right))
    return place.create(() => evaluate(cx, scope, node.right));
  if (symbol === '??' && place.fill && isDiscarded(node)) return place.fill(() => evaluate(cx, scope, node.right));
  const old = place.read();
  if (old.kind === 'never') return old;
  if (symbol === '??') return orElse(cx, old, assign);
  if (symbol === '||') return cx.branch(truthy(cx, old), () => restricted(cx, old, true), assign);
  if (symbol === '&&') return cx.branch(truthy(cx, old), assign, () => restricted(cx, old, false));
  return store(applyOperator(cx, old, symbol, evaluate(cx, scope, node.right)));
}

export function evaluateIncrement(
  cx: Lowering,
  scope: LexicalScope,
  node: ts.PrefixUnaryExpression | ts.PostfixUnaryExpression,
): JsValue {
  if (isCoverageCounter(node.operand)) return UNDEFINED;
  const place = placeOf(cx, scope, node.operand);
  const old = numberOf(cx, place.read());
  const value = arithmetic(cx, old, node.operator === Syntax.PlusPlusToken ? '+' : '-', known(1));
  if (value.kind !== 'never') place.write(value);
  return ts.isPrefixUnaryExpression(node) ? value : old;
}

export function evaluateDelete(cx: Lowering, scope: LexicalScope, node: ts.DeleteExpression): JsValue {
  const access = withoutParentheses(node.expression);
  if (!isAccess(access)) return cx.refuse(refusals.notOwned('`delete`'));
  const cell = cellNamedBy(cx, scope, access.expression);
  const before = cell && slotOf(cx, cell).ownership;
  const target = cell ? valueOfCell(cx, cell) : evaluate(cx, scope, access.expression);
  if (cx.state.edits && !before) {
    const deleteFrom = (map: JsValue): JsValue =>
      writeToPart(cx, asWriteTarget(cx, access.expression, map), (part) => part.delete(cx, keyOf(cx, scope, access)));
    if (!ts.isOptionalChain(access)) return deleteFrom(target);
    return cx.branch(
      isOfFamily(cx, target, 'undefined', 'null'),
      () => known(true),
      () => deleteFrom(target),
    );
  }
  const key = textOf(cx, keyOf(cx, scope, access));
  if (!cell || !before || slotOf(cx, cell).ownership !== before) {
    writeToOther(cx, target, { kind: 'delete', key }, cell);
    return known(true);
  }
  change(cx, cell, ({ kind }, object) => {
    if (kind !== 'object' || !isKnown(key))
      return cx.refuse(refusals.notConstant('the key that `delete` takes from an object', 'filter `Object.entries`'));
    return { kind: 'record', layers: [{ spread: object, without: [String(key.value)] }] };
  });
  return known(true);
}

/** Gives a collection's new value, and the call's result unless that is the collection itself. */
type ChangingMethod = (cx: Lowering, collection: GrowingCollection, args: JsValue) => [JsValue, JsValue?];

const argument = (cx: Lowering, args: JsValue, i: number): JsValue => readMember(cx, args, known(i));
const callOn = (cx: Lowering, { parts }: GrowingCollection, name: string, ...args: JsValue[]): JsValue =>
  cx.builtins.callMethod(cx, arrayOfParts(parts), known(name), args);
const lazily = (cx: Lowering, value: () => JsValue): JsValue => cx.deferringRefusal(value);

const CHANGING_METHODS: Readonly<Record<string, ChangingMethod>> = {
  'array push': (cx, array, args) => [withParts(array, partsOf(cx, args)), LENGTH_AFTER],
  'array unshift': (cx, array, args) => [arrayOfParts([...partsOf(cx, args), ...array.parts]), LENGTH_AFTER],
  'array pop': (cx, array) => [
    lazily(cx, () => sliced(cx, arrayOfParts(array.parts), known(0), known(-1))),
    callOn(cx, array, 'at', known(-1)),
  ],
  'array shift': (cx, array) => [
    lazily(cx, () => sliced(cx, arrayOfParts(array.parts), known(1), UNDEFINED)),
    callOn(cx, array, 'at', known(0)),
  ],
  'array sort': (cx, array, args) => [callOn(cx, array, 'toSorted', argument(cx, args, 0))],
  'array reverse': (cx, array) => [callOn(cx, array, 'toReversed')],
  'set add': (cx, set, args) => [withParts(set, [item(argument(cx, args, 0))])],
  'map set': (cx, map, args) => [withParts(map, [paired(argument(cx, args, 0), argument(cx, args, 1))])],
  'set delete': (cx, set, args) => {
    const member = argument(cx, args, 0);
    const parts = withoutMembers(cx, set.parts, [item(member)]);
    return [
      valueOfCollection({ ...set, parts }),
      cx.builtins.callMethod(cx, valueOfCollection(set), known('has'), [member]),
    ];
  },
  'map delete': (cx, map, args) => {
    const key = argument(cx, args, 0);
    const parts = withoutMembers(cx, map.parts, [item(key)], (pair) => unpaired(pair)[0]);
    return [
      valueOfCollection({ ...map, parts }),
      cx.builtins.callMethod(cx, valueOfCollection(map), known('has'), [key]),
    ];
  },
};
const CHANGING_NAMES = new Set(Object.keys(CHANGING_METHODS).map((key) => key.split(' ')[1]));

/** A call such as `errors.push(x)` on a variable that owns its collection. Any other call gives nothing. */
export function callChangingMethod(cx: Lowering, scope: LexicalScope, call: ts.CallExpression): JsValue | undefined {
  const callee = call.expression;
  if (!ts.isPropertyAccessExpression(callee) || !CHANGING_NAMES.has(callee.name.text)) return undefined;
  const cell = cellNamedBy(cx, scope, callee.expression);
  if (!cell && callee.name.text === 'push' && !cx.state.edits && isEntryOfLocal(cx, scope, callee.expression))
    cx.at(callee.name, () => cx.refuse(refusals.nestedChange()));
  const ownership = cell && slotOf(cx, cell).ownership;
  if (!cell || !ownership || ts.isOptionalChain(callee)) return undefined;
  if (ir.booleanOf(isOfFamily(cx, valueOfCell(cx, cell), 'map')) !== false) return undefined;
  const args = evaluateArray(cx, scope, call.arguments);
  if (partsOf(cx, args).some((part) => part.kind === 'item' && part.value.kind === 'never')) return NEVER;
  return cx.at(callee.name, () => {
    if (slotOf(cx, cell).ownership !== ownership) cx.refuse(refusals.changedWhileRead(cell.name));
    const methodOf = (collection: GrowingCollection): ChangingMethod =>
      CHANGING_METHODS[`${collection.kind} ${callee.name.text}`] ??
      cx.refuse(
        refusals.unsupported(
          `\`${callee.name.text}\` on this ${collection.kind}`,
          'leave out what is not wanted with `filter`, before you make it',
        ),
      );
    const givesItself = /^(sort|reverse|add|set)$/.test(callee.name.text);
    const result = givesItself
      ? undefined
      : cx.use(valueOfCell(cx, cell), (leaf) => {
          const collection = collectionOf(cx, leaf);
          return collection ? methodOf(collection)(cx, collection, args)[1]! : NEVER;
        });
    change(cx, cell, (collection) => methodOf(collection)(cx, collection, args)[0]);
    if (givesItself && !isUnkept(cx, call)) ownership.isShared = true;
    return result ?? valueOfCell(cx, cell);
  });
}

/** Whether `node` is `groups[key]`, `(groups[key] ??= [])` or `groups.get(key)`, for a local `groups`. */
function isEntryOfLocal(cx: Lowering, scope: LexicalScope, given: ts.Expression): boolean {
  const node = withoutParentheses(given);
  if (ts.isBinaryExpression(node)) return isEntryOfLocal(cx, scope, node.left);
  const access = ts.isCallExpression(node) ? node.expression : node;
  const isEntry =
    ts.isElementAccessExpression(node) || (ts.isPropertyAccessExpression(access) && access.name.text === 'get');
  const holder = isEntry && isAccess(access) ? cellNamedBy(cx, scope, access.expression) : undefined;
  return holder !== undefined && slotOf(cx, holder).ownership !== undefined;
}

/** Whether the collection that `add` gives back is dropped, as in `!seen.add(x)` and `xs.forEach((x) => seen.add(x))`. */
function isUnkept(cx: Lowering, call: ts.Node): boolean {
  const { parent } = call;
  if (isDiscarded(call) || ts.isPrefixUnaryExpression(parent)) return true;
  if (
    ts.isParenthesizedExpression(parent) ||
    (ts.isBinaryExpression(parent) && /^(&&|\|\|)$/.test(parent.operatorToken.getText()))
  )
    return isUnkept(cx, parent);
  const outer = ts.isArrowFunction(parent) ? parent.parent : undefined;
  return (
    outer !== undefined &&
    ts.isCallExpression(outer) &&
    ts.isPropertyAccessExpression(outer.expression) &&
    !cx.ownMethodCalls.has(outer.expression) &&
    /^(forEach|every|some|filter)$/.test(outer.expression.name.text)
  );
}
