/** Where a write of a mutation's step meets the lowering: which values are parts, and what changes them. */
import { ts } from 'ts-morph';
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { lengthOf } from './consumers.js';
import { familiesOf, familyOf, isNullish, orElse, truthy } from './kinds.js';
import { isAssignment, isFresh, isIncrement, readerOf, withoutParentheses } from './locals.js';
import type { Lowering } from './lowering.js';
import { arithmetic, ordered, positionOf } from './numbers.js';
import type { ObjectPart } from './object-part.js';
import { entriesOf } from './objects.js';
import { holdsPart } from './part-elements.js';
import { NEXT } from './outcomes.js';
import { runOverParts } from './loops.js';
import { containsNode } from './declarations.js';
import { refusals } from './refusal.js';
import { arrayOfParts, indexedParts, partsOf, partsWhen } from './sequences.js';
import { sliced } from './slices.js';
import { isKnown, item, known, leavesOf, NEVER, sequence, UNDEFINED, unpaired } from './value.js';
import type { ArrayPart, JsValue } from './value.js';
import { isCapturedConstant } from './literals.js';

/** Applies `write` to whichever part `target` is. */
export function writeToPart(cx: Lowering, target: JsValue, write: (part: ObjectPart) => JsValue): JsValue {
  return cx.use(target, (leaf) => {
    if (leaf.kind === 'part') return write(leaf.part);
    // Strict code throws for a write to a field of `undefined`, of a string or of a number.
    const isScalar = familiesOf(leaf).every((family) => ['string', 'number', 'boolean'].includes(family));
    return isNullish(leaf) || isScalar ? cx.raise() : cx.refuse(refusals.notInObject());
  });
}

/** In `(spec.tags ?? []).push(tag)` the `[]` has no name, and yet is changed. */
export function asWriteTarget(cx: Lowering, given: ts.Expression, value: JsValue): JsValue {
  const node = withoutParentheses(given);
  const mayBeNew = ts.isBinaryExpression(node) || ts.isConditionalExpression(node) || isFresh(cx, node);
  return cx.state.edits && mayBeNew ? cx.state.edits.adopted(cx, value) : value;
}

export function isEmptyLiteral(given: ts.Expression): boolean {
  const node = withoutParentheses(given);
  if (ts.isArrayLiteralExpression(node)) return node.elements.length === 0;
  return ts.isObjectLiteralExpression(node) && node.properties.length === 0;
}

/** What a spread takes of `value`: a part as it is now, whatever is done to it later. */
export function copyOf(cx: Lowering, value: JsValue): JsValue {
  if (!leavesOf(value).some(({ kind }) => kind === 'part')) return value;
  return cx.map(value, (leaf) => (leaf.kind === 'part' ? leaf.part.copy(cx) : leaf));
}

/**
 * The value that a step's variable gets. A new map or list that may end up in the object, or under a second name,
 * becomes a part, so that an edit shows under every name. Any other stays a plain value, for which more can be folded.
 */
export function namedInStep(cx: Lowering, name: ts.Identifier, value: JsValue, isOwner: boolean): JsValue {
  const { edits } = cx.state;
  if (!edits) return value;
  const isUse = (node: ts.Node): boolean =>
    ts.isIdentifier(node) &&
    node !== name &&
    node.text === name.text &&
    !(ts.isPropertyAccessExpression(node.parent) && node.parent.name === node);
  const needsIdentity = (node: ts.Node): boolean => isUse(node) && (!readerOf(node) || (!isOwner && isChanged(node)));
  const escapes = containsNode(ts.findAncestor(name, ts.isFunctionLike)!, needsIdentity);
  const isMixed = value.kind === 'choice' && holdsPart(cx, value);
  return escapes || isMixed || hasNewPartInside(cx, value) ? edits.adopted(cx, value) : value;
}

/** Whether `node` is the `x` of `x.a = 1`, `delete x.a` or `x.push(1)`. */
function isChanged({ parent: access }: ts.Node): boolean {
  if (!ts.isPropertyAccessExpression(access) && !ts.isElementAccessExpression(access)) return false;
  const { parent } = access;
  if (ts.isBinaryExpression(parent)) return isAssignment(parent) && parent.left === access;
  if (ts.isCallExpression(parent)) return ts.isPropertyAccessExpression(access) && isListChange(access.name.text);
  return ts.isDeleteExpression(parent) || isIncrement(parent);
}

function hasNewPartInside(cx: Lowering, value: JsValue): boolean {
  const isNew = (inner: JsValue): boolean =>
    leavesOf(inner).some(
      (leaf) => leaf.kind !== 'part' && leaf.kind !== 'term' && ['list', 'map'].includes(familyOf(leaf)),
    );
  const inParts = (parts: readonly ArrayPart[]): boolean =>
    parts.some((part) => {
      if (part.kind === 'item') return isNew(part.value);
      if (part.kind === 'each') return cx.loop(part, (...at) => inParts(part.body(...at)))[1];
      return cx.fork(
        part.test,
        () => inParts(part.then),
        () => inParts(part.otherwise),
        (a, b) => a || b,
      );
    });
  return leavesOf(value).some((leaf) => {
    if (leaf.kind === 'sequence') return inParts(leaf.parts);
    if (leaf.kind === 'record')
      return leaf.layers.some((layer) => 'fields' in layer && [...layer.fields.values()].some(isNew));
    if (!isKnown(leaf) || typeof leaf.value !== 'object' || !leaf.value || isCapturedConstant(cx, leaf)) return false;
    return Object.values(leaf.value).some((member) => isNew(known(member)));
  });
}

/** `Object.assign(part, ...sources)` */
export function assignToPart(cx: Lowering, target: JsValue, sources: readonly JsValue[]): JsValue {
  return writeToPart(cx, target, (part) => {
    const assign = (entry: JsValue): JsValue => (part.set(cx, ...unpaired(entry)).kind === 'never' ? NEVER : NEXT);
    for (const source of sources) {
      const map = orElse(cx, copyOf(cx, source), () => known({}));
      const entries = entriesOf(cx, map, (key, value) => sequence([item(key), item(value)]));
      runOverParts(cx, entries, assign, ['key']);
    }
    return { kind: 'part', part };
  });
}

/** `args` is an array of the call's arguments. Each method gives the call's result. */
type ListChange = (cx: Lowering, list: ObjectPart, args: readonly ArrayPart[]) => JsValue;

export const LENGTH_AFTER: JsValue = {
  kind: 'unavailable',
  refusal: refusals.unsupported('the result of this call', 'read `length` in a statement of its own'),
};

function withoutEnd(position: 0 | -1): ListChange {
  return (cx, list) => {
    const array = arrayOfParts(list.elements(cx));
    const taken = cx.builtins.callMethod(cx, array, known('at'), [known(position)]);
    const rest = position === 0 ? sliced(cx, array, known(1), UNDEFINED) : sliced(cx, array, known(0), known(-1));
    list.setElements(cx, partsOf(cx, rest));
    return taken;
  };
}

function reordered(method: string): ListChange {
  return (cx, list, args) => {
    const given = args.flatMap((part) => (part.kind === 'item' ? [part.value] : []));
    list.setElements(
      cx,
      partsOf(cx, cx.builtins.callMethod(cx, arrayOfParts(list.elements(cx)), known(method), given)),
    );
    return { kind: 'part', part: list };
  };
}

const splice: ListChange = (cx, list, [first, second, ...added]) => {
  if (first?.kind !== 'item' || (second && second.kind !== 'item'))
    return cx.refuse(refusals.notConstant('the number of arguments', 'give `splice` a position and a count'));
  const elements = list.elements(cx);
  const length = lengthOf(cx, elements);
  const isLess = (a: JsValue, b: JsValue): Expr => truthy(cx, ordered(cx, a, '<', b));
  const atLeastZero = (value: JsValue): JsValue =>
    cx.branch(
      isLess(value, known(0)),
      () => known(0),
      () => value,
    );
  const given = positionOf(cx, first.value);
  const start = cx.branch(
    isLess(given, known(0)),
    () => atLeastZero(arithmetic(cx, length, '+', given)),
    () => given,
  );
  const end = second ? arithmetic(cx, start, '+', atLeastZero(positionOf(cx, second.value))) : length;
  const where = (test: (at: JsValue) => Expr): readonly ArrayPart[] =>
    indexedParts(cx, elements, '`splice`', (element, at) => partsWhen(cx, test(at), () => [item(element)]));
  const removed = where((at) => ir.and(ir.not(isLess(at, start)), isLess(at, end)));
  list.setElements(
    cx,
    added.length === 0
      ? where((at) => ir.or(isLess(at, start), ir.not(isLess(at, end))))
      : [...where((at) => isLess(at, start)), ...added, ...where((at) => ir.not(isLess(at, end)))],
  );
  return arrayOfParts(removed);
};

const LIST_CHANGES: Readonly<Record<string, ListChange>> = {
  push: (cx, list, args) => {
    list.push(cx, args);
    return LENGTH_AFTER;
  },
  unshift: (cx, list, args) => {
    list.setElements(cx, [...args, ...list.elements(cx)]);
    return LENGTH_AFTER;
  },
  pop: withoutEnd(-1),
  shift: withoutEnd(0),
  splice,
  sort: reordered('toSorted'),
  reverse: reordered('toReversed'),
};

export function isListChange(method: string): boolean {
  return Object.hasOwn(LIST_CHANGES, method);
}

/** What `list.name(...args)` gives, if it changes a list of the object. */
export function callListChange(
  cx: Lowering,
  receiver: JsValue,
  name: string,
  args: () => JsValue,
): JsValue | undefined {
  const isList = leavesOf(receiver).some((leaf) => leaf.kind === 'part' && leaf.part.family === 'list');
  if (!isList || !isListChange(name)) return undefined;
  return writeToPart(cx, receiver, (part) =>
    part.family === 'list' ? LIST_CHANGES[name]!(cx, part, partsOf(cx, args())) : cx.raise(),
  );
}
