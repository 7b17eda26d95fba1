import type { Value } from './value.js';

/** The names of a block. Nothing is ever assigned twice, so branches can share one. */
export class Scope {
  private readonly names = new Map<string, Value>();

  constructor(private readonly outer: (name: string) => Value | undefined) {}

  lookup(name: string): Value | undefined {
    return this.names.get(name) ?? this.outer(name);
  }

  define(name: string, value: Value): void {
    this.names.set(name, value);
  }

  child(): Scope {
    return new Scope((name) => this.lookup(name));
  }
}
