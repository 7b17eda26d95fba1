/** The table of built-in kinds that scripts/generate-k8s.js writes. It is read on first use. */
import { readFileSync } from 'node:fs';
import { installedPath } from '#base';
import { isAtLeast, type KubernetesVersion, type Operation, type ResourceSpec } from '#k8s/api';

/** The first and the last release that has something, where not all do. */
export interface Lifetime {
  readonly since?: KubernetesVersion;
  readonly until?: KubernetesVersion;
}

export function existsIn({ since, until }: Lifetime, kubernetes: KubernetesVersion): boolean {
  return (!since || isAtLeast(kubernetes, since)) && (!until || isAtLeast(until, kubernetes));
}

/** A resource or a subresource, in one version. */
export interface ServedResource extends ResourceSpec, Lifetime {
  /** Those that admission can see there. */
  readonly operations: readonly Operation[];
}

/** A name that begins in upper case is a struct's; the others are scalars. */
export type BuiltinType =
  | string
  | { readonly enum: readonly string[] }
  | { readonly list: BuiltinType }
  | { readonly map: BuiltinType; readonly nullable?: true };

export interface BuiltinField extends Lifetime {
  readonly type: BuiltinType;
  /** Go holds it by pointer, so `0`, `false` and `''` are not empty. */
  readonly pointer?: true;
  /** The key is sent even when the value is empty: by every release, or by those listed. */
  readonly kept?: true | readonly KubernetesVersion[];
  /** Defaulting or validation has filled it. */
  readonly always?: true;
  readonly default?: string | number | boolean;
  /**
   * How server-side apply merges it, where that is not the usual: a list is replaced whole, and a map or a struct is
   * merged. `set` merges a list by value, and names merge it by those keys. `atomic` replaces a map or a struct whole.
   */
  readonly merge?: 'atomic' | 'set' | readonly string[];
  /** The list is merged, but each of its items is replaced whole. */
  readonly atomicItems?: true;
}

export type BuiltinStruct = Readonly<Record<string, BuiltinField>>;

interface BuiltinData {
  readonly resources: readonly (ServedResource & { readonly type: string })[];
  readonly types: Readonly<Record<string, BuiltinStruct>>;
}

let data: BuiltinData | undefined;

export function builtinData(): BuiltinData {
  return (data ??= JSON.parse(
    readFileSync(installedPath('compiler/k8s/schema/builtin.gen.json'), 'utf8'),
  ) as BuiltinData);
}

export function builtinStruct(name: string): BuiltinStruct | undefined {
  const { types } = builtinData();
  return Object.hasOwn(types, name) ? types[name] : undefined;
}

export function isRequired(field: BuiltinField): boolean {
  return field.always === true || field.kept === true;
}

export function isNullable(field: BuiltinField): boolean {
  return field.always !== true && field.kept !== undefined && isNullWhenEmpty(field);
}

/** Go writes a nil pointer, slice or map as null, and so it does the zero time. */
export function isNullWhenEmpty({ type, pointer }: BuiltinField): boolean {
  return pointer === true || (typeof type === 'string' ? ['time', 'bytes', 'any'].includes(type) : !('enum' in type));
}
