/** Building lists and maps, for literals and for macros. */
import { goText, goTypeName } from './describe.js';
import { isMap, makeMap, mapEntries, mapKeys, MixedMap, type MapEntry } from './maps.js';
import { Optional } from './optional.js';
import { CelError, isList, noOverload, type CelList, type CelResult, type CelValue } from './value.js';

/** Adds an element of a list literal. An optional one (`[?x]`) is added only if it has a value. */
export function addElement(list: CelValue[], element: CelResult, optional: boolean): CelError | undefined {
  if (element instanceof CelError) return element;
  if (!optional) return void list.push(element);
  if (element instanceof Optional) return void (element.value !== undefined && list.push(element.value));
  return new CelError(`cannot initialize optional list element from non-optional value ${goText(element)}`);
}

export class MapBuilder {
  private readonly entries = new MixedMap([]);

  /** Adds an entry of a map literal, in place of any with that key. An optional one with no value removes the key. */
  set(key: CelValue, value: CelResult, optional: boolean): CelError | undefined {
    if (value instanceof CelError) return value;
    if (optional && !(value instanceof Optional)) {
      return new CelError(`cannot initialize optional entry '${goText(key)}' from non-optional value ${goText(value)}`);
    }
    this.entries.put(key, optional ? (value as Optional).value : value);
    return undefined;
  }

  /** The step of `transformMap`. */
  insert(key: CelValue, value: CelResult): this | CelError {
    if (value instanceof CelError) return value;
    if (this.entries.get(key) !== undefined) return new CelError(`insert failed: key ${goText(key)} already exists`);
    this.entries.put(key, value);
    return this;
  }

  /** The step of `transformMapEntry`. */
  insertAll(map: CelResult): this | CelError {
    if (map instanceof CelError) return map;
    if (!isMap(map)) return noOverload('cel.@mapInsert', [{}, map]);
    for (const [key, value] of mapEntries(map)) {
      const result = this.insert(key, value);
      if (result instanceof CelError) return result;
    }
    return this;
  }

  build(): CelValue {
    return makeMap(this.entries.entries());
  }
}

/** What a macro with one variable runs over: the elements of a list, or the keys of a map. */
export function itemsOf(range: CelResult): CelList | CelError {
  if (isList(range) || range instanceof CelError) return range;
  return isMap(range) ? mapKeys(range) : new CelError(`got '${goTypeName(range)}', expected iterable type`);
}

/** What a macro with two variables runs over. */
export function pairsOf(range: CelResult): readonly MapEntry[] | CelError {
  if (range instanceof CelError) return range;
  if (isList(range)) return range.map((element, index) => [index, element]);
  return isMap(range) ? mapEntries(range) : new CelError(`unsupported comprehension range type: ${goTypeName(range)}`);
}
