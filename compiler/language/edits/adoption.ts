/** A map or a list that a step makes has no identity until it is named or stored. Here it gets one. */
import { isPlainRecord } from '#language/load';
import * as ir from '../ir/build.js';
import { familyOf } from '../lower/kinds.js';
import type { Lowering } from '../lower/lowering.js';
import { readProperty } from '../lower/objects.js';
import { partsOf, partsWhen } from '../lower/sequences.js';
import {
  isKnown,
  item,
  sequence,
  type ArrayPart,
  type JsValue,
  type LeafValue,
  type ObjectLayer,
} from '../lower/value.js';
import { fixedLoop } from './loops.js';
import { EditablePart, type PartFamily } from './part.js';
import { newRoot } from './session.js';
import { termOf } from '../lower/terms.js';
import { isCapturedConstant } from '../lower/literals.js';

/** `value`, with each map and list in it that the step has made turned into a part. */
export function adopted(cx: Lowering, value: JsValue, isInShared = false): JsValue {
  if (value.kind === 'choice') {
    return cx.branch(
      value.test,
      () => adopted(cx, value.then, isInShared),
      () => adopted(cx, value.otherwise, isInShared),
    );
  }
  if (value.kind === 'table' && !value.isMap) return termOf(cx, value) ?? value;
  const isShared = isInShared || isCapturedConstant(cx, value);
  const initial = contentsOf(cx, value, isShared);
  if (!initial) return value;
  const place = { root: newRoot(cx), steps: [] };
  return new EditablePart({ family: familyOf(value) as PartFamily, place, initial, wasThere: ir.TRUE, isShared }).value;
}

export function adoptedParts(cx: Lowering, parts: readonly ArrayPart[], isShared = false): readonly ArrayPart[] {
  const inner = (some: readonly ArrayPart[]): readonly ArrayPart[] => adoptedParts(cx, some, isShared);
  return parts.flatMap((part) => {
    if (part.kind === 'item') return [item(adopted(cx, part.value, isShared))];
    if (part.kind === 'each') return [fixedLoop(cx, part, (element, index) => inner(part.body(element, index)))];
    return partsWhen(
      cx,
      part.test,
      () => inner(part.then),
      () => inner(part.otherwise),
    );
  });
}

function contentsOf(cx: Lowering, leaf: LeafValue, isShared: boolean): JsValue | undefined {
  if (leaf.kind === 'record') {
    const layerOf = (layer: ObjectLayer): ObjectLayer =>
      'fields' in layer
        ? { fields: new Map([...layer.fields].map(([key, field]) => [key, adopted(cx, field)])) }
        : { ...layer, spread: adopted(cx, layer.spread) };
    return { kind: 'record', layers: leaf.layers.map(layerOf) };
  }
  if (leaf.kind === 'sequence' || (isKnown(leaf) && Array.isArray(leaf.value)))
    return sequence(adoptedParts(cx, partsOf(cx, leaf), isShared));
  if (!isKnown(leaf) || familyOf(leaf) !== 'map' || !isPlainRecord(leaf.value as object)) return undefined;
  const keys = Object.keys(leaf.value as object);
  const fields = new Map(keys.map((key) => [key, adopted(cx, readProperty(cx, leaf, key), isShared)]));
  return { kind: 'record', layers: [{ fields }] };
}

/** The family of a `{}` or `[]` that has just been made. */
export function emptyFamilyOf(cx: Lowering, value: JsValue): PartFamily | undefined {
  if (!isKnown(value) || isCapturedConstant(cx, value)) return undefined;
  const family = familyOf(value);
  return (family === 'map' || family === 'list') && Object.keys(value.value as object).length === 0
    ? family
    : undefined;
}
