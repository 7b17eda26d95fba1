/** A mutation sees an object before the server has validated it, so some fields that a rule can count on may be missing. */
import { builtinStruct, type Field, type ObjectShape, type Shape } from '#k8s/schema';

/** @param mayLack Whether to allow for a field that only validation requires. */
export function shapeBeforeValidation(root: Shape, mayLack: (key: string) => boolean): Shape {
  const done = new Map<Shape, Shape>();
  const fieldOf = (owner: ObjectShape, key: string, field: Field): Field => {
    const builtin = owner.name === undefined ? undefined : builtinStruct(owner.name)?.[key];
    const shape = convert(field.shape);
    // Go sends a pointer that it has to have as null.
    if (builtin)
      return {
        ...field,
        shape,
        nullable: field.nullable || (builtin.kept === true && builtin.pointer === true && mayLack(key)),
      };
    const isSure = field.default !== undefined || (owner === root && ['apiVersion', 'kind', 'metadata'].includes(key));
    return { ...field, shape, required: field.required && (isSure || !mayLack(key)) };
  };
  const convert = (shape: Shape): Shape => {
    if (shape.kind === 'list') return { ...shape, items: convert(shape.items) };
    if (shape.kind === 'map') return { ...shape, values: convert(shape.values) };
    if (shape.kind !== 'object' || done.has(shape)) return done.get(shape) ?? shape;
    const fields = new Map<string, Field>();
    done.set(shape, { ...shape, fields }); // Before its fields, which may lead back to it.
    for (const [key, field] of shape.fields) fields.set(key, fieldOf(shape, key, field));
    return done.get(shape)!;
  };
  return withOptionalName(convert(root));
}

/** The server makes a name from `generateName` only after the mutations. */
function withOptionalName(root: Shape): Shape {
  const metadata = root.kind === 'object' ? root.fields.get('metadata') : undefined;
  const name = metadata?.shape.kind === 'object' ? metadata.shape.fields.get('name') : undefined;
  if (root.kind !== 'object' || metadata?.shape.kind !== 'object' || !name) return root;
  const fields = new Map(metadata.shape.fields).set('name', { ...name, required: false });
  return {
    ...root,
    fields: new Map(root.fields).set('metadata', { ...metadata, shape: { ...metadata.shape, fields } }),
  };
}
