import test from 'ava';
import { admissionOf, policySetOf } from '#analysis/project';
import { requestFor } from '../admission/support.js';
import { deployment, imported, PODS } from './migration.js';
import { decoded, manifestsOf, mutated, SAMPLE_PODS } from './mutations.js';

const apply = (expression) => ({ patchType: 'ApplyConfiguration', applyConfiguration: { expression } });
const patch = (expression) => ({ patchType: 'JSONPatch', jsonPatch: { expression } });
const inSpec = (fields) => apply(`Object{spec: Object.spec{${fields}}}`);
const labels = (entries) => apply(`Object{metadata: Object.metadata{labels: {${entries}}}}`);
const add = (path, value) => `JSONPatch{op: 'add', path: ${path}, value: ${value}}`;

function native(name, { binding, ...spec }) {
  const apiVersion = 'admissionregistration.k8s.io/v1beta1';
  const common = { matchConstraints: { resourceRules: [PODS] }, failurePolicy: 'Fail', reinvocationPolicy: 'Never' };
  return [
    { apiVersion, kind: 'MutatingAdmissionPolicy', metadata: { name }, spec: { ...common, ...spec } },
    { apiVersion, kind: 'MutatingAdmissionPolicyBinding', metadata: { name }, spec: { policyName: name, ...binding } },
  ];
}

const ORIGINALS = Object.entries({
  defaulted: {
    mutations: [
      labels("'team': object.metadata.?labels.team.orValue('web')"),
      labels("'tier': namespaceObject.metadata.labels.tier"),
    ],
  },
  swapped: { mutations: [inSpec("hostname: 'h', subdomain: has(object.spec.hostname) ? 'had' : 'had-not'")] },
  each: {
    mutations: [
      inSpec(
        "containers: object.spec.containers.filter(c, c.name != 'log').map(c, Object.spec.containers{name: c.name, env: [Object.spec.containers.env{name: 'MODE', value: c.name}]})",
      ),
    ],
  },
  sidecar: {
    mutations: [
      inSpec("initContainers: [Object.spec.initContainers{name: 'mesh', image: 'mesh:1', restartPolicy: 'Always'}]"),
    ],
  },
  strict: { mutations: [patch(`[${add("'/metadata/labels/' + jsonpatch.escapeKey('a/b')", "'c'")}]`)] },
  removal: { mutations: [patch("[JSONPatch{op: 'remove', path: '/spec/tolerations/0'}]")] },
  indexed: {
    mutations: [
      patch(
        `object.spec.containers.transformList(i, c, !has(c.args), ${add("'/spec/containers/' + string(i) + '/args'", '[c.name]')})`,
      ),
    ],
  },
  conditional: {
    matchConditions: [{ name: 'debugged', expression: "object.metadata.labels.debug == 'true'" }],
    variables: [{ name: 'count', expression: 'string(object.spec.containers.size())' }],
    mutations: [
      labels("'count': variables.count"),
      patch(`[${add("'/spec/hostname'", 'object.metadata.labels.team')}]`),
    ],
  },
  params: {
    paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
    binding: {
      paramRef: { name: 'config', namespace: 'shop', parameterNotFoundAction: 'Deny' },
      matchResources: { objectSelector: { matchLabels: { app: 'web' } } },
    },
    mutations: [labels("'team': params.data.team")],
  },
}).map(([name, spec]) => [name, native(name, spec)]);

const ofKyverno = (name, spec) => ({
  apiVersion: 'policies.kyverno.io/v1',
  kind: 'MutatingPolicy',
  metadata: { name },
  spec: { matchConstraints: { resourceRules: [PODS] }, ...spec },
});

let result;
test.before(async () => {
  result = await imported([
    ...ORIGINALS.flatMap(([, manifests]) => manifests),
    ...native('tested', { mutations: [patch("[JSONPatch{op: 'test', path: '/spec/hostname', value: 'a'}]")] }),
    ofKyverno('extended', { mutations: [inSpec('hostname: object.spec.containers[0].name')] }),
    ofKyverno('existing', { evaluation: { mutateExisting: { enabled: true } }, mutations: [labels("'a': 'b'")] }),
  ]);
});

for (const [name, manifests] of ORIGINALS) {
  test(`the MutatingAdmissionPolicy ${name} and its import make the same objects`, (t) => {
    t.is(result.reasonFor(name), undefined);
    const objects = (policies) => Object.values(SAMPLE_PODS).map((pod) => mutated(policies, pod));
    t.deepEqual(objects(manifestsOf(result, name)), objects(manifests));
    t.notDeepEqual(
      objects(manifests).filter((one) => one !== 'fails'),
      [],
    );
  });
}

test('the patch for a hand-written review holds only the mutation', (t) => {
  const written = decoded(SAMPLE_PODS.bare);
  delete written.status;
  const own = result.compiled.filter(({ definition }) => definition.name === 'extended');
  const { patch } = admissionOf(policySetOf(own, [], { kubernetes: '1.34' })).admit(requestFor(written));
  const paths = JSON.parse(Buffer.from(patch, 'base64')).map(({ path }) => path);
  t.deepEqual(paths, ['/spec/hostname']);
});

test('a default becomes ??=', (t) => t.regex(result.files.get('defaulted.ts'), /\['team'\] \?\?= 'web'/));

test("a MutatingPolicy for Pods reaches a workload's template", (t) => {
  t.is(mutated(manifestsOf(result, 'extended'), deployment()).spec.template.spec.hostname, 'app');
});

test('what has no step is left out with its reason', (t) => {
  t.regex(result.reasonFor('tested'), /operation `test`/);
  t.regex(result.reasonFor('existing'), /objects that exist already/);
});
