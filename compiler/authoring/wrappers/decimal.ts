import { ValueError } from '#k8s/values';
import { requireString } from './argument.js';

/** The same in JavaScript and in RE2. */
export const DECIMAL_PATTERN = String.raw`^[-+]?(\d+\.?\d*|\.\d+)$`;

// This spelling matches the same texts, and JavaScript's engine needs only linear time for it.
const DECIMAL = /^[-+]?(\d+(\.\d*)?|\.\d+)$/;

/**
 * Reads `12`, `-3` or `0.25`, and fails on any other text. Its CEL is one call, where `Number(text)` needs a dozen lines
 * for white space, hexadecimal, octal and NaN. A number is passed through, as an int-or-string field may hold one.
 */
export function decimal(text: string | number): number {
  if (!isDecimal(text)) throw new ValueError(`${JSON.stringify(text)} is no decimal number`);
  return Number(text);
}

export function isDecimal(text: string | number): boolean {
  return typeof text === 'number' || DECIMAL.test(requireString(text));
}
