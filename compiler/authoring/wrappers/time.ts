import { Duration as Span, Timestamp as Instant } from '#k8s/values';
import { requireString } from './argument.js';

/** A span of time. Each getter gives the whole span in its unit, without the fraction. */
export interface Duration {
  getHours(): number;
  getMinutes(): number;
  getSeconds(): number;
  getMilliseconds(): number;
  isGreaterThan(other: Duration): boolean;
  isLessThan(other: Duration): boolean;
  add(other: Duration): Duration;
  sub(other: Duration): Duration;
  /** In seconds: `5400s`. */
  toString(): string;
}

/** An instant. A getter reads it in UTC, or in a zone such as `Europe/Paris` or `+05:30`. */
export interface Timestamp {
  getFullYear(zone?: string): number;
  /** January is 0. */
  getMonth(zone?: string): number;
  /** The day of the month, from 1. */
  getDate(zone?: string): number;
  /** From 0. */
  getDayOfMonth(zone?: string): number;
  /** Sunday is 0. */
  getDayOfWeek(zone?: string): number;
  /** From 0. */
  getDayOfYear(zone?: string): number;
  getHours(zone?: string): number;
  getMinutes(zone?: string): number;
  getSeconds(zone?: string): number;
  getMilliseconds(zone?: string): number;
  /** Whether this is later. */
  isGreaterThan(other: Timestamp): boolean;
  isLessThan(other: Timestamp): boolean;
  add(span: Duration): Timestamp;
  sub(span: Duration): Timestamp;
  sub(earlier: Timestamp): Duration;
  /** RFC 3339, in the offset that it was written with. */
  toString(): string;
}

/** Reads `90s`, `1h30m` or `-1.5h`. The largest unit is the hour. */
export function duration(text: string): Duration {
  return Span.parse(requireString(text));
}

/** Reads RFC 3339, or whole seconds since 1970. */
export function timestamp(time: string | number): Timestamp {
  return Number.isInteger(time) ? Instant.ofSeconds(BigInt(time)) : Instant.parse(requireString(time));
}
