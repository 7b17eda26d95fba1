/** One view of the arrays, sets, maps and objects that a function builds: a list of parts, to which it adds at the end. */
import { types } from 'node:util';
import type { Expr } from '#cel';
import { isPlainRecord } from '#language/load';
import { isOnly, STRING, union, variantsOf } from '../ir/type.js';
import { captured } from './constants.js';
import { objectOf } from './literals.js';
import type { Lowering } from './lowering.js';
import { entriesOf } from './objects.js';
import { arrayOfParts, flatMapParts, itemsIn, partsOf, partsWhen } from './sequences.js';
import {
  isKnown,
  item,
  known,
  paired,
  sequence,
  term,
  unpaired,
  type ArrayPart,
  type JsValue,
  type ObjectLayer,
} from './value.js';
import * as ir from '../ir/build.js';
import { someItem } from './consumers.js';
import { sameValueZero } from './equality.js';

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
      return { kind: 'object', parts: entriesOf(cx, value, (key, field) => sequence([item(key), item(field)])) };
    }
    default:
      return undefined;
  }
}

/** The top layers whose entries can be listed are the parts, and those under them the base. */
function objectFrom(layers: readonly ObjectLayer[]): GrowingCollection {
  const entries = layers.map(entriesIn);
  const count = entries.findLastIndex((each) => each === undefined) + 1;
  return { kind: 'object', parts: entries.slice(count).flatMap((each) => each!), base: layers.slice(0, count) };
}

function entriesIn(layer: ObjectLayer): readonly ArrayPart[] | undefined {
  if ('fields' in layer) return [...layer.fields].map(([name, value]) => paired(known(name), value));
  const { spread, without } = layer;
  if (without.length > 0) return undefined;
  if (spread.kind === 'table' && !spread.isMap) return spread.entries;
  // This is how a computed key is held, as in `{ ...all, [key]: value }`.
  if (spread.kind !== 'term' || spread.expr.kind !== 'map' || spread.expr.entries.length !== 1) return undefined;
  const [{ key, value }] = spread.expr.entries as [(typeof spread.expr.entries)[number]];
  const type = union(...variantsOf(spread.type, 'map').map(({ values }) => values()));
  return [paired(term(key, STRING), term(value, type))];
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

/** For a loop part that `withoutMembers` has made, the part that it began as and all that has been taken out of it. */
export const removals = new WeakMap<
  ArrayPart,
  { readonly origin: ArrayPart; readonly removed: readonly ArrayPart[] }
>();

/** The parts of a `Set` or a `Map` after `delete`. */
export function withoutMembers(
  cx: Lowering,
  parts: readonly ArrayPart[],
  removed: readonly ArrayPart[],
  keyOf = (member: JsValue): JsValue => member,
): readonly ArrayPart[] {
  const isRemoved = (member: JsValue): Expr =>
    someItem(cx, removed, (key) => sameValueZero(cx, keyOf(member), key, 'a `Set`'));
  return parts.flatMap((part) => {
    if (part.kind === 'either') {
      const side = (some: readonly ArrayPart[]) => (): readonly ArrayPart[] => withoutMembers(cx, some, removed, keyOf);
      return partsWhen(cx, part.test, side(part.then), side(part.otherwise));
    }
    const kept = flatMapParts(cx, [part], (member) => partsWhen(cx, ir.not(isRemoved(member)), () => [item(member)]));
    const earlier = removals.get(part) ?? { origin: part, removed: [] };
    if (part.kind === 'each') removals.set(kept[0]!, { ...earlier, removed: [...earlier.removed, ...removed] });
    return kept;
  });
}
