/** `vapc status` as a function. */
import { existsSync } from 'node:fs';
import {
  displayPath,
  hasErrors,
  InputError,
  isSuccess,
  readDocuments,
  reportData,
  type Document,
  type Report,
  type ReportData,
  type TestCase,
} from '#base';
import { loadConfig, type Config } from '#analysis/project';
import { compareWithCluster, connect, releaseOfServer, type ObjectStatus } from '#tools/cluster';
import type { ProjectCommandOptions } from './options.js';
import { namedRelease } from './release.js';
import {
  chooseContexts,
  diagnosticsOfContexts,
  inContext,
  inEachContext,
  isFleet,
  saidOf,
  summaryOfContext,
  type ContextResult,
  type ContextRun,
  type ContextSummary,
  type FleetOptions,
} from './cluster/contexts.js';
import { appliedPathsOf } from './cluster/emitted.js';

export type { ContextResult };

export interface StatusOptions extends FleetOptions, ProjectCommandOptions {
  /** The emitted manifests. The default is the project's. */
  readonly directory?: string;
}

/** The keys that `status` adds to a JSON report. */
export interface StatusDetails {
  /** The names of several contexts are joined with commas. */
  readonly context: string;
  /** With several contexts, each object has its `context`. */
  readonly objects: readonly (Pick<ObjectStatus, 'kind' | 'name' | 'state'> & { readonly context?: string })[];
  /** Set where several contexts were asked for. */
  readonly contexts?: readonly ContextSummary[];
  /** Set with `contexts`. False if a cluster could not be read. */
  readonly complete?: boolean;
}

export type StatusData = ReportData & StatusDetails;

export interface StatusReport extends Report {
  readonly cases: readonly TestCase[];
  readonly details: StatusDetails;
  /** Set where several contexts were asked for. */
  readonly contexts?: readonly ContextResult<StatusReport>[];
}

/** Whether a cluster holds what was emitted. It only reads. */
export async function status(options: StatusOptions = {}): Promise<StatusData> {
  return reportData(await statusReport(options));
}

export async function statusReport(options: StatusOptions): Promise<StatusReport> {
  const config = await loadConfig(options.root);
  const choices = chooseContexts(options);
  const emitted = new Map<string | undefined, Document[]>();
  for (const environment of new Set(choices.map((choice) => choice.environment))) {
    const paths = emittedPathsOf(options.directory ?? config.emitted, environment);
    emitted.set(environment, readDocuments(paths, { warn: options.onWarning }));
  }
  const work = (run: ContextRun): Promise<StatusReport> =>
    statusOfCluster(emitted.get(run.environment)!, config, { ...options, ...run });
  return isFleet(options)
    ? fleetStatusOf(await inEachContext(choices, options, work))
    : inContext(choices[0]!, options, work);
}

function emittedPathsOf(directory: string, environment: string | undefined): string[] {
  if (existsSync(directory)) return environment === undefined ? [directory] : appliedPathsOf(directory, environment);
  throw new InputError({ id: 'not-built', message: `there is no ${displayPath(directory)}`, help: 'run `vapc build`' });
}

async function statusOfCluster(
  emitted: readonly Document[],
  { labels }: Config,
  options: Omit<StatusOptions, 'context' | 'environment'> & ContextRun,
): Promise<StatusReport> {
  const { onWarning: warn, onProgress } = options;
  const connection = await connect(options);
  const kubernetes = namedRelease(options) ?? (await releaseOfServer(connection, warn));
  const statuses = await compareWithCluster(connection, emitted, { labels, kubernetes, onProgress, warn });
  const objects = statuses.map(({ kind, name, state }) => ({ kind, name, state }));
  return {
    command: 'status',
    diagnostics: [],
    cases: statuses.map(caseOf),
    details: { context: connection.context, objects },
  };
}

function fleetStatusOf(contexts: readonly ContextResult<StatusReport>[]): StatusReport {
  const cases = contexts.flatMap(({ context, report }) =>
    (report?.cases ?? []).map(({ suite, diagnostics, ...rest }) => ({
      suite: `${context}: ${suite}`,
      ...rest,
      diagnostics: diagnostics?.map((diagnostic) => saidOf([context], diagnostic)),
    })),
  );
  const summaries = contexts.map((result) =>
    summaryOfContext(result, result.report && { ok: isSuccess(result.report), complete: true }),
  );
  return {
    command: 'status',
    diagnostics: diagnosticsOfContexts(contexts, (report) => report.diagnostics),
    cases,
    details: {
      context: contexts.map(({ context }) => context).join(', '),
      objects: contexts.flatMap(
        ({ context, report }) => report?.details.objects.map((each) => ({ context, ...each })) ?? [],
      ),
      contexts: summaries,
      complete: summaries.every(({ complete }) => complete),
    },
    contexts,
  };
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
