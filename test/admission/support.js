import { documentOf } from '#base';
import { Cluster } from '#k8s/admission';
import { Admission } from '#targets';

export const GROUP = 'shop.test';

export const rule = (fields) => ({
  apiGroups: [GROUP],
  apiVersions: ['*'],
  operations: ['*'],
  resources: ['carts'],
  ...fields,
});

export const object = (apiVersion, kind, metadata, fields) => ({ apiVersion, kind, metadata, ...fields });

/** A string among `validations` stands for its expression. */
export function policy({ name = 'p', validations = ['false'], ...spec } = {}) {
  return object(
    'admissionregistration.k8s.io/v1',
    'ValidatingAdmissionPolicy',
    { name },
    {
      spec: {
        matchConstraints: { resourceRules: [rule()] },
        validations: validations.map((expression) => (typeof expression === 'string' ? { expression } : expression)),
        ...spec,
      },
    },
  );
}

export function binding({ name = 'b', ...spec } = {}) {
  const whole = { policyName: 'p', validationActions: ['Deny'], ...spec };
  return object('admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicyBinding', { name }, { spec: whole });
}

export const named = (expressions) => Object.entries(expressions).map(([name, expression]) => ({ name, expression }));

export const annotations = (expressions) =>
  Object.entries(expressions).map(([key, valueExpression]) => ({ key, valueExpression }));

export const namespace = (name, labels) => object('v1', 'Namespace', { name, labels });

export const rbac = (kind, metadata, fields) => object('rbac.authorization.k8s.io/v1', kind, metadata, fields);

/** A kind of GROUP, in v1 and v2, whose `spec` is free-form unless its schema is given. */
export function crd(
  kind,
  scope = 'Namespaced',
  spec = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  const versions = ['v1', 'v2'].map((name) => ({ name, served: true, storage: name === 'v1', schema }));
  return object(
    'apiextensions.k8s.io/v1',
    'CustomResourceDefinition',
    { name: `${plural}.${GROUP}` },
    {
      spec: { group: GROUP, scope, names: { kind, plural }, versions },
    },
  );
}

export const cart = (spec = {}, metadata = {}) =>
  object(`${GROUP}/v1`, 'Cart', { name: 'c', namespace: 'eu', ...metadata }, { spec });

/** The CREATE of an object, unless `fields` say otherwise. */
export function requestFor(subject, fields) {
  const [version, group = ''] = subject.apiVersion.split('/').reverse();
  return {
    uid: 'u',
    operation: 'CREATE',
    kind: { group, version, kind: subject.kind },
    resource: { group, version, resource: `${subject.kind.toLowerCase().replace(/y$/, 'ie')}s` },
    name: subject.metadata?.name,
    namespace: subject.kind === 'Namespace' ? subject.metadata.name : subject.metadata?.namespace,
    userInfo: { username: 'ann', groups: ['system:authenticated'] },
    object: subject,
    ...fields,
  };
}

export const reviewOf = (request) => ({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', request });

export const clusterOf = (objects, kubernetes) =>
  new Cluster(
    objects.map((value) => documentOf(value, { file: 'cluster' })),
    kubernetes,
  );

/** Sorts objects into policies, bindings and the cluster. */
export function admissionWith(objects, kubernetes) {
  const ofKind = (wanted) => objects.filter(({ kind }) => kind === wanted);
  return new Admission({
    policies: ofKind('ValidatingAdmissionPolicy'),
    bindings: ofKind('ValidatingAdmissionPolicyBinding'),
    cluster: clusterOf(objects, kubernetes),
  });
}

/** What a denial says after `denied request: `, or undefined if the request is admitted. */
export const denial = ({ status }) => status?.message.replace(/^.*? denied request: /, '');
