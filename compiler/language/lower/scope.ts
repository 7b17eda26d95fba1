import type { Refusal } from './refusal.js';
import type { JsValue } from './value.js';

/** A name that exists here but cannot be read, such as a `const` before its declaration. */
export interface ForbiddenName {
  readonly kind: 'forbidden';
  readonly refusal: Refusal;
}

export type NameBinding = JsValue | ForbiddenName;

/** The names of one block. A name gets its value once, so the branches of an `if` can share the scopes around them. */
export class LexicalScope {
  private readonly names = new Map<string, NameBinding>();

  /** @param parent The enclosing block, if it belongs to the same function. */
  constructor(
    private readonly outer: (name: string) => NameBinding | undefined,
    private readonly parent?: LexicalScope,
  ) {}

  lookup(name: string): NameBinding | undefined {
    return this.names.get(name) ?? this.outer(name);
  }

  define(name: string, value: JsValue): void {
    this.names.set(name, value);
  }

  /** Hides any outer `name`, and refuses to read this one until it is defined. */
  forbid(name: string, refusal: Refusal): void {
    this.names.set(name, { kind: 'forbidden', refusal });
  }

  /** The block of the current function in which `name` has been given a value, if there is one. */
  holderOf(name: string): LexicalScope | undefined {
    const binding = this.names.get(name);
    return binding && binding.kind !== 'forbidden' ? this : this.parent?.holderOf(name);
  }

  child(): LexicalScope {
    return new LexicalScope((name) => this.lookup(name), this);
  }

  /** The outermost scope of a function that is written in this one. */
  functionChild(): LexicalScope {
    return new LexicalScope((name) => this.lookup(name));
  }
}
