import { compare } from '#analysis/solve';

const API = 'admissionregistration.k8s.io/v1';

export const rule = (group, resource, operations = ['CREATE'], more = {}) => ({
  apiGroups: [group],
  apiVersions: ['v1'],
  resources: [resource],
  operations,
  ...more,
});

/** A resource with no schema, so that its objects can hold anything. */
export const WIDGETS = rule('example.com', 'widgets');
export const PODS = rule('', 'pods');

/** A policy with one binding. `on` is a resource rule, `match` more of `matchConstraints`, and the rest more of `spec`. */
export function subject(expressions, { name = 'p', on = WIDGETS, match, binding, ...spec } = {}) {
  const validations = [expressions].flat().map((expression) => ({ expression }));
  return {
    manifest: {
      apiVersion: API,
      kind: 'ValidatingAdmissionPolicy',
      metadata: { name },
      spec: { matchConstraints: { resourceRules: [on].flat(), ...match }, validations, ...spec },
    },
    bindings: [
      {
        apiVersion: API,
        kind: 'ValidatingAdmissionPolicyBinding',
        metadata: { name },
        spec: { policyName: name, validationActions: ['Deny'], ...binding },
      },
    ],
  };
}

export function manifestsOf(...subjects) {
  return subjects
    .flatMap(({ manifest, bindings }) => [manifest, ...bindings].map((each) => JSON.stringify(each)))
    .join('\n');
}

export async function relationOf(before, after, options) {
  const { relation, reason } = await compare(before, after, options);
  return reason ? `unknown: ${reason}` : relation;
}

/** The CRD of `WIDGETS`. `more` is more of its `spec`. */
export function widgetCrd(openAPIV3Schema, versions = ['v1'], more = {}) {
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'widgets.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: versions.map((name, i) => ({ name, served: true, storage: i === 0, schema: { openAPIV3Schema } })),
      ...more,
    },
  };
}
