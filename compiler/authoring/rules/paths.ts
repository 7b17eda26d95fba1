import type { JsonMap, JsonValue } from '../vapc.js';

/** How deep the editor completes and checks a path. Below that, any path is taken. */
type MaxDepth = 7;

/**
 * A field of `T`, written as in TypeScript: `spec.replicas`, `metadata.labels['app.kubernetes.io/name']`.
 * Below a map or a free-form field, any key is accepted. A path cannot go into a list.
 */
export type Path<T, Depth extends unknown[] = []> = unknown extends T
  ? string
  : Depth['length'] extends MaxDepth
    ? string
    : T extends readonly unknown[]
      ? never
      : T extends object
        ? string extends keyof T
          ? string
          : { [K in keyof T & string]: K | `${K}${Below<Path<NonNullable<T[K]>, [...Depth, K]>>}` }[keyof T & string]
        : never;

type Below<P extends string> = string extends P ? `.${string}` | `[${string}` : `.${P}`;

/** The type of what lies at the path `P` of `T`, where it is set. */
export type ValueAt<T, P extends string> = T extends object
  ? P extends keyof T
    ? Exclude<T[P], undefined>
    : P extends `${infer Key extends keyof T & string}.${infer Rest}`
      ? ValueAt<NonNullable<T[Key]>, Rest>
      : JsonValue
  : never;

const KEY = /(?:^|(?<!^)\.)([^.[\]]+)|\['([^']*)'\]|\["([^"]*)"\]/gy;

/** The keys that a path names, from the outside in. */
export function keysOf(path: string): string[] {
  const matches = [...path.matchAll(KEY)];
  if (path === '' || matches.map(([text]) => text).join('') !== path) {
    throw new TypeError(
      `${JSON.stringify(path)} is no path: write keys as in spec.replicas or metadata.labels['a.io/b'], and no index`,
    );
  }
  return matches.map(([, bare, single, double]) => bare ?? single ?? double ?? '');
}

/** What lies under `keys`: `undefined` where one is absent, or its parent is no map. */
export function valueUnder(root: unknown, keys: readonly string[]): JsonValue | undefined {
  return keys.reduce((value, key) => (value as JsonMap | undefined)?.[key], root as JsonValue | undefined);
}

/** What `object` holds at a path that is known at build time, or `undefined`. */
export function valueAt<T, P extends Path<NonNullable<T>>>(object: T, path: P): ValueAt<NonNullable<T>, P> | undefined {
  return valueUnder(object, keysOf(path)) as ValueAt<NonNullable<T>, P> | undefined;
}
