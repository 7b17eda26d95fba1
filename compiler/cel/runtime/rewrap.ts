/**
 * A bug of the server up to 1.36. When an optional is read from a macro's variable, or comes out of a conditional or of
 * `optMap`, the server converts its content to a plain Go value and back. Some values do not survive this:
 * `optional.of('1Gi').optMap(s, quantity(s)).value()` fails. vapc does the same, so that a fixture fails too.
 */
import { isAtLeast, type KubernetesVersion } from '#k8s/api';
import { ERROR } from '../types.js';
import { Optional } from './optional.js';
import { Boxed, CelError, TypeValue, type CelResult, type CelValue } from './value.js';
import { ObjectValue } from './patch-values.js';

/** What is left of a value that could not be converted back. The optional still has a value, but taking it fails. */
class Lost extends Boxed {
  readonly type = ERROR;

  constructor(readonly error: CelError) {
    super();
  }

  equals(): CelError {
    return this.error;
  }

  describe(): string {
    return `error: ${this.error.message}`;
  }
}

/** What the release makes of an optional's content in those places. */
export function rewrapperOf(kubernetes: KubernetesVersion): (content: CelValue) => CelValue {
  return isAtLeast(kubernetes, '1.37') ? intact : rewrapped;
}

const intact = (content: CelValue): CelValue => content;

/** The content of an optional after the round trip. */
function rewrapped(content: CelValue): CelValue {
  if (!(content instanceof Boxed)) return content;
  if (content instanceof Optional) return content.value === undefined ? null : rewrapped(content.value);
  if (content instanceof TypeValue) return content.name;
  if (content instanceof ObjectValue) return new ObjectValue(content.type, content.fields, true);
  const { goType } = content;
  if (goType === undefined) return content;
  const text = content.describe().replace(/^\w+\(r?'|'\)$/g, '');
  return new Lost(new CelError(`unsupported conversion to ref.Val: (${goType})${text}`));
}

/** The content of an optional, as `value`, `orValue` and `optMap` give it. */
export function taken(content: CelValue): CelResult {
  return content instanceof Lost ? content.error : content;
}
