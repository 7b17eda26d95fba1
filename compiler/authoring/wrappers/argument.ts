import { ValueError } from '#k8s/values';

/** A free-form field can hold a number where a string is declared. CEL then fails, so the JavaScript must throw too. */
export function requireString(value: unknown): string {
  if (typeof value !== 'string') throw new ValueError('no such overload');
  return value;
}
