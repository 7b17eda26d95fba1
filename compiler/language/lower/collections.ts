/** One view of the arrays, sets, maps and objects that a function builds: a list of parts, to which it adds at the end. */
import { types } from 'node:util';
import { isPlainRecord } from '#language/load';
import { isOnly } from '../ir/type.js';
import { captured } from './constants.js';
import { objectOf } from './literals.js';
import type { Lowering } from './lowering.js';
import { entriesOf } from './objects.js';
import { arrayOfParts, itemsIn, partsOf } from './sequences.js';
import { isKnown, paired, unpaired, type ArrayPart, type JsValue, type ObjectLayer } from './value.js';

export interface GrowingCollection {
  readonly kind: 'array' | 'set' | 'map' | 'object';
  /** The elements, or the pairs of a key and a value. A later pair overrides an earlier one with the same key. */
  readonly parts: readonly ArrayPart[];
  /** What an object was copied from. */
  readonly base?: readonly ObjectLayer[];
}

export function collectionOf(cx: Lowering, value: JsValue): GrowingCollection | undefined {
  switch (value.kind) {
    case 'sequence':
      return { kind: 'array', parts: value.parts };
    case 'term':
      return isOnly(value.type, 'list') ? { kind: 'array', parts: partsOf(cx, value) } : undefined;
    case 'set':
      return { kind: 'set', parts: partsOf(cx, value.members) };
    case 'table':
      return { kind: value.isMap ? 'map' : 'object', parts: value.entries };
    case 'record':
      return objectFrom(value.layers);
    case 'known': {
      const constant = value.value;
      if (Array.isArray(constant)) return { kind: 'array', parts: partsOf(cx, value) };
      if (types.isSet(constant)) return { kind: 'set', parts: partsOf(cx, value) };
      const read = (each: unknown): JsValue => captured(cx, each, value.label ?? 'an entry');
      if (types.isMap(constant)) return { kind: 'map', parts: [...constant].map(([k, v]) => paired(read(k), read(v))) };
      if (typeof constant !== 'object' || constant === null || !isPlainRecord(constant)) return undefined;
      return { kind: 'object', parts: entriesOf(cx, value, (k, v) => ({ kind: 'sequence', parts: pairOf(k, v) })) };
    }
    default:
      return undefined;
  }
}

function pairOf(key: JsValue, value: JsValue): ArrayPart[] {
  return [key, value].map((each) => ({ kind: 'item', value: each }));
}

function objectFrom(layers: readonly ObjectLayer[]): GrowingCollection {
  const top = layers.at(-1);
  const base = layers.slice(0, -1);
  if (top && 'fields' in top) {
    const parts = [...top.fields].map(([name, value]) => paired({ kind: 'known', value: name }, value));
    return { kind: 'object', parts, base };
  }
  return top?.spread.kind === 'table' && !top.spread.isMap && top.without.length === 0
    ? { kind: 'object', parts: top.spread.entries, base }
    : { kind: 'object', parts: [], base: layers };
}

export function valueOfCollection({ kind, parts, base = [] }: GrowingCollection): JsValue {
  if (kind === 'array') return arrayOfParts(parts);
  if (kind === 'set') return { kind: 'set', members: arrayOfParts(parts) };
  const table: JsValue = { kind: 'table', entries: parts, isMap: kind === 'map' };
  if (kind === 'map') return table;
  const pairs = itemsIn(parts)?.map(unpaired);
  const fields = pairs?.flatMap(([key, value]): [string, JsValue][] =>
    isKnown(key) ? [[String(key.value), value]] : [],
  );
  if (fields && fields.length === pairs?.length) return objectOf([...base, { fields: new Map(fields) }]);
  return base.length === 0 ? table : { kind: 'record', layers: [...base, { spread: table, without: [] }] };
}
