/** The functions of `Object` and `Array`, and the conversions. */
import { familyOf, isOfFamily, truthy } from '../lower/kinds.js';
import { entryLayer, objectOf } from '../lower/literals.js';
import type { Lowering } from '../lower/lowering.js';
import { pairsFrom } from '../lower/tables.js';
import { entriesOf, hasKey } from '../lower/objects.js';
import { assignToPart } from '../lower/part-writes.js';
import { refusals } from '../lower/refusal.js';
import { arrayOfParts, itemsIn, partsBy, partsOf } from '../lower/sequences.js';
import { gathered } from '../lower/terms.js';
import { textOf } from '../lower/text.js';
import {
  arrayOf,
  boolean,
  is,
  known,
  UNDEFINED,
  unpaired,
  type LeafValue,
  type ArrayPart,
  type JsValue,
} from '../lower/value.js';
import { mappedBy } from './arrays.js';
import { refused, type BuiltinFunction } from './table.js';

const listing =
  (make: (key: JsValue, value: JsValue) => JsValue): BuiltinFunction =>
  (cx, object = UNDEFINED) =>
    arrayOfParts(entriesOf(cx, gathered(cx, object), make));

export function hasOwn(cx: Lowering, object: JsValue = UNDEFINED, key: JsValue = UNDEFINED): JsValue {
  return boolean(hasKey(cx, object, textOf(cx, key), 'own'));
}

/** Unlike a spread, `Array.from` does not throw for a number or a boolean, and reads the `length` of an object. */
function elementsForArrayFrom(cx: Lowering, source: LeafValue): readonly ArrayPart[] {
  if (familyOf(source) === 'map')
    cx.refuse(refusals.unsupported('`Array.from` of what may be an object', 'test it with `Array.isArray` first'));
  return ['number', 'boolean'].includes(familyOf(source)) ? [] : partsOf(cx, source);
}

export const OBJECT_FUNCTIONS: readonly [unknown, BuiltinFunction][] = [
  [Object.keys, listing((key) => key)],
  [Object.values, listing((_, value) => value)],
  [Object.entries, listing((key, value) => arrayOf([key, value]))],
  [Object.hasOwn, hasOwn],
  [Object.freeze, (_, object = UNDEFINED) => object],
  [
    Object.fromEntries,
    (cx, entries = UNDEFINED) => {
      const pairs = pairsFrom(cx, entries, (key) => textOf(cx, key));
      const items = itemsIn(pairs);
      return items
        ? objectOf(items.map((pair) => entryLayer(cx, ...unpaired(pair))))
        : { kind: 'table', entries: pairs, isMap: false };
    },
  ],
  [
    Object.assign,
    (cx, target = UNDEFINED, ...sources) =>
      cx.state.edits
        ? assignToPart(cx, cx.state.edits.adopted(cx, target), sources)
        : cx.refuse(refusals.mutation('`Object.assign` changes its first argument', 'use a spread: `{ ...a, ...b }`')),
  ],
  [Array.isArray, (cx, value = UNDEFINED) => boolean(isOfFamily(cx, value, 'list'))],
  [Array.of, (_, ...values) => arrayOf(values)],
  [
    Array.from,
    (cx, iterable = UNDEFINED, fn = UNDEFINED, self = UNDEFINED) => {
      if (!is(self, undefined))
        cx.refuse(refusals.unsupported('a third argument of `Array.from`', 'use an arrow function'));
      const array = arrayOfParts(partsBy(cx, iterable, (leaf) => elementsForArrayFrom(cx, leaf)));
      return cx.use(fn, (mapper) =>
        is(mapper, undefined) ? array : cx.use(array, (leaf) => mappedBy(cx, leaf, mapper)),
      );
    },
  ],
  [String, (cx, value = known('')) => textOf(cx, value)],
  [Boolean, (cx, value = UNDEFINED) => boolean(truthy(cx, value))],
  [
    JSON.stringify,
    refused(
      refusals.unsupported(
        '`JSON.stringify`',
        'to compare two values, use `equal(a, b)` from vapc; to show one, put its fields into a template',
      ),
    ),
  ],
  [JSON.parse, refused(refusals.unsupported('`JSON.parse`', 'test the text with a regular expression'))],
  [RegExp, refused(refusals.dynamicRegex())],
  [Date, refused(refusals.clock('Date'))],
  [Date.now, refused(refusals.clock('Date.now'))],
  [Date.parse, refused(refusals.unsupported('`Date`', 'use `timestamp(text)` from vapc'))],
];
