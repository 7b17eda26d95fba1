import type { Command } from 'commander';
import { Admission } from '../../targets/admission.js';
import { splitApiVersion } from '../../k8s/admission/group-version.js';
import { Auditor } from '../../tools/cluster/audit/auditor.js';
import { concernsGroup, resourcesToAudit } from '../../tools/cluster/audit/scope.js';
import { readAuditLog } from '../../tools/cluster/sources/audit-log.js';
import { fullName, servedOf, type LiveCluster } from '../../tools/cluster/sources/live.js';
import { manifestsAmong, sightingsOf } from '../../tools/cluster/sources/manifests.js';
import { creationOf } from '../../tools/cluster/sources/sighting.js';
import { InputError, type Diagnostic } from '../../base/diagnostics/diagnostic.js';
import { readDocuments } from '../../base/input/read.js';
import { loadPolicySet, policySetOf, type PolicySet } from '../../analysis/project/policy-set.js';
import type { ReportFormat } from '../../base/reports/index.js';
import { auditReport, printAudit, type AuditReport } from '../audit-report.js';
import { startProgress, type Progress } from '../progress.js';
import { reportOption, runReported } from '../report.js';
import { addSourceOptions, checkSources, collect, liveClusterFor, surroundingsOf, userOf, warn } from '../sources.js';
import type { SourceOptions } from '../sources.js';

interface Options extends SourceOptions {
  readonly policies?: readonly string[];
  readonly output: 'text' | ReportFormat;
}

export function define(command: Command): void {
  command
    .argument('[paths...]', 'files or directories of manifests; - is stdin (default: the live cluster)')
    .option('-p, --policies <path>', "manifests or TypeScript policies (repeatable; default: the project's)", collect);
  addSourceOptions(command)
    .addOption(reportOption())
    .action(async (paths: string[], options: Options) => {
      if (paths.length > 0 && options.auditLog) command.error('error: give either manifests or --audit-log');
      let isComplete = true;
      const work = async (): Promise<AuditReport> => {
        const report = await audit(paths, options);
        isComplete = report.gaps.every(({ severity }) => severity !== 'error');
        return report;
      };
      await runReported('audit', options.output, work, printAudit);
      if (!isComplete) process.exitCode = 2;
    });
}

async function audit(paths: readonly string[], options: Options): Promise<AuditReport> {
  checkSources([...paths, ...(options.policies ?? [])], options);
  const user = userOf(options);
  const manifests = manifestsAmong(readDocuments(paths, { warn }), warn);
  // A failed `helm template` leaves an empty pipe, which must not pass for a clean audit.
  if (paths.length > 0 && manifests.length === 0) {
    throw new InputError({ id: 'no-objects', message: `there is no Kubernetes object in ${paths.join(', ')}` });
  }
  const set = await policiesOf(options);
  const isLive = paths.length === 0 && options.auditLog === undefined;
  const progress = startProgress();
  try {
    const live = await liveClusterFor(options, isLive);
    const cluster = await surroundingsOf(set, live, manifests, options);
    const [policies, bindings] = [set.policies.map((each) => each.manifest), set.bindings.map((each) => each.manifest)];
    const auditor = new Auditor(set, new Admission({ policies, bindings, cluster }));

    for (const sighting of sightingsOf(manifests, cluster, options.namespace ?? 'default', warn))
      auditor.checkObject(sighting, user);
    for await (const sighting of readAuditLog(options.auditLog ?? [], cluster)) {
      if (options.namespace === undefined || sighting.request.namespace === options.namespace)
        auditor.checkRequest(sighting);
      progress.update(`${auditor.checked} requests`);
    }
    const unanswered = isLive && live ? await auditLive(live, set, auditor, options, progress) : [];
    return auditReport(auditor, options.auditLog ? 'request' : 'object', [
      ...(live?.gaps ?? []),
      ...unanswered,
      ...unbound(set),
    ]);
  } finally {
    progress.stop();
  }
}

async function policiesOf({ policies, kubernetes }: Options): Promise<PolicySet> {
  if (policies) return loadPolicySet(policies, { kubernetes, warn });
  const { loadProject } = await import('../../commands/build/project.js');
  return policySetOf((await loadProject({ kubernetes })).policies);
}

/** Returns a warning for each API group that concerns the policies and did not answer. */
async function auditLive(
  live: LiveCluster,
  set: PolicySet,
  auditor: Auditor,
  options: Options,
  progress: Progress,
): Promise<Diagnostic[]> {
  const policies = set.policies.map(({ manifest }) => manifest);
  const user = userOf(options);
  for (const [resource, names] of resourcesToAudit(live.resources, policies)) {
    if (options.namespace !== undefined && !resource.namespaced) continue;
    progress.update(`${auditor.checked} objects; listing ${fullName(resource)}`);
    for await (const object of live.list(resource, options.namespace)) {
      auditor.checkObject({ request: creationOf(object, servedOf(resource)) }, user, names);
      progress.update(`${auditor.checked} objects; listing ${fullName(resource)}`);
    }
  }
  return live.unavailable
    .filter((apiVersion) => concernsGroup(policies, splitApiVersion(apiVersion).group))
    .map((apiVersion) => ({
      id: 'unlisted',
      severity: 'warning',
      message: `${apiVersion} did not answer, so its objects are left out`,
    }));
}

function unbound({ policies, bindings }: PolicySet): Diagnostic[] {
  return policies
    .filter(({ manifest }) => bindings.every((binding) => binding.manifest.spec.policyName !== manifest.metadata.name))
    .map((policy) => ({
      id: 'unbound',
      severity: 'warning',
      message: `the policy ${policy.manifest.metadata.name} has no binding, and so refuses nothing`,
      span: policy.span(),
    }));
}
