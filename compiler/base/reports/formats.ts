/** Reports for machines. In each format, text from a user's files stays text. */
import { githubReport } from './github.js';
import { jsonReport } from './json.js';
import { junitReport } from './junit.js';
import type { Report } from './report.js';
import { sarifReport } from './sarif.js';

export { reportData, type ReportData } from './json.js';
export { isSuccess, type Report, type TestCase } from './report.js';

export const REPORT_FORMATS = ['json', 'junit', 'sarif', 'github'] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];

const RENDERERS: Readonly<Record<ReportFormat, (report: Report) => string>> = {
  json: jsonReport,
  junit: junitReport,
  sarif: sarifReport,
  github: githubReport,
};

export function renderReport(format: ReportFormat, report: Report): string {
  return RENDERERS[format](report);
}
