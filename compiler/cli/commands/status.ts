import type { Command } from 'commander';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '../../tools/cluster/connection/index.js';
import { compareWithCluster, type ObjectStatus } from '../../tools/cluster/status.js';
import { hasErrors, InputError, type Diagnostic } from '../../base/diagnostics/diagnostic.js';
import { displayPath } from '../../base/diagnostics/paths.js';
import { printable } from '../../base/diagnostics/render.js';
import { suggestName } from '../../base/diagnostics/suggest.js';
import { readDocuments } from '../../base/input/read.js';
import { loadConfig } from '../../analysis/project/config.js';
import { OVERLAYS } from '../../analysis/project/layout.js';
import type { ReportFormat, TestCase } from '../../base/reports/index.js';
import { addClusterOptions, type ClusterOptions } from '../cluster-options.js';
import { startProgress } from '../progress.js';
import { reportOption, runReported } from '../report.js';
import { painterFor, printDiagnostics, printResult } from '../terminal.js';

interface Options extends ClusterOptions {
  readonly environment?: string;
  readonly output: 'text' | ReportFormat;
}

interface Result {
  readonly diagnostics: [];
  readonly cases: readonly TestCase[];
  readonly details: {
    readonly context: string;
    readonly objects: readonly Pick<ObjectStatus, 'kind' | 'name' | 'state'>[];
  };
}

export function define(command: Command): void {
  addClusterOptions(command)
    .argument('[directory]', "the emitted manifests (default: the project's)")
    .option('-e, --environment <name>', "compare with this environment's overlay")
    .addOption(reportOption())
    .action((directory: string | undefined, options: Options) =>
      runReported('status', options.output, () => status(directory, options), printText),
    );
}

async function status(directory: string | undefined, options: Options): Promise<Result> {
  const config = await loadConfig();
  const warn = (diagnostic: Diagnostic): void => printDiagnostics([diagnostic]);
  const emitted = readDocuments(sourceOf(directory ?? config.emitted, options.environment), { warn });
  const connection = await connect(options);
  const progress = startProgress();
  try {
    const onProgress = (text: string): void => progress.update(text);
    const statuses = await compareWithCluster(connection, emitted, { labels: config.labels, onProgress });
    const objects = statuses.map(({ kind, name, state }) => ({ kind, name, state }));
    return { diagnostics: [], cases: statuses.map(caseOf), details: { context: connection.context, objects } };
  } finally {
    progress.stop();
  }
}

function sourceOf(directory: string, environment: string | undefined): string {
  if (!existsSync(directory)) {
    throw new InputError({
      id: 'not-built',
      message: `there is no ${displayPath(directory)}`,
      help: 'run `vapc build`',
    });
  }
  if (environment === undefined) return directory;
  const overlays = join(directory, OVERLAYS);
  const known = existsSync(overlays) ? readdirSync(overlays) : [];
  if (known.includes(environment)) return join(overlays, environment);
  const help = known.length > 0 ? suggestName(environment, known) : 'name it in vapc.config.ts, and run `vapc build`';
  throw new InputError({ id: 'environment', message: `no environment \`${environment}\` has been emitted`, help });
}

function caseOf({ kind, name, emitted, diagnostics }: ObjectStatus): TestCase {
  return {
    suite: kind,
    name,
    status: hasErrors(diagnostics) ? 'failed' : 'passed',
    span: emitted?.span(),
    diagnostics,
  };
}

function printText({ cases, details: { context, objects } }: Result): void {
  const paint = painterFor(process.stdout);
  const lines = objects.map(({ kind, name, state }) => {
    const word = paint(state === 'in-sync' ? 'green' : 'red', state.replace('-', ' ').padEnd(8));
    return `${word} ${printable(`${kind} ${name}`)}`;
  });
  const inSync = objects.filter(({ state }) => state === 'in-sync').length;
  printResult([...lines, `${inSync} of ${objects.length} objects in sync in context ${printable(context)}`].join('\n'));
  printDiagnostics(cases.flatMap(({ diagnostics = [] }) => diagnostics));
}
