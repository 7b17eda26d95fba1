/**
 * Fields that Go could leave out or send as null, but that defaulting or validation has filled by the time a policy
 * runs, wherever the type is used. test/schema/server.test.js holds each entry against a real server.
 *
 * A container's `image` is not here: the server does not validate a StatefulSet's Pod template in every release.
 */
const container = ['imagePullPolicy', 'terminationMessagePath', 'terminationMessagePolicy'];
const webhook = ['admissionReviewVersions', 'failurePolicy', 'matchPolicy', 'sideEffects', 'timeoutSeconds'];

export const ALWAYS_THERE = {
  Container: container,
  ContainerPort: ['protocol'],
  CronJobSpec: ['concurrencyPolicy', 'suspend'],
  CustomResourceDefinitionSpec: ['versions'],
  DaemonSetSpec: ['selector', 'revisionHistoryLimit'],
  DaemonSetUpdateStrategy: ['type'],
  DeploymentSpec: ['selector', 'replicas', 'revisionHistoryLimit', 'progressDeadlineSeconds'],
  DeploymentStrategy: ['type'],
  Endpoint: ['addresses'],
  EphemeralContainer: container,
  HorizontalPodAutoscalerSpec: ['minReplicas'],
  HTTPIngressPath: ['pathType'],
  HTTPIngressRuleValue: ['paths'],
  MutatingWebhook: webhook,
  NetworkPolicyPort: ['protocol'],
  NetworkPolicySpec: ['policyTypes'],
  PersistentVolumeClaimSpec: ['volumeMode'],
  PodSpec: [
    'containers',
    'dnsPolicy',
    'restartPolicy',
    'schedulerName',
    'securityContext',
    'terminationGracePeriodSeconds',
  ],
  PolicyRule: ['verbs'],
  Probe: ['timeoutSeconds', 'periodSeconds', 'successThreshold', 'failureThreshold'],
  ReplicaSetSpec: ['selector', 'replicas'],
  ReplicationControllerSpec: ['replicas', 'template'],
  Secret: ['type'],
  ServicePort: ['protocol'],
  ServiceSpec: ['type', 'sessionAffinity'],
  StatefulSetSpec: ['selector', 'replicas', 'podManagementPolicy', 'revisionHistoryLimit'],
  StatefulSetUpdateStrategy: ['type'],
  TokenRequestSpec: ['expirationSeconds'],
  ValidatingWebhook: webhook,
};
