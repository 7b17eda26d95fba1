/** `in`, `size`, and the signatures of indexing and of the step of `transformMap`. */
import { celOnly } from '../declare.js';
import type { CelLibrary } from '../library.js';
import { sizeOf } from '../runtime/cost.js';
import { listContains } from '../runtime/equality.js';
import { isMap, mapGet } from '../runtime/maps.js';
import { isList, NO_SUCH_OVERLOAD, type CelResult, type CelValue } from '../runtime/value.js';
import { BOOL, BYTES, INT, listOf, mapOf, STRING } from '../types.js';
import { A, B, overload, unsupported } from './signatures.js';

const LIST = listOf(A);
const MAP = mapOf(A, B);

function contains(item: CelValue, container: CelValue): CelResult {
  if (isList(container)) return listContains(container, item);
  return isMap(container) ? mapGet(container, item) !== undefined : NO_SUCH_OVERLOAD;
}

function size(value: CelValue): CelResult {
  const hasSize = typeof value === 'string' || isList(value) || isMap(value) || value instanceof Uint8Array;
  return hasSize ? sizeOf(value) : unsupported('size', value);
}

export const CONTAINERS = {
  functions: [
    celOnly('_[_]', 'sometimes', overload('index_list', [LIST, INT], A), overload('index_map', [MAP, A], B)),
    {
      ...celOnly(
        '@in',
        'never',
        overload('in_list', [A, LIST], BOOL, { cost: (args) => sizeOf(args[1]) }),
        overload('in_map', [A, MAP], BOOL),
      ),
      run: contains,
    },
    {
      ...celOnly(
        'size',
        'never',
        ...[BYTES, LIST, MAP, STRING].flatMap((type) => [
          overload(`size_${type.kind}`, [type], INT),
          overload(`${type.kind}_size`, [type], INT, { member: true }),
        ]),
      ),
      run: size,
    },
    celOnly(
      'cel.@mapInsert',
      'sometimes',
      overload('@mapInsert_map_key_value', [MAP, A, B], MAP),
      overload('@mapInsert_map_map', [MAP, MAP], MAP),
    ),
  ],
} satisfies CelLibrary;
