import { isJsonObject, ownValue, WholeDouble, type Json } from '#base';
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
  const path: (string | number)[] = [];
  const visitAt = (step: string | number, part: Json, shape: Shape): void => {
    if (shape.kind === 'string' && typeof part === 'string') return;
    path.push(step);
    visit(part, shape);
    path.pop();
  };
  const visit = (part: Json, given: Shape): void => {
    if (part === null) return;
    const expected = fittingShape(part, given);
    if (!expected) {
      const choices = choicesOf(given).map(({ kind }) => EXPECTED[kind]);
      found.push({ path: [...path], problem: 'type', expected: choices.join(' or ') });
    } else if (expected.kind === 'list' && Array.isArray(part)) {
      part.forEach((item, index) => visitAt(index, item, expected.items));
    } else if (expected.kind === 'map' && isJsonObject(part)) {
      for (const key in part) visitAt(key, part[key]!, expected.values);
    } else if (expected.kind === 'object' && isJsonObject(part)) {
      for (const key in part) {
        const field = expected.fields.get(key);
        if (field) visitAt(key, part[key]!, field.shape);
        else if (!expected.open)
          found.push({ path: [...path, key], problem: 'unknown', known: [...expected.fields.keys()] });
      }
    }
  };
  visit(value, shape);
  return found;
}

const choicesOf = (shape: Shape): readonly Shape[] => (shape.kind === 'any' && shape.among) || [shape];

/** `shape` if the value has its JSON type. Of a union it is the member that has, and whose discriminant is the value's. */
export function fittingShape(value: Json, shape: Shape): Shape | undefined {
  const among = shape.kind === 'any' ? shape.among : undefined;
  const fitting = among ? among.find((choice) => fits(value, choice)) : fits(value, shape) ? shape : undefined;
  if (fitting?.kind !== 'object' || !fitting.members) return fitting;
  const [member, ...others] = fitting.members.filter(({ fields }) =>
    [...fields].every(([key, { shape: inner, required }]) => {
      const given = ownValue(value, key);
      return !required || inner.kind !== 'string' || inner.enum?.some((text) => text === given) !== false;
    }),
  );
  return member && others.length === 0 ? member : fitting;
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
