import { InvalidArgumentError, Option, type Command } from './commander.js';
import { collect } from './options.js';

export interface ClusterOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
}

export function addClusterOptions(command: Command): Command {
  return addKubeconfig(command).option(
    '--context <name>',
    "the kubeconfig's context to use (default: its current one)",
  );
}

/** For a command that can work on several clusters in one run. */
export function addFleetOptions(command: Command): Command {
  return addKubeconfig(command)
    .option('--context <name>', "the kubeconfig's context to use (repeatable; default: its current one)", collect)
    .option('--all-contexts', 'use every context of the kubeconfig')
    .option(
      '-e, --environment <name>',
      'the environment; CONTEXT=NAME gives some contexts their own (repeatable)',
      collect,
    )
    .option('--context-timeout <seconds>', 'how long one cluster may take (default: 600 if there are several)', Number);
}

function addKubeconfig(command: Command): Command {
  return command.option(
    '--kubeconfig <file>',
    'the kubeconfig to use (default: KUBECONFIG, ~/.kube/config, or in-cluster)',
  );
}

/** The flags that `audit`, `record` and `explain` share. */
export function addSourceOptions(command: Command, addClusters = addClusterOptions): Command {
  return addClusters(command)
    .option(
      '--audit-log <path>',
      'an audit log, a folder of them, or an export from EKS, AKS or GKE; - is stdin (repeatable)',
      collect,
    )
    .option('-c, --cluster <path>', "the cluster's Namespaces, params, RBAC and CRDs (repeatable)", collect)
    .option('-n, --namespace <name>', 'the namespace to read, or for manifests that name none', namespaceName)
    .option('--as <who>', 'who asks, as in a fixture: `serviceaccount shop/ci` (default: a user with no rights)');
}

export function auditIdOption(): Option {
  return new Option('--audit-id <id>', "the log's request with this auditID, or whose ID begins so");
}

function namespaceName(text: string): string {
  if (text === '') throw new InvalidArgumentError('Give the name of a namespace.');
  return text;
}
