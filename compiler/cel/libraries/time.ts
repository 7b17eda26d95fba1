/** Timestamps and durations: conversions, arithmetic and getters. */
import { Duration, isInt64, succeeds, Timestamp, ValueError } from '#k8s/values';
import { celOnly, exported, jsMethod, type Declared } from '../declare.js';
import type { CelFunction, CelLibrary, Overload } from '../library.js';
import { Boxed, int, INTEGER_OVERFLOW, type Int, type CelResult, type CelValue } from '../runtime/value.js';
import { DURATION, INT, STRING, TIMESTAMP } from '../types.js';
import { call, method, stringConversion } from './shared.js';

/** CEL has no `isDuration` or `isTimestamp`. Every valid string matches these, and so do a few invalid ones. */
const DURATION_PATTERN = '^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$';
const TIMESTAMP_PATTERN = '^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{1,2}:[0-9]{2}:[0-9]{2}';

const YEAR_ONE = Timestamp.parse('0001-01-01T00:00:00Z');

export class DurationValue extends Boxed {
  readonly type = DURATION;

  constructor(readonly value: Duration) {
    super();
  }

  plus(other: DurationValue): DurationValue {
    return new DurationValue(this.value.add(other.value));
  }

  override negate(): CelResult {
    const negated = -this.value.nanoseconds;
    return isInt64(negated) ? new DurationValue(new Duration(negated)) : INTEGER_OVERFLOW;
  }

  equals(other: CelValue): boolean {
    return this.compare(other) === 0;
  }

  override compare(other: CelValue): number | undefined {
    return other instanceof DurationValue ? this.value.compareTo(other.value) : undefined;
  }

  override isZero(): boolean {
    return this.value.nanoseconds === 0n;
  }

  describe(): string {
    return `duration('${this.value.exactText()}')`;
  }
}

export class TimestampValue extends Boxed {
  readonly type = TIMESTAMP;

  constructor(readonly value: Timestamp) {
    super();
  }

  equals(other: CelValue): boolean {
    return this.compare(other) === 0;
  }

  override compare(other: CelValue): number | undefined {
    return other instanceof TimestampValue ? this.value.compareTo(other.value) : undefined;
  }

  override isZero(): boolean {
    return this.value.equals(YEAR_ONE);
  }

  describe(): string {
    return `timestamp('${this.value.toString()}')`;
  }
}

/** A timestamp or a duration as JSON holds it, which is what `string()` gives. Undefined for any other value. */
export function timeText(value: CelValue): string | undefined {
  return value instanceof TimestampValue || value instanceof DurationValue ? value.value.toString() : undefined;
}

/** Each with the server's name for what it reads. */
const DATE_GETTERS = [
  ['getFullYear', 'year'],
  ['getMonth', 'month'],
  ['getDayOfYear', 'day_of_year'],
  ['getDayOfMonth', 'day_of_month'],
  ['getDate', 'day_of_month_1_based'],
  ['getDayOfWeek', 'day_of_week'],
] as const;

const CLOCK_GETTERS = [
  ['getHours', 'hours'],
  ['getMinutes', 'minutes'],
  ['getSeconds', 'seconds'],
  ['getMilliseconds', 'milliseconds'],
] as const;

type Getter = (typeof DATE_GETTERS | typeof CLOCK_GETTERS)[number];

function checkedZone(zone: string): string {
  const minutes = Number(/^[+-]?\d+:([+-]?\d+)$/.exec(zone)?.[1] ?? 0);
  if (minutes < 0 || minutes > 59) throw new ValueError(`timezone offset minutes out of range [0, 59]: ${zone}`);
  return zone;
}

/** It fails on a time zone that does not exist. */
function timestampGetter([name, part]: Getter): Declared<Getter[0]> {
  const get = ({ value }: TimestampValue, zone?: string): number => value[name](zone);
  const inZone = (run: (time: TimestampValue, zone: string) => number): Overload =>
    method(`timestamp_to_${part}_with_tz`, [TIMESTAMP, STRING], INT, run);
  return jsMethod(
    name,
    'sometimes',
    method(`timestamp_to_${part}`, [TIMESTAMP], INT, get),
    { ...inZone(get), until: '1.36' },
    { ...inZone((time, zone) => get(time, checkedZone(zone))), since: '1.37' },
  );
}

function durationGetter([name, part]: (typeof CLOCK_GETTERS)[number]): Declared<Getter[0]> {
  const get = ({ value }: DurationValue): number => value[name]();
  return jsMethod(name, 'never', method(`duration_to_${part}`, [DURATION], INT, get));
}

const same = (value: CelValue): CelValue => value;
const toText = ({ value }: DurationValue | TimestampValue): string => value.toString();
const parseDuration = (text: string): CelValue => new DurationValue(Duration.parse(text));
const parseTimestamp = (text: string): CelValue => new TimestampValue(Timestamp.parse(text));
const fromSeconds = (seconds: Int): CelValue => new TimestampValue(Timestamp.ofSeconds(BigInt(seconds)));
const toSeconds = ({ value }: TimestampValue): Int => value.seconds();
const toNanoseconds = ({ value }: DurationValue): Int => int(value.nanoseconds);

/** Up to 1.36 the server declares this conversion, and does not have it. */
function refuseInt(): never {
  throw new ValueError("type conversion error from 'int' to 'google.protobuf.Duration'");
}

const sum = (left: DurationValue, right: DurationValue): CelValue => left.plus(right);
const difference = (left: DurationValue, right: DurationValue): CelValue =>
  new DurationValue(left.value.sub(right.value));
const later = (time: TimestampValue, span: DurationValue): CelValue => new TimestampValue(time.value.add(span.value));
const earlier = (time: TimestampValue, span: DurationValue): CelValue => new TimestampValue(time.value.sub(span.value));
const between = (end: TimestampValue, start: TimestampValue): CelValue => new DurationValue(end.value.sub(start.value));
const after = (span: DurationValue, time: TimestampValue): CelValue => later(time, span);

export const timeLibrary = {
  functions: [
    {
      ...exported(
        'duration',
        { unlessMatches: DURATION_PATTERN },
        call('duration_to_duration', [DURATION], DURATION, same),
        { ...call('int64_to_duration', [INT], DURATION, refuseInt), until: '1.36' },
        call('string_to_duration', [STRING], DURATION, parseDuration),
      ),
      validate: literalCheck('duration', parseDuration, refuseInt),
    },
    {
      ...exported(
        'timestamp',
        { unlessMatches: TIMESTAMP_PATTERN },
        call('timestamp_to_timestamp', [TIMESTAMP], TIMESTAMP, same),
        call('int64_to_timestamp', [INT], TIMESTAMP, fromSeconds),
        call('string_to_timestamp', [STRING], TIMESTAMP, parseTimestamp),
      ),
      validate: literalCheck('timestamp', parseTimestamp, fromSeconds),
    },
    celOnly(
      'int',
      'never',
      call('duration_to_int64', [DURATION], INT, toNanoseconds),
      call('timestamp_to_int64', [TIMESTAMP], INT, toSeconds),
    ),
    stringConversion(
      call('duration_to_string', [DURATION], STRING, toText),
      call('timestamp_to_string', [TIMESTAMP], STRING, toText),
    ),
    celOnly(
      '_+_',
      'sometimes',
      call('add_duration_duration', [DURATION, DURATION], DURATION, sum),
      call('add_duration_timestamp', [DURATION, TIMESTAMP], TIMESTAMP, after),
      call('add_timestamp_duration', [TIMESTAMP, DURATION], TIMESTAMP, later),
    ),
    celOnly(
      '_-_',
      'sometimes',
      call('subtract_duration_duration', [DURATION, DURATION], DURATION, difference),
      call('subtract_timestamp_duration', [TIMESTAMP, DURATION], TIMESTAMP, earlier),
      call('subtract_timestamp_timestamp', [TIMESTAMP, TIMESTAMP], DURATION, between),
    ),
    ...[...DATE_GETTERS, ...CLOCK_GETTERS].map(timestampGetter),
    ...CLOCK_GETTERS.map(durationGetter),
  ],
} satisfies CelLibrary;

/** The server refuses a policy in which `duration` or `timestamp` is given a literal that it cannot convert. */
function literalCheck(
  name: string,
  ofText: (text: string) => CelValue,
  ofInt: (int: Int) => CelValue,
): CelFunction['validate'] {
  return ({ args: [node] }) => {
    if (node?.kind !== 'literal' || (node.type !== 'string' && node.type !== 'int')) return undefined;
    const converts = succeeds(() => (node.type === 'string' ? ofText(node.value) : ofInt(node.value)));
    return converts ? undefined : { node, message: `invalid ${name} argument` };
  };
}
