import type { Policy } from '../api/policy.js';
import { apiVersionOf } from '../api/resource.js';
import { documentOf } from '../input/document.js';
import type { JsonObject } from '../values/json.js';

/** A policy's param objects, or others of the same kind, as whole Kubernetes objects. */
export function paramObjectsOf(
  { params, paramObjects = [] }: Policy,
  objects: readonly { readonly metadata: object }[] = paramObjects,
): JsonObject[] {
  if (params === undefined) return [];
  const type = { apiVersion: apiVersionOf(params), kind: params.kind };
  return objects.map(
    ({ metadata, ...fields }) =>
      documentOf({ ...type, metadata, ...fields, ...type }, { file: params.kind }).value as JsonObject,
  );
}
