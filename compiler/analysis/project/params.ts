import { documentOf, type JsonObject } from '#base';
import { apiVersionOf } from '#k8s/api';
import type { PolicyBase } from '#authoring';

/** A policy's param objects, or others of the same kind, as whole Kubernetes objects. */
export function paramObjectsOf(
  { params, paramObjects = [] }: PolicyBase,
  objects: readonly { readonly metadata: object }[] = paramObjects,
): JsonObject[] {
  if (params === undefined) return [];
  const type = { apiVersion: apiVersionOf(params), kind: params.kind };
  return objects.map(
    ({ metadata, ...fields }) =>
      documentOf({ ...type, metadata, ...fields, ...type }, { file: params.kind }).value as JsonObject,
  );
}
