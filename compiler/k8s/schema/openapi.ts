/** Shapes from a CRD's structural schema. What a schema does not say plainly is `any`. */
import { isJsonObject, ownValue, WholeDouble, type Json, type JsonObject } from '#base';
import type { JsonMap, Scope } from '#k8s/api';
import { builtinShapeNamed } from './builtin.js';
import { ANY, type Field, type ObjectShape, type Shape } from './shape.js';

const TEXT: Field = { shape: { kind: 'string' }, required: true, nullable: false };

/** Deeper parts of a schema count as `any`. */
export const MAX_SCHEMA_DEPTH = 200;

const roots = { Namespaced: new WeakMap<object, ObjectShape>(), Cluster: new WeakMap<object, ObjectShape>() };

/** The shape of a custom resource, from its `openAPIV3Schema`. */
export function shapeOfSchema(schema: Json | JsonMap, scope: Scope = 'Cluster'): ObjectShape {
  const root = isJsonObject(schema) ? schema : {};
  let shape = roots[scope].get(root);
  if (shape === undefined) {
    shape = resourceShape(root, scope === 'Namespaced' ? 'NamespacedMeta' : 'ObjectMeta', 0);
    roots[scope].set(root, shape);
  }
  return shape;
}

export function preservesUnknownFields(schema: Json | undefined): boolean {
  return ownValue(schema, 'x-kubernetes-preserve-unknown-fields') === true;
}

export function propertiesOf(schema: Json | undefined): JsonObject {
  const properties = ownValue(schema, 'properties');
  return isJsonObject(properties) ? properties : {};
}

/** Whatever the schema says of these three fields, the server keeps them and gives them their usual form. */
function resourceShape(
  schema: JsonObject,
  metadata: 'NamespacedMeta' | 'ObjectMeta' | 'TemplateMeta',
  depth: number,
): ObjectShape {
  const own = objectShape(schema, depth);
  const required = metadata !== 'TemplateMeta' || own.fields.get('metadata')?.required === true;
  const fields = new Map<string, Field>([
    ...own.fields,
    ['apiVersion', TEXT],
    ['kind', TEXT],
    ['metadata', { shape: builtinShapeNamed(metadata)!, required, nullable: false }],
  ]);
  // Where `status` is a subresource, the server removes it from a new object, whatever its default.
  const status = fields.get('status');
  if (status && depth === 0) fields.set('status', { ...status, required: false });
  return { kind: 'object', fields, open: own.open || schema['type'] !== 'object' };
}

function objectShape(schema: JsonObject, depth: number): ObjectShape {
  const required = new Set(Array.isArray(schema['required']) ? schema['required'] : []);
  const fields = new Map<string, Field>();
  for (const [name, property] of Object.entries(propertiesOf(schema))) {
    const value = ownValue(property, 'default') ?? undefined;
    fields.set(name, {
      shape: shapeOf(property, depth + 1),
      required: required.has(name) || value !== undefined,
      nullable: isNullable(property),
      ...(value !== undefined && { default: value }),
    });
  }
  return { kind: 'object', fields, open: preservesUnknownFields(schema) || Boolean(schema['additionalProperties']) };
}

function shapeOf(schema: Json | undefined, depth: number): Shape {
  if (!isJsonObject(schema) || depth > MAX_SCHEMA_DEPTH) return ANY;
  if (schema['x-kubernetes-int-or-string'] === true) return { kind: 'intOrString' };
  const format = typeof schema['format'] === 'string' && { format: schema['format'] };
  switch (schema['type']) {
    case 'boolean':
      return { kind: 'bool' };
    case 'integer':
      return { kind: 'int', ...format, ...enumOf(schema, (value) => typeof value === 'number') };
    case 'number':
      return { kind: 'number' };
    case 'string':
      return {
        kind: 'string',
        ...format,
        ...enumOf(schema, (value) => typeof value === 'string'),
        ...bound(schema, 'maxLength'),
      };
    case 'array': {
      const { items } = schema;
      const nullable = isNullable(items) && { nullableItems: true };
      return { kind: 'list', items: shapeOf(items, depth + 1), ...nullable, ...bound(schema, 'maxItems') };
    }
    case 'object':
      return mapOrObjectShape(schema, depth);
    default:
      return ANY;
  }
}

function mapOrObjectShape(schema: JsonObject, depth: number): Shape {
  if (schema['x-kubernetes-embedded-resource'] === true) return resourceShape(schema, 'TemplateMeta', depth);
  const values = schema['additionalProperties'];
  if (!values || Object.keys(propertiesOf(schema)).length > 0) return objectShape(schema, depth);
  const nullable = isNullable(values) && { nullableValues: true };
  return { kind: 'map', values: shapeOf(values, depth + 1), ...nullable, ...bound(schema, 'maxProperties') };
}

export function isNullable(schema: Json | undefined): boolean {
  return ownValue(schema, 'nullable') === true;
}

function enumOf<T extends Json>(schema: JsonObject, isMember: (value: Json) => value is T): { enum?: T[] } {
  const values: Json[] = Array.isArray(schema['enum']) ? schema['enum'].filter((value) => value !== null) : [];
  return values.length > 0 && values.every(isMember) ? { enum: values } : {};
}

function bound(schema: JsonObject, key: string): Record<string, number> {
  const value = schema[key] instanceof WholeDouble ? schema[key].value : schema[key];
  return typeof value === 'number' ? { [key]: value } : {};
}
