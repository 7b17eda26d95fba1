/** Objects, audit events and a live cluster, for the tests of `audit` and `record`. */
import { mockCluster } from './connection/mock-server.js';

export const lines = (documents) => documents.map((document) => `${JSON.stringify(document)}\n`).join('');

export const deployment = (name, replicas, namespace = 'shop') => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name, ...(namespace && { namespace }) },
  spec: {
    ...(replicas !== undefined && { replicas }),
    selector: {},
    template: { spec: { containers: [{ name: 'app' }] } },
  },
});

export const namespace = (name, labels) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });

export function event(verb, username, { apiVersion, kind, metadata }, more = {}) {
  const [version, apiGroup] = apiVersion.split('/').reverse();
  const objectRef = { apiGroup, apiVersion: version, resource: `${kind.toLowerCase()}s`, ...metadata };
  const user = { username, groups: ['system:authenticated'] };
  return {
    kind: 'Event',
    apiVersion: 'audit.k8s.io/v1',
    stage: 'ResponseComplete',
    verb,
    user,
    objectRef,
    responseStatus: { code: 200 },
    ...more,
  };
}

const listed = (name, kind, namespaced, shortNames) => ({
  name,
  kind,
  namespaced,
  shortNames,
  verbs: ['create', 'get', 'list'],
});

const DISCOVERY = {
  '/version': { gitVersion: 'v1.34.3' },
  '/apis': { groups: [{ name: 'apps', versions: [{ groupVersion: 'apps/v1' }] }] },
  '/api/v1': {
    resources: [
      listed('namespaces', 'Namespace', false),
      listed('secrets', 'Secret', true),
      listed('configmaps', 'ConfigMap', true),
    ],
  },
  '/apis/apps/v1': { resources: [listed('deployments', 'Deployment', true, ['deploy'])] },
};

/** `paths` gives an object, or a list that is served one item a page. Any other path is forbidden. */
export function liveCluster(t, paths) {
  return mockCluster(t, ({ path, query }) => {
    const content = paths[path] ?? DISCOVERY[path];
    if (content === undefined) return { status: 403, body: { message: 'not for you' } };
    if (!Array.isArray(content)) return { body: content };
    const at = Number(query.continue ?? 0);
    return {
      body: { metadata: at + 1 < content.length ? { continue: `${at + 1}` } : {}, items: content.slice(at, at + 1) },
    };
  });
}

/** A policy on Deployments and its binding. */
export function policy(name, validation, { rule, binding, spec } = {}) {
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const resourceRules = [
    { apiGroups: ['*'], apiVersions: ['v1'], operations: ['CREATE', 'UPDATE'], resources: ['deployments'], ...rule },
  ];
  const validations = [typeof validation === 'string' ? { expression: validation, message: 'no' } : validation];
  return [
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicy',
      metadata: { name },
      spec: { matchConstraints: { resourceRules }, validations, ...spec },
    },
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata: { name },
      spec: { policyName: name, validationActions: ['Deny'], ...binding },
    },
  ];
}
