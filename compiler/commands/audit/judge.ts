/** Audits one cluster, or one set of files: opens the sources, and puts what they hold to the policies. */
import {
  displayPath,
  InputError,
  NOT_APPLIED,
  orSkipped,
  type Diagnostic,
  type DocumentGroup,
  type ReadOptions,
} from '#base';
import { apiVersionOf, type AnyBindingManifest, type AnyPolicyManifest } from '#k8s/api';
import { splitApiVersion } from '#k8s/admission';
import { derivedRolesWarnings, everyPolicyOf, type LoadedGroup, type PolicySet } from '#analysis/project';
import {
  Auditor,
  concernsGroup,
  covers,
  creationOf,
  fullName,
  NOT_RENDERED,
  readAuditLog,
  reportOf,
  resourcesToAudit,
  servedOf,
  sightingOf,
  type ApiObject,
  type AuditReport,
  type Doubt,
  type LiveCluster,
  type PassedOver,
} from '#tools/cluster';
import type { ContextRun } from '../cluster/contexts.js';
import {
  liveClusterFor,
  openSurroundings,
  userOf,
  type RequestSourceOptions,
  type OpenSurroundings,
} from '../cluster/sources.js';
import type { PolicyChooser } from './policies.js';

export interface JudgingOptions extends Omit<RequestSourceOptions, 'context'>, ContextRun {
  readonly strict?: boolean;
  /** Whether to keep the result of every rule on every object, and not only the findings. */
  readonly keepsResults?: boolean;
}

/** What is read once, however many clusters it is judged for. */
export interface AuditInput {
  /** Undefined if no manifests are audited. */
  readonly groups?: readonly DocumentGroup[];
  /** What of them could not be read or rendered. */
  readonly gaps: readonly Diagnostic[];
  readonly policiesFor: PolicyChooser;
}

/** What the steps of one audit share. */
interface AuditRun extends OpenSurroundings {
  readonly auditor: Auditor;
  readonly options: JudgingOptions;
}

/** Reading that goes on past a bad file, and adds to `gaps` whatever it had to leave out. */
export function readingInto(gaps: Diagnostic[], onWarning: JudgingOptions['onWarning']): ReadOptions {
  return {
    warn: (warning) => ([NOT_APPLIED, NOT_RENDERED].includes(warning.id) ? gaps.push(warning) : onWarning?.(warning)),
    onUnreadable: (error) => gaps.push(...error.diagnostics),
  };
}

export async function judge(input: AuditInput, options: JudgingOptions): Promise<AuditReport> {
  const { auditLog, namespace, environment } = options;
  const { groups = [] } = input;
  const gaps = [...input.gaps];
  const reading = readingInto(gaps, options.onWarning);

  const isLive = input.groups === undefined && auditLog === undefined;
  const live = await liveClusterFor(options, isLive);
  if (isLive && namespace !== undefined) await live?.requireNamespace(namespace);
  const surroundings = await openSurroundings(options, {
    live,
    manifests: groups.flatMap(({ documents }) => documents),
    reading,
    async policiesFor(kubernetes) {
      const chosen = await input.policiesFor({ environment, kubernetes, hasCluster: live !== undefined });
      for (const warning of chosen.warnings) reading.warn?.(warning);
      return chosen.set;
    },
  });
  const { set } = surroundings;
  const auditor = new Auditor(set, surroundings.cluster, live !== undefined, options.keepsResults);
  const run = { ...surroundings, options, auditor };

  const passedOver = auditLog && (await auditRequests(auditLog, run, gaps));
  if (isLive && live) await auditLive(live, run);
  else for (const group of groups) auditManifests(group, run, reading);
  if (live) gaps.push(...live.gaps, ...unanswered(live, set, isLive));
  const report = reportOf(auditor, {
    unit: auditLog ? 'request' : 'object',
    environment,
    passedOver,
    gaps,
    remarks: [
      ...[set.mutating, set].flatMap((group) => unbound(group, environment)),
      ...run.fields.warnings,
      ...run.replacedParams,
      ...(live ? [] : derivedRolesWarnings(set)),
    ],
    strict: options.strict,
  });
  return isLive && namespace === undefined ? { ...report, namespaces: namespacesOf(run) } : report;
}

/** One with no `uid` comes from `--cluster`, and nothing can be created in one that is being deleted. */
function namespacesOf({ cluster }: AuditRun): string[] {
  const all = cluster.objectsOf('v1', 'Namespace') as readonly ApiObject[];
  return all.flatMap(({ metadata }) => (metadata['uid'] && !metadata['deletionTimestamp'] ? metadata.name : []));
}

function auditManifests({ documents, kustomization: file }: DocumentGroup, run: AuditRun, reading: ReadOptions): void {
  const { auditor, options } = run;
  const cluster = file === undefined ? run.cluster : run.preferring(documents);
  const check = { user: userOf(options), kustomization: file && displayPath(file) };
  auditor.enter(cluster);
  for (const document of documents) {
    run.fields.checkWritten(document.value, (path) => document.span(path, 'key'));
    for (const sighting of orSkipped(reading, () => [sightingOf(document, cluster, options.namespace ?? 'default')]))
      auditor.checkObject(sighting, { ...check, doubts: doubtsOfKind(document.value as ApiObject, run) });
  }
}

function doubtsOfKind({ apiVersion, kind }: ApiObject, { known, cluster, set }: AuditRun): Doubt[] {
  if (known.byKind(apiVersion, kind)) return [];
  const { group, plural, scope } = cluster.catalogue.byKind(apiVersion, kind)!;
  // A CRD's group has a dot. So `app/v1` is a slip for the kind's own group, and `extensions/v1beta1` is out of date.
  const meant = known.resources.filter(
    (each) => each.kind === kind && !each.subresource && (each.group === group || !group.includes('.')),
  );
  const groups = [group, ...meant.map((each) => each.group)];
  if (!groups.some((each) => concernsGroup(everyPolicyOf(set), each))) return [];
  const cause = `the kind ${kind} of ${apiVersion} is unknown, so it is taken to be \`${plural}\`, of scope ${scope}, with no defaults`;
  const help =
    meant.length > 0
      ? `check \`apiVersion\`: ${kind} is known in ${meant.map(apiVersionOf).join(' and ')}`
      : 'check the spelling of `kind`, or give its CRD with --cluster';
  return [{ reason: 'unknown-kind', cause, help }];
}

async function auditRequests(
  logs: readonly string[],
  { auditor, cluster, options, fields }: AuditRun,
  gaps: Diagnostic[],
): Promise<PassedOver> {
  const { namespace, onProgress } = options;
  const onUnreadable = (error: InputError): void => void gaps.push(...error.diagnostics);
  const warn = (warning: Diagnostic): void => void gaps.push(warning);
  const passedOver = { denied: 0, failed: 0, noWrite: 0 };
  for await (const sighting of readAuditLog(logs, cluster, { onUnreadable, warn, passedOver })) {
    if (namespace === undefined || sighting.request.namespace === namespace) {
      if (sighting.sent) fields.checkWritten(sighting.sent, () => sighting.span?.());
      else fields.checkServed(sighting.request.object, () => sighting.span?.());
      auditor.checkRequest(sighting);
    }
    onProgress?.(`${auditor.tally.checked} requests`);
  }
  if (namespace !== undefined && auditor.tally.checked === 0 && !cluster.hasNamespace(namespace))
    throw new InputError([
      ...gaps,
      { id: 'unknown-namespace', message: `the log has no request in a namespace \`${namespace}\`` },
    ]);
  return passedOver;
}

async function auditLive(live: LiveCluster, { set, auditor, options, fields }: AuditRun): Promise<void> {
  const policies = everyPolicyOf(set);
  const user = userOf(options);
  for (const [resource, only] of resourcesToAudit(live.resources, policies, set.kubernetes)) {
    if (options.namespace !== undefined && !resource.namespaced) continue;
    const showProgress = (): void =>
      options.onProgress?.(`${auditor.tally.checked} objects; listing ${fullName(resource)}`);
    showProgress();
    const severity = policies.some((policy) => covers(policy, resource)) ? 'error' : 'warning';
    for await (const object of live.list(resource, options.namespace, severity)) {
      fields.checkServed(object, () => undefined);
      auditor.checkObject({ request: creationOf(object, servedOf(resource)) }, { user, only });
      showProgress();
    }
  }
}

/** An error for each API group that did not answer, and that holds params or objects to audit. */
function unanswered({ unavailable }: LiveCluster, set: PolicySet, isAudited: boolean): Diagnostic[] {
  const policies = everyPolicyOf(set);
  return unavailable
    .filter(
      (apiVersion) =>
        (isAudited && concernsGroup(policies, splitApiVersion(apiVersion).group)) ||
        policies.some(({ spec }) => spec.paramKind?.apiVersion === apiVersion),
    )
    .map((apiVersion) => ({
      id: 'unlisted',
      severity: 'error',
      message: `${apiVersion} did not answer, so its objects are left out`,
    }));
}

function unbound(
  { policies, bindings }: LoadedGroup<AnyPolicyManifest, AnyBindingManifest>,
  environment: string | undefined,
): Diagnostic[] {
  const where = environment === undefined ? '' : ` in environment ${environment}`;
  return policies
    .filter(({ manifest }) => bindings.every((binding) => binding.manifest.spec.policyName !== manifest.metadata.name))
    .map((policy) => ({
      id: 'unbound',
      severity: 'warning',
      message: `the policy ${policy.manifest.metadata.name} has no binding${where}, and so ${policy.manifest.kind === 'MutatingAdmissionPolicy' ? 'changes' : 'refuses'} nothing`,
      span: policy.span(),
    }));
}
