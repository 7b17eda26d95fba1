/** What a policy's objects and params look like. */
import type { Policy } from '../api/policy.js';
import { isResource, type Resource, type Target } from '../api/resource.js';
import { shapeOfSchema } from '../schema/openapi.js';
import { shapeOfResource } from '../schema/resource-shape.js';
import type { ObjectShape } from '../schema/shape.js';
import type { CompiledPolicy } from './compiled.js';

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
