/** `vapc audit` as a function. */
import {
  displayPath,
  InputError,
  NOT_APPLIED,
  orSkipped,
  reportData,
  type Diagnostic,
  type DocumentGroup,
  type ReadOptions,
  type ReportData,
} from '#base';
import { apiVersionOf, type AnyBindingManifest, type AnyPolicyManifest, type KubernetesVersion } from '#k8s/api';
import { splitApiVersion } from '#k8s/admission';
import {
  derivedRolesWarnings,
  everyPolicyOf,
  fieldCheckOf,
  loadPolicySetToRun,
  policySetOf,
  type FieldCheck,
  type LoadedGroup,
  type PolicySet,
} from '#analysis/project';
import {
  Auditor,
  concernsGroup,
  covers,
  creationOf,
  fullName,
  NOT_RENDERED,
  readAuditLog,
  readManifests,
  reportOf,
  resourcesToAudit,
  servedOf,
  sightingOf,
  type ApiObject,
  type AuditDetails,
  type AuditReport,
  type Doubt,
  type LiveCluster,
} from '#tools/cluster';
import {
  checkSources,
  liveClusterFor,
  liveRelease,
  surroundingsOf,
  userOf,
  type RequestSourceOptions,
  type RequestSurroundings,
} from './cluster/sources.js';
import { namedRelease } from './release.js';
import type { Project } from './build/project.js';

export interface AuditOptions extends RequestSourceOptions {
  /** Files or directories of manifests. With neither these nor `auditLog`, the live cluster is audited. */
  readonly paths?: readonly string[];
  /** Manifests or TypeScript policies. The default is the project's. */
  readonly policies?: readonly string[];
  /** Makes it an error that something could not be judged for lack of facts. */
  readonly strict?: boolean;
}

export type AuditData = ReportData & AuditDetails;

/** What the steps of one audit share. */
interface AuditRun extends RequestSurroundings {
  readonly set: PolicySet;
  readonly auditor: Auditor;
  readonly fields: FieldCheck;
  readonly options: AuditOptions;
}

/** What the policies would refuse. `complete` is false if an input could not be read or listed. */
export async function audit(options: AuditOptions = {}): Promise<AuditData> {
  return reportData(await auditReport(options));
}

export async function auditReport(options: AuditOptions): Promise<AuditReport> {
  const { paths = [], auditLog, namespace } = options;
  if (paths.length > 0 && auditLog)
    throw new InputError({ id: 'usage', message: 'give either manifests or --audit-log' });
  checkSources([...paths, ...(options.policies ?? [])], options);

  const gaps: Diagnostic[] = [];
  const reading: ReadOptions = {
    warn: (warning) =>
      [NOT_APPLIED, NOT_RENDERED].includes(warning.id) ? gaps.push(warning) : options.onWarning?.(warning),
    onUnreadable: (error) => gaps.push(...error.diagnostics),
  };
  const groups = readManifests(paths, reading);
  const manifests = groups.flatMap(({ documents }) => documents);
  // A failed `helm template` leaves an empty pipe, which must not pass for a clean audit.
  if (paths.length > 0 && manifests.length === 0) {
    const nothing = { id: 'no-objects' as const, message: `there is no Kubernetes object in ${paths.join(', ')}` };
    throw new InputError(gaps.some(({ severity }) => severity === 'error') ? gaps : [nothing, ...gaps]);
  }

  const isLive = paths.length === 0 && auditLog === undefined;
  const project = options.policies ? undefined : await (await import('./build/project.js')).loadProject(options);
  const live = await liveClusterFor(options, isLive);
  const ofServer = await liveRelease(live, options);
  const set = project
    ? policySetOfProject(project, live !== undefined, ofServer)
    : await loadPolicySetToRun(options.policies ?? [], {
        kubernetes: ofServer ?? namedRelease(options),
        root: options.root,
        warn: reading.warn,
      });
  if (isLive && namespace !== undefined) await live?.requireNamespace(namespace);
  const surroundings = await surroundingsOf(set, live, manifests, options, reading);
  const auditor = new Auditor(set, surroundings.cluster, live !== undefined);
  const run = { ...surroundings, set, options, auditor, fields: fieldCheckOf(set, surroundings.known) };

  if (auditLog) await auditRequests(auditLog, run, gaps);
  else if (isLive && live) await auditLive(live, run);
  else for (const group of groups) auditManifests(group, run, reading);
  if (live) gaps.push(...live.gaps, ...unanswered(live, set, isLive));
  return reportOf(run.auditor, {
    unit: auditLog ? 'request' : 'object',
    gaps,
    remarks: [
      ...[set.mutating, set].flatMap(unbound),
      ...run.fields.warnings,
      ...(live ? [] : derivedRolesWarnings(set)),
    ],
    strict: options.strict,
  });
}

/** Where no real cluster is asked, a project brings the cluster objects that all its fixtures share. */
function policySetOfProject(project: Project, hasCluster: boolean, kubernetes?: KubernetesVersion): PolicySet {
  const set = policySetOf(project.policies, [], { kubernetes });
  return hasCluster ? set : { ...set, objects: project.fixtureFiles.sharedCluster() };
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
): Promise<void> {
  const { namespace, onProgress } = options;
  const onUnreadable = (error: InputError): void => void gaps.push(...error.diagnostics);
  for await (const sighting of readAuditLog(logs, cluster, { onUnreadable })) {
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

function unbound({ policies, bindings }: LoadedGroup<AnyPolicyManifest, AnyBindingManifest>): Diagnostic[] {
  return policies
    .filter(({ manifest }) => bindings.every((binding) => binding.manifest.spec.policyName !== manifest.metadata.name))
    .map((policy) => ({
      id: 'unbound',
      severity: 'warning',
      message: `the policy ${policy.manifest.metadata.name} has no binding, and so ${policy.manifest.kind === 'MutatingAdmissionPolicy' ? 'changes' : 'refuses'} nothing`,
      span: policy.span(),
    }));
}
