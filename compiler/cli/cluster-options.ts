import { InvalidArgumentError, type Command } from './commander.js';
import { collect } from './options.js';

export interface ClusterOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
}

export function addClusterOptions(command: Command): Command {
  return command
    .option('--kubeconfig <file>', 'the kubeconfig to use (default: KUBECONFIG, ~/.kube/config, or in-cluster)')
    .option('--context <name>', "the kubeconfig's context to use (default: its current one)");
}

/** The flags that `audit` and `record` share. */
export function addSourceOptions(command: Command): Command {
  return addClusterOptions(command)
    .option('--audit-log <file>', "an API server's audit log; - is stdin (repeatable)", collect)
    .option('-c, --cluster <path>', "the cluster's Namespaces, params, RBAC and CRDs (repeatable)", collect)
    .option('-n, --namespace <name>', 'the namespace to read, or for manifests that name none', namespaceName)
    .option('--as <who>', 'who asks, as in a fixture: `serviceaccount shop/ci` (default: a user with no rights)');
}

function namespaceName(text: string): string {
  if (text === '') throw new InvalidArgumentError('Give the name of a namespace.');
  return text;
}
