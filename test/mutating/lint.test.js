import test from 'ava';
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
  ['DELETE', { steps: label("'a'"), operations: ['DELETE'] }, 'bad-policy'],
];

for (const [title, policies, expected, kubernetes = '1.35'] of ROWS) {
  test(`${expected ? 'found' : 'clean'}: ${title}`, (t) => {
    const set = setOf([...[policies].flat().flatMap(mutating), CRD], { kubernetes, validate: false });
    t.is(
      lintPolicySet(set)
        .map(({ id }) => id)
        .join(),
      expected,
    );
  });
}

test('a finding can be accepted for one mutation', (t) => {
  const [policy, binding] = mutating({ steps: [ADD_LABEL, patch("op: 'remove', path: '/spec/hostPID'")] });
  policy.metadata.annotations = { 'vapc/accept.patch-missing-path.0': 'our Pods all have labels' };
  const [only, ...others] = lintPolicySet(setOf([policy, binding], { validate: false }));
  t.regex(only.message, /^`spec.hostPID` can be absent/);
  t.deepEqual(others, []);
});
