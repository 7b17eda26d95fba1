import { isInt64, MAX_INT64, orderOf, type ComparisonSign } from './integers.js';
import { ValueError } from './value-error.js';

type Notation = 'decimal' | 'binary' | 'exponent';

const SYNTAX = /^([+-]?)(\d*)(?:\.(\d*))?([eEinumkKMGTP]*[+-]?\d*)$/;
const MALFORMED = "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";
const DECIMAL_SUFFIXES = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY_SUFFIXES = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const NANO = -9;

/** No number is written out with more zeros than this, so that `1e2000000000` takes no time or memory. */
const MOST_ZEROS = 100_000;

/**
 * A resource quantity, such as `250m` or `8Gi`: exactly `units` × 10^`scale`.
 *
 * The server holds a quantity in 64 bits if its spelling is short, and otherwise as a wide decimal. A policy can tell
 * which: `isInteger` is false for every wide quantity, so `1536Mi` is one and `1.5Gi` is not.
 */
export class Quantity {
  private constructor(
    readonly units: bigint,
    readonly scale: number,
    readonly isWide: boolean,
    private readonly notation: Notation,
    /** What it was parsed from, unless it was computed. */
    readonly text?: string,
    /** Whether the server considers `text` canonical already, and so stores it unchanged. */
    private readonly keepsText = false,
  ) {}

  static parse(text: string): Quantity {
    const match = SYNTAX.exec(text);
    if (match === null || text === '') throw new ValueError(MALFORMED);
    const [, sign = '', written = '', fraction = '', suffix = ''] = match;
    const { notation, exponent } = interpretSuffix(suffix);
    const whole = written.replace(/^0+/, '') || '0';
    const digits = whole + fraction;
    const units = BigInt(sign === '-' ? `-${digits}` : digits);

    if (notation === 'binary' && fraction === '' && whole.length + exponent * 0.3 <= 14) {
      return new Quantity(units << BigInt(exponent), 0, false, notation, text, units % 8n !== 0n);
    }
    const scale = (notation === 'binary' ? 0 : exponent) - fraction.length;
    if (notation !== 'binary' && digits.length <= 18 && scale >= NANO) {
      const isCanonical = scale % 3 === 0 && !digits.endsWith('000') && whole !== '0';
      return new Quantity(units, scale, false, notation, text, isCanonical);
    }
    if (written + fraction === '') throw new ValueError('unable to parse numeric part of quantity');
    const isBinary = notation === 'binary';
    return new Quantity(
      ...rounded(isBinary ? units << BigInt(exponent) : units, scale, isBinary),
      true,
      notation,
      text,
    );
  }

  sign(): ComparisonSign {
    return orderOf(this.units, 0n);
  }

  compareTo(other: Quantity): ComparisonSign {
    if (this.scale === other.scale || this.sign() * other.sign() <= 0) return orderOf(this.units, other.units);
    if (Math.abs(this.scale - other.scale) > 64) {
      const byLength = orderOf(String(this.units).length + this.scale, String(other.units).length + other.scale);
      if (byLength !== 0) return (byLength * this.sign()) as ComparisonSign;
    }
    const scale = Math.min(this.scale, other.scale);
    return orderOf(this.unitsAt(scale), other.unitsAt(scale));
  }

  isGreaterThan(other: Quantity): boolean {
    return this.compareTo(other) > 0;
  }

  isLessThan(other: Quantity): boolean {
    return this.compareTo(other) < 0;
  }

  equals(other: Quantity): boolean {
    return this.compareTo(other) === 0;
  }

  add(other: Quantity | number | bigint): Quantity {
    const term = Quantity.from(other);
    const notation = this.units === 0n ? term.notation : this.notation;
    const isWide = this.isWide || term.isWide;
    if (!isWide && term.units === 0n) return new Quantity(this.units, this.scale, false, notation);
    if (!isWide && this.units === 0n) return new Quantity(term.units, term.scale, false, notation);
    if (Math.abs(this.scale - term.scale) > MOST_ZEROS) throw new ValueError('quantities are too far apart to add');
    const scale = Math.min(this.scale, term.scale);
    const [left, right] = [this.unitsAt(scale), term.unitsAt(scale)];
    return new Quantity(left + right, scale, isWide || ![left, right, left + right].every(isInt64), notation);
  }

  sub(other: Quantity | number | bigint): Quantity {
    const { units, scale, isWide, notation } = Quantity.from(other);
    const wraps = !isWide && !this.isWide;
    return this.add(new Quantity(wraps ? BigInt.asIntN(64, -units) : -units, scale, isWide, notation));
  }

  /** The same amount, held as a wide decimal. */
  widened(): Quantity {
    return new Quantity(this.units, this.scale, true, this.notation, this.text);
  }

  isInteger(): boolean {
    if (this.isWide || this.scale < 0) return false;
    return this.units === 0n || (this.scale <= 18 && isInt64(this.unitsAt(0)));
  }

  asInt64(): bigint {
    if (!this.isInteger()) throw new ValueError('cannot convert value to integer');
    return this.unitsAt(0);
  }

  asInteger(): number {
    return Number(this.asInt64());
  }

  asApproximateFloat(): number {
    return Number(this.units) * powerOfTen(this.scale);
  }

  /** The form in which the server stores it: `0.5` is `500m`, and `1.5Gi` is `1536Mi`. */
  canonical(): string {
    if (this.keepsText && this.text !== undefined) return this.text;
    if (this.units === 0n) return '0';
    const digits = String(this.units);
    let length = digits.length;
    while (digits[length - 1] === '0') length--;
    const scale = this.scale + digits.length - length;
    const binary = this.notation === 'binary' && scale >= 0 && binaryForm(digits.slice(0, length) + '0'.repeat(scale));
    if (binary) return binary;
    const exponent = Math.floor(scale / 3) * 3;
    const suffix = this.notation === 'exponent' ? exponent && `e${exponent}` : DECIMAL_SUFFIXES[(exponent - NANO) / 3];
    return digits.slice(0, length) + '0'.repeat(scale - exponent) + (suffix || '');
  }

  /** A spelling that keeps the scale, on which `isInteger` depends. */
  exactText(): string {
    if (this.scale === 0 && !this.isWide) return this.canonical();
    return `${this.units}${DECIMAL_SUFFIXES[(this.scale - NANO) / 3] ?? `e${this.scale}`}`;
  }

  private unitsAt(scale: number): bigint {
    return this.units === 0n ? 0n : this.units * 10n ** BigInt(this.scale - scale);
  }

  private static from(amount: Quantity | number | bigint): Quantity {
    if (typeof amount === 'object') return amount;
    if (typeof amount === 'number' && !Number.isInteger(amount)) throw new ValueError('no such overload');
    return new Quantity(BigInt(amount), 0, false, 'exponent');
  }
}

function interpretSuffix(suffix: string): { notation: Notation; exponent: number } {
  const decimal = DECIMAL_SUFFIXES.indexOf(suffix);
  if (decimal >= 0) return { notation: 'decimal', exponent: NANO + decimal * 3 };
  const binary = BINARY_SUFFIXES.indexOf(suffix);
  if (binary >= 0) return { notation: 'binary', exponent: binary * 10 };
  const exponent = /^[eE][+-]?\d+$/.test(suffix) ? BigInt(suffix.slice(1)) : undefined;
  if (exponent === undefined || !isInt64(exponent)) throw new ValueError("unable to parse quantity's suffix");
  return { notation: 'exponent', exponent: Number(BigInt.asIntN(32, exponent)) };
}

/** Rounds away from zero to nano units, and caps a binary quantity at 2^63 - 1. */
function rounded(units: bigint, scale: number, isBinary: boolean): [units: bigint, scale: number] {
  if (units === 0n || scale > MOST_ZEROS) return [units, scale];
  const [sign, size] = units < 0n ? [-1n, -units] : [1n, units];
  const dropped = Math.min(NANO - scale, String(size).length);
  const nanos = dropped > 0 ? (size - 1n) / 10n ** BigInt(dropped) + 1n : size * 10n ** BigInt(-dropped);
  return isBinary && nanos > MAX_INT64 * 10n ** 9n ? [sign * MAX_INT64, 0] : [sign * nanos, NANO];
}

/** Less than one Ki is written in decimal. */
function binaryForm(digits: string): string | undefined {
  let [count, power] = [BigInt(digits), 0];
  if (count > -1024n && count < 1024n) return undefined;
  for (; count % 1024n === 0n; power++) count /= 1024n;
  return `${count}${BINARY_SUFFIXES[power] ?? ''}`;
}

/** Go's `math.Pow10`. It multiplies two entries of a table, so it can round differently from `**`. */
function powerOfTen(exponent: number): number {
  if (exponent < -323) return 0;
  const rest = Math.abs(exponent) % 32;
  const [coarse, fine] = [Number(`1e${exponent - Math.sign(exponent) * rest}`), Number(`1e${rest}`)];
  return exponent < 0 ? coarse / fine : coarse * fine;
}
