import type { Diagnostic } from '#base';
import type { CompiledPolicy } from '#targets';
import { daysLeft, describeException } from '#analysis/project';

const DAYS_OF_NOTICE = 14;

export function checkExceptions({ definition, source }: CompiledPolicy, now: Date): Diagnostic[] {
  return (definition.exceptions ?? []).flatMap((exception): Diagnostic | [] => {
    const days = daysLeft(exception, now);
    const subject = `${definition.name}: ${describeException(exception)}`;
    const common = { span: source, notes: [{ message: `its reason: ${exception.reason}` }] };
    if (days === undefined) {
      const help = "write its last day as `until: 'YYYY-MM-DD'`";
      return { id: 'exception-date', severity: 'error', message: `${subject} has no valid end date`, ...common, help };
    }
    const help = 'remove the exception, or give it a later `until`';
    if (days < 0) {
      const message = `${subject} ended on ${exception.until}`;
      return { id: 'exception-expired', severity: 'error', message, ...common, help };
    }
    if (days > DAYS_OF_NOTICE) return [];
    const when = ['today', 'tomorrow'][days] ?? `in ${days} days`;
    const message = `${subject} ends ${when}, on ${exception.until}; after that the build fails`;
    return { id: 'exception-expiring', severity: 'warning', message, ...common, help };
  });
}
