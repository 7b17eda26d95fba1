/** The functions of `Object` and `Array`, and the conversions. */
import { isOfFamily, truthy } from '../lower/kinds.js';
import { entryLayer, objectOf } from '../lower/literals.js';
import type { Lowering } from '../lower/lowering.js';
import { readMember } from '../lower/members.js';
import { entriesOf, hasKey } from '../lower/objects.js';
import { refusals } from '../lower/refusal.js';
import { arrayOfParts, itemsIn, partsOf } from '../lower/sequences.js';
import { gathered } from '../lower/terms.js';
import { textOf } from '../lower/text.js';
import { arrayOf, boolean, is, known, UNDEFINED, type Value } from '../lower/value.js';
import { arrayMethods } from './arrays.js';
import { refused, type Builtin } from './table.js';

const listing =
  (make: (key: Value, value: Value) => Value): Builtin =>
  (cx, object = UNDEFINED) =>
    arrayOfParts(entriesOf(cx, gathered(cx, object), make));

export function hasOwn(cx: Lowering, object: Value = UNDEFINED, key: Value = UNDEFINED): Value {
  return boolean(hasKey(cx, object, textOf(cx, key)));
}

export const OBJECT_FUNCTIONS: readonly [unknown, Builtin][] = [
  [Object.keys, listing((key) => key)],
  [Object.values, listing((_, value) => value)],
  [Object.entries, listing((key, value) => arrayOf([key, value]))],
  [Object.hasOwn, hasOwn],
  [Object.freeze, (_, object = UNDEFINED) => object],
  [
    Object.fromEntries,
    (cx, entries = UNDEFINED) => {
      const pairs =
        itemsIn(partsOf(cx, entries)) ??
        cx.refuse(
          refusals.noValue(
            'a map that is built from the request',
            'keep the entries as an array, and use `find`, `some` or `every`',
          ),
        );
      return objectOf(
        pairs.map((pair) => entryLayer(cx, readMember(cx, pair, known(0)), readMember(cx, pair, known(1)))),
      );
    },
  ],
  [
    Object.assign,
    refused(refusals.mutation('`Object.assign` changes its first argument', 'use a spread: `{ ...a, ...b }`')),
  ],
  [Array.isArray, (cx, value = UNDEFINED) => boolean(isOfFamily(cx, value, 'list'))],
  [Array.of, (_, ...values) => arrayOf(values)],
  [
    Array.from,
    (cx, iterable = UNDEFINED, fn = UNDEFINED) => {
      const array = arrayOfParts(partsOf(cx, iterable));
      return cx.use(fn, (mapper) =>
        is(mapper, undefined) ? array : cx.use(array, (leaf) => arrayMethods.get('map')!(cx, leaf, mapper)),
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
