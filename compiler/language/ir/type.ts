/** The IR's types. A type lists what a value can be when the CEL runs: an int-or-string is `[int, string]`. */
import type { Field, Shape } from '#k8s/schema';

export type IrType = readonly TypeVariant[];

export type TypeVariant =
  | { readonly kind: 'null' | 'bool' }
  | { readonly kind: 'int'; readonly least?: number }
  /** JSON has no NaN and no infinity, but division can make them. */
  | { readonly kind: 'double'; readonly maybeNotFinite?: boolean }
  | {
      readonly kind: 'string';
      readonly values?: readonly string[];
      readonly isQuantity?: boolean;
      readonly isDigits?: boolean;
      readonly isNotEmpty?: boolean;
    }
  | { readonly kind: 'list'; readonly items: () => IrType }
  | MapVariant
  /** A quantity, a URL, the authorizer… */
  | { readonly kind: 'opaque'; readonly name: string };

export type VariantKind = TypeVariant['kind'];

export interface MapVariant {
  readonly kind: 'map';
  /** What a key holds, or nothing if the type does not know the key. */
  readonly field: (key: string) => FieldType | undefined;
  /** What any key can hold. */
  readonly values: () => IrType;
  /** The `kind` of a whole object, by which a test on `object.kind` narrows a union. */
  readonly objectKind?: string;
}

export interface FieldType {
  readonly type: IrType;
  readonly required: boolean;
  /** A list that reads as `[]` when the server leaves it out. */
  readonly emptyIfAbsent?: boolean;
}

export const NULL: IrType = [{ kind: 'null' }];
export const BOOL: IrType = [{ kind: 'bool' }];
export const INT: IrType = [{ kind: 'int' }];
export const COUNT: IrType = [{ kind: 'int', least: 0 }];
export const DOUBLE: IrType = [{ kind: 'double' }];
export const ANY_DOUBLE: IrType = [{ kind: 'double', maybeNotFinite: true }];
export const STRING: IrType = [{ kind: 'string' }];
export const ANY: IrType = [NULL, BOOL, INT, DOUBLE, STRING, listOf(() => ANY), mapOf(() => ANY)].flat();

export function listOf(items: () => IrType): IrType {
  return [{ kind: 'list', items }];
}

export function mapOf(values: () => IrType): IrType {
  return [{ kind: 'map', values, field: () => ({ type: values(), required: false }) }];
}

export function recordOf(fields: Readonly<Record<string, FieldType>>): IrType {
  const values = (): IrType => union(...Object.values(fields).map(({ type }) => type));
  return [{ kind: 'map', values, field: (key) => (Object.hasOwn(fields, key) ? fields[key] : undefined) }];
}

export function opaque(name: string): IrType {
  return [{ kind: 'opaque', name }];
}

export function union(...types: readonly IrType[]): IrType {
  const variants: TypeVariant[] = [];
  for (const variant of new Set(types.flat())) {
    const twin = variant.kind === 'map' ? -1 : variants.findIndex((other) => nameOf(other) === nameOf(variant));
    if (twin < 0) variants.push(variant);
    else variants[twin] = widen(variants[twin]!, variant);
  }
  return variants;
}

function widen(a: TypeVariant, b: TypeVariant): TypeVariant {
  if (a.kind === 'int' && b.kind === 'int') {
    return { kind: 'int', least: Math.min(a.least ?? -Infinity, b.least ?? -Infinity) };
  }
  if (a.kind === 'string' && b.kind === 'string') {
    const values = a.values && b.values && [...new Set([...a.values, ...b.values])];
    return { kind: 'string', values, isQuantity: a.isQuantity && b.isQuantity };
  }
  if (a.kind === 'list' && b.kind === 'list') return { kind: 'list', items: () => union(a.items(), b.items()) };
  return b.kind === 'double' && b.maybeNotFinite ? b : a;
}

export function nameOf(variant: TypeVariant): string {
  return variant.kind === 'opaque' ? variant.name : variant.kind;
}

export function variantsOf<K extends VariantKind>(type: IrType, ...kinds: K[]): (TypeVariant & { kind: K })[] {
  return type.filter((variant): variant is TypeVariant & { kind: K } =>
    (kinds as VariantKind[]).includes(variant.kind),
  );
}

export function mayBe(type: IrType, ...kinds: VariantKind[]): boolean {
  return type.some((variant) => kinds.includes(variant.kind));
}

export function isOnly(type: IrType, ...kinds: VariantKind[]): boolean {
  return type.every((variant) => kinds.includes(variant.kind));
}

export function itemsOf(type: IrType): IrType {
  return union(...variantsOf(type, 'list').map((variant) => variant.items()));
}

/** What `key` holds in a map of this type. A key that no schema knows may still come, from a later release. */
export function fieldOf(type: IrType, key: string): FieldType {
  const maps = variantsOf(type, 'map');
  const fields = maps.flatMap((variant) => variant.field(key) ?? []);
  return {
    type: fields.length === 0 ? ANY : union(...fields.map((field) => field.type)),
    required: fields.length === maps.length && fields.every((field) => field.required),
    emptyIfAbsent: fields.some((field) => field.emptyIfAbsent),
  };
}

const shapeTypes = new WeakMap<Shape, IrType>();

export function typeOfShape(shape: Shape, nullable = false): IrType {
  if (!shapeTypes.has(shape)) shapeTypes.set(shape, convert(shape));
  return nullable ? union(shapeTypes.get(shape)!, NULL) : shapeTypes.get(shape)!;
}

// Enums are left out: a later release adds values, and a stored object may be older than its CRD's enum.
function convert(shape: Shape): IrType {
  switch (shape.kind) {
    case 'any':
      return shape.among ? union(...shape.among.map((member) => typeOfShape(member))) : ANY;
    case 'bool':
      return BOOL;
    case 'int':
      return INT;
    case 'number':
      return union(INT, DOUBLE);
    case 'intOrString':
      return union(INT, STRING);
    case 'string':
      return shape.format === 'quantity' ? [{ kind: 'string', isQuantity: true }] : STRING;
    case 'list':
      return listOf(() => typeOfShape(shape.items, shape.nullableItems));
    case 'map':
      return mapOf(() => typeOfShape(shape.values, shape.nullableValues));
    case 'object': {
      const typeOf = (field: Field): IrType => typeOfShape(field.shape, field.nullable);
      const field = (key: string): FieldType | undefined => {
        const listed = shape.fields.get(key);
        if (listed) return { type: typeOf(listed), required: listed.required, emptyIfAbsent: listed.emptyIfAbsent };
        return shape.open ? { type: ANY, required: false } : undefined;
      };
      const values = (): IrType => union(...[...shape.fields.values()].map(typeOf), shape.open ? ANY : []);
      return [{ kind: 'map', field, values }];
    }
  }
}
