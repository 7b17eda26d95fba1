/** The types of the object that a step edits. */

declare const EDITABLE: unique symbol;

/** Marks the `object` of a step, so that helpers such as `containers(object)` give writable parts of it. */
export interface Editable {
  readonly [EDITABLE]: true;
}

type Scalar = string | number | boolean | null | undefined;

/** `T` with every field, at any depth, open to assignment. It can still be passed where a `T` is wanted. */
export type Writable<T> = T extends Scalar
  ? T
  : T extends readonly (infer Element)[]
    ? WritableList<Element>
    : T extends PodSpecLike
      ? WritableFields<Omit<T, keyof PodSpecSetters<T>>> & PodSpecSetters<T>
      : T extends ContainerLike
        ? WritableFields<Omit<T, keyof ContainerSetters<T>>> & ContainerSetters<T>
        : WritableFields<T>;

type WritableFields<T> = { -readonly [K in keyof T]: Writable<T[K]> };

export interface WritableList<T> extends Array<Writable<T>> {
  push(...elements: (Writable<T> | Unfilled<T>)[]): number;
  unshift(...elements: (Writable<T> | Unfilled<T>)[]): number;
}

/** The server fills these in after the step. */
type FilledKey =
  | 'imagePullPolicy'
  | 'terminationMessagePath'
  | 'terminationMessagePolicy'
  | 'resources'
  | 'protocol'
  | 'targetPort'
  | 'timeoutSeconds'
  | 'periodSeconds'
  | 'successThreshold'
  | 'failureThreshold';

/** A new value as one writes it in YAML: a container needs only its `name` and `image`. */
export type Unfilled<T> = T extends Scalar
  ? T
  : T extends readonly (infer Element)[]
    ? readonly Unfilled<Element>[]
    : { readonly [K in keyof T as Exclude<K, FilledKey>]: Unfilled<T[K]> } & {
        readonly [K in keyof T as Extract<K, FilledKey>]?: Unfilled<T[K]>;
      };

// A field can take a looser type than it gives only through a setter, and a mapped type cannot declare one.

interface PodSpecLike {
  readonly dnsPolicy: string;
  readonly containers: unknown;
  readonly initContainers?: unknown;
}

interface PodSpecSetters<T extends PodSpecLike> {
  get containers(): Writable<T['containers']>;
  set containers(value: Unfilled<T['containers']>);
  get initContainers(): Writable<T['initContainers']>;
  set initContainers(value: Unfilled<T['initContainers']>);
}

interface ContainerLike {
  readonly terminationMessagePath: string;
  readonly ports?: unknown;
  readonly livenessProbe?: unknown;
  readonly readinessProbe?: unknown;
  readonly startupProbe?: unknown;
}

interface ContainerSetters<T extends ContainerLike> {
  get ports(): Writable<T['ports']>;
  set ports(value: Unfilled<T['ports']>);
  get livenessProbe(): Writable<T['livenessProbe']>;
  set livenessProbe(value: Unfilled<T['livenessProbe']>);
  get readinessProbe(): Writable<T['readinessProbe']>;
  set readinessProbe(value: Unfilled<T['readinessProbe']>);
  get startupProbe(): Writable<T['startupProbe']>;
  set startupProbe(value: Unfilled<T['startupProbe']>);
}
