import type { KubernetesVersion } from '#k8s/api';

/** An object of a built-in kind while it is being defaulted: writable, and with its `always` fields still to fill. */
export type Draft<T> = T extends object ? { -readonly [K in keyof T]: Draft<T[K]> } : T;

export interface Write<T> {
  readonly kubernetes: KubernetesVersion;
  /** The stored object, on UPDATE. */
  readonly old?: T;
  /** True for a CREATE; false for an UPDATE, and for an object that is stored already. */
  readonly isNew: boolean;
}

/** Steps that change an object in place, by the name in `vapc/k8s` of the type that each is for. */
export type Steps = Readonly<Record<string, (value: never, write: Write<never>) => void>>;

/** Gives each field of `defaults` to `target` where that has none. */
export function fill<T extends object>(target: T, defaults: NoInfer<Partial<T>>): void {
  for (const key of Object.keys(defaults) as (keyof T)[]) {
    if (target[key] === undefined || target[key] === null) target[key] = defaults[key]!;
  }
}
