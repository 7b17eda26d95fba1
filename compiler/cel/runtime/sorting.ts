/** Sorting and its cost, which the function `sort` and the macro `sortBy` share. */
import { goTypeName } from './describe.js';
import { compare, isOrdered } from './equality.js';
import { CelError, isList, Panic, typeOf, type CelList, type CelResult } from './value.js';

/** The call, and the list that it makes. */
export const LIST_CALL_COST = 11;

/** The server's cost rules take an argument's type for granted. Any other, even an error, ends the evaluation. */
export function panic(argument: CelResult, expectation: (goType: string) => string): never {
  const goType = argument instanceof CelError ? '*types.Err' : goTypeName(argument);
  throw new Panic(`internal error: interface conversion: ${expectation(goType)}`);
}

/** Each item is charged as if it were compared with every other. */
export function pairwiseCost(list: CelResult): number {
  if (!isList(list)) {
    const canAdd = (goType: string): boolean => /Int|Uint|Double|String|Bytes|Duration|Timestamp/.test(goType);
    panic(list, (goType) => `${goType} is not traits.Lister: missing method ${canAdd(goType) ? 'Contains' : 'Add'}`);
  }
  const isText = typeof list[0] === 'string' || list[0] instanceof Uint8Array;
  return LIST_CALL_COST + Math.floor(list.length ** 2 * (isText ? 2.1 : 2));
}

/** `list`, in the order of `keys`. Items with equal keys keep their order, as the server's do in a list of up to 12. */
export function sortByKeys(list: CelList, keys: CelList): CelResult {
  const [first] = keys;
  if (first === undefined) return list;
  if (!isOrdered(first)) return new CelError('list elements must be comparable');
  if (keys.some((key) => typeOf(key).name !== typeOf(first).name))
    return new CelError('list elements must have the same type');
  const order = (a: number, b: number): number => {
    const sign = compare(keys[a]!, keys[b]!);
    return typeof sign === 'number' ? sign : 0;
  };
  return [...keys.keys()].sort(order).map((index) => list[index]!);
}
