/** The functions on optionals. `or`, `orValue` and indexing evaluate lazily, so they are signatures alone here. */
import { celOnly } from '../declare.js';
import type { CelLibrary } from '../library.js';
import { sizeOf } from '../runtime/cost.js';
import { goText } from '../runtime/describe.js';
import { isNumeric } from '../runtime/equality.js';
import { isMap } from '../runtime/maps.js';
import { NONE, Optional } from '../runtime/optional.js';
import { taken } from '../runtime/rewrap.js';
import {
  ANY_OPTIONAL,
  Boxed,
  CelError,
  numberOf,
  type CelList,
  type CelResult,
  type CelValue,
} from '../runtime/value.js';
import { BOOL, INT, listOf, mapOf, optionalOf } from '../types.js';
import { A, B, overload } from './signatures.js';

const OPTIONAL = optionalOf(A);
const LIST = listOf(A);
const MAP = mapOf(B, A);

function isZero(value: CelValue): boolean {
  if (isNumeric(value)) return numberOf(value) === 0;
  if (value instanceof Boxed && !isMap(value)) return value.isZero?.() ?? false;
  return !value || sizeOf(value) === 0;
}

function unwrap(list: CelList): CelResult {
  const values: CelValue[] = [];
  for (const item of list) {
    if (!(item instanceof Optional)) return new CelError(`value ${goText(item)} is not optional`);
    if (item.value !== undefined) values.push(item.value);
  }
  return values;
}

function valueOf({ value }: Optional): CelResult {
  return value === undefined ? new CelError('optional.none() dereference') : taken(value);
}

const member = true;
const since = '1.33';

export const OPTIONAL_TYPE_NAME = { since: '1.31', types: [ANY_OPTIONAL], functions: [] } satisfies CelLibrary;

export const OPTIONALS = {
  functions: [
    celOnly(
      'optional.of',
      'never',
      overload('optional_of', [A], OPTIONAL, { run: (value: CelValue) => new Optional(value) }),
    ),
    celOnly(
      'optional.ofNonZeroValue',
      'never',
      overload('optional_ofNonZeroValue', [A], OPTIONAL, {
        run: (value: CelValue) => (isZero(value) ? NONE : new Optional(value)),
      }),
    ),
    celOnly('optional.none', 'never', overload('optional_none', [], OPTIONAL, { run: () => NONE })),
    celOnly('value', 'sometimes', overload('optional_value', [OPTIONAL], A, { member, run: valueOf })),
    celOnly(
      'hasValue',
      'never',
      overload('optional_hasValue', [OPTIONAL], BOOL, {
        member,
        run: ({ value }: Optional) => value !== undefined,
      }),
    ),
    celOnly('or', 'never', overload('optional_or_optional', [OPTIONAL, OPTIONAL], OPTIONAL, { member })),
    celOnly('orValue', 'never', overload('optional_orValue_value', [OPTIONAL, A], A, { member })),
    celOnly(
      'first',
      'never',
      overload('list_first', [LIST], OPTIONAL, { member, since, run: (list: CelList) => new Optional(list[0]) }),
    ),
    celOnly(
      'last',
      'never',
      overload('list_last', [LIST], OPTIONAL, { member, since, run: (list: CelList) => new Optional(list.at(-1)) }),
    ),
    celOnly(
      'optional.unwrap',
      'sometimes',
      overload('optional_unwrap', [listOf(OPTIONAL)], LIST, { since, run: unwrap }),
    ),
    celOnly(
      'unwrapOpt',
      'sometimes',
      overload('optional_unwrapOpt', [listOf(OPTIONAL)], LIST, { member, since, run: unwrap }),
    ),
    celOnly(
      '_[?_]',
      'sometimes',
      overload('list_optindex_optional_int', [LIST, INT], OPTIONAL),
      overload('optional_list_optindex_optional_int', [optionalOf(LIST), INT], OPTIONAL),
      overload('map_optindex_optional_value', [MAP, B], OPTIONAL),
      overload('optional_map_optindex_optional_value', [optionalOf(MAP), B], OPTIONAL),
    ),
    celOnly(
      '_[_]',
      'sometimes',
      overload('optional_list_index_int', [optionalOf(LIST), INT], OPTIONAL),
      overload('optional_map_index_value', [optionalOf(MAP), B], OPTIONAL),
    ),
  ],
} satisfies CelLibrary;
