/** What a policy's objects and params look like. */
import type { Policy } from '../authoring/policy.js';
import { isResource, type Resource, type Target } from '../k8s/api/resource.js';
import { shapeOfSchema } from '../k8s/schema/openapi.js';
import { shapeOfResource } from '../k8s/schema/resource-shape.js';
import type { ObjectShape } from '../k8s/schema/shape.js';
import type { CompiledPolicy } from '../targets/compiled.js';

/** Of such an object only `apiVersion`, `kind` and `metadata` are known. */
const ANY_OBJECT = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

export function anyObjectShape(): ObjectShape {
  return shapeOfSchema(ANY_OBJECT);
}

/** @param declared Gives the shape of a kind that has no schema. */
export function shapesOf(policy: Policy, declared: (resource: Resource) => ObjectShape): CompiledPolicy['shapes'] {
  const shapeOf = (target: Target): ObjectShape =>
    isResource(target) ? (shapeOfResource(target) ?? declared(target)) : anyObjectShape();
  return { resources: policy.resources.map(shapeOf), params: policy.params && shapeOf(policy.params) };
}
