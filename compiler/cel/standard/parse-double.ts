/** Reads a double as Go's `strconv.ParseFloat` does. */

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const HEXADECIMAL = /^([+-]?)0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?p([+-]?\d+)$/i;

/** An underscore may stand between digits, or after `0x`. */
const DECIMAL_SEPARATOR = /(?<=\d)_(?=\d)/g;
const HEXADECIMAL_SEPARATOR = /(?<=[\da-fx])_(?=[\da-f])/gi;

/** Undefined for text that is no number, or a number too large. */
export function parseDouble(text: string): number | undefined {
  if (/^nan$/i.test(text)) return NaN;
  if (/^[+-]?inf(?:inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  const decimal = text.replace(DECIMAL_SEPARATOR, '');
  const value = DECIMAL.test(decimal) ? Number(decimal) : parseHexadecimal(text.replace(HEXADECIMAL_SEPARATOR, ''));
  return Number.isFinite(value) ? value : undefined;
}

function parseHexadecimal(text: string): number {
  const [, sign, whole, fraction = '', power] = HEXADECIMAL.exec(text) ?? [];
  if (power === undefined) return NaN;
  const mantissa = Number(`0x${whole}${fraction}`);
  const exponent = Number(power) - 4 * fraction.length;
  // In two steps, since a power of two alone can be out of range where the product is not.
  const half = Math.trunc(exponent / 2);
  const size = mantissa === 0 ? 0 : mantissa * 2 ** half * 2 ** (exponent - half);
  return sign === '-' ? -size : size;
}
