/** Defaults of the kinds that run Pods, and of the autoscaler. */
import { isDeepStrictEqual } from 'node:util';
import { isAtLeast } from '#k8s/api';
import type * as k8s from '#k8s/kinds';

import { fill, type Draft, type Steps, type Write } from './draft.js';
import { toWire } from './wire.js';

const MAX_INT32 = 2 ** 31 - 1;

export const workloadDefaults: Steps = {
  DeploymentSpec(spec: Draft<k8s.DeploymentSpec>) {
    fill(spec, { replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600 });
    if ((spec.strategy.type ??= 'RollingUpdate') === 'RollingUpdate') {
      fill((spec.strategy.rollingUpdate ??= {}), { maxUnavailable: '25%', maxSurge: '25%' });
    }
  },
  DaemonSetSpec(spec: Draft<k8s.DaemonSetSpec>) {
    spec.revisionHistoryLimit ??= 10;
    if ((spec.updateStrategy.type ??= 'RollingUpdate') === 'RollingUpdate') {
      fill((spec.updateStrategy.rollingUpdate ??= {}), { maxUnavailable: 1, maxSurge: 0 });
    }
  },
  StatefulSetSpec(spec: Draft<k8s.StatefulSetSpec>, { kubernetes }: Write<unknown>) {
    fill(spec, { replicas: 1, revisionHistoryLimit: 10, podManagementPolicy: 'OrderedReady' });
    fill((spec.persistentVolumeClaimRetentionPolicy ??= {}), { whenDeleted: 'Retain', whenScaled: 'Retain' });
    const strategy = spec.updateStrategy;
    if (strategy.type === undefined) fill(strategy, { type: 'RollingUpdate', rollingUpdate: {} });
    if (strategy.type !== 'RollingUpdate' || !strategy.rollingUpdate) return;
    strategy.rollingUpdate.partition ??= 0;
    if (isAtLeast(kubernetes, '1.37')) strategy.rollingUpdate.maxUnavailable ??= 1;
  },
  EmbeddedPersistentVolumeClaim(claim: Draft<k8s.EmbeddedPersistentVolumeClaim>) {
    fill(claim, { apiVersion: 'v1', kind: 'PersistentVolumeClaim' });
    claim.status.phase ??= 'Pending';
  },
  ReplicaSetSpec(spec: Draft<k8s.ReplicaSetSpec>) {
    spec.replicas ??= 1;
  },
  ReplicationController({ metadata, spec }: Draft<k8s.ReplicationController>) {
    const labels = spec.template?.metadata.labels;
    fill(spec, { replicas: 1, selector: labels });
    metadata.labels ??= labels;
  },
  Job({ metadata, spec }: Draft<k8s.Job>) {
    if (spec.parallelism === undefined) spec.completions ??= 1;
    fill(spec, {
      parallelism: 1,
      backoffLimit: spec.backoffLimitPerIndex === undefined ? 6 : MAX_INT32,
      completionMode: 'NonIndexed',
      suspend: false,
      manualSelector: false,
      podReplacementPolicy: spec.podFailurePolicy ? 'Failed' : 'TerminatingOrFailed',
    });
    for (const pattern of spec.podFailurePolicy?.rules?.flatMap((rule) => rule.onPodConditions ?? []) ?? []) {
      pattern.status ||= 'True';
    }
    // The server shares the map too, so the labels that it generates for the template reach the Job.
    metadata.labels ??= spec.template.metadata.labels;
  },
  CronJobSpec(spec: Draft<k8s.CronJobSpec>) {
    fill(spec, {
      concurrencyPolicy: 'Allow',
      suspend: false,
      successfulJobsHistoryLimit: 3,
      failedJobsHistoryLimit: 1,
    });
  },
  HorizontalPodAutoscalerSpecV1(spec: Draft<k8s.HorizontalPodAutoscalerSpecV1>) {
    fill(spec, { minReplicas: 1, targetCPUUtilizationPercentage: 80 });
  },
  HorizontalPodAutoscalerSpec(spec: Draft<k8s.HorizontalPodAutoscalerSpec>) {
    const cpu = { name: 'cpu', target: { type: 'Utilization', averageUtilization: 80 } };
    fill(spec, { minReplicas: 1, metrics: [{ type: 'Resource', resource: cpu }] });
    if (spec.behavior === undefined) return;
    const percent = { type: 'Percent', value: 100, periodSeconds: 15 };
    const pods = { type: 'Pods', value: 4, periodSeconds: 15 };
    fill((spec.behavior.scaleUp ??= {}), {
      stabilizationWindowSeconds: 0,
      selectPolicy: 'Max',
      policies: [pods, percent],
    });
    fill((spec.behavior.scaleDown ??= {}), { selectPolicy: 'Max', policies: [percent] });
  },
};

export const workloadRegistries: Steps = {
  Job({ metadata: { name, uid = '' }, spec }: Draft<k8s.Job>) {
    if (spec.manualSelector) return;
    const uidLabel = { 'batch.kubernetes.io/controller-uid': uid };
    const labels = { ...uidLabel, 'controller-uid': uid, 'batch.kubernetes.io/job-name': name, 'job-name': name };
    fill((spec.template.metadata.labels ??= {}), labels);
    fill(((spec.selector ??= {}).matchLabels ??= {}), uidLabel);
  },
  DaemonSet({ metadata, spec }: Draft<k8s.DaemonSet>, { old, kubernetes }: Write<k8s.DaemonSet>) {
    const key = 'deprecated.daemonset.template.generation';
    const isChanged = !isDeepStrictEqual(toWire(spec.template, 'PodTemplateSpec', kubernetes), old?.spec.template);
    const generation = Number(old?.metadata.annotations?.[key] ?? 0) + Number(isChanged);
    metadata.annotations = { ...metadata.annotations, [key]: String(generation) };
  },
};
