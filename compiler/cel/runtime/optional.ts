import { describeValue } from './describe.js';
import { equals } from './equality.js';
import { ANY_OPTIONAL, Boxed, type CelError, type CelValue } from './value.js';

export class Optional extends Boxed {
  readonly type = ANY_OPTIONAL;

  /** `value` is undefined in `optional.none()`. */
  constructor(readonly value: CelValue | undefined) {
    super();
  }

  equals(other: CelValue): boolean | CelError {
    if (!(other instanceof Optional)) return false;
    if (this.value === undefined || other.value === undefined) return this.value === other.value;
    return equals(this.value, other.value);
  }

  describe(): string {
    return this.value === undefined ? 'optional.none()' : `optional.of(${describeValue(this.value)})`;
  }
}

export const NONE = new Optional(undefined);
