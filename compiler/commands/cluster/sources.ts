/** What `audit`, `record` and `explain` share: where requests come from, and the cluster that they are judged in. */
import { existsSync } from 'node:fs';
import {
  documentOf,
  InputError,
  orSkipped,
  readDocuments,
  type Diagnostic,
  type Document,
  type JsonObject,
  type ReadOptions,
} from '#base';
import type { KubernetesVersion } from '#k8s/api';
import type { Catalogue, ServedResource } from '#k8s/schema';
import { Cluster, RBAC_GROUP, type AdmissionRequest } from '#k8s/admission';
import {
  clusterDocumentsOf,
  declaredResourcesOf,
  everyPolicyOf,
  fieldCheckOf,
  type FieldCheck,
  type PolicySet,
} from '#analysis/project';
import { identityOf } from '#analysis/fixtures';
import {
  assumedResources,
  connect,
  CRD_TYPE,
  isApiObject,
  LiveCluster,
  PLUGIN_SOURCES,
  type ApiObject,
  type LoggedRequest,
  type RebuiltRequest,
} from '#tools/cluster';
import type { ProjectCommandOptions } from '../options.js';
import { paramsTest, replacedParamsWarnings } from './params.js';

export interface KubeconfigOptions {
  /** The default is KUBECONFIG, `~/.kube/config`, or a Pod's service account. */
  readonly kubeconfig?: string;
  /** The default is the kubeconfig's current context. */
  readonly context?: string;
}

export interface RequestSourceOptions extends KubeconfigOptions, ProjectCommandOptions {
  readonly auditLog?: readonly string[];
  /** Files with the cluster's Namespaces, params, RBAC and CRDs. */
  readonly cluster?: readonly string[];
  /** The one namespace to read, or the one for manifests that name none. */
  readonly namespace?: string;
  /** Who asks, as in a fixture. The default is a user with no rights. */
  readonly as?: string;
}

export function checkSources(paths: readonly string[], { auditLog = [], cluster = [] }: RequestSourceOptions): void {
  if ([...paths, ...auditLog, ...cluster].filter((path) => path === '-').length > 1) {
    throw new InputError({ id: 'usage', message: 'standard input can be read only once, but `-` is given twice' });
  }
}

/** `deployment/web`. A mistyped file name is not taken for a live object, and so does not lead to the cluster. */
export function isObjectReference(source: string): boolean {
  return /^[a-z][\w.-]*\/[^/]+$/i.test(source) && !/\.(ya?ml|jsonl?|log|gz)$/i.test(source) && !existsSync(source);
}

export const DISAGREEMENT_HELP =
  "the policy, its params, the Namespace or the user's rights may have been otherwise then; give the last three with --cluster or --context";

/** Where the log has not shown the object that a request was about, the cluster's stands in. */
export async function rebuiltWith(live: LiveCluster | undefined, logged: LoggedRequest): Promise<RebuiltRequest> {
  const { unseen } = logged;
  return logged.rebuild(unseen && (await live?.find(unseen.resource, unseen)));
}

/** Tells a Namespace, or an object that a binding may take for its params. */
export function namespaceOrParamsTest(set: PolicySet): (object: JsonObject) => boolean {
  const isParams = paramsTest(set);
  return (object) =>
    isApiObject(object) && ((object.apiVersion === 'v1' && object.kind === 'Namespace') || isParams(object));
}

export function userOf({ as = 'someone' }: RequestSourceOptions): AdmissionRequest['userInfo'] {
  return identityOf(documentOf(as, { file: '--as' }));
}

/** Files are judged with no cluster's help, unless an option names one. */
export async function liveClusterFor(
  options: RequestSourceOptions & { readonly signal?: AbortSignal },
  isSource: boolean,
): Promise<LiveCluster | undefined> {
  const { kubeconfig, context, onPluginOutput, signal } = options;
  const isWanted = isSource || kubeconfig !== undefined || context !== undefined;
  return isWanted ? LiveCluster.open(await connect({ kubeconfig, context, onPluginOutput, signal })) : undefined;
}

/** The release of the server, unless an option names another, as it may to try an upgrade. */
export async function liveRelease(
  live: LiveCluster | undefined,
  options: RequestSourceOptions,
): Promise<KubernetesVersion | undefined> {
  return options.kubernetes === undefined ? live?.release(options.onWarning) : undefined;
}

export interface RequestSurroundings {
  readonly cluster: Cluster;
  /** The resources that are known for sure. The cluster also has those that the manifests' kinds suggest. */
  readonly known: Catalogue;
  /** The cluster in which the Namespaces and params among `own`, one overlay's objects, replace their namesakes. */
  preferring(own: readonly Document[]): Cluster;
  /** The cluster with more objects, which give way only to those of `--cluster`. */
  including(more: readonly Document[]): Cluster;
}

export interface OpenSurroundings extends RequestSurroundings {
  readonly set: PolicySet;
  /** Gathers the fields of the objects that the release does not have. */
  readonly fields: FieldCheck;
  /** A warning for each of the policies' own params that replaces a different one of the live cluster. */
  readonly replacedParams: readonly Diagnostic[];
}

export interface SurroundingsSources {
  readonly live: LiveCluster | undefined;
  /** `kubernetes` is the release of the server, if one is asked. */
  policiesFor(kubernetes: KubernetesVersion | undefined): PolicySet | Promise<PolicySet>;
  readonly manifests?: readonly Document[];
  readonly reading: ReadOptions;
  /** Lets the live cluster's params replace the policies' own. */
  readonly prefersLive?: boolean;
}

/** A later source replaces an earlier: the live cluster, the policies' own objects, the manifests, `--cluster`. */
export async function openSurroundings(
  options: RequestSourceOptions,
  sources: SurroundingsSources,
): Promise<OpenSurroundings> {
  const { live, manifests = [], reading, prefersLive } = sources;
  const set = await sources.policiesFor(await liveRelease(live, options));
  const policies = everyPolicyOf(set);
  const running = (await live?.surroundings(policies, options.namespace)) ?? [];
  const given = readDocuments(options.cluster ?? [], { warn: reading.warn, allowsRepeatedKeys: true });

  const kinds = new Set([
    'Namespace',
    ...[CRD_TYPE, ...PLUGIN_SOURCES, ...policies.flatMap(({ spec }) => spec.paramKind ?? [])].map(({ kind }) => kind),
  ]);
  const isRead = ({ value }: Document): boolean =>
    isApiObject(value) && (kinds.has(value.kind) || value.apiVersion.startsWith(`${RBAC_GROUP}/`));
  // A cluster refuses a malformed object, so each is tried alone, and one bad manifest does not end the run.
  const isWellFormed = (document: Document): boolean => orSkipped(reading, () => [new Cluster([document])]).length > 0;
  const read = new Set(manifests.filter(isRead).filter(isWellFormed));

  // The policies' kinds are added last, so that each policy can be judged in the `base` with only its own.
  const declared = declaredResourcesOf(set);
  const clusterOf = (last: readonly Document[], resources: readonly ServedResource[]): Cluster =>
    new Cluster(
      [
        ...(prefersLive ? [] : running),
        ...clusterDocumentsOf(set, [...(prefersLive ? running : []), ...read, ...last, ...given]),
      ],
      set.kubernetes,
      resources,
    ).serving(declared);
  const known = clusterOf([], live?.served ?? []).catalogue;
  const served = [
    ...(live?.served ?? []),
    ...assumedResources(
      manifests.map(({ value }) => value as ApiObject),
      known,
      policies,
    ),
  ];
  const cluster = clusterOf([], served);
  return {
    set,
    fields: fieldCheckOf(set, known),
    replacedParams: prefersLive ? [] : replacedParamsWarnings(set, running, [...read, ...given]),
    cluster,
    known,
    including: (more) => (more.length === 0 ? cluster : clusterOf(more, served)),
    preferring(own) {
      const last = own.filter((document) => read.has(document));
      return last.length === 0 || last.length === read.size ? cluster : clusterOf(last, served);
    },
  };
}
