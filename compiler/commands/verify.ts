/** `vapc verify` as a function. */
import {
  causeOf,
  countOf,
  InputError,
  reportData,
  type Diagnostic,
  type Report,
  type ReportData,
  type TestCase,
} from '#base';
import { isCompiledMutation, withExceptionsOf, type CompiledPolicy } from '#targets';
import type { Fixture, PolicyFixtures } from '#analysis/fixtures';
import {
  caseOf,
  connect,
  findLeftovers,
  OBSTRUCTING_PLUGINS,
  removeLeftover,
  requireBinaries,
  sendFixtures,
  startServer,
  versionOf,
  type Connection,
} from '#tools/cluster';
import { loadProject } from './build/project.js';
import type { ProjectCommandOptions } from './options.js';
import { policiesNamed } from './policy-names.js';

export interface VerifyOptions extends ProjectCommandOptions {
  /** The names of the policies to verify. The default is all. */
  readonly policies?: readonly string[];
  /** Where kube-apiserver and etcd are. The default is KUBEBUILDER_ASSETS, then PATH. */
  readonly serverBin?: string;
  /** Uses this cluster of yours, and writes to it, in place of a throwaway server. */
  readonly writeToContext?: string;
  readonly kubeconfig?: string;
  /** Always refused: only `writeToContext` says that vapc may write. */
  readonly context?: string;
  /** Sends no fixture, and removes what killed runs have left in the cluster of `writeToContext`. */
  readonly cleanUp?: boolean;
  readonly failOnSkip?: boolean;
  /** Ends the run early. It still removes what it wrote. */
  readonly signal?: AbortSignal;
}

/** The keys that `verify` adds to a JSON report. */
export interface VerifyDetails {
  /** The server's version. */
  readonly server: string;
  /** What `cleanUp` removed. */
  readonly removed?: readonly string[];
}

export type VerifyData = ReportData & VerifyDetails;

export interface VerifyReport extends Report {
  readonly cases: readonly TestCase[];
  readonly details: VerifyDetails;
}

type OpenServer = (mutations?: boolean) => Promise<{ connection: Connection; stop?: () => Promise<void> }>;

/** Sends the project's fixtures to a real API server, and compares its answers with vapc's. */
export async function verify(options: VerifyOptions = {}): Promise<VerifyData> {
  return reportData(await verifyReport(options));
}

export async function verifyReport(options: VerifyOptions): Promise<VerifyReport> {
  const { signal, onProgress, onWarning: warn = (): void => {} } = options;
  const open = serverFor(options);
  if (options.cleanUp) return cleanUp((await open()).connection);
  const project = await loadProject(options);
  const policies = policiesNamed(project.policies, options.policies ?? []);
  const rounds = roundsOf(policies, [...project.fixtureFiles.read(policies).values()]);
  if (rounds.length === 0) throw new InputError({ id: 'no-fixtures', message: 'there is no fixture to send' });

  const [cases, remarks]: [TestCase[], Diagnostic[]] = [[], []];
  let server = '';
  for (const round of rounds) {
    onProgress?.('waiting for the API server');
    const { connection, stop } = await open(policies.some(isCompiledMutation));
    try {
      const isThrowaway = stop !== undefined;
      if (!isThrowaway && round === rounds[0]) remarks.push(...(await leftoverWarnings(connection)));
      const { version, results } = await sendFixtures({ connection, isThrowaway, ...round, signal, onProgress, warn });
      server = version;
      for (const result of results)
        cases.push(
          caseOf(
            result,
            round.policies.find(({ definition }) => definition.name === result.fixture.policy)!,
          ),
        );
    } finally {
      await stop?.();
    }
  }
  return { command: 'verify', cases, diagnostics: [...remarks, ...skipErrors(cases, options)], details: { server } };
}

/** The policies as they are written, and then with the exceptions of each environment that a fixture names. */
function roundsOf(
  policies: readonly CompiledPolicy[],
  read: readonly PolicyFixtures[],
): { policies: CompiledPolicy[]; fixtures: Fixture[] }[] {
  const all = [
    ...read.flatMap(({ fixtures }) => fixtures),
    ...read.flatMap(({ ofEnvironments = [] }) => ofEnvironments),
  ];
  return [...new Set(all.map(({ exceptionsOf }) => exceptionsOf))].map((environment) => ({
    policies: policies.map((policy) => withExceptionsOf(policy, environment)),
    fixtures: all.filter(({ exceptionsOf }) => exceptionsOf === environment),
  }));
}

/** Settled before the policies are compiled, so that a mistake in the options shows at once. */
function serverFor(options: VerifyOptions): OpenServer {
  const { serverBin, writeToContext, kubeconfig, context, cleanUp, signal, onPluginOutput } = options;
  if (context !== undefined || ((kubeconfig !== undefined || cleanUp) && writeToContext === undefined)) {
    throw new InputError({
      id: 'needs-consent',
      message: 'verify writes CRDs, RBAC, policies and objects to the server that it uses',
      help: `to let it do so in your cluster, give \`--write-to-context ${context ?? 'NAME'}\` in place of \`--context\``,
    });
  }
  if (writeToContext === '')
    throw new InputError({ id: 'needs-consent', message: '`--write-to-context` needs the name of a context' });
  if (writeToContext)
    return async () => ({ connection: await connect({ kubeconfig, context: writeToContext, onPluginOutput }) });
  const binaries = requireBinaries(serverBin);
  return (mutations) => startServer({ binaries, mutations, disablePlugins: OBSTRUCTING_PLUGINS, signal });
}

async function leftoverWarnings(connection: Connection): Promise<Diagnostic[]> {
  const { found } = await findLeftovers(connection, { isImpatient: true });
  // One that the cluster is deleting already, such as a Namespace of the last run, goes by itself.
  const staying = found.filter(({ object: { metadata } }) => !metadata['deletionTimestamp'] || metadata['finalizers']);
  if (staying.length === 0) return [];
  return [
    {
      id: 'left-behind',
      severity: 'warning',
      message: 'another run of verify has left these in the cluster, or is still using them',
      notes: staying.map(({ name }) => ({ message: name })),
      help: `remove them with \`vapc verify --write-to-context ${connection.context} --clean-up\``,
    },
  ];
}

async function cleanUp(connection: Connection): Promise<VerifyReport> {
  const { version } = await versionOf(connection);
  const search = await findLeftovers(connection);
  const [removed, failures]: [string[], string[]] = [[], [...search.failures]];
  for (const leftover of search.found) {
    await removeLeftover(connection, leftover).then(
      () => removed.push(leftover.name),
      (error) => failures.push(`${leftover.name} could not be removed: ${causeOf(error)}`),
    );
  }
  const diagnostics = failures.map((message): Diagnostic => ({ id: 'left-behind', severity: 'error', message }));
  for (const apiVersion of search.unavailable) {
    const message = `${apiVersion} did not answer, so it was not searched`;
    diagnostics.push({ id: 'left-behind', severity: 'warning', message });
  }
  return { command: 'verify', cases: [], diagnostics, details: { server: version, removed } };
}

/** A run that sent nothing has shown nothing. */
function skipErrors(cases: readonly TestCase[], { failOnSkip }: VerifyOptions): Diagnostic[] {
  const skipped = countOf(cases, 'skipped');
  if (skipped === 0 || (!failOnSkip && skipped < cases.length)) return [];
  return [{ id: 'skipped', severity: 'error', message: `${skipped} of ${cases.length} fixtures could not be sent` }];
}
