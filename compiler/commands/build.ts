import { isSuccess, reportData, type ReportData } from '#base';
import type { EmitFormat, SolverLimits } from '#authoring';
import { applyingCautions, findDrift, renderFiles, writeFiles, type Written } from '#tools/emit';
import { resultDetails, type ResultDetails } from './build/details.js';
import { loadProject } from './build/project.js';
import { testProject, type TestResult } from './build/test.js';
import type { ProjectCommandOptions } from './options.js';
import { findingsOf } from './build/findings.js';

export interface BuildOptions extends ProjectCommandOptions, SolverLimits {
  /** False skips the invariants, and all else that needs the solver. */
  readonly solver?: boolean;
  /** Compare with what is emitted, and write nothing. */
  readonly check?: boolean;
  readonly format?: EmitFormat;
}

/** The lists of files are absent unless the build got as far as writing. */
export type BuildDetails = ResultDetails &
  Partial<Written> & {
    /** What whoever applies the output has to see to, so that no binding is left without its params. */
    readonly cautions?: readonly string[];
  };

export interface BuildReport extends TestResult {
  readonly command: 'build';
  /** The directory of the manifests. */
  readonly emitted: string;
  readonly files?: Written;
  readonly details: BuildDetails;
}

export async function build(options: BuildOptions = {}): Promise<ReportData & BuildDetails> {
  return reportData(await buildReport(options));
}

/** Nothing is written unless everything holds. */
export async function buildReport(options: BuildOptions): Promise<BuildReport> {
  const project = await loadProject(options);
  const { policies, config } = project;
  const tested = await testProject(project, { solver: options.solver, bound: options.bound, timeout: options.timeout });
  const report: BuildReport = {
    ...tested,
    command: 'build',
    emitted: config.emitted,
    diagnostics: [...(await findingsOf(project)), ...tested.diagnostics],
    details: resultDetails(tested),
  };
  if (!isSuccess(report)) return report;

  const inFormat = { ...config, format: options.format ?? config.format };
  const wanted = renderFiles(policies, inFormat);
  if (options.check) return { ...report, diagnostics: [...report.diagnostics, ...findDrift(config.emitted, wanted)] };
  const files = await writeFiles(config.emitted, wanted);
  return { ...report, files, details: { ...report.details, ...files, cautions: applyingCautions(policies, inFormat) } };
}
