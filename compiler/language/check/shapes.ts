/** The shapes of the objects and the params that a function is called with. */
import { isResource, type Resource, type Target } from '#k8s/api';
import { shapeOfResource, shapeOfSchema, type ObjectShape, type Shape } from '#k8s/schema';

export interface KindShapes {
  /** One for each resource, in their order. */
  readonly resources: readonly Shape[];
  readonly params?: Shape;
}

/** Of such an object only `apiVersion`, `kind` and `metadata` are known. */
const ANY_OBJECT = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

export function anyObjectShape(): ObjectShape {
  return shapeOfSchema(ANY_OBJECT);
}

/** @param declared Gives the shape of a kind that has no schema. */
export function shapesOf(
  { resources, params }: { readonly resources: readonly Target[]; readonly params?: Resource },
  declared: (target: Target) => ObjectShape,
): KindShapes {
  const shapeOf = (target: Target): ObjectShape =>
    isResource(target)
      ? (shapeOfResource(target) ?? declared(target))
      : target.declaredAt
        ? declared(target)
        : anyObjectShape();
  return { resources: resources.map(shapeOf), params: params && shapeOf(params) };
}
