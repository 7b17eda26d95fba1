/** What a translated value can be. `undefined` stands for an absent field, and so for the error of reading one. */
import type { Field, Shape } from '#k8s/schema';

export type ValueFamily =
  | 'undefined'
  | 'null'
  | 'bool'
  | 'int'
  | 'double'
  /** An int or a double. */
  | 'number'
  | 'string'
  /** A string or a number, of which only `quantity` makes use. */
  | 'amount'
  /** A string or an int, of which only `string` makes use. */
  | 'printable'
  | 'list'
  | 'map'
  | 'object'
  /** Any JSON value. */
  | 'unknown'
  /** A quantity, a URL, the authorizer… */
  | 'wrapper';

export interface ValueKind {
  readonly family: ValueFamily;
  /** What a key of an object holds, or nothing if its type has no such key. */
  readonly field?: (key: string) => ValueKinds | undefined;
  /** The elements of a list, or the values of a map. */
  readonly items?: () => ValueKinds;
  /** The `kind` of a whole object, or the CEL name of a wrapper's type. */
  readonly name?: string;
  /** Whether a string is sure to be a valid quantity. */
  readonly isQuantity?: boolean;
  /** For a map literal: what each of its keys holds. It has no other keys. */
  readonly entries?: ReadonlyMap<string, ValueKinds>;
  /** For a value whose type is inferred: records a use that works only on `family`. */
  readonly settle?: (family: ValueFamily) => void;
  /** Records a use that suggests `family`, but also works on others. `size(x)` suggests a list. */
  readonly guess?: (family: ValueFamily) => void;
  /** Records a comparison with `null`. */
  readonly allowNull?: () => void;
  /** Whether `family` is inferred, and no use has settled it. */
  readonly isOpen?: boolean;
}

export type ValueKinds = readonly ValueKind[];

const just = (family: ValueFamily): ValueKinds => [{ family }];

export const UNDEFINED = just('undefined');
export const NULL = just('null');
export const BOOL = just('bool');
export const INT = just('int');
export const DOUBLE = just('double');
export const STRING = just('string');
export const UNKNOWN = just('unknown');

export const listOf = (items: ValueKinds): ValueKinds => [{ family: 'list', items: () => items }];
export const mapOf = (items: ValueKinds): ValueKinds => [{ family: 'map', items: () => items }];
export const union = (...all: ValueKinds[]): ValueKinds => [...new Set(all.flat())];
export const itemsOf = (kinds: ValueKinds): ValueKinds => union(...kinds.map((kind) => kind.items?.() ?? []));

export const mayBe = (kinds: ValueKinds, ...families: ValueFamily[]): boolean =>
  kinds.some((k) => families.includes(k.family));
export const isOnly = (kinds: ValueKinds, ...families: ValueFamily[]): boolean =>
  kinds.every((k) => families.includes(k.family));
export const isNullish = ({ family }: ValueKind): boolean => family === 'undefined' || family === 'null';

/** Whether this is a list or a map that never holds anything, such as `[]`. */
export const isEmpty = (kind: ValueKind): boolean =>
  (kind.family === 'list' || kind.family === 'map') && kind.items!().length === 0;

/** A map, or the `[]` that stands in for an absent one in `labels.orValue([])`. `Object.keys` takes both. */
export const hasKeys = (kinds: ValueKinds): boolean => kinds.every((kind) => kind.family === 'map' || isEmpty(kind));

export function recordOf(fields: Readonly<Record<string, ValueKinds>>): ValueKinds {
  return [{ family: 'object', field: (key) => (Object.hasOwn(fields, key) ? fields[key] : undefined) }];
}

/** What `key` holds. A map may lack any key. */
export function fieldOf(kind: ValueKind, key: string): ValueKinds | undefined {
  if (kind.entries) return kind.entries.get(key) ?? UNDEFINED;
  return kind.family === 'map' ? union(kind.items!(), UNDEFINED) : kind.field?.(key);
}

const converted = new WeakMap<Shape, ValueKinds>();

export function kindsOf(shape: Shape, nullable = false): ValueKinds {
  if (!converted.has(shape)) converted.set(shape, convert(shape));
  return nullable ? union(converted.get(shape)!, NULL) : converted.get(shape)!;
}

function convert(shape: Shape): ValueKinds {
  switch (shape.kind) {
    case 'any':
      return UNKNOWN;
    case 'intOrString':
      return union(INT, STRING);
    case 'string':
      return shape.format === 'quantity' ? [{ family: 'string', isQuantity: true }] : STRING;
    case 'list':
      return [{ family: 'list', items: () => kindsOf(shape.items, shape.nullableItems) }];
    case 'map':
      return [{ family: 'map', items: () => kindsOf(shape.values, shape.nullableValues) }];
    case 'object': {
      const of = (field: Field): ValueKinds =>
        union(kindsOf(field.shape, field.nullable), field.required || field.emptyIfAbsent ? [] : UNDEFINED);
      const rest = shape.open ? union(UNKNOWN, UNDEFINED) : undefined;
      return [{ family: 'object', field: (key) => (shape.fields.has(key) ? of(shape.fields.get(key)!) : rest) }];
    }
    default:
      return just(shape.kind);
  }
}
