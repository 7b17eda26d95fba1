import test from 'ava';
import { GENERATED_LABEL } from '#analysis/project';
import { lintPolicySet } from '#analysis/lint';
import { BOATS, CRD, mutating, setOf } from './support.js';

const spec = (fields) => `Object{spec: Object.spec{${fields}}}`;
const patch = (...operations) => `[${operations.map((fields) => `JSONPatch{${fields}}`).join(', ')}]`;
const each = (fields) =>
  spec(`containers: object.spec.containers.map(c, Object.spec.containers{name: c.name, ${fields}})`);
const label = (value) => `Object{metadata: Object.metadata{labels: {'team': ${value}}}}`;
const DEPLOYMENTS = 'deployments apps';
const ADD_LABEL = patch("op: 'add', path: '/metadata/labels/team', value: 'web'");
const SIDECAR = patch(
  "op: 'add', path: '/spec/containers/-', value: Object.spec.containers{name: 'side', image: 's:1'}",
);
const NO_SIDECAR = "!object.spec.containers.exists(c, c.name == 'side')";
const NON_ROOT = "op: 'add', path: '/spec/containers/' + string(i) + '/securityContext/runAsNonRoot', value: true";

const MAKE_LABELS = `has(object.metadata.labels) ? [] : ${patch("op: 'add', path: '/metadata/labels', value: {}")}`;
const named = (name) => `Object.spec.containers{name: '${name}', tty: true}`;
const tty = (list) => `object.spec.containers.${list}.map(c, Object.spec.containers{name: c.name, tty: true})`;
const resources = (fields) => `resources: Object.spec.containers.resources{${fields}}`;
const when = (test) => ({ when: test, steps: spec("hostname: 'h'") });
const cpuIs = (test) => when(`object.spec.containers.exists(c, c.resources.?limits.cpu.orValue('') ${test})`);

function findingsOf(manifests, options) {
  return lintPolicySet(setOf(manifests, { validate: false, ...options })).filter(({ id }) => id !== 'mutation-gate');
}

/** `[title, policies, the ids found, release]` */
const ROWS = [
  ['a label', { steps: label("'web'") }, ''],
  [
    'each container',
    { steps: each('securityContext: Object.spec.containers.securityContext{runAsNonRoot: true}') },
    '',
  ],
  ['a repeated env name', { steps: label("'web'") }, 'patch-repeated-key', '1.34'],
  ['a misspelt field', { steps: spec("hostnam: 'h'") }, 'patch-field'],
  ['a wrong type', { steps: label('1') }, 'patch-field'],
  ['an item without its key', { steps: spec("containers: [Object.spec.containers{image: 'a'}]") }, 'patch-field'],
  ['a type name', { steps: 'Object{spec: Object.status{}}' }, 'patch-type-name'],
  ['tolerations', { steps: spec("tolerations: [Object.spec.tolerations{key: 'a'}]") }, 'patch-atomic'],
  ['a copied container', { steps: spec('containers: object.spec.containers.map(c, c)') }, 'patch-atomic'],
  ['a free-form list', { on: BOATS, steps: spec('cargo: Object.spec.cargo{l: [1]}') }, 'patch-atomic'],
  ['a map in a list', { steps: spec("containers: [{'name': 'a'}]") }, 'patch-literal'],
  ['null', { steps: spec('hostname: null') }, 'patch-literal'],
  [
    'an Object out of optMap',
    { steps: `object.spec.?hostname.optMap(h, ${label('h')}).orValue(Object{})` },
    'patch-literal',
  ],
  ['a filter', { steps: spec("containers: object.spec.containers.filter(c, c.name != 'x')") }, 'patch-no-removal'],
  ['value over valueFrom', { steps: each("env: [Object.spec.containers.env{name: 'A', value: 'b'}]") }, 'patch-union'],
  ['scale', { on: 'deployments/scale apps', operations: ['UPDATE'], steps: spec('replicas: 1') }, 'patch-unsupported'],
  [
    'another version',
    { on: 'horizontalpodautoscalers autoscaling v2', steps: spec('maxReplicas: 9') },
    'patch-unsupported',
  ],
  [
    'a list of objects',
    { steps: patch("op: 'add', path: '/spec/tolerations', value: [Object.spec.tolerations{key: 'a'}]") },
    'patch-crash',
  ],
  ['a list of maps', { steps: patch("op: 'add', path: '/spec/tolerations', value: [{'key': 'a'}]") }, ''],
  ['a path with an unknown field', { steps: patch("op: 'add', path: '/spec/hostnam', value: 'h'") }, 'patch-field'],
  ['an unescaped key', { steps: patch("op: 'add', path: '/metadata/labels/a.io/b', value: 'c'") }, 'patch-operation'],
  ['a missing parent', { steps: ADD_LABEL }, 'patch-missing-path'],
  [
    'appending a toleration',
    { steps: patch("op: 'add', path: '/spec/tolerations/-', value: {'key': 'a'}") },
    'patch-missing-path',
  ],
  ['a parent that a condition asks for', { steps: ADD_LABEL, when: 'has(object.metadata.labels)' }, ''],
  [
    'a parent made in a branch',
    {
      steps: `has(object.metadata.labels) ? ${ADD_LABEL} : ${patch("op: 'add', path: '/metadata/labels', value: {'team': 'web'}")}`,
    },
    '',
  ],
  ['a parent made by an earlier step', { steps: [label("'a'"), ADD_LABEL] }, ''],
  [
    'a missing parent in a loop',
    { steps: `object.spec.containers.transformList(i, c, JSONPatch{${NON_ROOT}})` },
    'patch-missing-path',
  ],
  [
    'a guarded parent in a loop',
    { steps: `object.spec.containers.transformList(i, c, has(c.securityContext), JSONPatch{${NON_ROOT}})` },
    '',
  ],
  ['removing a false', { steps: patch("op: 'remove', path: '/spec/hostNetwork'") }, 'patch-missing-path'],
  [
    'replicas if unset',
    { on: DEPLOYMENTS, steps: `has(object.spec.replicas) ? Object{} : ${spec('replicas: 2')}` },
    'mutation-defaults',
  ],
  [
    'replicas or else',
    { on: DEPLOYMENTS, steps: spec('replicas: object.spec.?replicas.orValue(2)') },
    'mutation-defaults',
  ],
  [
    'at least two replicas',
    { on: DEPLOYMENTS, steps: `object.spec.?replicas.orValue(1) < 2 ? ${spec('replicas: 2')} : Object{}` },
    '',
  ],
  ['a priority class', { steps: spec("priorityClassName: 'high'") }, 'mutation-defaults'],
  ['the uid', { steps: label('object.metadata.uid') }, 'mutation-too-early'],
  ["a Pod's name", { steps: label('object.metadata.name') }, 'mutation-too-early'],
  ['a sidecar twice', { steps: SIDECAR, reinvocationPolicy: 'IfNeeded' }, 'mutation-repeats'],
  ['a sidecar once', { steps: SIDECAR, when: NO_SIDECAR, reinvocationPolicy: 'IfNeeded' }, ''],
  ['a sidecar on update', { steps: SIDECAR, when: NO_SIDECAR, operations: ['CREATE', 'UPDATE'] }, 'mutation-immutable'],
  [
    'a condition on what is removed',
    { on: BOATS, when: "object.spec.flag == 'x'", steps: patch("op: 'move', from: '/spec/flag', path: '/spec/log'") },
    'mutation-condition',
  ],
  [
    'a variable in two steps',
    {
      on: BOATS,
      variables: { old: 'object.spec.flag' },
      steps: [spec("flag: variables.old + 'x'"), spec('log: variables.old')],
    },
    'mutation-variable',
  ],
  ['two policies set one label', [{ steps: label("'a'") }, { name: 'n', steps: label("'b'") }], 'mutation-order'],
  [
    "one reads the other's label",
    [
      { steps: label("'a'") },
      { name: 'n', when: "object.metadata.?labels[?'team'].hasValue()", steps: spec("hostname: 'h'") },
    ],
    'mutation-order',
  ],
  ['two policies set two fields', [{ steps: label("'a'") }, { name: 'n', steps: spec("hostname: 'h'") }], ''],
  [
    'the Namespace in a condition',
    { steps: label("'a'"), when: "namespaceObject.metadata.name == 'a'" },
    'null-object',
  ],
  ['two containers by name', { steps: spec(`containers: [${named('b')}, ${named('a')}]`) }, 'patch-reorders'],
  [
    'containers in two groups',
    { steps: spec(`containers: ${tty("filter(c, c.name == 'a')")} + ${tty("filter(c, c.name != 'a')")}`) },
    'patch-reorders',
  ],
  ['sorted containers', { steps: spec(`containers: ${tty('sortBy(c, c.name)')}`) }, 'patch-reorders'],
  ['some containers', { steps: spec(`containers: ${tty("filter(c, c.name == 'a')")}`) }, ''],
  [
    'a new container before an old one',
    { steps: spec(`containers: [Object.spec.containers{name: 's', image: 's:1'}, ${named('a')}]`) },
    '',
  ],
  [
    'two items of a custom list',
    { on: BOATS, steps: spec("sails: [Object.spec.sails{name: 'b', area: 1}, Object.spec.sails{name: 'a', area: 2}]") },
    'patch-reorders',
  ],
  ['one item of a custom list', { on: BOATS, steps: spec("sails: [Object.spec.sails{name: 'b', area: 1}]") }, ''],
  ['two volumes', { steps: spec("volumes: [Object.spec.volumes{name: 'b'}, Object.spec.volumes{name: 'a'}]") }, ''],
  ['a limit', { steps: each(resources("limits: {'cpu': '1'}")) }, 'mutation-defaults'],
  [
    'a limit by a JSON Patch',
    { steps: patch("op: 'add', path: '/spec/containers/0/resources/limits', value: {'cpu': '1'}") },
    'mutation-defaults',
  ],
  ['a limit and a request', { steps: each(resources("limits: {'cpu': '1'}, requests: {'cpu': '1'}")) }, ''],
  [
    "a new container's limit",
    {
      steps: spec(
        `containers: [Object.spec.containers{name: 's', image: 's:1', ${resources("limits: {'cpu': '1'}")}}]`,
      ),
    },
    '',
  ],
  ['the generation', { on: DEPLOYMENTS, steps: label('string(object.metadata.generation)') }, 'mutation-too-early'],
  ['the uid or else', { steps: label("object.metadata.?uid.orValue('')") }, 'mutation-too-early'],
  [
    'the uid or else, on update too',
    { steps: label("object.metadata.?uid.orValue('')"), operations: ['CREATE', 'UPDATE'] },
    '',
  ],
  ["a Pod's name in the request", { steps: label('request.name') }, 'mutation-too-early'],
  ['a quantity as a person spells it', cpuIs("== '0.5'"), 'mutation-normal-form'],
  ['a quantity as the server spells it', cpuIs("== '500m'"), ''],
  ['a quantity in both spellings', cpuIs("in ['0.5', '500m']"), ''],
  ['a false that is there', when('has(object.spec.hostPID) && object.spec.hostPID == false'), 'mutation-normal-form'],
  ['false or else true', when('object.spec.?hostPID.orValue(true) == false'), 'mutation-normal-form'],
  ['absent or false', when('!has(object.spec.hostPID) || object.spec.hostPID == false'), ''],
  ['false or else false', when('object.spec.?hostPID.orValue(false) == false'), ''],
  ['a false that is kept', when('object.spec.?hostUsers.orValue(true) == false'), ''],
  ['an empty label', when("object.metadata.?labels.a.orValue('x') == ''"), ''],
  ['a test for false', { steps: patch("op: 'test', path: '/spec/hostPID', value: false") }, 'mutation-normal-form'],
  [
    'false if unset',
    { steps: `has(object.spec.hostPID) ? Object{} : ${spec('hostPID: false')}` },
    'mutation-normal-form',
  ],
  ['false if set', { steps: `has(object.spec.hostPID) ? ${spec('hostPID: false')} : Object{}` }, ''],
  ['false always', { steps: spec('hostPID: false') }, ''],
  ['a kept false if unset', { steps: `has(object.spec.hostUsers) ? Object{} : ${spec('hostUsers: false')}` }, ''],
  ['an empty parent for the next step', { steps: [MAKE_LABELS, ADD_LABEL] }, 'mutation-normal-form'],
  ['an empty parent for this step', { steps: `(${MAKE_LABELS}) + ${ADD_LABEL}` }, ''],
  [
    'Ignore with two steps',
    { steps: [label("'a'"), spec("hostname: 'h'")], failurePolicy: 'Ignore' },
    'mutation-partial',
  ],
  ['Ignore with one step', { steps: label("'a'"), failurePolicy: 'Ignore' }, ''],
  ['DELETE', { steps: label("'a'"), operations: ['DELETE'] }, 'bad-policy'],
];

for (const [title, policies, expected, kubernetes = '1.35'] of ROWS) {
  test(`${expected ? 'found' : 'clean'}: ${title}`, (t) => {
    t.is(
      findingsOf([...[policies].flat().flatMap(mutating), CRD], { kubernetes })
        .map(({ id }) => id)
        .join(),
      expected,
    );
  });
}

test('a finding can be accepted for one mutation', (t) => {
  const [policy, binding] = mutating({ steps: [ADD_LABEL, patch("op: 'remove', path: '/spec/hostPID'")] });
  policy.metadata.annotations = { 'vapc/accept.patch-missing-path.0': 'our Pods all have labels' };
  const [only, ...others] = findingsOf([policy, binding]);
  t.regex(only.message, /^`spec.hostPID` can be absent/);
  t.deepEqual(others, []);
});

test('what has to be switched on is said once, and only for what was written by hand', (t) => {
  const three = () => ['a', 'b', 'c'].flatMap((name) => mutating({ name, on: BOATS, steps: 'Object{}' }));
  const said = (manifests, kubernetes) =>
    lintPolicySet({ ...setOf([...manifests, CRD], { kubernetes, validate: false }), isReleaseNamed: !!kubernetes }).map(
      ({ id, message }) => `${id}: ${message.split(' mutating')[0]}`,
    );
  const withMetadata = (more) => (each) => ({ ...each, metadata: { ...each.metadata, ...more } });
  const stable = three().map((each) => ({ ...each, apiVersion: 'admissionregistration.k8s.io/v1' }));
  t.deepEqual(said(three()), ['mutation-gate: Kubernetes before 1.36 has']);
  t.deepEqual(said(three(), '1.35'), ['mutation-gate: Kubernetes 1.35 has']);
  t.deepEqual(said(three(), '1.36'), ['mutation-gate: Kubernetes 1.36 serves']);
  t.deepEqual(said(stable, '1.36'), []);
  t.deepEqual(said(stable), []);
  t.deepEqual(said(three().map(withMetadata({ labels: { [GENERATED_LABEL]: 'true' } }))), []);
  const accepting = withMetadata({ annotations: { 'vapc/accept.mutation-gate': 'our clusters have it on' } });
  t.deepEqual(said(three().map((each, at) => (at === 4 ? accepting(each) : each))), []);
});
