import { Duration, MILLISECOND, SECOND } from './duration.js';
import { orderOf, type ComparisonSign } from './integers.js';
import { secondsEastOfUtc } from './time-zone.js';
import { ValueError } from './value-error.js';

const EARLIEST = -62_135_596_800n * SECOND;
const END = 253_402_300_800n * SECOND;
const DAY_IN_MILLISECONDS = 86_400_000;

/** RFC 3339, and what Go lets pass beside it: an hour of one digit, a decimal comma, and offsets up to 24:60. */
const SYNTAX =
  /^(\d{4})-(\d\d)-(\d\d)T([01]?\d|2[0-3]):([0-5]\d):([0-5]\d)(?:[.,](\d+))?(?:Z|([+-])([01]\d|2[0-4]):([0-5]\d|60))$/;

/** An instant from year 1 to 9999, to the nanosecond. The getters read it in UTC unless given a time zone. */
export class Timestamp {
  private constructor(
    /** Since 1970. */
    readonly nanoseconds: bigint,
    /** The offset that it was written with, which only `toString` shows. */
    private readonly minutesEast: number,
  ) {
    if (nanoseconds < EARLIEST || nanoseconds >= END) throw new ValueError('timestamp overflow');
  }

  static parse(text: string): Timestamp {
    const match = SYNTAX.exec(text);
    const field = (at: number): number => Number(match?.[at] ?? 0);
    if (match === null || !isCalendarDate(field(1), field(2), field(3))) {
      throw new ValueError("type conversion error from 'string' to 'google.protobuf.Timestamp'");
    }
    const minutesEast = (field(9) * 60 + field(10)) * (match[8] === '-' ? -1 : 1);
    const milliseconds = midnight(field(1), field(2), field(3)).setUTCHours(field(4), field(5) - minutesEast, field(6));
    const fraction = BigInt((match[7] ?? '').slice(0, 9).padEnd(9, '0'));
    return new Timestamp(BigInt(milliseconds) * MILLISECOND + fraction, minutesEast);
  }

  static ofSeconds(seconds: bigint): Timestamp {
    return new Timestamp(seconds * SECOND, 0);
  }

  /** Whole seconds since 1970, rounded down. */
  seconds(): number {
    return Number((this.nanoseconds - this.fraction()) / SECOND);
  }

  getFullYear(zone?: string): number {
    return this.wallClock(zone).getUTCFullYear();
  }

  getMonth(zone?: string): number {
    return this.wallClock(zone).getUTCMonth();
  }

  getDate(zone?: string): number {
    return this.wallClock(zone).getUTCDate();
  }

  getDayOfMonth(zone?: string): number {
    return this.getDate(zone) - 1;
  }

  getDayOfWeek(zone?: string): number {
    return this.wallClock(zone).getUTCDay();
  }

  getDayOfYear(zone?: string): number {
    const now = this.wallClock(zone);
    return Math.floor((now.getTime() - midnight(now.getUTCFullYear(), 1, 1).getTime()) / DAY_IN_MILLISECONDS);
  }

  getHours(zone?: string): number {
    return this.wallClock(zone).getUTCHours();
  }

  getMinutes(zone?: string): number {
    return this.wallClock(zone).getUTCMinutes();
  }

  getSeconds(zone?: string): number {
    return this.wallClock(zone).getUTCSeconds();
  }

  getMilliseconds(zone?: string): number {
    return this.wallClock(zone).getUTCMilliseconds();
  }

  compareTo(other: Timestamp): ComparisonSign {
    return orderOf(this.nanoseconds, other.nanoseconds);
  }

  isGreaterThan(other: Timestamp): boolean {
    return this.nanoseconds > other.nanoseconds;
  }

  isLessThan(other: Timestamp): boolean {
    return this.nanoseconds < other.nanoseconds;
  }

  equals(other: Timestamp): boolean {
    return this.nanoseconds === other.nanoseconds;
  }

  add(span: Duration): Timestamp {
    return new Timestamp(this.nanoseconds + span.nanoseconds, this.minutesEast);
  }

  sub(span: Duration): Timestamp;
  sub(earlier: Timestamp): Duration;
  sub(other: Duration | Timestamp): Timestamp | Duration {
    if (other instanceof Duration) return this.add(new Duration(-other.nanoseconds));
    const whole = new Duration(BigInt(this.seconds() - other.seconds()) * SECOND);
    return whole.add(new Duration(this.fraction() - other.fraction()));
  }

  toString(): string {
    const local = new Date((this.seconds() + this.minutesEast * 60) * 1000).toISOString().replace(/^\+0/, '');
    const fraction = `.${String(this.fraction()).padStart(9, '0')}`.replace(/\.?0*$/, '');
    const minutes = Math.abs(this.minutesEast);
    const offset = [Math.floor(minutes / 60), minutes % 60].map((part) => String(part).padStart(2, '0')).join(':');
    return local.slice(0, -5) + fraction + (minutes === 0 ? 'Z' : (this.minutesEast < 0 ? '-' : '+') + offset);
  }

  private fraction(): bigint {
    return (this.nanoseconds - EARLIEST) % SECOND;
  }

  /** A date whose UTC fields are what a clock in `zone` shows. */
  private wallClock(zone = 'UTC'): Date {
    const seconds = this.seconds();
    return new Date((seconds + secondsEastOfUtc(zone, seconds)) * 1000 + Number(this.fraction() / MILLISECOND));
  }
}

export function isCalendarDate(year: number, month: number, day: number): boolean {
  return midnight(year, month, day).getUTCMonth() === month - 1;
}

/** `Date.UTC` would read the years 0 to 99 as 1900 to 1999. */
function midnight(year: number, month: number, day: number): Date {
  return new Date(new Date(0).setUTCFullYear(year, month - 1, day));
}
