/**
 * CEL has no clock, so an exception stays in force until a build without it is applied. Its end date is kept in an
 * annotation, where `vapc status` can read it.
 */
import type { Exception } from '#authoring';

export const EXCEPTIONS_ANNOTATION = 'vapc/exceptions';

const DAY_MS = 24 * 60 * 60 * 1000;

/** Days from today to an exception's last day, in UTC: 0 on that day, and less after it. Undefined if it is no date. */
export function daysLeft({ until }: Exception, now: Date): number | undefined {
  const lastDay = /^\d{4}-\d\d-\d\d$/.test(until) ? new Date(until) : undefined;
  // `Date` reads 30 February as a day in March.
  if (lastDay?.getUTCDate() !== Number(String(until).slice(8))) return undefined;
  return lastDay.getTime() / DAY_MS - Math.floor(now.getTime() / DAY_MS);
}

export function describeException({ rule, subject }: Exception): string {
  const who = Object.entries(subject).flatMap(([field, value]) => (value === undefined ? [] : `${field} ${value}`));
  return `the exception from rule \`${rule}\` for ${who.join(', ')}`;
}

/** JSON with a line for each exception, which keeps a pull request's diff small. */
export function writeExceptions(exceptions: readonly Exception[]): string {
  const lines = exceptions.map(({ rule, subject, reason, until }) => JSON.stringify({ rule, subject, until, reason }));
  return `[\n  ${lines.join(',\n  ')}\n]`;
}

/** Undefined if the text is not what `writeExceptions` writes: anyone who may edit a policy may have edited it. */
export function readExceptions(annotation: string): Exception[] | undefined {
  try {
    const exceptions = JSON.parse(annotation) as Exception[];
    const isWhole = (exception: Exception): boolean =>
      typeof exception.rule === 'string' &&
      Object.values(exception.subject).every((value) => typeof value === 'string') &&
      daysLeft(exception, new Date()) !== undefined;
    return exceptions.every(isWhole) ? exceptions : undefined;
  } catch {
    return undefined;
  }
}
