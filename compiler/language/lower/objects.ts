/** Objects as maps from strings. Only their own keys count: `constructor` and `__proto__` are keys like any other. */
import type { Expr } from '#cel';
import { findProperty, isModule, isNativeFunction, readableKeys } from '#language/load';
import * as ir from '../ir/build.js';
import { fieldOf, union, variantsOf, type IrType } from '../ir/type.js';
import { asCaptured, captured, foldedCall, literalOf } from './constants.js';
import { byFamily, familyOf, isContainer, isNullish, whenOf } from './kinds.js';
import type { Lowering } from './lowering.js';
import { refusals } from './refusal.js';
import { flatMapParts, partsBy, partsOf, partsWhen } from './sequences.js';
import { requireTerm } from './terms.js';
import { boolean, isKnown, item, known, labelled, paired, term, testOf, UNDEFINED, unpaired } from './value.js';
import type { KnownValue, ObjectLayer, LeafValue, ArrayPart, CelTerm, JsValue } from './value.js';
import { pairsOfTable, readTable, tableHas } from './tables.js';

/** A table with more entries than this becomes a CEL map, and a smaller one a chain of tests, which folds better. */
const LONGEST_CHAIN = { ofScalars: 2, ofObjects: 12 };

/** `object[key]` for a key that is a string. What is not a map has no keys. */
export function readKey(cx: Lowering, object: JsValue, key: JsValue): JsValue {
  return cx.use(key, (name) =>
    cx.use(object, (leaf) =>
      whenOf(
        cx,
        leaf,
        ['map'],
        (map) => readMap(cx, map, name),
        () => UNDEFINED,
      ),
    ),
  );
}

function readMap(cx: Lowering, map: LeafValue, key: LeafValue): JsValue {
  if (map.kind === 'term') return readTerm(cx, map, key);
  if (map.kind === 'part') return map.part.read(cx, key);
  if (map.kind === 'table') return readTable(cx, map, key);
  if (map.kind === 'record') return readLayers(cx, map.layers, key);
  const table = map as KnownValue;
  if (isKnown(key)) return readProperty(cx, table, String(key.value));
  const entries = readableKeys(table.value as object).map((name): [string, JsValue] => [
    name,
    readProperty(cx, table, name),
  ]);
  return lookedUp(cx, entries, key, table.label);
}

/** A property of a value from the time of the build. */
export function readProperty(cx: Lowering, owner: KnownValue, name: string): JsValue {
  const object = Object(owner.value) as object;
  if (isModule(object)) {
    const exported: unknown = Reflect.get(object, name);
    if (cx.captures.wasReassigned(object, name, exported)) cx.refuse(refusals.changedCapture(name));
    return labelled(asCaptured(captured(cx, exported, name)), name);
  }
  const getter: unknown = Reflect.get(findProperty(object, name) ?? {}, 'get');
  // A getter of the author's is lowered like any function. One of the engine's or Node's, such as `size`, just runs.
  if (getter && !isNativeFunction(getter) && !(object instanceof URL)) return cx.call(known(getter), [], owner);
  const found = getter
    ? foldedCall(cx, () => Reflect.get(object, name))
    : captured(cx, Reflect.get(object, name), name);
  return labelled(owner.isCaptured ? asCaptured(found) : found, /^[a-z]/i.test(name) ? name : undefined);
}

function readTerm(cx: Lowering, map: CelTerm, key: LeafValue): JsValue {
  const name = isKnown(key) ? String(key.value) : undefined;
  const keyExpr = requireTerm(cx, name === undefined ? key : known(name)).expr;
  const field = name === undefined ? { type: valuesOf(map.type), required: false } : fieldOf(map.type, name);
  if (field.type.length === 0) return UNDEFINED;
  const found = (): JsValue => term(ir.member(map.expr, keyExpr), field.type);
  if (field.required) return found();
  return cx.branch(ir.hasMember(map.expr, keyExpr), found, () =>
    'emptyIfAbsent' in field && field.emptyIfAbsent ? known([]) : UNDEFINED,
  );
}

function valuesOf(type: IrType): IrType {
  return union(...variantsOf(type, 'map').map((variant) => variant.values()));
}

function readLayers(cx: Lowering, layers: readonly ObjectLayer[], key: LeafValue): JsValue {
  const top = layers.at(-1);
  if (!top) return UNDEFINED;
  const read = (): JsValue => {
    if ('spread' in top) return readKey(cx, top.spread, key);
    return isKnown(key) ? top.fields.get(String(key.value))! : lookedUp(cx, [...top.fields], key);
  };
  return cx.branch(layerHas(cx, top, key), read, () => readLayers(cx, layers.slice(0, -1), key));
}

/** The entry of a table whose key the request decides. */
export function lookedUp(
  cx: Lowering,
  entries: readonly (readonly [string | number, JsValue])[],
  key: JsValue,
  label?: string,
): JsValue {
  const sought = requireTerm(cx, key).expr;
  const keys = entries.map(([name]) => literalOf(cx, name)!.expr);
  const values = entries.map(([, value]) => value);
  const limit = values.every((value) => isKnown(value) && !isContainer(familyOf(value))) ? 'ofScalars' : 'ofObjects';
  const literals =
    entries.length > LONGEST_CHAIN[limit]
      ? values.map((value) => (isKnown(value) ? literalOf(cx, value.value) : undefined))
      : [undefined];
  if (literals.every((literal) => literal !== undefined)) {
    const type = literals.reduce<IrType>((all, literal) => union(all, literal.type), []);
    const table = requireTerm(
      cx,
      labelled(term(ir.map(literals.map(({ expr }, i) => [keys[i]!, expr])), []), label),
    ).expr;
    return cx.branch(
      ir.binary(sought, 'in', table),
      () => term(ir.member(table, sought), type),
      () => UNDEFINED,
    );
  }
  const from = (i: number): JsValue =>
    i === entries.length
      ? UNDEFINED
      : cx.branch(
          ir.binary(sought, '==', keys[i]!),
          () => values[i]!,
          () => from(i + 1),
        );
  return from(0);
}

/** Which keys of a captured object count: those that a spread copies, that `Object.hasOwn` finds, or that `in` finds. */
const KEYS = { enumerable: Object.keys, own: Object.getOwnPropertyNames, inherited: readableKeys };

/** Whether `object` has `key`, which is a string. */
export function hasKey(cx: Lowering, object: JsValue, key: JsValue, which: keyof typeof KEYS): Expr {
  const has = (leaf: LeafValue, name: LeafValue): Expr => {
    if (leaf.kind === 'table') return tableHas(cx, leaf, name);
    if (leaf.kind === 'record') return ir.or(...leaf.layers.map((layer) => layerHas(cx, layer, name)));
    if (leaf.kind === 'part') return leaf.part.has(cx, name);
    if (isKnown(leaf)) return isAmong(cx, name, KEYS[which](leaf.value as object));
    const map = requireTerm(cx, leaf);
    const field = isKnown(name) ? fieldOf(map.type, String(name.value)) : undefined;
    return field?.required || field?.emptyIfAbsent ? ir.TRUE : ir.hasMember(map.expr, requireTerm(cx, name).expr);
  };
  const inOther = (leaf: LeafValue, name: LeafValue): JsValue => {
    if (isNullish(leaf)) return cx.raise();
    if (isKnown(leaf)) {
      const constant = Object(leaf.value) as object;
      if (which === 'inherited' && isKnown(name)) return known(String(name.value) in constant);
      return boolean(isAmong(cx, name, KEYS[which](constant)));
    }
    if (!isContainer(familyOf(leaf)) && familyOf(leaf) !== 'string') return known(false);
    if (!['list', 'string'].includes(familyOf(leaf)) || (leaf.kind === 'sequence' && leaf.matchMembers))
      return cx.refuse(refusals.unsupported('testing for a key of what is no plain object', 'for a `Set`, use `has`'));
    if (!isKnown(name) || /^(\d+|length)$/.test(String(name.value))) return cx.refuse(positionsAsKeys());
    return known(which === 'inherited' && String(name.value) in []);
  };
  return (
    testOf(
      cx.use(key, (name) =>
        byFamily(cx, object, (leaf) => (familyOf(leaf) === 'map' ? boolean(has(leaf, name)) : inOther(leaf, name))),
      ),
    ) ?? ir.FALSE
  );
}

function layerHas(cx: Lowering, layer: ObjectLayer, key: LeafValue): Expr {
  if ('fields' in layer) return isAmong(cx, key, [...layer.fields.keys()]);
  return cx.either(
    isAmong(cx, key, layer.without),
    () => ir.FALSE,
    () =>
      testOf(
        byFamily(cx, layer.spread, (leaf) => boolean(isNullish(leaf) ? ir.FALSE : hasKey(cx, leaf, key, 'enumerable'))),
      ) ?? ir.FALSE,
  );
}

function isAmong(cx: Lowering, key: JsValue, names: readonly string[]): Expr {
  return isKnown(key)
    ? ir.bool(names.includes(String(key.value)))
    : ir.oneOf(requireTerm(cx, key).expr, names.map(ir.text));
}

function positionsAsKeys(): ReturnType<typeof refusals.unsupported> {
  const help = "test for a map first: `typeof x === 'object' && x !== null && !Array.isArray(x)`";
  return refusals.unsupported('taking the positions of what may be an array or a string as keys', help);
}

/** An element for each entry of an object, as `make` gives it. */
export function entriesOf(
  cx: Lowering,
  object: JsValue,
  make: (key: JsValue, value: JsValue) => JsValue,
): readonly ArrayPart[] {
  return flatMapParts(cx, pairsOf(cx, object), (pair) => [item(make(...unpaired(pair)))]);
}

function pairsOf(cx: Lowering, object: JsValue): readonly ArrayPart[] {
  return partsBy(cx, object, (leaf) => {
    if (isNullish(leaf)) cx.raise();
    if (leaf.kind === 'sequence' && leaf.matchMembers) cx.refuse(refusals.partOfMatch());
    if (leaf.kind === 'table' && !leaf.isMap) return pairsOfTable(cx, leaf);
    if (leaf.kind === 'record')
      return leaf.layers.flatMap((layer, i) => pairsOfLayer(cx, layer, leaf.layers.slice(i + 1)));
    if (isKnown(leaf))
      return Object.keys(leaf.value ?? {}).map((name) => paired(known(name), readProperty(cx, leaf, name)));
    if (familyOf(leaf) === 'list' || familyOf(leaf) === 'string') {
      return flatMapParts(cx, partsOf(cx, leaf), (value) => [
        paired({ kind: 'unavailable', refusal: positionsAsKeys() }, value),
      ]);
    }
    if (leaf.kind === 'part') return leaf.part.pairs(cx);
    if (leaf.kind !== 'term' || familyOf(leaf) !== 'map') return [];
    return [
      {
        kind: 'each',
        range: leaf,
        hints: ['key'],
        body: (key) => [paired(key, term(ir.member(leaf.expr, key.expr), valuesOf(leaf.type)))],
      },
    ];
  });
}

function pairsOfLayer(cx: Lowering, layer: ObjectLayer, above: readonly ObjectLayer[]): readonly ArrayPart[] {
  const pairs =
    'fields' in layer
      ? [...layer.fields].map(([name, value]) => paired(known(name), value))
      : partsBy(cx, layer.spread, (leaf) => (isNullish(leaf) ? [] : pairsOf(cx, leaf)));
  return flatMapParts(cx, pairs, (pair) => {
    const isHidden = cx.test(unpaired(pair)[0], (key) =>
      ir.or(
        'without' in layer ? isAmong(cx, key, layer.without) : ir.FALSE,
        ...above.map((other) => layerHas(cx, other, key)),
      ),
    );
    return partsWhen(cx, ir.not(isHidden), () => [item(pair)]);
  });
}
