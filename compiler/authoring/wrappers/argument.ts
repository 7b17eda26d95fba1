import { ValueError } from '#k8s/values';

/** Free-form fields and plain JavaScript get past the types. CEL fails on such a value, so a native run must too. */
export function requireString(value: unknown): string {
  if (typeof value !== 'string') throw new ValueError('no such overload');
  return value;
}
