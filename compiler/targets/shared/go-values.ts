/** From 1.37, an expression sees the Go values of built-in objects. A custom resource stays JSON. */
import { ownValue, type JsonObject } from '#base';
import { builtinShapeNamed, builtinTypeName, type Shape } from '#k8s/schema';
import { REQUEST_SHAPE } from '#k8s/admission';
import { reflected, type Activation } from '#cel';

/** A request's objects are seen by many policies, and copied once. */
const copies = new WeakMap<JsonObject, JsonObject>();

export function withGoValues(activation: Activation): Activation {
  const asGo = (name: string, shapeOf: (object: JsonObject) => Shape | undefined): [string, JsonObject | null] => {
    const object = activation[name] as JsonObject | null;
    if (object && !copies.has(object)) {
      const shape = shapeOf(object);
      copies.set(object, shape ? reflected(object, shape) : object);
    }
    return [name, object && copies.get(object)!];
  };
  const variables = [
    ...['object', 'oldObject', 'params'].map((name) => asGo(name, shapeOfKind)),
    asGo('namespaceObject', () => builtinShapeNamed('Namespace')),
    asGo('request', () => REQUEST_SHAPE),
  ];
  return { ...activation, ...Object.fromEntries(variables) };
}

function shapeOfKind(object: JsonObject): Shape | undefined {
  const name = builtinTypeName(ownValue(object, 'apiVersion') as string, ownValue(object, 'kind') as string);
  return name === undefined ? undefined : builtinShapeNamed(name);
}
