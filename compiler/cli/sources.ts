/** What `audit` and `record` share: where requests come from, and the cluster that they are judged in. */
import { InvalidArgumentError, type Command } from 'commander';
import { Cluster } from '../k8s/admission/cluster.js';
import type { AdmissionRequest } from '../k8s/admission/review.js';
import { connect } from '../tools/cluster/connection/index.js';
import { isApiObject } from '../tools/cluster/objects.js';
import { LiveCluster } from '../tools/cluster/sources/live.js';
import { InputError, type Diagnostic } from '../base/diagnostics/diagnostic.js';
import { identityOf } from '../analysis/fixtures/identity.js';
import { documentOf, type Document } from '../base/input/document.js';
import { readDocuments } from '../base/input/read.js';
import { clusterDocumentsOf, declaredResourcesOf, type PolicySet } from '../analysis/project/policy-set.js';
import { addClusterOptions, type ClusterOptions } from './cluster-options.js';
import type { CommonOptions } from './options.js';
import { printDiagnostics } from './terminal.js';

export interface SourceOptions extends ClusterOptions, CommonOptions {
  readonly auditLog?: readonly string[];
  readonly cluster?: readonly string[];
  readonly namespace?: string;
  readonly as?: string;
}

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
export const warn = (diagnostic: Diagnostic): void => printDiagnostics([diagnostic]);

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

export function checkSources(paths: readonly string[], { auditLog = [], cluster = [] }: SourceOptions): void {
  if ([...paths, ...auditLog, ...cluster].filter((path) => path === '-').length > 1) {
    throw new InputError({ id: 'usage', message: 'standard input can be read only once, but `-` is given twice' });
  }
}

export function userOf({ as = 'someone' }: SourceOptions): AdmissionRequest['userInfo'] {
  return identityOf(documentOf(as, { file: '--as' }));
}

/** Files are judged with no cluster's help, unless a flag names one. */
export async function liveClusterFor(options: SourceOptions, isSource: boolean): Promise<LiveCluster | undefined> {
  const isWanted = isSource || options.kubeconfig !== undefined || options.context !== undefined;
  return isWanted ? LiveCluster.open(await connect(options)) : undefined;
}

/** A later source replaces an earlier: the live cluster, the policies' own objects, the manifests, `--cluster`. */
export async function surroundingsOf(
  set: PolicySet,
  live: LiveCluster | undefined,
  manifests: readonly Document[],
  options: SourceOptions,
): Promise<Cluster> {
  const running =
    (await live?.surroundings(
      set.policies.map(({ manifest }) => manifest),
      options.namespace,
    )) ?? [];
  const given = [
    ...manifests.filter(({ value }) => isApiObject(value)),
    ...readDocuments(options.cluster ?? [], { warn }),
  ];
  const declared = [...declaredResourcesOf(set), ...(live?.served ?? [])];
  return new Cluster([...running, ...clusterDocumentsOf(set, given)], set.kubernetes, declared);
}
