/** Doubles as `format` writes them: rounded half to even from their exact value, in the style of the locale en-US. */

const SUPERSCRIPTS = '⁰¹²³⁴⁵⁶⁷⁸⁹';

/** No double has more decimals than this. */
const MOST_DECIMALS = 1074;

/** |value| × 10^places, rounded to a whole number. */
function scaled(value: number, places: number): bigint {
  let [whole, denominator] = [Math.abs(value), 1n];
  for (; !Number.isInteger(whole); whole *= 2) denominator *= 2n;
  const numerator = BigInt(whole) * 10n ** BigInt(Math.max(places, 0));
  denominator *= 10n ** BigInt(Math.max(-places, 0));
  const [quotient, twiceRest] = [numerator / denominator, 2n * (numerator % denominator)];
  return twiceRest > denominator || (twiceRest === denominator && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

/** The digits before and after the point. */
export function fixedDigits(value: number, places: number): [whole: string, fraction: string] {
  const digits = String(scaled(value, places)).padStart(places + 1, '0');
  return [digits.slice(0, digits.length - places), digits.slice(digits.length - places)];
}

function localised(value: number, digits: () => string): string {
  if (Number.isNaN(value)) return 'NaN';
  return (value < 0 ? '-' : '') + (Number.isFinite(value) ? digits() : '∞');
}

/** `1,234.50`. The server keeps the number of decimals to pad to in one byte. */
export function fixedPoint(value: number, precision: number): string {
  return localised(value, () => {
    const [whole, digits] = fixedDigits(value, Math.min(precision, MOST_DECIMALS));
    const fraction = digits.replace(/0+$/, '').padEnd(precision % 256, '0');
    return whole.replace(/\B(?=(\d{3})+$)/g, ',') + (fraction && `.${fraction}`);
  });
}

/** `1.234500×10⁰³`. There are always six decimals, since the server takes the clause's precision for a width. */
export function scientific(value: number, width: number, times = '×'): string {
  return localised(value, () => {
    const exponent = Number(value.toExponential(6).split('e')[1]);
    const digits = String(scaled(value, 6 - exponent)).padEnd(7, '0');
    const power = String(Math.abs(exponent))
      .padStart(2, '0')
      .replace(/\d/g, (digit) => SUPERSCRIPTS.charAt(Number(digit)));
    return `${digits.slice(0, 1)}.${digits.slice(1)}${times}10${exponent < 0 ? '⁻' : ''}${power}`;
  }).padStart(width);
}
