import { CIDR } from '../../values/cidr.js';
import { Duration } from '../../values/duration.js';
import { IP } from '../../values/ip.js';
import { Quantity } from '../../values/quantity.js';
import { Semver } from '../../values/semver.js';
import { Timestamp } from '../../values/timestamp.js';
import { Url } from '../../values/url.js';

/** A call, the same in TypeScript and in CEL: `name(text)`. */
export interface WrapperSource {
  readonly name: 'quantity' | 'url' | 'ip' | 'cidr' | 'semver' | 'duration' | 'timestamp';
  readonly text: string;
}

/** The call that gives `value` again, if a wrapper made it. A rule that captures such a value is lowered to this call. */
export function wrapperSource(value: unknown): WrapperSource | undefined {
  if (value instanceof Quantity) return { name: 'quantity', text: value.text ?? value.exactText() };
  if (value instanceof Url) return { name: 'url', text: value.text };
  if (value instanceof IP) return { name: 'ip', text: value.toString() };
  if (value instanceof CIDR) return { name: 'cidr', text: value.toString() };
  if (value instanceof Semver) return { name: 'semver', text: value.text };
  if (value instanceof Duration) return { name: 'duration', text: value.exactText() };
  if (value instanceof Timestamp) return { name: 'timestamp', text: value.toString() };
  return undefined;
}
