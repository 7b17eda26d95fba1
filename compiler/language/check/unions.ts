/** One shape that fits every member of a declared union. */
import { ANY, isFreeForm, type Field, type ObjectShape, type Shape } from '#k8s/schema';

const JSON_TYPES: Partial<Record<Shape['kind'], string>> = { int: 'number', map: 'object' };

export function unionOf(shapes: readonly Shape[], depth = 0): Shape {
  if (new Set(shapes).size === 1) return shapes[0]!;
  // Members that hold themselves would be merged without end.
  if (depth > 6 || shapes.some(isFreeForm)) return ANY;
  const byType = new Map<string, Shape[]>();
  for (const shape of new Set(shapes.flatMap(membersOf))) {
    const type = JSON_TYPES[shape.kind] ?? shape.kind;
    byType.set(type, [...(byType.get(type) ?? []), shape]);
  }
  const among = [...byType.values()].map((alike) => ofOneType(alike, depth));
  if (among.length === 1) return among[0]!;
  const kinds = among.map(({ kind }) => kind).sort();
  return kinds.join() === 'int,string' ? { kind: 'intOrString' } : { kind: 'any', among };
}

function membersOf(shape: Shape): readonly Shape[] {
  if (shape.kind === 'intOrString') return [{ kind: 'int' }, { kind: 'string' }];
  return shape.kind === 'any' ? shape.among! : [shape];
}

function ofOneType(shapes: readonly Shape[], depth: number): Shape {
  const first = shapes[0]!;
  if (shapes.length === 1) return first;
  if (shapes.every((shape) => shape.kind === 'object')) return merged(shapes, depth);
  if (shapes.every((shape) => shape.kind === 'list')) {
    const items = shapes.map((list) => list.items);
    return { kind: 'list', items: unionOf(items, depth + 1), nullableItems: shapes.some((list) => list.nullableItems) };
  }
  if (shapes.every((shape) => shape.kind === 'string')) {
    const isClosed = shapes.every((text) => text.enum !== undefined);
    return isClosed ? { kind: 'string', enum: [...new Set(shapes.flatMap((text) => text.enum!))] } : { kind: 'string' };
  }
  if (first.kind === 'map' || first.kind === 'object') return { kind: 'map', values: ANY };
  return shapes.find(({ kind }) => kind === 'number') ?? first;
}

function merged(objects: readonly ObjectShape[], depth: number): Shape {
  const names = new Set(objects.flatMap(({ fields }) => [...fields.keys()]));
  const fieldOf = (name: string): Field => {
    const fields = objects.flatMap((object) => object.fields.get(name) ?? []);
    const shapes = fields.map(({ shape }) => shape);
    const required = fields.length === objects.length && fields.every((each) => each.required);
    return { shape: unionOf(shapes, depth + 1), required, nullable: fields.some((each) => each.nullable) };
  };
  const members = objects.flatMap((object) => object.members ?? [object]);
  return { kind: 'object', open: true, fields: new Map([...names].map((name) => [name, fieldOf(name)])), members };
}
