import { apiVersionOf, type GroupVersionKind } from '#k8s/api';
import { builtinData, builtinStruct, isNullable, isRequired, type BuiltinType } from './builtin-data.js';
import type { Field, ObjectShape, Shape } from './shape.js';

const SCALARS: Readonly<Record<string, Shape>> = {
  any: { kind: 'any' },
  boolean: { kind: 'bool' },
  bytes: { kind: 'string', format: 'byte' },
  int32: { kind: 'int', format: 'int32' },
  int64: { kind: 'int', format: 'int64' },
  intOrString: { kind: 'intOrString' },
  number: { kind: 'number' },
  quantity: { kind: 'string', format: 'quantity' },
  string: { kind: 'string' },
  time: { kind: 'string', format: 'date-time' },
};

const shapes = new Map<string, ObjectShape>();
let typeNames: ReadonlyMap<string, string> | undefined;

/** The shape of a built-in kind. The group and version are the object's: an Eviction's are `policy` and `v1`. */
export function builtinShape(gvk: GroupVersionKind): ObjectShape | undefined {
  const name = builtinTypeName(apiVersionOf(gvk), gvk.kind);
  return name === undefined ? undefined : builtinShapeNamed(name);
}

/** A built-in kind's name in `vapc/k8s`. */
export function builtinTypeName(apiVersion: string, kind: string): string | undefined {
  typeNames ??= new Map(
    builtinData().resources.map((served) => [`${apiVersionOf(served)} ${served.kind}`, served.type]),
  );
  return typeNames.get(`${apiVersion} ${kind}`);
}

/** The shape of a type of `vapc/k8s`. One name always gives the same object. */
export function builtinShapeNamed(name: string): ObjectShape | undefined {
  const struct = builtinStruct(name);
  if (struct === undefined || shapes.has(name)) return shapes.get(name);
  const fields = new Map<string, Field>();
  const shape: ObjectShape = { kind: 'object', name, fields, open: false };
  shapes.set(name, shape); // Before its fields, which may lead back to it.
  for (const [key, field] of Object.entries(struct)) {
    fields.set(key, {
      shape: shapeOfType(field.type),
      required: isRequired(field),
      nullable: isNullable(field),
      ...(field.default !== undefined && { default: field.default }),
      ...((field.since ?? field.until) && { lifetime: { since: field.since, until: field.until } }),
    });
  }
  return shape;
}

function shapeOfType(type: BuiltinType): Shape {
  if (typeof type === 'string') return SCALARS[type] ?? builtinShapeNamed(type)!;
  if ('enum' in type) return { kind: 'string', enum: type.enum };
  if ('list' in type) return { kind: 'list', items: shapeOfType(type.list) };
  return { kind: 'map', values: shapeOfType(type.map), ...(type.nullable && { nullableValues: true }) };
}
