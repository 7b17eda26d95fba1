import test from 'ava';
import { BOTH_SIDES, policyModule, SAFE_MODE, suite } from '../checks/support.js';
import { makeProject, vapc } from '../support/project.js';

const MANIFESTS = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: { name: keys }
spec:
  matchConstraints: { resourceRules: [{ apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [configmaps] }] }
  matchConditions: [{ name: human, expression: "!('system:nodes' in request.userInfo.groups)" }]
  variables: [{ name: data, expression: object.data }]
  validations: [{ expression: "variables.data.all(k, k != 'b') && object.missing", message: no b }]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: { name: everywhere }
spec: { policyName: keys, validationActions: [Deny] }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: { name: in-prod }
spec: { policyName: keys, validationActions: [Warn], matchResources: { namespaceSelector: { matchLabels: { tier: prod } } } }
`;
const OBJECT = '{ apiVersion: v1, kind: ConfigMap, metadata: { name: c }, data: { a: x, b: z } }';

const explainYaml = (t, input, ...args) =>
  vapc(['explain', '-', '--policies', 'keys.yaml', ...args], {
    cwd: makeProject(t, { 'keys.yaml': MANIFESTS }),
    input,
  });

test("explains anyone's YAML on an object, beside its CEL", async (t) => {
  t.is(
    (await explainYaml(t, OBJECT, '--full')).stdout,
    `CREATE configmaps default/c, by someone

keys: denied by \`validations[0]\`  keys.yaml:1
  binding everywhere (Deny)
    when human: true (cost 5)  keys.yaml:6
      !('system:nodes' in request.userInfo.groups)  →  true
        request.userInfo.groups  →  ['system:authenticated']
    rule validations[0]: false (cost 15)  keys.yaml:8
      variables.data.all(k, k != 'b') && object.missing  →  false
        variables.data.all(k, k != 'b')  →  false
          variables.data  →  {'a': 'x', 'b': 'z'}
          k != 'b'  →  true, false
            k  →  'a', 'b'
        object.missing  →  not evaluated
      message: no b
    variable data  keys.yaml:7
      object.data  →  {'a': 'x', 'b': 'z'}
  binding in-prod (Warn): not matched by its namespaceSelector: the namespace has the labels {"kubernetes.io/metadata.name":"default"}, which \`tier=prod\` does not select

refused: ValidatingAdmissionPolicy 'keys' with binding 'everywhere' denied request: no b
`,
  );
});

test('--as changes who asks, and --output json gives the tree', async (t) => {
  const { response, policies } = JSON.parse((await explainYaml(t, OBJECT, '--as', 'node a', '-o', 'json')).stdout);
  t.true(response.allowed);
  t.like(policies, [
    {
      outcome: { verdict: 'not-matched' },
      bindings: [{ runs: [{ expressions: [{ role: 'when', name: 'human', value: 'false' }] }] }],
    },
  ]);
});

test('of several requests, one has to be chosen', async (t) => {
  t.is(
    (await explainYaml(t, suite('name: one', 'name: two'))).stderr,
    `error[ambiguous]: 2 requests fit, and one is explained at a time
  -:3 one
  -:4 two
  help: choose one as FILE:LINE, or with --name

`,
  );
  t.regex(
    (await explainYaml(t, suite('name: one', 'name: two, operation: DELETE'), '--name', 'two')).stdout,
    /^DELETE configmaps shop\/settings.*\nadmitted\n\nkeys: not matched by its resourceRules/,
  );
});

test("a project's fixture is found by its line", async (t) => {
  const cwd = makeProject(t, {
    'policies/maps.ts': policyModule(SAFE_MODE),
    'fixtures/maps/a.yaml': suite(...BOTH_SIDES),
  });
  t.regex((await vapc(['explain', 'fixtures/maps/a.yaml:4'], { cwd })).stdout, /denied request: mode must be safe\n/);
});
