import { isJsonObject, WholeDouble, type Json } from '../values/json.js';
import type { Shape } from './shape.js';

type Path = readonly (string | number)[];

/** A place where a value, as someone wrote it, does not fit its shape. */
export type Mismatch = { readonly path: Path } & (
  | { readonly problem: 'unknown'; readonly known: readonly string[] }
  | { readonly problem: 'type'; readonly expected: string }
);

const EXPECTED: Readonly<Record<Shape['kind'], string>> = {
  any: 'anything',
  bool: 'true or false',
  int: 'an integer',
  number: 'a number',
  intOrString: 'an integer or a string',
  string: 'a string',
  list: 'a list',
  map: 'a map',
  object: 'a map',
};

/** Unknown fields and values of the wrong type. Null and absence fit everything, since defaults may fill them. */
export function mismatches(value: Json, shape: Shape): Mismatch[] {
  const found: Mismatch[] = [];
  const visit = (part: Json, expected: Shape, path: Path): void => {
    if (part === null) return;
    if (!fits(part, expected)) {
      found.push({ path, problem: 'type', expected: EXPECTED[expected.kind] });
    } else if (expected.kind === 'list' && Array.isArray(part)) {
      part.forEach((item, index) => visit(item, expected.items, [...path, index]));
    } else if (expected.kind === 'map' && isJsonObject(part)) {
      for (const [key, member] of Object.entries(part)) visit(member, expected.values, [...path, key]);
    } else if (expected.kind === 'object' && isJsonObject(part)) {
      for (const [key, member] of Object.entries(part)) {
        const field = expected.fields.get(key);
        if (field) visit(member, field.shape, [...path, key]);
        else if (!expected.open)
          found.push({ path: [...path, key], problem: 'unknown', known: [...expected.fields.keys()] });
      }
    }
  };
  visit(value, shape, []);
  return found;
}

function fits(value: Json, shape: Shape): boolean {
  const isWhole = typeof value === 'bigint' || Number.isInteger(value) || value instanceof WholeDouble;
  const isNumber = isWhole || typeof value === 'number';
  switch (shape.kind) {
    case 'any':
      return true;
    case 'bool':
      return typeof value === 'boolean';
    case 'int':
      return isWhole;
    case 'number':
      return isNumber;
    case 'intOrString':
      return isWhole || typeof value === 'string';
    case 'string':
      return typeof value === 'string' || (isNumber && shape.format === 'quantity');
    case 'list':
      return Array.isArray(value);
    case 'map':
    case 'object':
      return isJsonObject(value);
  }
}
