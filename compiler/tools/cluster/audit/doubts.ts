/** The facts that a verdict depended on and that the audit did not have. An object with a doubt has not passed. */
import { valueAt } from '#base';
import type { MatchResources } from '#k8s/api';
import {
  labelsOf,
  NAMESPACE_NAME_LABEL,
  selectorOf,
  selects,
  type AdmissionRequest,
  type Cluster,
} from '#k8s/admission';
import type { MutatingPolicyTrace, PolicyEvaluation, PolicyTrace } from '#targets';
import { CRD_TYPE, isNamespace } from '../objects.js';
import { wordsOf } from '../sources/inputs.js';
import type { Sighting } from '../sources/sighting.js';

/** Each reason, as the summary words it after a count. */
export const DOUBT_REASONS = {
  'unknown-namespace': 'in an unknown namespace',
  'unknown-params': 'for which params are missing',
  'unknown-kind': 'of an unknown kind',
  'unknown-class': 'with an unknown class',
  'unknown-conversion': 'that a webhook converts',
  'unknown-controller': 'with an unknown controller',
  'log-lacks-object': 'whose object the log lacks',
  'log-lacks-groups': "whose user's groups the log lacks",
  'log-lacks-old-object': 'whose earlier state the log lacks',
} as const;

export interface Doubt {
  readonly reason: keyof typeof DOUBT_REASONS;
  /** What is not known. Objects with the same cause share one warning. */
  readonly cause: string;
  readonly help?: string;
}

const GIVE_IT = 'give it with --cluster, or read it from a cluster with --context';

/** `isLive` says that the cluster's objects were listed, so that one which is not among them does not exist. */
export function doubtsIn(
  trace: PolicyTrace | MutatingPolicyTrace,
  sighting: Sighting,
  cluster: Cluster,
  isLive: boolean,
): Doubt[] {
  const { request, unknown = [] } = sighting;
  const doubts: Doubt[] = [];
  const { namespace } = request;
  const isInNamespace = namespace && !isNamespace(request.object ?? request.oldObject ?? {});
  if (isInNamespace && !cluster.hasNamespace(namespace) && dependsOnNamespace(trace, request)) {
    const cause = `a policy depends on the Namespace ${namespace}, which is unknown`;
    doubts.push({ reason: 'unknown-namespace', cause, help: GIVE_IT });
  }

  const evaluations = trace.bindings.flatMap((binding): readonly PolicyEvaluation[] => binding.evaluations);
  if (
    sighting.lacksGroups &&
    evaluations.length > 0 &&
    ['groups', 'authorizer'].some((word) => wordsOf(trace.policy).has(word))
  )
    doubts.push({
      reason: 'log-lacks-groups',
      cause: "a policy may depend on the user's groups, which the log does not name",
    });
  const converted = evaluations.find(({ inputs }) => inputs.object?.['apiVersion'] !== request.object?.['apiVersion']);
  if (converted && hasConversionWebhook(request, cluster)) {
    const cause = `a webhook converts ${request.kind.kind} ${request.kind.version} for a policy, and here only \`apiVersion\` was changed`;
    doubts.push({ reason: 'unknown-conversion', cause, help: 'audit the live objects' });
  }
  for (const { evaluations: runs } of trace.bindings) {
    const steps = runs.flatMap((run) => ('steps' in run ? run.steps : []));
    const cause = steps.find(({ assumption }) => assumption)?.assumption;
    if (cause) doubts.push({ reason: 'unknown-kind', cause, help: 'give its CRD with --cluster' });
  }
  if (isLive) return doubts;

  const lacksParams = trace.bindings.some(({ mismatch, evaluations }) => !mismatch && evaluations.length === 0);
  if (trace.error !== undefined || lacksParams) {
    const cause = `the params of the policy ${trace.policy.metadata.name} are unknown`;
    doubts.push({
      reason: 'unknown-params',
      cause,
      help: 'give them with --cluster, or read them from a cluster with --context',
    });
  }
  for (const { kind, fields } of evaluations.length > 0 ? unknown : []) {
    const field = fields.find((each) => wordsOf(trace.policy).has(each));
    const cause = `a policy reads \`${field}\`, which the server sets from a ${kind} that is unknown`;
    if (field) doubts.push({ reason: 'unknown-class', cause, help: GIVE_IT });
  }
  return doubts;
}

/** An unknown Namespace has only the label with its name, so a selector that goes by that label alone is decided. */
function dependsOnNamespace(
  { policy, mismatch, bindings }: PolicyTrace | MutatingPolicyTrace,
  request: AdmissionRequest,
): boolean {
  const mightMatch = (match: MatchResources | null | undefined): boolean => {
    const byName = selectorOf(match?.namespaceSelector).filter(({ key }) => key === NAMESPACE_NAME_LABEL);
    const selectsObject = [request.object, request.oldObject].some(
      (object) => object && selects(selectorOf(match?.objectSelector), labelsOf(object)),
    );
    return selectsObject && selects(byName, { [NAMESPACE_NAME_LABEL]: request.namespace ?? '' });
  };
  if (mismatch) return mismatch.part === 'namespaceSelector' && mightMatch(policy.spec.matchConstraints);
  return bindings.some(({ binding, mismatch: own, evaluations }) =>
    own
      ? own.part === 'namespaceSelector' && mightMatch(binding.spec.matchResources)
      : evaluations.some(({ outcome }) => outcome !== 'skipped') && wordsOf(policy).has('namespaceObject'),
  );
}

function hasConversionWebhook({ resource }: AdmissionRequest, cluster: Cluster): boolean {
  const crd = cluster
    .objectsOf(CRD_TYPE.apiVersion, CRD_TYPE.kind)
    .find((each) => valueAt(each, ['metadata', 'name']) === `${resource.resource}.${resource.group}`);
  return valueAt(crd, ['spec', 'conversion', 'strategy']) === 'Webhook';
}
