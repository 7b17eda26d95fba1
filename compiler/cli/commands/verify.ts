import { Option, type Command } from 'commander';
import { loadProject } from '../../commands/build/project.js';
import { connect, type Connection } from '../../tools/cluster/connection/index.js';
import { requireBinaries, startServer } from '../../tools/cluster/server/index.js';
import { OBSTRUCTING_PLUGINS, verify, type Verification } from '../../tools/cluster/verify/index.js';
import { InputError, type Diagnostic } from '../../base/diagnostics/diagnostic.js';
import { printable } from '../../base/diagnostics/render.js';
import { rulesOf, type CompiledPolicy } from '../../targets/compiled.js';
import { describeOutcome, outcomeOf, sameOutcome } from '../../analysis/prove/outcome.js';
import type { ReportFormat, TestCase } from '../../base/reports/index.js';
import { countOf } from '../../base/reports/report.js';
import { interruptibly } from '../interrupt.js';
import type { CommonOptions } from '../options.js';
import { policiesNamed } from '../../commands/policy-names.js';
import { startProgress } from '../progress.js';
import { reportOption, runReported } from '../report.js';
import { painterFor, printDiagnostics, printResult } from '../terminal.js';

interface Options extends CommonOptions {
  readonly serverBin?: string;
  readonly writeToContext?: string;
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly failOnSkip?: boolean;
  readonly output: 'text' | ReportFormat;
}

interface Result {
  readonly diagnostics: readonly Diagnostic[];
  readonly cases: readonly TestCase[];
  readonly details: { readonly server: string };
}

type Server = (signal: AbortSignal) => Promise<{ connection: Connection; stop?: () => Promise<void> }>;

export function define(command: Command): void {
  command
    .argument('[policies...]', 'only the policies of these names')
    .option('--server-bin <directory>', 'where kube-apiserver and etcd are (default: KUBEBUILDER_ASSETS, then PATH)')
    .addOption(
      new Option(
        '--write-to-context <name>',
        'use this cluster of yours, and write to it, in place of a throwaway server',
      ).conflicts('serverBin'),
    )
    .option('--kubeconfig <file>', 'the kubeconfig that has that context (default: KUBECONFIG or ~/.kube/config)')
    .addOption(new Option('--context <name>').hideHelp())
    .option('--fail-on-skip', 'fail if a fixture cannot be sent')
    .addOption(reportOption())
    .action((names: string[], options: Options) =>
      runReported('verify', options.output, () => run(names, options), printText),
    );
}

async function run(names: readonly string[], options: Options): Promise<Result> {
  const open = serverFor(options);
  const project = await loadProject({ kubernetes: options.kubernetes });
  const policies = policiesNamed(project.policies, names);
  const fixtures = [...project.fixtureFiles.read(policies).values()].flatMap((each) => each.fixtures);
  if (fixtures.length === 0) throw new InputError({ id: 'no-fixtures', message: 'there is no fixture to send' });

  const { version, results } = await interruptibly(async (signal) => {
    const progress = startProgress();
    const onProgress = (text: string): void => progress.update(text);
    const warn = (diagnostic: Diagnostic): void => {
      progress.stop();
      printDiagnostics([diagnostic]);
    };
    onProgress('waiting for the API server');
    const { connection, stop } = await open(signal).finally(() => progress.stop());
    try {
      return await verify({
        connection,
        isThrowaway: stop !== undefined,
        policies,
        fixtures,
        signal,
        onProgress,
        warn,
      });
    } finally {
      progress.stop();
      await stop?.();
    }
  });
  const cases = results.map((result) => caseOf(result, policies));
  return { cases, diagnostics: skipErrors(cases, options), details: { server: version } };
}

/** Settled before the policies are compiled, so that a mistake in the flags shows at once. */
function serverFor({ serverBin, writeToContext, kubeconfig, context }: Options): Server {
  if (context !== undefined || (kubeconfig !== undefined && writeToContext === undefined)) {
    throw new InputError({
      id: 'needs-consent',
      message: 'verify writes CRDs, RBAC, policies and objects to the server that it uses',
      help: `to let it do so in your cluster, give \`--write-to-context ${context ?? 'NAME'}\` in place of \`--context\``,
    });
  }
  if (writeToContext === '')
    throw new InputError({ id: 'needs-consent', message: '`--write-to-context` needs the name of a context' });
  if (writeToContext) return async () => ({ connection: await connect({ kubeconfig, context: writeToContext }) });
  const binaries = requireBinaries(serverBin);
  return (signal) => startServer({ binaries, disablePlugins: OBSTRUCTING_PLUGINS, signal });
}

function caseOf(result: Verification, policies: readonly CompiledPolicy[]): TestCase {
  const { fixture } = result;
  const policy = policies.find(({ definition }) => definition.name === fixture.policy)!;
  const about = { suite: fixture.policy, name: fixture.name };
  if ('skipped' in result) return { ...about, status: 'skipped', span: fixture.span(), reason: result.skipped };
  if ('policyRefused' in result) {
    const message = `the server refuses the policy ${fixture.policy}: ${result.policyRefused}`;
    return {
      ...about,
      status: 'failed',
      diagnostics: [{ id: 'policy-refused', severity: 'error', message, span: policy.source }],
    };
  }
  if (result.differences.length > 0) {
    const message = `${fixture.policy}: the server and vapc disagree on "${fixture.name}"`;
    const [span, notes] = [fixture.span(), result.differences.map((line) => ({ message: line }))];
    return {
      ...about,
      status: 'failed',
      span,
      diagnostics: [{ id: 'server-disagrees', severity: 'error', message, span, notes }],
    };
  }
  const { expected } = fixture;
  const outcome = outcomeOf(
    result.trace.policies[0]!,
    rulesOf(policy).map(({ name }) => name),
  );
  if (expected.unnamed ? outcome.verdict === 'fail' : sameOutcome(outcome, expected))
    return { ...about, status: 'passed' };
  const drift: Diagnostic = {
    id: 'verified-otherwise',
    severity: 'warning',
    message: `${fixture.policy}: the server and vapc agree on "${fixture.name}", but not as the fixture expects`,
    span: fixture.span(),
    notes: [{ message: `as sent: ${describeOutcome(outcome)}` }],
    help: 'if `vapc test` passes, the cause is the dry run, the rights that the request needs, or a field that this server drops or sets',
  };
  return { ...about, status: 'passed', diagnostics: [drift] };
}

/** A run that sent nothing has shown nothing. */
function skipErrors(cases: readonly TestCase[], { failOnSkip }: Options): Diagnostic[] {
  const skipped = countOf(cases, 'skipped');
  if (skipped === 0 || (!failOnSkip && skipped < cases.length)) return [];
  return [{ id: 'skipped', severity: 'error', message: `${skipped} of ${cases.length} fixtures could not be sent` }];
}

function printText({ cases, diagnostics, details }: Result): void {
  const paint = painterFor(process.stdout);
  const all = [...cases.flatMap((each) => each.diagnostics ?? []), ...diagnostics];
  printDiagnostics([...new Map(all.map((each) => [JSON.stringify(each), each])).values()]);
  for (const { suite, name, status, reason } of cases.filter((each) => each.status !== 'passed')) {
    const word = paint(status === 'failed' ? 'red' : 'yellow', status.padEnd(7));
    printResult(`${word} ${printable(`${suite}: ${name}${reason ? `\n        ${reason}` : ''}`)}`);
  }
  const [passed, failed, skipped] = (['passed', 'failed', 'skipped'] as const).map((status) => countOf(cases, status));
  printResult(`${passed} agree, ${failed} failed, ${skipped} skipped, on Kubernetes ${printable(details.server)}`);
}
