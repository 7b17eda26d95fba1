import type { CelType } from '../types.js';
import { isMap, mapEntries } from './maps.js';
import { Boxed, isDouble, isInt, isList, type CelValue } from './value.js';

export type TypeGuard = (value: CelValue) => boolean;

const anything: TypeGuard = () => true;
const isString: TypeGuard = (value) => typeof value === 'string';
const isBool: TypeGuard = (value) => typeof value === 'boolean';

/** Tests a value against a parameter's type. As on the server, a list or map is judged by its first item alone. */
export function guardFor(type: CelType): TypeGuard {
  const [first = anything, second = anything] = type.parameters.map(guardFor);
  switch (type.kind) {
    case 'dyn':
    case 'parameter':
      return anything;
    case 'string':
      return isString;
    case 'bool':
      return isBool;
    case 'int':
      return isInt;
    case 'double':
      return isDouble;
    case 'null':
      return (value) => value === null;
    case 'bytes':
      return (value) => value instanceof Uint8Array;
    case 'list':
      return (value) => isList(value) && (value.length === 0 || first(value[0]!));
    case 'map':
      return (value) =>
        isMap(value) &&
        mapEntries(value)
          .slice(0, 1)
          .every(([k, v]) => first(k) && second(v));
    default:
      return (value) => value instanceof Boxed && value.type.name === type.name;
  }
}
