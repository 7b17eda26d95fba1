/**
 * CEL has no clock, so an exception stays in force until a build without it is applied. Its end date is kept in an
 * annotation, where `vapc status` can read it.
 */
import { isJsonObject, type Json } from '#base';
import type { Exception, StepException } from '#authoring';
import { appliesEverywhere } from '#targets';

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
  const where = exception.environments ? ` in ${exception.environments.join(' and ')}` : '';
  return `the exception from ${role} \`${name}\` for ${describeSubject(exception.subject)}${where}`;
}

/** `namespace shop, name web, labels tier=legacy` */
export function describeSubject(subject: AnyException['subject']): string {
  const fields = Object.entries<string | object | undefined>({ ...subject });
  const describe = (value: string | object): string =>
    typeof value === 'object'
      ? Object.entries(value)
          .map((label) => label.join('='))
          .join(',')
      : value;
  return fields.flatMap(([field, value]) => (value === undefined ? [] : `${field} ${describe(value)}`)).join(', ');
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

function isTextOrLabels(value: Json): boolean {
  return (isJsonObject(value) ? Object.values(value) : [value]).every((each) => typeof each === 'string');
}

/** Undefined if the text is not what `writeExceptions` writes: anyone who may edit a policy may have edited it. */
export function readExceptions(annotation: string): AnyException[] | undefined {
  try {
    const exceptions = JSON.parse(annotation) as AnyException[];
    const isWhole = (exception: AnyException): boolean =>
      appliesEverywhere(exception) &&
      typeof exceptedPart(exception)[1] === 'string' &&
      Object.values(exception.subject).every(isTextOrLabels) &&
      daysLeft(exception, new Date()) !== undefined;
    return exceptions.every(isWhole) ? exceptions : undefined;
  } catch {
    return undefined;
  }
}
