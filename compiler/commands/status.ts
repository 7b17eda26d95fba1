/** `vapc status` as a function. */
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import {
  displayPath,
  hasErrors,
  InputError,
  readDocuments,
  reportData,
  suggestName,
  type Report,
  type ReportData,
  type TestCase,
} from '#base';
import { loadConfig, OVERLAYS } from '#analysis/project';
import { compareWithCluster, connect, releaseOfServer, type ObjectStatus } from '#tools/cluster';
import type { KubeconfigOptions } from './cluster/sources.js';
import type { ProjectCommandOptions } from './options.js';
import { namedRelease } from './release.js';

export interface StatusOptions extends KubeconfigOptions, ProjectCommandOptions {
  /** The emitted manifests. The default is the project's. */
  readonly directory?: string;
  /** Compares with this environment's overlay. */
  readonly environment?: string;
}

/** The keys that `status` adds to a JSON report. */
export interface StatusDetails {
  readonly context: string;
  readonly objects: readonly Pick<ObjectStatus, 'kind' | 'name' | 'state'>[];
}

export type StatusData = ReportData & StatusDetails;

export interface StatusReport extends Report {
  readonly cases: readonly TestCase[];
  readonly details: StatusDetails;
}

/** Whether a cluster holds what was emitted. It only reads. */
export async function status(options: StatusOptions = {}): Promise<StatusData> {
  return reportData(await statusReport(options));
}

export async function statusReport(options: StatusOptions): Promise<StatusReport> {
  const { root, directory, environment, kubeconfig, context, onWarning: warn, onProgress } = options;
  const config = await loadConfig(root);
  const emitted = readDocuments(sourceOf(directory ?? config.emitted, environment), { warn });
  const connection = await connect({ kubeconfig, context, onPluginOutput: options.onPluginOutput });
  const kubernetes = namedRelease(options) ?? (await releaseOfServer(connection, warn));
  const statuses = await compareWithCluster(connection, emitted, {
    labels: config.labels,
    kubernetes,
    onProgress,
    warn,
  });
  const objects = statuses.map(({ kind, name, state }) => ({ kind, name, state }));
  return {
    command: 'status',
    diagnostics: [],
    cases: statuses.map(caseOf),
    details: { context: connection.context, objects },
  };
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
