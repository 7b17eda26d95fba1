/** What the server derives from a new Pod's own fields before it stores the Pod. */
import { isAtLeast } from '#k8s/api';
import type { Container, LabelSelector, Pod, PodSpec, PodStatus } from '#k8s/kinds';
import { Quantity, ValueError } from '#k8s/values';
import { fill, type Draft, type Write } from './draft.js';

export const APPARMOR_ANNOTATION = 'container.apparmor.security.beta.kubernetes.io/';

const COMPUTE = ['cpu', 'memory'];

interface TermWithLabelKeys {
  labelSelector?: Draft<LabelSelector>;
  matchLabelKeys?: string[];
  mismatchLabelKeys?: string[];
}

/** An update gets the same, since it would have been made from the stored Pod. */
export function preparePod(pod: Draft<Pod>, { old, isNew, kubernetes }: Write<Pod>): void {
  const { metadata, spec, status } = pod;
  const containers = [...(spec.initContainers ?? []), ...(spec.containers ?? [])];
  for (const container of containers) copyAppArmorAnnotation(pod, container);
  if (isAtLeast(kubernetes, '1.31')) for (const term of affinityTermsOf(spec)) mergeLabelKeys(term, metadata.labels);
  if (isAtLeast(kubernetes, '1.34'))
    for (const term of spec.topologySpreadConstraints ?? []) mergeLabelKeys(term, metadata.labels);
  requestPodResources(spec);
  if (old === undefined) fill(status, { phase: 'Pending', qosClass: qosClassOf(spec, containers) });
  if (isNew && spec.schedulingGates) {
    const lastTransitionTime = isAtLeast(kubernetes, '1.31') ? (metadata.creationTimestamp ?? null) : null;
    const [reason, message] = ['SchedulingGated', 'Scheduling is blocked due to non-empty scheduling gates'];
    status.conditions = [
      { type: 'PodScheduled', status: 'False', lastProbeTime: null, lastTransitionTime, reason, message },
    ];
  }
}

/** Takes back what `mergeLabelKeys` added, for a Pod that goes to a real server: that would add it a second time. */
export function unmergeLabelKeys(spec: Draft<PodSpec>): void {
  const terms: TermWithLabelKeys[] = [...affinityTermsOf(spec), ...(spec.topologySpreadConstraints ?? [])];
  for (const { labelSelector: selector, matchLabelKeys = [], mismatchLabelKeys = [] } of terms) {
    const merged = [...matchLabelKeys, ...mismatchLabelKeys];
    if (selector?.matchExpressions)
      selector.matchExpressions = selector.matchExpressions.filter(({ key }) => !merged.includes(key));
  }
}

function affinityTermsOf({ affinity }: Draft<PodSpec>): TermWithLabelKeys[] {
  return [affinity?.podAffinity, affinity?.podAntiAffinity].flatMap((rules) => [
    ...(rules?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(rules?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ podAffinityTerm }) => podAffinityTerm),
  ]);
}

/** `matchLabelKeys: [rev]` on a Pod labelled `rev: '1'` adds `rev in (1)` to the term's selector. */
function mergeLabelKeys(term: TermWithLabelKeys, labels: Record<string, string | undefined> = {}): void {
  const { labelSelector: selector, matchLabelKeys = [], mismatchLabelKeys = [] } = term;
  for (const key of [...matchLabelKeys, ...mismatchLabelKeys]) {
    if (!selector || !Object.hasOwn(labels, key) || selector.matchExpressions?.some((each) => each.key === key))
      continue;
    const operator = matchLabelKeys.includes(key) ? 'In' : 'NotIn';
    (selector.matchExpressions ??= []).push({ key, operator, values: [labels[key]!] });
  }
}

/** The old annotation becomes the container's field, unless the Pod's own profile says the same. */
function copyAppArmorAnnotation({ metadata, spec }: Draft<Pod>, container: Draft<Container>): void {
  const annotation = metadata.annotations?.[APPARMOR_ANNOTATION + container.name] ?? '';
  const localhostProfile = /^localhost\/(.+)/.exec(annotation)?.[1];
  const named = annotation === 'unconfined' ? 'Unconfined' : annotation === 'runtime/default' && 'RuntimeDefault';
  const type = localhostProfile ? 'Localhost' : named;
  const ofPod = spec.securityContext?.appArmorProfile;
  if (!type || spec.os?.name === 'windows' || (ofPod?.type === type && ofPod.localhostProfile === localhostProfile))
    return;
  (container.securityContext ??= {}).appArmorProfile ??= { type, localhostProfile };
}

/** A Pod with limits of its own requests what its containers do together, or else those limits. */
function requestPodResources(spec: Draft<PodSpec>): void {
  const { resources } = spec;
  if (!resources?.limits) return;
  const totals = COMPUTE.map((name) => [name, totalRequest(spec, name)]).filter(([, total]) => total !== undefined);
  resources.requests = { ...resources.limits, ...(Object.fromEntries(totals) as object), ...resources.requests };
}

/** The most that is requested at one time: each init container runs beside the sidecars that came before it. */
function totalRequest({ initContainers = [], containers }: PodSpec, name: string): string | undefined {
  const all = [...initContainers, ...(containers ?? [])];
  if (all.every(({ resources }) => resources.requests?.[name] === undefined)) return undefined;
  try {
    let [running, peak]: (Quantity | undefined)[] = [];
    for (const [at, { resources, restartPolicy }] of all.entries()) {
      const own = Quantity.parse(resources.requests?.[name] ?? '0');
      const now: Quantity = running ? running.add(own) : own;
      if (at >= initContainers.length || restartPolicy === 'Always') running = now;
      if (!peak || now.isGreaterThan(peak)) peak = now;
    }
    return peak?.canonical();
  } catch (error) {
    if (error instanceof ValueError) return undefined; // The server would refuse the Pod.
    throw error;
  }
}

function qosClassOf({ resources: own }: PodSpec, containers: readonly Container[]): PodStatus['qosClass'] {
  const amounts = (own?.requests ? [own] : containers.map(({ resources }) => resources)).flatMap(
    ({ requests, limits }) =>
      COMPUTE.map((name) => ({ request: requests?.[name] ?? '0', limit: limits?.[name] ?? '0' })),
  );
  if (amounts.every(({ request, limit }) => request === '0' && limit === '0')) return 'BestEffort';
  return amounts.every(({ request, limit }) => limit !== '0' && request === limit) ? 'Guaranteed' : 'Burstable';
}
