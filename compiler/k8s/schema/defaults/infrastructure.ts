/** Defaults of Nodes, devices, and the kinds that extend or tune the API server. */
import { isAtLeast } from '#k8s/api';
import type * as k8s from '#k8s/kinds';
import { fill, type Draft, type Steps, type Write } from './draft.js';
import { CREATED_AT } from './metadata.js';

const NOT_READY = 'node.kubernetes.io/not-ready';

function overHttps(service: { port?: number }): void {
  service.port ??= 443;
}

function oneDevice(request: Draft<k8s.DeviceSubRequest | k8s.ExactDeviceRequest>): void {
  if ((request.allocationMode ??= 'ExactCount') === 'ExactCount') request.count ??= 1;
}

export const infrastructureDefaults: Steps = {
  Node({ spec, status }: Draft<k8s.Node>) {
    if (status.capacity) status.allocatable ??= { ...status.capacity };
    if (spec.podCIDR && spec.podCIDR !== spec.podCIDRs?.[0]) spec.podCIDRs = [spec.podCIDR];
    spec.podCIDR ??= spec.podCIDRs?.[0];
  },
  CustomResourceDefinitionSpec(spec: Draft<k8s.CustomResourceDefinitionSpec>) {
    fill(spec.names, { singular: spec.names.kind.toLowerCase(), listKind: `${spec.names.kind}List` });
    spec.conversion ??= { strategy: 'None' };
  },
  ApiextensionsServiceReference: overHttps,
  ApiregistrationServiceReference: overHttps,
  FlowSchemaSpec(spec: Draft<k8s.FlowSchemaSpec>) {
    spec.matchingPrecedence ||= 1000;
  },
  LimitedPriorityLevelConfiguration(level: Draft<k8s.LimitedPriorityLevelConfiguration>) {
    fill(level, { nominalConcurrencyShares: 30, lendablePercent: 0 });
  },
  ExemptPriorityLevelConfiguration(level: Draft<k8s.ExemptPriorityLevelConfiguration>) {
    fill(level, { nominalConcurrencyShares: 0, lendablePercent: 0 });
  },
  QueuingConfiguration(queuing: Draft<k8s.QueuingConfiguration>) {
    queuing.queues ||= 64;
    queuing.handSize ||= 8;
    queuing.queueLengthLimit ||= 50;
  },
  ExactDeviceRequest: oneDevice,
  DeviceSubRequest: oneDevice,
  DeviceTaint(taint: Draft<k8s.DeviceTaint>, { kubernetes }: Write<unknown>) {
    if (isAtLeast(kubernetes, '1.36')) taint.timeAdded ??= CREATED_AT;
  },
};

export const infrastructureRegistries: Steps = {
  /** A new Node takes no Pods until its kubelet reports that it is ready. */
  Node({ spec }: Draft<k8s.Node>, { isNew }: Write<k8s.Node>) {
    if (isNew && !spec.taints?.some(({ key, effect }) => key === NOT_READY && effect === 'NoSchedule'))
      (spec.taints ??= []).push({ key: NOT_READY, effect: 'NoSchedule' });
  },
  CustomResourceDefinition({ spec, status }: Draft<k8s.CustomResourceDefinition>) {
    const stored = spec.versions?.filter(({ storage }) => storage).map(({ name }) => name) ?? [];
    status.storedVersions = [...new Set([...(status.storedVersions ?? []), ...stored])];
  },
};
