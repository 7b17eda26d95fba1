import { VARIABLES } from '../variables.js';
import { Boxed, type Outcome, type Value } from './value.js';

/** The value of `variables`. `get` gives a variable's outcome when it is selected, or undefined if there is none. */
export class LazyVariables extends Boxed {
  readonly type = VARIABLES;

  constructor(readonly get: (name: string) => Outcome | undefined) {
    super();
  }

  equals(other: Value): boolean {
    return other === this;
  }

  describe(): string {
    return 'variables';
  }
}
