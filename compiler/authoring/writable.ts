/** `T` with every field, at any depth, open to assignment. */
export type Writable<T> = T extends string | number | boolean | null | undefined
  ? T
  : T extends readonly (infer Element)[]
    ? Writable<Element>[]
    : { -readonly [K in keyof T]: Writable<T[K]> };
