import { apiVersionOf, type ResourceSpec } from '#k8s/api';
import { builtinShapeNamed, builtinTypeName } from './builtin.js';
import { shapeOfSchema } from './openapi.js';
import type { ObjectShape } from './shape.js';

/** The shape of a resource's objects, if it carries a schema or is built in. */
export function shapeOfResource(resource: ResourceSpec): ObjectShape | undefined {
  if (resource.schema !== undefined) return shapeOfSchema(resource.schema, resource.scope);
  const name = builtinTypeName(apiVersionOf(resource), resource.kind);
  return name === undefined ? undefined : builtinShapeNamed(name);
}
