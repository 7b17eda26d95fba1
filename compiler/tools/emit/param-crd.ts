import type { JsonObject } from '#base';
import { crdOf, type ObjectShape, type Shape } from '#k8s/schema';
import type { CompiledPolicy } from '#targets';

/** Groups that Kubernetes keeps for itself. */
const RESERVED_GROUP = /^[^.]*$|(?:^|\.)(?:k8s|kubernetes)\.io$/;

/** The server declares these at an object's root, and allows a CRD little to say about them. */
const ROOT_FIELDS = ['apiVersion', 'kind', 'metadata'];

/** The CRD of a policy's param kind, from its schema or else its declared type. Undefined for a built-in kind. */
export function paramCrdOf({ definition, shapes }: CompiledPolicy): JsonObject | undefined {
  if (definition.params === undefined || RESERVED_GROUP.test(definition.params.group)) return undefined;
  return crdOf(definition.params, (definition.params.schema as JsonObject | undefined) ?? rootSchema(shapes.params));
}

function rootSchema(shape: Shape | undefined): JsonObject {
  if (shape?.kind !== 'object') return { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const fields = new Map([...shape.fields].filter(([name]) => !ROOT_FIELDS.includes(name)));
  return objectSchema({ ...shape, fields }, [shape]);
}

/** `enclosing` ends a type that refers to itself, which a CRD's schema cannot do. */
function schemaOf(shape: Shape, nullable: boolean | undefined, enclosing: readonly Shape[]): JsonObject {
  if (shape.kind === 'any' || enclosing.includes(shape)) {
    return { 'x-kubernetes-preserve-unknown-fields': true, nullable: true };
  }
  return { ...valueSchema(shape, [...enclosing, shape]), ...(nullable && { nullable }) };
}

function valueSchema(shape: Exclude<Shape, { kind: 'any' }>, enclosing: readonly Shape[]): JsonObject {
  switch (shape.kind) {
    case 'bool':
      return { type: 'boolean' };
    case 'int':
    case 'string':
      return { type: shape.kind === 'int' ? 'integer' : 'string', ...(shape.enum && { enum: [...shape.enum].sort() }) };
    case 'number':
      return { type: 'number' };
    case 'intOrString':
      return { 'x-kubernetes-int-or-string': true };
    case 'list':
      return { type: 'array', items: schemaOf(shape.items, shape.nullableItems, enclosing) };
    case 'map':
      return { type: 'object', additionalProperties: schemaOf(shape.values, shape.nullableValues, enclosing) };
    case 'object':
      return objectSchema(shape, enclosing);
  }
}

/** Any TypeScript type admits more fields than it names. The CRD does not, so that a misspelt one is noticed. */
function objectSchema({ fields }: ObjectShape, enclosing: readonly Shape[]): JsonObject {
  const required = [...fields].flatMap(([name, field]) => (field.required ? name : []));
  const properties = [...fields].map(
    ([name, field]) => [name, schemaOf(field.shape, field.nullable, enclosing)] as const,
  );
  return {
    type: 'object',
    ...(required.length > 0 && { required }),
    ...(properties.length > 0
      ? { properties: Object.fromEntries(properties) }
      : { 'x-kubernetes-preserve-unknown-fields': true }),
  };
}
