import { plainDecimal } from './go-text.js';
import { isInt64, orderOf, type ComparisonSign } from './integers.js';
import { ValueError } from './value-error.js';

export const MILLISECOND = 1_000_000n;
export const SECOND = 1000n * MILLISECOND;
const MINUTE = 60n * SECOND;
const HOUR = 60n * MINUTE;

const UNITS: ReadonlyMap<string, bigint> = new Map([
  ['h', HOUR],
  ['m', MINUTE],
  ['s', SECOND],
  ['ms', MILLISECOND],
  ['us', 1000n],
  ['\u00b5s', 1000n],
  ['\u03bcs', 1000n],
  ['ns', 1n],
]);

/** A span of time: 64 bits of nanoseconds, which is about 292 years either way. */
export class Duration {
  constructor(readonly nanoseconds: bigint) {
    if (!isInt64(nanoseconds)) throw new ValueError('integer overflow');
  }

  /** Go's syntax: `1h30m`, `-1.5s`, `0`. There are no days. */
  static parse(text: string): Duration {
    const size = sumOfTerms(text.replace(/^[+-]/, ''));
    const nanoseconds = size !== undefined && text.startsWith('-') ? -size : size;
    if (nanoseconds === undefined || !isInt64(nanoseconds)) {
      throw new ValueError("type conversion error from 'string' to 'google.protobuf.Duration'");
    }
    return new Duration(nanoseconds);
  }

  getHours(): number {
    return Math.trunc(this.in(HOUR)) + 0;
  }

  getMinutes(): number {
    return Math.trunc(this.in(MINUTE)) + 0;
  }

  getSeconds(): number {
    return Math.trunc(this.in(SECOND)) + 0;
  }

  getMilliseconds(): number {
    return Number(this.nanoseconds / MILLISECOND);
  }

  compareTo(other: Duration): ComparisonSign {
    return orderOf(this.nanoseconds, other.nanoseconds);
  }

  isGreaterThan(other: Duration): boolean {
    return this.nanoseconds > other.nanoseconds;
  }

  isLessThan(other: Duration): boolean {
    return this.nanoseconds < other.nanoseconds;
  }

  equals(other: Duration): boolean {
    return this.nanoseconds === other.nanoseconds;
  }

  add(other: Duration): Duration {
    return new Duration(this.nanoseconds + other.nanoseconds);
  }

  sub(other: Duration): Duration {
    return new Duration(this.nanoseconds - other.nanoseconds);
  }

  /** Always in seconds: `5400s`. */
  toString(): string {
    return `${plainDecimal(this.in(SECOND))}s`;
  }

  /** A spelling such as `1h30m` that parses back to exactly this span. That of `toString` can lose nanoseconds. */
  exactText(): string {
    let rest = this.nanoseconds < 0n ? -this.nanoseconds : this.nanoseconds;
    const terms = [...UNITS].map(([name, unit]) => {
      const count = rest / unit;
      rest %= unit;
      return count === 0n ? '' : `${count}${name}`;
    });
    return (this.nanoseconds < 0n ? '-' : '') + (terms.join('') || '0s');
  }

  /** Rounds as Go does, so a long duration just short of a whole unit counts as that unit. */
  private in(unit: bigint): number {
    return Number(this.nanoseconds / unit) + Number(this.nanoseconds % unit) / Number(unit);
  }
}

function sumOfTerms(text: string): bigint | undefined {
  if (text === '0') return 0n;
  const term = /(\d*)(?:\.(\d*))?([^\d.]*)/y;
  let sum = 0n;
  do {
    const [, whole = '', fraction = '', name = ''] = term.exec(text) ?? [];
    const unit = UNITS.get(name);
    if (unit === undefined || whole + fraction === '' || Number(whole) > 2 ** 63) return undefined;
    sum += BigInt(whole) * unit + partOf(unit, fraction);
  } while (term.lastIndex < text.length);
  return sum;
}

/** Go reads as many digits of a fraction as fit in 63 bits, and scales them in floating point. */
function partOf(unit: bigint, fraction: string): bigint {
  let [numerator, denominator] = [0n, 1];
  for (const digit of fraction) {
    const longer = numerator * 10n + BigInt(digit);
    if (longer > 2n ** 63n) break;
    [numerator, denominator] = [longer, denominator * 10];
  }
  return BigInt(Math.trunc(Number(numerator) * (Number(unit) / denominator)));
}
