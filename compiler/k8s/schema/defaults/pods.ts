/** Defaults of a Pod and of everything in a Pod template. */
import { isAtLeast } from '#k8s/api';
import type * as k8s from '#k8s/kinds';
import { fill, type Draft, type Steps, type Write } from './draft.js';

const FILE_MODE = 0o644;

function container(value: Draft<k8s.Container>): void {
  value.imagePullPolicy ??= isLatest(value.image) ? 'Always' : 'IfNotPresent';
  value.terminationMessagePath ??= '/dev/termination-log';
  value.terminationMessagePolicy ??= 'File';
}

/** An image with neither tag nor digest is the latest. One that cannot be parsed, as with upper case in its path, is not. */
function isLatest(image = ''): boolean {
  const [name = '', digest] = image.split('@');
  const [repository = '', tag = digest === undefined ? 'latest' : ''] = name
    .slice(name.lastIndexOf('/') + 1)
    .split(':');
  return tag === 'latest' && /^[a-z0-9][a-z0-9._-]*$/.test(repository);
}

function withFileMode(source: { defaultMode?: number }): void {
  source.defaultMode ??= FILE_MODE;
}

export const podDefaults: Steps = {
  Pod({ spec }: Draft<k8s.Pod>) {
    spec.enableServiceLinks ??= true;
    if (Number(spec.terminationGracePeriodSeconds) < 0) spec.terminationGracePeriodSeconds = 1;
    for (const { resources, ports = [] } of [...(spec.containers ?? []), ...(spec.initContainers ?? [])]) {
      if (resources.limits) resources.requests = { ...resources.limits, ...resources.requests };
      if (spec.hostNetwork) for (const port of ports) port.hostPort ??= port.containerPort;
    }
  },
  PodSpec(spec: Draft<k8s.PodSpec>) {
    fill(spec, {
      dnsPolicy: 'ClusterFirst',
      restartPolicy: 'Always',
      schedulerName: 'default-scheduler',
      securityContext: {},
      terminationGracePeriodSeconds: 30,
    });
    spec.serviceAccount = spec.serviceAccountName ??= spec.serviceAccount;
  },
  Container: container,
  EphemeralContainer: container,
  Probe(probe: Draft<k8s.Probe>) {
    fill(probe, { timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 });
  },
  HTTPGetAction(action: Draft<k8s.HTTPGetAction>) {
    fill(action, { path: '/', scheme: 'HTTP' });
  },
  GRPCAction(action: Draft<k8s.GRPCAction>) {
    action.service ??= '';
  },
  ObjectFieldSelector(selector: Draft<k8s.ObjectFieldSelector>) {
    selector.apiVersion ??= 'v1';
  },
  Volume(volume: Draft<k8s.Volume>) {
    if (Object.keys(volume).every((key) => key === 'name')) volume.emptyDir = {};
  },
  ImageVolumeSource(source: Draft<k8s.ImageVolumeSource>, { kubernetes }: Write<unknown>) {
    if (isAtLeast(kubernetes, '1.35')) source.pullPolicy ??= isLatest(source.reference) ? 'Always' : 'IfNotPresent';
  },
  HostPathVolumeSource(source: Draft<k8s.HostPathVolumeSource>) {
    source.type ??= '';
  },
  AzureDiskVolumeSource(source: Draft<k8s.AzureDiskVolumeSource>) {
    source.readOnly ??= false;
  },
  ConfigMapVolumeSource: withFileMode,
  DownwardAPIVolumeSource: withFileMode,
  ProjectedVolumeSource: withFileMode,
  SecretVolumeSource: withFileMode,
  ServiceAccountTokenProjection(projection: Draft<k8s.ServiceAccountTokenProjection>) {
    projection.expirationSeconds ??= 3600;
  },
};
