import { Option, type Command } from 'commander';
import { EMIT_FORMATS } from '../../authoring/config.js';
import type { BuildOptions, BuildResult } from '../../commands/build/build.js';
import { displayPath } from '../../base/diagnostics/paths.js';
import { isSuccess, type ReportFormat } from '../../base/reports/index.js';
import { optimiseOnlyHotCode } from '../engine.js';
import type { CommonOptions } from '../options.js';
import { counted, noSolverOption, printProof, proofDetails } from '../proof-output.js';
import { reportOption, runReported } from '../report.js';
import { printResult } from '../terminal.js';

interface Options extends CommonOptions, BuildOptions {
  readonly output: 'text' | ReportFormat;
}

export function define(command: Command): void {
  command
    .option('--check', 'write nothing, and fail if the emitted files are not those that a build would write')
    .addOption(noSolverOption())
    .addOption(
      new Option('--format <format>', "what to emit (default: the config's, or kustomize)").choices(EMIT_FORMATS),
    )
    .addOption(reportOption())
    .action(async (options: Options) => {
      optimiseOnlyHotCode();
      const [{ loadProject }, { buildProject }] = await Promise.all([
        import('../../commands/build/project.js'),
        import('../../commands/build/build.js'),
      ]);
      const work = async (): Promise<BuildResult & { emitted: string; details: object }> => {
        const project = await loadProject({ kubernetes: options.kubernetes });
        const result = await buildProject(project, options);
        return {
          ...result,
          emitted: `${displayPath(project.config.emitted)}/`,
          details: { ...proofDetails(result), ...result.files },
        };
      };
      await runReported('build', options.output, work, (result) => {
        printProof(result);
        printResult(`${result.emitted} ${describeOutput(result)}`);
      });
    });
}

function describeOutput(result: BuildResult): string {
  if (result.diagnostics.some(({ id }) => id === 'drift')) return 'is out of date';
  if (!isSuccess({ command: 'build', ...result })) return 'is left as it was';
  const changes = Object.entries(result.files ?? {}).flatMap(([verb, files]: [string, string[]]) =>
    files.length === 0 ? [] : `${files.length <= 3 ? files.join(', ') : counted(files.length, 'file')} ${verb}`,
  );
  return changes.length === 0 ? 'is up to date' : `is updated: ${changes.join('; ')}`;
}
