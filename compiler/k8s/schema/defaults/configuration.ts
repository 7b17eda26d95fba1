/** Defaults of Namespaces, Secrets, RBAC, and admission's webhooks and policies. */
import type * as k8s from '#k8s/kinds';
import { fill, type Draft, type Steps, type Write } from './draft.js';

const RBAC_GROUP = 'rbac.authorization.k8s.io';

function webhook(value: Draft<k8s.ValidatingWebhook>): void {
  fill(value, {
    failurePolicy: 'Fail',
    matchPolicy: 'Equivalent',
    namespaceSelector: {},
    objectSelector: {},
    timeoutSeconds: 10,
  });
  for (const rule of value.rules ?? []) rule.scope ??= '*';
  if (value.clientConfig.service) value.clientConfig.service.port ??= 443;
}

function failClosed(spec: { failurePolicy?: string }): void {
  spec.failurePolicy ??= 'Fail';
}

export const configurationDefaults: Steps = {
  Secret(secret: Draft<k8s.Secret>) {
    secret.type ??= 'Opaque';
    const encoded = Object.entries(secret.stringData ?? {}).map(
      ([key, text]) => [key, Buffer.from(text).toString('base64')] as const,
    );
    secret.data = { ...secret.data, ...Object.fromEntries(encoded) };
    delete secret.stringData;
  },
  Namespace({ metadata, status }: Draft<k8s.Namespace>) {
    metadata.labels = { ...metadata.labels, 'kubernetes.io/metadata.name': metadata.name };
    status.phase ??= metadata.deletionTimestamp === undefined ? 'Active' : 'Terminating';
  },
  RoleRef(role: Draft<k8s.RoleRef>) {
    role.apiGroup ||= RBAC_GROUP;
  },
  Subject(subject: Draft<k8s.Subject>) {
    if (subject.kind === 'User' || subject.kind === 'Group') subject.apiGroup ||= RBAC_GROUP;
  },
  LimitRangeItem(item: Draft<k8s.LimitRangeItem>) {
    if (item.type !== 'Container') return;
    item.default = { ...item.max, ...item.default };
    item.defaultRequest = { ...item.min, ...item.default, ...item.defaultRequest };
  },
  PriorityClass(priorityClass: Draft<k8s.PriorityClass>) {
    priorityClass.preemptionPolicy ??= 'PreemptLowerPriority';
  },
  TokenRequestSpec(spec: Draft<k8s.TokenRequestSpec>) {
    spec.expirationSeconds ??= 3600;
  },
  ValidatingAdmissionPolicySpec: failClosed,
  MutatingAdmissionPolicySpec: failClosed,
  MatchResources(match: Draft<k8s.MatchResources>) {
    fill(match, { matchPolicy: 'Equivalent', namespaceSelector: {}, objectSelector: {} });
    for (const rule of [...(match.resourceRules ?? []), ...(match.excludeResourceRules ?? [])]) rule.scope ??= '*';
  },
  ValidatingWebhook: webhook,
  MutatingWebhook(value: Draft<k8s.MutatingWebhook>) {
    webhook(value);
    value.reinvocationPolicy ??= 'Never';
  },
};

export const configurationRegistries: Steps = {
  Namespace({ metadata, spec }: Draft<k8s.Namespace>, { old }: Write<k8s.Namespace>) {
    if (old) spec.finalizers = old.spec.finalizers;
    else if (metadata.deletionTimestamp === undefined)
      spec.finalizers = [...new Set([...(spec.finalizers ?? []), 'kubernetes'])];
  },
  ServiceAccount(account: Draft<k8s.ServiceAccount>) {
    account.secrets = account.secrets?.map(({ name }) => ({ name }));
  },
};
