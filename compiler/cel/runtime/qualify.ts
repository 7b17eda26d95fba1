/** Selecting a field, an entry or an element. */
import { goText, goTypeName } from './describe.js';
import { isNumeric } from './equality.js';
import { LazyVariables } from './lazy-variables.js';
import { isMap, mapGet } from './maps.js';
import { CelError, isInt, isList, NO_SUCH_OVERLOAD, numberOf, typeOf, type CelResult, type CelValue } from './value.js';
import { Boxed } from './value.js';

const GO_JSON_TYPES: Readonly<Record<string, string>> = {
  null: '<nil>',
  list: '[]interface {}',
  map: 'map[string]interface {}',
};

/**
 * The error for a key of a type that no list or map takes. The text names the key's Go type, which for a key that is
 * not constant is assumed to be that of request data.
 */
export function keyFault(key: CelValue, isConstant = false): CelError | undefined {
  if (typeof key === 'string' || typeof key === 'boolean' || isNumeric(key)) return undefined;
  const jsonType = isConstant ? undefined : GO_JSON_TYPES[typeOf(key).kind];
  return new CelError(`invalid qualifier type: ${jsonType ?? goTypeName(key)}`);
}

/** What `container` holds under `key`. Undefined if it holds nothing there, or is no container. */
export function qualify(container: CelValue, key: CelValue): CelResult | undefined {
  if (container instanceof LazyVariables) return typeof key === 'string' ? container.get(key) : NO_SUCH_OVERLOAD;
  if (container instanceof Boxed && container.fields && typeof key === 'string') return container.fields.get(key);
  if (!isList(container)) return keyFault(key) ?? (isMap(container) ? mapGet(container, key) : undefined);
  if (!isNumeric(key)) return keyFault(key) ?? new CelError(`unsupported index type '${typeOf(key).name}' in list`);
  const index = numberOf(key);
  const isIndex = isInt(key) || (Number.isInteger(index) && Math.abs(index) < 2 ** 63);
  return isIndex ? container[index] : new CelError(`unsupported index value ${goText(key)} in list`);
}

export function absence(container: CelValue, key: CelValue): CelError {
  return new CelError(`${isList(container) ? 'index out of bounds' : 'no such key'}: ${goText(key)}`);
}
