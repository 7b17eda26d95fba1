import type { Refusal } from './refusal.js';
import type { JsValue } from './value.js';
import type { StateCell } from './state.js';

/** A name that exists here but cannot be read, such as a `const` before its declaration. */
export interface ForbiddenName {
  readonly kind: 'forbidden';
  readonly refusal: Refusal;
}

export type NameBinding = JsValue | StateCell | ForbiddenName;

/** The names of one block. One that is assigned stands for a cell, so the branches of an `if` can share the scopes around them. */
export class LexicalScope {
  private readonly names = new Map<string, NameBinding>();

  constructor(private readonly outer: (name: string) => NameBinding | undefined) {}

  lookup(name: string): NameBinding | undefined {
    return this.names.get(name) ?? this.outer(name);
  }

  define(name: string, value: NameBinding): void {
    this.names.set(name, value);
  }

  /** Hides any outer `name`, and refuses to read this one until it is defined. */
  forbid(name: string, refusal: Refusal): void {
    this.names.set(name, { kind: 'forbidden', refusal });
  }

  ownNames(): Iterable<[string, NameBinding]> {
    return this.names;
  }

  child(): LexicalScope {
    return new LexicalScope((name) => this.lookup(name));
  }
}
