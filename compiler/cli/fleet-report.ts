import { isSuccess, printable, type Report } from '#base';
import type { ContextResult } from '#commands/status';
import { painterFor } from './terminal.js';

/** Each cluster's own lines under a heading, and then a table with a line for each. */
export function fleetLines<R extends Report>(
  results: readonly ContextResult<R>[],
  linesOf: (report: R) => string[],
  briefly: (report: R) => string,
): string[] {
  const paint = painterFor(process.stdout);
  const titleOf = ({ context, environment }: ContextResult<R>): string =>
    printable(environment === undefined ? context : `${context} (${environment})`);
  const sections = results.flatMap((result) =>
    result.report ? [paint('bold', `== ${titleOf(result)}`), ...linesOf(result.report), ''] : [],
  );
  const width = Math.max(...results.map((result) => titleOf(result).length));
  const table = results.map((result) => {
    const { report, errors } = result;
    const word = report === undefined ? 'error' : isSuccess(report) ? 'ok' : 'failed';
    const outcome = report ? briefly(report) : printable(errors[0]?.message.split('\n', 1).join('') ?? '');
    return `${paint(word === 'ok' ? 'green' : 'red', word.padEnd(6))} ${titleOf(result).padEnd(width)}  ${outcome}`;
  });
  return [...sections, ...table];
}
