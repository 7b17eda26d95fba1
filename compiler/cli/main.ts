import { causeOf, installedVersion, VapcError } from '#base';
import { Command, CommanderError } from './commander.js';
import { kubernetesOption } from './options.js';
import { watchForStrays } from './stray.js';
import { printDiagnostics } from './terminal.js';

/** Each has a file in commands/, which is loaded only when the command is named. */
const COMMANDS: Readonly<Record<string, string>> = {
  init: 'start a project',
  build: 'compile and test the policies, then write their manifests',
  test: 'compile and test the policies',
  compile: 'print the manifests of policy files, without testing them',
  lint: 'report static findings on policies',
  replay: 'admit AdmissionReviews as the API server would',
  explain: 'show why a request is admitted or denied',
  eval: "evaluate expressions in Kubernetes' CEL",
  diff: 'find requests that two versions of the policies decide differently',
  types: 'generate TypeScript types from CRDs',
  import: 'turn ValidatingAdmissionPolicy YAML into TypeScript',
  record: 'turn real objects and requests into fixtures',
  verify: 'send the fixtures to a real API server, and compare',
  audit: 'list existing objects and past requests that the policies would refuse',
  docs: 'print a Markdown catalogue of the policies, for application teams',
  status: 'compare a cluster with the emitted manifests',
};

interface CommandModule {
  /** Adds the command's arguments, options and action. */
  readonly define: (command: Command) => void;
}

export async function main(args: readonly string[]): Promise<void> {
  const markAsDone = watchForStrays();
  // A reader such as `head` may stop early, which is no failure.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    markAsDone();
    process.exit(error.code === 'EPIPE' ? process.exitCode : report(error));
  });
  try {
    await (await program(args)).parseAsync(args, { from: 'user' });
  } catch (error) {
    process.exitCode = report(error);
  }
  markAsDone();
}

async function program(args: readonly string[]): Promise<Command> {
  const vapc = new Command('vapc')
    .description('Compiles TypeScript admission rules and mutations to tested Kubernetes admission policies.')
    .version(installedVersion())
    .showHelpAfterError('(add --help for usage)')
    .exitOverride();
  const named = args[0] === 'help' ? args[1] : args[0];
  for (const [name, summary] of Object.entries(COMMANDS)) {
    const command = vapc.command(name).description(summary);
    if (name !== named) continue;
    const { define } = (await import(`./commands/${name}.js`)) as CommandModule;
    define(command);
    command.addOption(kubernetesOption());
  }
  return vapc;
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (error instanceof VapcError) {
    printDiagnostics(error.diagnostics);
    return error.exitCode;
  }
  if (process.env['VAPC_DEBUG']) throw error;
  const help = 'this is a fault in vapc; set VAPC_DEBUG=1 to see where it arose';
  printDiagnostics([{ id: 'internal', severity: 'error', message: causeOf(error), help }]);
  return 2;
}
