/** What the admission plugins that are on by default add to a Pod. */
import { cloneJson, ownValue, type Json, type JsonObject } from '#base';
import type { Container, Pod, PodSpec, Volume } from '#k8s/kinds';
import { fill, type Draft } from './draft.js';

const TOKEN_PREFIX = 'kube-api-access-';
export const TOKEN_VOLUME = `${TOKEN_PREFIX}x7k2p`;
const TOKEN_PATH = '/var/run/secrets/kubernetes.io/serviceaccount';
const TOLERATED_TAINTS = ['node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable'];
const PRIORITIES = new Map([
  [undefined, 0],
  ['system-cluster-critical', 2_000_000_000],
  ['system-node-critical', 2_000_001_000],
]);

/** An update gets the same, since it would have been made from the stored Pod. */
export function admitPod(pod: Draft<Pod>): void {
  const { spec } = pod;
  const containers = [...(spec.initContainers ?? []), ...(spec.containers ?? [])];
  if (pod.metadata.annotations?.['kubernetes.io/config.mirror'] === undefined) {
    spec.serviceAccount = spec.serviceAccountName ??= 'default';
    if (spec.automountServiceAccountToken !== false) mountToken(spec, containers);
  }
  // What another class stands for is the cluster's to say.
  fill(spec, { priority: PRIORITIES.get(spec.priorityClassName) ?? 0, preemptionPolicy: 'PreemptLowerPriority' });
  tolerateBriefOutages(spec);
}

/**
 * A Pod with what these plugins add moved to the end of its lists. They run before and after mutation, so whether the
 * token's volume comes before or after a mutation's is not the mutation's doing. Other kinds are returned as they are.
 */
export function withAddedItemsLast(object: JsonObject): JsonObject {
  if (object['apiVersion'] !== 'v1' || object['kind'] !== 'Pod') return object;
  const pod = cloneJson(object);
  const moveLast = (list: Json | undefined, isAdded: (item: Json) => boolean): void => {
    if (Array.isArray(list)) list.sort((a, b) => Number(isAdded(a)) - Number(isAdded(b)));
  };
  const textOf = (item: Json, key: string): string => {
    const value = ownValue(item, key);
    return typeof value === 'string' ? value : '';
  };
  const isToken = (item: Json): boolean => textOf(item, 'name').startsWith(TOKEN_PREFIX);
  const listOf = (key: string): Json | undefined => ownValue(pod['spec'], key);
  moveLast(listOf('tolerations'), (item) => TOLERATED_TAINTS.includes(textOf(item, 'key')));
  moveLast(listOf('volumes'), isToken);
  for (const container of [listOf('initContainers'), listOf('containers')].flat())
    moveLast(ownValue(container, 'volumeMounts'), isToken);
  return pod;
}

function mountToken(spec: Draft<PodSpec>, containers: Draft<Container>[]): void {
  const existing = spec.volumes?.find(({ name }) => name.startsWith(TOKEN_PREFIX));
  const volume = existing ?? tokenVolume();
  const unmounted = containers.filter(({ volumeMounts = [] }) => volumeMounts.every((m) => m.mountPath !== TOKEN_PATH));
  for (const container of unmounted) {
    (container.volumeMounts ??= []).push({ name: volume.name, readOnly: true, mountPath: TOKEN_PATH });
  }
  if (existing === undefined && unmounted.length > 0) (spec.volumes ??= []).push(volume);
}

function tokenVolume(): Draft<Volume> {
  const namespace = { path: 'namespace', fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.namespace' } };
  const sources = [
    { serviceAccountToken: { path: 'token', expirationSeconds: 3607 } },
    { configMap: { name: 'kube-root-ca.crt', items: [{ key: 'ca.crt', path: 'ca.crt' }] } },
    { downwardAPI: { items: [namespace] } },
  ];
  return { name: TOKEN_VOLUME, projected: { defaultMode: 0o644, sources } };
}

function tolerateBriefOutages(spec: Draft<PodSpec>): void {
  const tolerations = (spec.tolerations ??= []);
  for (const taint of TOLERATED_TAINTS) {
    if (tolerations.some(({ key = taint, effect = 'NoExecute' }) => key === taint && effect === 'NoExecute')) continue;
    tolerations.push({ key: taint, operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 300 });
  }
}
