import { failureOf, Regex } from '#k8s/values';
import { RawCelError } from '../raw.js';
import { requireString } from './argument.js';

/**
 * Whether any part of `text` matches a pattern in RE2 syntax, which is the API server's. Unlike a `RegExp`, the pattern
 * may come from params or from the request. Throws if it is not valid RE2.
 */
export function matchesRe2(text: string, pattern: string): boolean {
  requireString(pattern);
  const fault = failureOf(() => Regex.compile(pattern));
  // CEL cannot test a pattern first, and ignores this error where another operand decides. So only the CEL knows the verdict.
  if (fault !== undefined) throw new RawCelError(fault);
  return Regex.compile(pattern).test(requireString(text));
}
