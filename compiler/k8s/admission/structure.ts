import { describeType, isJsonObject, suggestName, type Json, type Path } from '#base';
import type { ObjectShape, Shape } from '#k8s/schema';

/** The JSON types that a manifest's fields may have. As in the server's Go decoder, null fits everywhere and no field is required. */
export type Structure =
  | 'any'
  | 'string'
  | 'boolean'
  | 'object'
  | { readonly list: Structure }
  | { readonly map: Structure }
  | { readonly fields: Readonly<Record<string, Structure>>; readonly open?: true };

/** What is wrong with one field of an object. */
export interface FieldProblem {
  readonly path: Path;
  /** In the server's words where it has any, without the path. */
  readonly message: string;
  readonly help?: string;
  /** Set where the field is CEL that does not compile: the characters at fault, if known. */
  readonly cel?: { readonly start?: number; readonly end?: number };
}

export const STRINGS: Structure = { list: 'string' };

export function stringFields(...names: string[]): Record<string, Structure> {
  return Object.fromEntries(names.map((name) => [name, 'string']));
}

export function fieldStructuresOf({ fields }: ObjectShape): Record<string, Structure> {
  return Object.fromEntries([...fields].map(([name, { shape }]) => [name, structureOf(shape)]));
}

function structureOf(shape: Shape): Structure {
  if (shape.kind === 'object') return { fields: fieldStructuresOf(shape) };
  if (shape.kind === 'list') return { list: structureOf(shape.items) };
  if (shape.kind === 'map') return shape.values.kind === 'any' ? 'object' : { map: structureOf(shape.values) };
  return shape.kind === 'string' ? 'string' : shape.kind === 'bool' ? 'boolean' : 'any';
}

/** The values of the wrong type and the unknown fields. */
export function structureProblems(root: Json | undefined, rootStructure: Structure): FieldProblem[] {
  const problems: FieldProblem[] = [];
  const path: (string | number)[] = [];

  const expected = (what: string, value: Json): void => {
    const isScalar = what === 'a string' && !Array.isArray(value) && !isJsonObject(value);
    const message = `must be ${what}, but is ${describeType(value)}`;
    problems.push({ path: [...path], message, ...(isScalar && { help: 'put the value in quotes' }) });
  };
  const visitAt = (step: string | number, value: Json | undefined, structure: Structure): void => {
    if (structure === 'string' && typeof value === 'string') return;
    path.push(step);
    visit(value, structure);
    path.pop();
  };
  const visit = (value: Json | undefined, structure: Structure): void => {
    if (value === null || value === undefined || structure === 'any') return;
    if (structure === 'object') return isJsonObject(value) ? undefined : expected('an object', value);
    if (typeof structure === 'string')
      return typeof value === structure ? undefined : expected(`a ${structure}`, value);
    if ('list' in structure) {
      if (!Array.isArray(value)) return expected('a list', value);
      return value.forEach((item, index) => visitAt(index, item, structure.list));
    }
    if (!isJsonObject(value)) return expected('an object', value);
    for (const key in value) {
      if ('map' in structure) visitAt(key, value[key], structure.map);
      else if (Object.hasOwn(structure.fields, key)) visitAt(key, value[key], structure.fields[key]!);
      else if (!structure.open || isMiscased(key, structure.fields)) {
        const help = suggestName(key, Object.keys(structure.fields));
        problems.push({ path: [...path, key], message: 'unknown field', help });
      }
    }
  };

  visit(root, rootStructure);
  return problems;
}

/** A test that is true only where `structureProblems` finds nothing, for what is checked for every request. */
export function quickTestOf(structure: Structure): (value: Json | undefined) => boolean {
  if (structure === 'any') return () => true;
  if (structure === 'object') return (value) => value === null || isJsonObject(value);
  if (structure === 'string') return (value) => typeof value === 'string' || value === null;
  if (structure === 'boolean') return (value) => typeof value === 'boolean' || value === null;
  if ('list' in structure) {
    const fits = quickTestOf(structure.list);
    return (value) => (Array.isArray(value) ? value.every(fits) : value === null);
  }
  if ('map' in structure) {
    const fits = quickTestOf(structure.map);
    return (value) => (isJsonObject(value) ? Object.values(value).every(fits) : value === null);
  }
  const tests = new Map(Object.entries(structure.fields).map(([name, field]) => [name, quickTestOf(field)]));
  return (value) => {
    if (!isJsonObject(value)) return value === null;
    for (const key in value) if (tests.get(key)?.(value[key]) !== true) return false;
    return true;
  };
}

/** `subresource` for `subResource` would silently change the verdict, so it is refused even where unknown fields are allowed. */
function isMiscased(key: string, fields: Readonly<Record<string, Structure>>): boolean {
  return Object.keys(fields).some((name) => name.toLowerCase() === key.toLowerCase());
}

/** A label selector. */
export const SELECTOR: Structure = {
  fields: {
    matchLabels: { map: 'string' },
    matchExpressions: { list: { fields: { ...stringFields('key', 'operator'), values: STRINGS } } },
  },
};
