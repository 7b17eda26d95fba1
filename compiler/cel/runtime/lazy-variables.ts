import { VARIABLES } from '../variables.js';
import { Boxed, type CelResult, type CelValue } from './value.js';

/** The value of `variables`. `get` gives a variable's outcome when it is selected, or undefined if there is none. */
export class LazyVariables extends Boxed {
  readonly type = VARIABLES;

  constructor(readonly get: (name: string) => CelResult | undefined) {
    super();
  }

  equals(other: CelValue): boolean {
    return other === this;
  }

  describe(): string {
    return 'variables';
  }
}
