import { parseDocuments, stringifyYamlDocuments } from '#base';
import { policySetOf } from '#analysis/project';
import { lintPolicySet } from '#analysis/lint';

const apiVersion = 'admissionregistration.k8s.io/v1';

/** `rule('apps:deployments')`; the core group needs no prefix. */
export function rule(resources, operations = ['CREATE', 'UPDATE'], more = {}) {
  const [first] = [resources].flat();
  const group = /^([\w.*-]*):/.exec(first)?.[1] ?? '';
  const names = [resources].flat().map((name) => name.replace(/^.*:/, ''));
  return { apiGroups: [group], apiVersions: [group === '*' ? '*' : 'v1'], operations, resources: names, ...more };
}

/** A policy and its Deny binding. `check` is one expression or several; `binding: null` leaves the binding out. */
export function manifests({ name = 'p', on = rule('pods'), check = 'true', when = [], variables = {}, ...rest }) {
  const { match, binding = {}, annotations, spec, objects = [] } = rest;
  const policy = {
    apiVersion,
    kind: 'ValidatingAdmissionPolicy',
    metadata: { name, annotations },
    spec: {
      matchConstraints: { resourceRules: [on].flat(), ...match },
      matchConditions: [when].flat().map((expression, index) => ({ name: `c${index}`, expression })),
      variables: Object.entries(variables).map(([name, expression]) => ({ name, expression })),
      validations: [check].flat().map((one) => (typeof one === 'string' ? { expression: one } : one)),
      ...spec,
    },
  };
  const bindingSpec = { policyName: name, validationActions: ['Deny'], ...binding };
  const bound = binding && {
    apiVersion,
    kind: 'ValidatingAdmissionPolicyBinding',
    metadata: { name },
    spec: bindingSpec,
  };
  return [policy, ...(bound ? [bound] : []), ...objects];
}

export function lintText(text, options) {
  return lintPolicySet(policySetOf([], parseDocuments(text, 'p.yaml'), { validate: false, ...options }));
}

export function findings(...policies) {
  return lintText(stringifyYamlDocuments(policies.flatMap(manifests)));
}

/** Tests that each row, `[title, policy or policies, ...expected]`, gives just those findings among the ids of `family`. */
export function table(test, family, rows) {
  for (const [title, policies, ...expected] of rows) {
    test(`${expected.length > 0 ? 'found' : 'clean'}: ${title}`, (t) => {
      const found = findings(...[policies].flat())
        .filter(({ id }) => family.test(id) || id.startsWith('bad-'))
        .map(({ id, message }) => `${id}: ${message}`);
      const shown = found.map((text, index) => (text.startsWith(expected[index]) ? expected[index] : text));
      t.deepEqual(shown, expected);
    });
  }
}

export function crd(spec, { scope = 'Namespaced', subresources } = {}) {
  const openAPIV3Schema = { type: 'object', required: ['spec'], properties: { spec: { type: 'object', ...spec } } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'widgets.example.com' },
    spec: {
      group: 'example.com',
      scope,
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema }, subresources }],
    },
  };
}
