import type { Json } from '#base';
import type { Lifetime } from './builtin-data.js';

/** What a value can be when admission sees it: after defaulting and validation. Shapes may refer to themselves. */
export type Shape =
  /** With `among` it is a declared union, and has one of these shapes, each of another JSON type. */
  | { readonly kind: 'any'; readonly among?: readonly Shape[] }
  | { readonly kind: 'bool' }
  | { readonly kind: 'int'; readonly enum?: readonly number[]; readonly format?: string }
  /** An int or a double, as the JSON happens to spell it. */
  | { readonly kind: 'number' }
  | { readonly kind: 'intOrString' }
  | StringShape
  | { readonly kind: 'list'; readonly items: Shape; readonly nullableItems?: boolean; readonly maxItems?: number }
  | { readonly kind: 'map'; readonly values: Shape; readonly nullableValues?: boolean; readonly maxProperties?: number }
  | ObjectShape;

export interface StringShape {
  readonly kind: 'string';
  readonly enum?: readonly string[];
  readonly maxLength?: number;
  /** OpenAPI's format (`date-time`, `byte`, `duration`…), or `quantity` for a built-in kind's Quantity. */
  readonly format?: string;
}

export interface ObjectShape {
  readonly kind: 'object';
  /** The type's name in `vapc/k8s`, where it has one. */
  readonly name?: string;
  readonly fields: ReadonlyMap<string, Field>;
  /** Whether it can hold fields that are not listed. */
  readonly open: boolean;
  /** For a declared union of objects, its members. `fields` fits them all. */
  readonly members?: readonly ObjectShape[];
}

export interface Field {
  readonly shape: Shape;
  /** Whether the key is always there. */
  readonly required: boolean;
  /** Whether its value can be `null`. What is free-form can be, whatever this says. */
  readonly nullable: boolean;
  readonly default?: Json;
  /** Set for a built-in kind's field that some known release lacks. */
  readonly lifetime?: Lifetime;
  /** A list that a policy's function reads as `[]` where the server leaves it out. */
  readonly emptyIfAbsent?: boolean;
}

export const ANY: Shape = { kind: 'any' };

export function isFreeForm(shape: Shape): boolean {
  return shape.kind === 'any' && shape.among === undefined;
}
