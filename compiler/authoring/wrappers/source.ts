import { CIDR } from '../../k8s/values/cidr.js';
import { Duration } from '../../k8s/values/duration.js';
import { IP } from '../../k8s/values/ip.js';
import { Quantity } from '../../k8s/values/quantity.js';
import { Semver } from '../../k8s/values/semver.js';
import { Timestamp } from '../../k8s/values/timestamp.js';
import { Url } from '../../k8s/values/url.js';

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
