/**
 * CEL has no clock, so an exception stays in force until a build without it is applied. Its end date is kept in an
 * annotation, where `vapc status` can read it.
 */
import type { Exception, StepException } from '#authoring';

/** An exception from a rule, or from a mutation's step. */
export type AnyException = Exception | StepException;

export const EXCEPTIONS_ANNOTATION = 'vapc/exceptions';

const DAY_MS = 24 * 60 * 60 * 1000;

/** Days from today to an exception's last day, in UTC: 0 on that day, and less after it. Undefined if it is no date. */
export function daysLeft({ until }: AnyException, now: Date): number | undefined {
  const lastDay = /^\d{4}-\d\d-\d\d$/.test(until) ? new Date(until) : undefined;
  // `Date` reads 30 February as a day in March.
  if (lastDay?.getUTCDate() !== Number(String(until).slice(8))) return undefined;
  return lastDay.getTime() / DAY_MS - Math.floor(now.getTime() / DAY_MS);
}

export function describeException(exception: AnyException): string {
  const [role, name] = exceptedPart(exception);
  return `the exception from ${role} \`${name}\` for ${describeSubject(exception.subject)}`;
}

/** `namespace shop, name web` */
export function describeSubject(subject: AnyException['subject']): string {
  const who = Object.entries(subject).flatMap(([field, value]) => (value === undefined ? [] : `${field} ${value}`));
  return who.join(', ');
}

function exceptedPart(exception: AnyException): [role: string, name: string] {
  return 'step' in exception ? ['step', exception.step] : ['rule', exception.rule];
}

/** JSON with a line for each exception, which keeps a pull request's diff small. */
export function writeExceptions(exceptions: readonly AnyException[]): string {
  const lines = exceptions.map((exception) => {
    const [[role, name], { subject, until, reason }] = [exceptedPart(exception), exception];
    return JSON.stringify({ [role]: name, subject, until, reason });
  });
  return `[\n  ${lines.join(',\n  ')}\n]`;
}

/** Undefined if the text is not what `writeExceptions` writes: anyone who may edit a policy may have edited it. */
export function readExceptions(annotation: string): AnyException[] | undefined {
  try {
    const exceptions = JSON.parse(annotation) as AnyException[];
    const isWhole = (exception: AnyException): boolean =>
      typeof exceptedPart(exception)[1] === 'string' &&
      Object.values(exception.subject).every((value) => typeof value === 'string') &&
      daysLeft(exception, new Date()) !== undefined;
    return exceptions.every(isWhole) ? exceptions : undefined;
  } catch {
    return undefined;
  }
}
