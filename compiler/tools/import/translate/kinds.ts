/** What a translated value can be. `undefined` stands for an absent field, and so for the error of reading one. */
import type { Field, Shape } from '../../../k8s/schema/shape.js';

export type Family =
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
  | 'list'
  | 'map'
  | 'object'
  /** Any JSON value. */
  | 'unknown'
  /** A quantity, a URL, the authorizer… */
  | 'wrapper';

export interface Kind {
  readonly family: Family;
  /** What a key of an object holds, or nothing if its type has no such key. */
  readonly field?: (key: string) => Kinds | undefined;
  /** The elements of a list, or the values of a map. */
  readonly items?: () => Kinds;
  /** The `kind` of a whole object, or the CEL name of a wrapper's type. */
  readonly name?: string;
  /** Whether a string is sure to be a valid quantity. */
  readonly isQuantity?: boolean;
  /** Whether an object may have fields that its type does not list, as one matched by a wildcard does. */
  readonly isVague?: boolean;
  /** For a value whose type is inferred: settles it, if that is still open. */
  readonly settle?: (family: Family) => void;
}

export type Kinds = readonly Kind[];

const just = (family: Family): Kinds => [{ family }];

export const UNDEFINED = just('undefined');
export const NULL = just('null');
export const BOOL = just('bool');
export const INT = just('int');
export const DOUBLE = just('double');
export const STRING = just('string');
export const UNKNOWN = just('unknown');

export const listOf = (items: Kinds): Kinds => [{ family: 'list', items: () => items }];
export const mapOf = (items: Kinds): Kinds => [{ family: 'map', items: () => items }];
export const union = (...all: Kinds[]): Kinds => [...new Set(all.flat())];
export const itemsOf = (kinds: Kinds): Kinds => union(...kinds.map((kind) => kind.items?.() ?? []));

export const mayBe = (kinds: Kinds, ...families: Family[]): boolean => kinds.some((k) => families.includes(k.family));
export const isOnly = (kinds: Kinds, ...families: Family[]): boolean => kinds.every((k) => families.includes(k.family));
export const isNullish = ({ family }: Kind): boolean => family === 'undefined' || family === 'null';

export function recordOf(fields: Readonly<Record<string, Kinds>>): Kinds {
  return [{ family: 'object', field: (key) => (Object.hasOwn(fields, key) ? fields[key] : undefined) }];
}

/** What `key` holds. A map may lack any key. */
export function fieldOf(kind: Kind, key: string): Kinds | undefined {
  return kind.family === 'map' ? union(kind.items!(), UNDEFINED) : kind.field?.(key);
}

const converted = new WeakMap<Shape, Kinds>();

export function kindsOf(shape: Shape, nullable = false): Kinds {
  if (!converted.has(shape)) converted.set(shape, convert(shape));
  return nullable ? union(converted.get(shape)!, NULL) : converted.get(shape)!;
}

function convert(shape: Shape): Kinds {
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
      const of = (field: Field): Kinds =>
        union(kindsOf(field.shape, field.nullable), field.required || field.emptyIfAbsent ? [] : UNDEFINED);
      const rest = shape.open ? union(UNKNOWN, UNDEFINED) : undefined;
      return [{ family: 'object', field: (key) => (shape.fields.has(key) ? of(shape.fields.get(key)!) : rest) }];
    }
    default:
      return just(shape.kind);
  }
}
