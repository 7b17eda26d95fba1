/** The shape of a kind that was declared by hand, read from the `T` of its `resource<T>()` call. */
import type { ts } from 'ts-morph';
import type { CallSite, Target } from '#k8s/api';
import { ANY, type Field, type ObjectShape, type Shape } from '#k8s/schema';
import { placeOfCall, tsMorph } from '#language/load';
import { anyObjectShape } from './shapes.js';
import { unionOf } from './unions.js';

const flag = (): typeof ts.TypeFlags => tsMorph().ts.TypeFlags;

const DEEPEST = 24;

export function declaredShapeOf(resource: Target, program: ts.Program): ObjectShape {
  // A generic function around `resource<T>()` does not know `T`, but the call of that function does.
  const types = (resource.declaredAt ?? []).map((site) => declaredAt(site, program));
  return shapeOfType(types.find(Boolean), program);
}

/**
 * For a module that another tool, such as a test runner, has transformed and run. Its stack positions do not match the
 * source, so the call is found as the only one in `file` that has `name`, which is its kind or a pattern's first resource.
 */
export function declaredShapeIn(file: string, name: string, program: ts.Program): ObjectShape {
  const { ts } = tsMorph();
  const namesKind = (node: ts.Node): boolean =>
    ts.isStringLiteralLike(node) ? node.text === name : (ts.forEachChild(node, namesKind) ?? false);
  const types = new Set<ts.Type>();
  const visit = (node: ts.Node): void => {
    const type = ts.isCallExpression(node) && node.arguments.some(namesKind) && typeDeclaredBy(node, program);
    if (type && isConcrete(type)) types.add(type);
    ts.forEachChild(node, visit);
  };
  visit(program.getSourceFile(file)!);
  return shapeOfType(types.size === 1 ? [...types][0] : undefined, program);
}

function shapeOfType(type: ts.Type | undefined, program: ts.Program): ObjectShape {
  const base = anyObjectShape();
  const shape = type && new Reader(program.getTypeChecker()).shapeOf(type);
  if (shape?.kind !== 'object') return base;
  return { kind: 'object', open: true, fields: new Map([...shape.fields, ...base.fields]) };
}

function declaredAt(site: CallSite, program: ts.Program): ts.Type | undefined {
  const place = placeOfCall(site);
  const span = place?.script.spanOf(place.offset);
  const file = span && program.getSourceFile(span.file);
  if (!file) return undefined;
  const position = file.getLineStarts()[span.line! - 1]! + span.column! - 1;
  const search = (node: ts.Node): ts.Type | undefined => {
    if (position < node.pos || position >= node.end) return undefined;
    const inner = tsMorph().ts.forEachChild(node, search);
    return inner ?? (tsMorph().ts.isCallExpression(node) ? typeDeclaredBy(node, program) : undefined);
  };
  const type = search(file);
  return type && isConcrete(type) ? type : undefined;
}

/** The `T` of a call that gives a `Resource<T>`. */
function typeDeclaredBy(call: ts.CallExpression, program: ts.Program): ts.Type | undefined {
  const checker = program.getTypeChecker();
  const members = checker.getTypeAtLocation(call).getProperties();
  const marker = members.find(({ name }) => name.startsWith('__@OBJECT'));
  return marker && checker.getNonNullableType(checker.getTypeOfSymbol(marker));
}

function isConcrete(type: ts.Type): boolean {
  return !(type.isIntersection() ? type.types : [type]).some((part) => part.isTypeParameter());
}

class Reader {
  private readonly objects = new Map<ts.Type, Shape>();
  /** The types being read. One that holds itself other than through an object, as JSON does, can be anything. */
  private readonly around: ts.Type[] = [];

  constructor(private readonly checker: ts.TypeChecker) {}

  shapeOf(type: ts.Type): Shape {
    const members = membersOf(type).filter(({ flags }) => !(flags & (flag().Null | flag().Undefined)));
    const started = members.length === 1 ? this.objects.get(members[0]!) : undefined;
    if (started) return started;
    if (this.around.length > DEEPEST || this.around.includes(type) || members.length === 0) return ANY;
    this.around.push(type);
    const shapes = members.map((member) => this.shapeOfMember(member));
    this.around.pop();
    return unionOf(shapes);
  }

  private shapeOfMember(type: ts.Type): Shape {
    const has = (flags: ts.TypeFlags): boolean =>
      (type.isIntersection() ? type.types : [type]).some((part) => part.flags & flags);
    if (type.isStringLiteral()) return { kind: 'string', enum: [type.value] };
    if (has(flag().StringLike)) return { kind: 'string' };
    if (has(flag().BooleanLike)) return { kind: 'bool' };
    if (has(flag().NumberLike)) {
      const isInt = type.isNumberLiteral()
        ? Number.isInteger(type.value)
        : type.getProperties().some(({ name }) => name.startsWith('__@INT'));
      return { kind: isInt ? 'int' : 'number' };
    }
    if (!has(flag().Object)) return ANY;
    const items = (this.checker.isArrayType(type) || this.checker.isTupleType(type)) && type.getNumberIndexType();
    if (items) return { kind: 'list', items: this.shapeOf(items), nullableItems: isNullable(items) };
    const values = type.getProperties().length === 0 && type.getStringIndexType();
    return values
      ? { kind: 'map', values: this.shapeOf(values), nullableValues: isNullable(values) }
      : this.objectOf(type);
  }

  private objectOf(type: ts.Type): Shape {
    if (this.objects.has(type)) return this.objects.get(type)!;
    const fields = new Map<string, Field>();
    const shape: Shape = { kind: 'object', fields, open: true };
    this.objects.set(type, shape);
    for (const property of type.getProperties()) {
      const declared = this.checker.getTypeOfSymbol(property);
      const mayBeAbsent = membersOf(declared).some(
        ({ flags }) => flags & (flag().Undefined | flag().Any | flag().Unknown),
      );
      const required = !mayBeAbsent && !(property.flags & tsMorph().ts.SymbolFlags.Optional);
      fields.set(property.name, { shape: this.shapeOf(declared), required, nullable: isNullable(declared) });
    }
    return shape;
  }
}

const membersOf = (type: ts.Type): readonly ts.Type[] => (type.isUnion() ? type.types : [type]);
const isNullable = (type: ts.Type): boolean => membersOf(type).some(({ flags }) => flags & flag().Null);
