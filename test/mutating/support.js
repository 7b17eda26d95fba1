import { changesBetween, describeChanges, documentOf } from '#base';
import { admissionOf, policySetOf } from '#analysis/project';

const apiVersion = 'admissionregistration.k8s.io/v1beta1';

const string = { type: 'string' };
const object = (properties, more) => ({ type: 'object', properties, ...more });
const list = (items, more) => ({ type: 'array', items, ...more });

export const CRD = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'boats.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Boat', plural: 'boats' },
    versions: [
      {
        name: 'v1',
        served: true,
        schema: {
          openAPIV3Schema: object(
            {
              spec: object({
                log: string,
                crew: { type: 'integer' },
                flag: { type: 'string', default: 'red' },
                ports: list(string),
                tags: list(string, { 'x-kubernetes-list-type': 'set' }),
                sails: list(object({ name: string, area: { type: 'integer', default: 5 } }), {
                  'x-kubernetes-list-type': 'map',
                  'x-kubernetes-list-map-keys': ['name'],
                }),
                cargo: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
              }),
            },
            { required: ['spec'] },
          ),
        },
      },
    ],
  },
};

export const pod = (spec = {}, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'web', namespace: 'shop', ...metadata },
  spec: { containers: [{ name: 'app', image: 'app:1' }], ...spec },
});

export const boat = (spec = {}) => ({
  apiVersion: 'example.com/v1',
  kind: 'Boat',
  metadata: { name: 'b', namespace: 'shop' },
  spec,
});

/** A mutating policy and its binding. A step that names `JSONPatch` is one, and any other an ApplyConfiguration. */
export function mutating({
  name = 'm',
  on = 'pods',
  operations = ['CREATE'],
  steps,
  when = [],
  variables = {},
  match,
  binding,
  ...spec
}) {
  const mutations = [steps]
    .flat()
    .map((expression) =>
      expression.includes('JSONPatch')
        ? { patchType: 'JSONPatch', jsonPatch: { expression } }
        : { patchType: 'ApplyConfiguration', applyConfiguration: { expression } },
    );
  const [resource, group = '', version = 'v1'] = on.split(' ');
  return [
    {
      apiVersion,
      kind: 'MutatingAdmissionPolicy',
      metadata: { name },
      spec: {
        matchConstraints: {
          resourceRules: [{ apiGroups: [group], apiVersions: [version], resources: [resource], operations }],
          ...match,
        },
        matchConditions: [when].flat().map((expression, index) => ({ name: `c${index}`, expression })),
        variables: Object.entries(variables).map(([name, expression]) => ({ name, expression })),
        reinvocationPolicy: 'Never',
        mutations,
        ...spec,
      },
    },
    { apiVersion, kind: 'MutatingAdmissionPolicyBinding', metadata: { name }, spec: { policyName: name, ...binding } },
  ];
}

export function validating(expression) {
  const rule = { apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE'] };
  const head = (kind) => ({ apiVersion: 'admissionregistration.k8s.io/v1', kind, metadata: { name: 'v' } });
  return [
    {
      ...head('ValidatingAdmissionPolicy'),
      spec: { matchConstraints: { resourceRules: [rule] }, validations: [{ expression }] },
    },
    { ...head('ValidatingAdmissionPolicyBinding'), spec: { policyName: 'v', validationActions: ['Deny'] } },
  ];
}

export const BOATS = 'boats example.com';

export function creation(given) {
  const [version, group = ''] = given.apiVersion.split('/').reverse();
  const { name, namespace } = given.metadata;
  const resource = { group, version, resource: `${given.kind.toLowerCase()}s` };
  return {
    uid: 'u',
    operation: 'CREATE',
    kind: { group, version, kind: given.kind },
    resource,
    name,
    namespace,
    object: given,
  };
}

export function setOf(manifests, options) {
  return policySetOf(
    [],
    manifests.map((value, index) => documentOf(value, { file: `${index}.yaml` })),
    options,
  );
}

/** The diff that the policies make, or the message with which they deny the request. */
export function outcomeOf(policies, given, kubernetes = '1.34') {
  const admission = admissionOf(setOf([...[policies].flat().flatMap(mutating), CRD], { kubernetes }));
  const { response, before, after } = admission.mutate(creation(given));
  if (response.allowed) return describeChanges(changesBetween(before, after)).join('\n');
  return `${response.status.code} ${response.status.message.replace(/^policy .*? denied request: /, '')}`;
}
