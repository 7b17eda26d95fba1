/** `target.key` and `target[key]`, on any kind of value. */
import { findProperty, isObject } from '#language/load';
import * as ir from '../ir/build.js';
import { COUNT, itemsOf, STRING } from '../ir/type.js';
import { endItem, lengthOf } from './consumers.js';
import { distinctCount } from './distinct.js';
import { byFamily, familiesOf, familyOf, whenOf } from './kinds.js';
import type { Lowering } from './lowering.js';
import { isInt, orderedTerms } from './numbers.js';
import { lookedUp, readKey, readProperty } from './objects.js';
import { refusals } from './refusal.js';
import { itemsIn, membersListedBy, partsOf } from './sequences.js';
import { gathered, requireTerm, termOf } from './terms.js';
import { textOf } from './text.js';
import { is, isKnown, known, term, UNDEFINED, type LeafValue, type JsValue } from './value.js';
import { wrapperProperty } from './wrapper-values.js';
import { notesOf, same } from '../ir/node.js';
import { keysOfTable } from './tables.js';
import { elementOfParts, holdsParts } from './part-elements.js';

export function readMember(cx: Lowering, target: JsValue, key: JsValue): JsValue {
  return cx.use(gathered(cx, target), (leaf) =>
    whenOf(
      cx,
      leaf,
      ['undefined', 'null'],
      () => cx.raise(),
      (present) => cx.use(gathered(cx, key), (name) => readPresent(cx, present, name)),
    ),
  );
}

function readPresent(cx: Lowering, target: LeafValue, key: LeafValue): JsValue {
  if (target.kind === 'iterator') return cx.refuse(refusals.iterator());
  if (isKnown(key) && isObject(key.value)) return cx.use(textOf(cx, key), (text) => readPresent(cx, target, text));
  if (isKnown(key) && typeof key.value === 'symbol') return cx.refuse(refusals.unsupported('a symbol'));
  const ofMatch = target.kind === 'sequence' && isKnown(key) && target.matchMembers?.get(String(key.value));
  if (ofMatch) return ofMatch;
  if (isKnown(target) && isKnown(key)) {
    return readProperty(cx, target, String(key.value));
  }
  if (target.kind === 'closure' && ['name', 'length', 'prototype'].some((name) => is(key, name)))
    cx.refuse(refusals.unsupported("a function's name, length or prototype"));
  if (target.kind === 'set' && is(key, 'size')) return distinctCount(cx, target.members);
  if (target.kind === 'table' && target.isMap && is(key, 'size')) return readMember(cx, keysOfTable(cx, target), key);
  if (isKnown(target) && ['function', 'other'].includes(familyOf(target)))
    return cx.refuse(refusals.notConstant('a key of what is no plain object', 'for a `Map`, use `get`'));
  if (target.kind === 'term' && familyOf(target) === 'other') return wrapperProperty(cx, target, key);

  const position = isKnown(key) && /^(0|[1-9]\d*)$/.test(String(key.value)) ? known(Number(key.value)) : key;
  const isPosition = familiesOf(position).join() === 'number';
  if (!isPosition && !is(key, 'length')) {
    // In what may be an object, a name such as `keys` or `search` is meant as a field.
    if (familiesOf(target).includes('map')) return readKey(cx, target, textOf(cx, key));
    if (isKnown(key)) return byFamily(cx, target, (leaf) => inheritedBy(cx, leaf, String(key.value)));
    const help = 'give a position as a number, or look the text up in an object';
    return cx.refuse(refusals.unsupported('a member of an array or a string whose name is computed', help));
  }
  return byFamily(cx, target, (leaf) => {
    if (familyOf(leaf) === 'map') return readKey(cx, leaf, textOf(cx, key));
    if (familyOf(leaf) !== 'list' && familyOf(leaf) !== 'string') return UNDEFINED;
    return isPosition ? elementAt(cx, leaf, position) : sizeOfLeaf(cx, leaf);
  });
}

const PROTOTYPES: Readonly<Record<string, object>> = {
  string: String.prototype,
  list: Array.prototype,
  number: Number.prototype,
  boolean: Boolean.prototype,
  function: Function.prototype,
};

function inheritedBy(cx: Lowering, leaf: LeafValue, name: string): JsValue {
  const prototype =
    leaf.kind === 'set' ? Set.prototype : leaf.kind === 'table' ? Map.prototype : PROTOTYPES[familyOf(leaf)];
  const property = prototype && findProperty(prototype, name);
  if (property && typeof property.value !== 'function') cx.refuse(refusals.unsupported(`\`${name}\` of this value`));
  return known(property?.value);
}

export function sizeOfLeaf(cx: Lowering, leaf: LeafValue): JsValue {
  if (leaf.kind === 'term') {
    cx.measured.set(leaf.expr, leaf);
    return term(ir.size(leaf.expr), COUNT);
  }
  const members = leaf.kind === 'sequence' && leaf.parts.length === 1 && membersListedBy.get(leaf.parts[0]!);
  if (members) return distinctCount(cx, members);
  const list =
    leaf.kind === 'sequence' &&
    leaf.label !== undefined &&
    leaf.parts.length > 1 &&
    !itemsIn(leaf.parts) &&
    termOf(cx, leaf);
  return list ? sizeOfLeaf(cx, list) : lengthOf(cx, partsOf(cx, leaf));
}

/** The element of an array, or the character of a string, at a position that is a number. */
export function elementAt(cx: Lowering, target: LeafValue, position: LeafValue): JsValue {
  const at = isKnown(position) ? (position.value as number) : undefined;
  if (at !== undefined && (!Number.isSafeInteger(at) || at < 0)) return UNDEFINED;
  if (target.kind !== 'term' && familyOf(target) === 'list') {
    const parts = partsOf(cx, target);
    if (!itemsIn(parts) && (target.kind === 'part' || holdsParts(cx, parts)))
      return elementOfParts(cx, parts, position);
    const leading = at === undefined ? undefined : itemsIn(parts.slice(0, at));
    if (leading) return endItem(cx, parts.slice(at), 'first');
    const items = itemsIn(parts);
    if (items)
      return lookedUp(
        cx,
        items.map((value, i) => [i, value]),
        position,
      );
  }
  const { expr, type } = requireTerm(cx, target);
  const index = requireTerm(cx, position);
  const own = notesOf(index.expr).positionOf;
  if (own && same(own.list, expr)) return term(own.element, familyOf(target) === 'string' ? STRING : itemsOf(type));
  const whole = isInt(index) ? index.expr : ir.call('int', index.expr);
  const isInside = ir.and(
    orderedTerms(index, '>=', requireTerm(cx, known(0))),
    orderedTerms(term(ir.size(expr), COUNT), '>', index),
    isInt(index) ? ir.TRUE : ir.binary(index.expr, '==', whole),
  );
  const found =
    familyOf(target) === 'string'
      ? term(ir.method(expr, 'charAt', whole), STRING)
      : term(ir.member(expr, whole), itemsOf(type));
  return cx.branch(
    isInside,
    () => found,
    () => UNDEFINED,
  );
}
