import type { Json } from '#base';
import { describeValue, goText } from './describe.js';
import { isMap, mapEntries } from './maps.js';
import { Boxed, int, isDouble, isList, numberOf, Uint, type CelValue } from './value.js';

/** A value as JSON. What JSON has no form for, such as bytes or a quantity, becomes a string of its CEL. */
export function toJson(value: CelValue): Json {
  if (isList(value)) return value.map(toJson);
  if (isMap(value)) return Object.fromEntries(mapEntries(value).map(([key, item]) => [goText(key), toJson(item)]));
  if (value instanceof Uint) return int(value.value);
  if (value instanceof Boxed || value instanceof Uint8Array) return describeValue(value);
  return isDouble(value) && !Number.isFinite(numberOf(value)) ? describeValue(value) : value;
}
