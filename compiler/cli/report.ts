import { isSuccess, renderReport, REPORT_FORMATS, VapcError, type Report, type ReportFormat } from '#base';
import type { Option } from './commander.js';
import { outputOption } from './options.js';

export function reportOption(...own: string[]): Option {
  return outputOption(['text', ...REPORT_FORMATS, ...own]);
}

/** Does a command's work and prints what it found. A CI step gets a valid report even when the work cannot start. */
export async function runReported<Result extends Omit<Report, 'command'>>(
  command: string,
  output: 'text' | ReportFormat,
  work: () => Promise<Result>,
  printText: (result: Result) => void,
): Promise<void> {
  const result = await work().catch((error: unknown) => {
    if (output !== 'text' && error instanceof VapcError) {
      process.stdout.write(renderReport(output, { command, diagnostics: error.diagnostics }));
    }
    throw error;
  });
  const report = { ...result, command };
  if (output === 'text') printText(result);
  else process.stdout.write(renderReport(output, report));
  process.exitCode = isSuccess(report) ? 0 : 1;
}
