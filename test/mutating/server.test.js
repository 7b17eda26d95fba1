/** What is expected for 1.34 is what a real server does. For later releases it follows their source. */
import test from 'ava';
import { changesBetween, jsonPatchBetween } from '#base';
import { admissionEnvironment, compile, parse, print } from '#cel';
import { admissionOf } from '#analysis/project';
import { boat, BOATS, creation, mutating, outcomeOf, pod, setOf, validating } from './support.js';

const spec = (fields) => `Object{spec: Object.spec{${fields}}}`;
const patch = (...operations) => `[${operations.map((fields) => `JSONPatch{${fields}}`).join(', ')}]`;
const LOG = spec("log: object.spec.?log.orValue('') + 'x'");
const TOLERATE = patch("op: 'add', path: '/spec/tolerations', value: [Object.spec.tolerations{key: 'spot'}]");
const LABEL = "Object{metadata: Object.metadata{labels: {'team': 'web'}}}";
const repeatedEnv = pod({ containers: [{ name: 'app', image: 'a:1', env: [{ name: 'A' }, { name: 'A' }] }] });
const sails = (...names) => boat({ sails: names.map((name) => ({ name })) });

/** `[title, policy, object, a diff or a pattern, release]` */
const ROWS = [
  ['a label', { steps: LABEL }, pod(), '+ metadata.labels: {"team":"web"}'],
  [
    'an item is found by its key, and limits become requests',
    {
      steps: spec(
        "containers: [Object.spec.containers{name: 'app', resources: Object.spec.containers.resources{limits: {'cpu': '1000m'}}}]",
      ),
    },
    pod(),
    '+ spec.containers[0].resources.limits: {"cpu":"1"}\n+ spec.containers[0].resources.requests: {"cpu":"1"}',
  ],
  [
    'a new item goes before the next that is named',
    { on: BOATS, steps: spec("sails: [Object.spec.sails{name: 'n'}, Object.spec.sails{name: 'b'}]") },
    sails('a', 'b', 'c'),
    '+ spec.sails[1]: {"name":"n","area":5}',
  ],
  [
    'a set is merged',
    { on: BOATS, steps: spec("tags: ['a', 'z']") },
    boat({ tags: ['a', 'b'] }),
    '+ spec.tags[2]: "z"',
  ],
  [
    'an atomic list',
    { on: BOATS, steps: spec('ports: []') },
    boat(),
    /^403 .*may not mutate atomic .*: \.spec\.ports$/,
  ],
  ['an unknown field', { steps: spec("hostnam: 'h'") }, pod(), /\.spec\.hostnam: field not declared in schema$/],
  ['a wrong type name', { steps: 'Object{spec: Object.status{}}' }, pod(), /unexpected type name "Object.status"/],
  [
    'a map in a map',
    { steps: "Object{spec: {'securityContext': {'runAsUser': 7}}}" },
    pod(),
    /securityContext: expected map/,
  ],
  ['what split gives', { on: BOATS, steps: spec("tags: 'a,b'.split(',')") }, boat(), /tags: expected list/],
  ['an int32 wraps', { steps: spec('priority: 4294967297') }, pod(), '+ spec.priority: 1'],
  ['none drops a scalar', { steps: spec('hostname: optional.none()') }, pod({ hostname: 'h' }), '- spec.hostname: "h"'],
  ['a repeated env name', { steps: LABEL }, repeatedEnv, /duplicate entries for key \[name="A"\]$/],
  ['a repeated env name in 1.35', { steps: LABEL }, repeatedEnv, '+ metadata.labels: {"team":"web"}', '1.35'],
  ['a list of objects crashes, even if ignored', { steps: TOLERATE, failurePolicy: 'Ignore' }, pod(), /^500 .*crashes/],
  ['a list of objects in 1.37', { steps: TOLERATE }, pod(), '+ spec.tolerations: [{"key":"spot"}]', '1.37'],
  [
    'a joined list of objects',
    { steps: TOLERATE.replace('value: ', 'value: object.spec.tolerations + ') },
    pod({ tolerations: [{ key: 'a' }] }),
    '+ spec.tolerations[1]: {"key":"spot"}',
  ],
  [
    'a missing parent',
    { steps: patch("op: 'add', path: '/metadata/labels/a', value: 'b'") },
    pod(),
    /^403 JSON Patch: add operation does not apply/,
  ],
  [
    'an escaped key',
    { steps: patch("op: 'replace', path: '/metadata/labels/' + jsonpatch.escapeKey('a.io/b'), value: 'c'") },
    pod({}, { labels: { x: 'y' } }),
    '+ metadata.labels[a.io/b]: "c"',
  ],
  [
    'a negative index',
    { on: BOATS, steps: patch("op: 'remove', path: '/spec/ports/-1'") },
    boat({ ports: ['a', 'b'] }),
    '- spec.ports[1]: "b"',
  ],
  [
    'a failed test undoes its step only',
    {
      on: BOATS,
      steps: [patch("op: 'add', path: '/spec/crew', value: 1", "op: 'test', path: '/spec/flag', value: 'blue'"), LOG],
    },
    boat(),
    '+ spec.log: "x"',
  ],
  [
    'an unknown field of a built-in kind',
    { steps: patch("op: 'add', path: '/spec/x', value: 1"), failurePolicy: 'Ignore' },
    pod(),
    '500 Internal error occurred: strict decoding error: unknown field "spec.x"',
  ],
  [
    'an unknown field of a custom kind',
    { on: BOATS, steps: patch("op: 'add', path: '/spec/x', value: 1") },
    boat(),
    '+ spec.x: 1',
  ],
  [
    'a default comes back',
    { on: BOATS, steps: patch("op: 'remove', path: '/spec/flag'") },
    boat({ flag: 'blue' }),
    '- spec.flag: "blue"\n+ spec.flag: "red"',
  ],
  [
    'Ignore skips one step',
    { on: BOATS, steps: [LOG, spec('crew: object.nope'), LOG], failurePolicy: 'Ignore' },
    boat(),
    '+ spec.log: "xx"',
  ],
  [
    'variables are fresh',
    {
      on: BOATS,
      variables: { n: 'object.spec.crew + 1' },
      steps: [spec('crew: variables.n'), spec('crew: variables.n')],
    },
    boat({ crew: 1 }),
    '- spec.crew: 1\n+ spec.crew: 3',
  ],
  ['IfNeeded runs twice', { on: BOATS, steps: LOG, reinvocationPolicy: 'IfNeeded' }, boat(), '+ spec.log: "xx"'],
  [
    'conditions run again',
    { on: BOATS, when: 'object.spec.crew > 0', steps: patch("op: 'remove', path: '/spec/crew'") },
    boat({ crew: 1 }),
    /no such key: crew$/,
  ],
  [
    'a selector sees the labels from before',
    [
      { steps: LABEL },
      { name: 'n', steps: spec("hostname: 'h'"), match: { objectSelector: { matchLabels: { team: 'web' } } } },
    ],
    pod(),
    '+ metadata.labels: {"team":"web"}',
  ],
  [
    'a uid is hidden on CREATE',
    { steps: spec('hostname: string(has(object.metadata.uid))') },
    pod({}, { uid: '1' }),
    '+ spec.hostname: "false"',
  ],
];

for (const [title, policy, given, expected, kubernetes] of ROWS) {
  test(`mutation: ${title}`, (t) => {
    const before = structuredClone(given);
    const outcome = outcomeOf(policy, given, kubernetes);
    if (expected instanceof RegExp) t.regex(outcome, expected);
    else t.is(outcome, expected);
    t.deepEqual(given, before);
  });
}

test('validation sees the mutated object, and a denial has no patch', (t) => {
  const admit = (rule) =>
    admissionOf(setOf([...mutating({ steps: LABEL }), ...validating(rule)])).admit(creation(pod()));
  const { allowed, patchType, patch } = admit("object.metadata.labels.team == 'web'");
  t.deepEqual([allowed, patchType], [true, 'JSONPatch']);
  t.deepEqual(JSON.parse(atob(patch))[0], { op: 'add', path: '/metadata/labels', value: { team: 'web' } });
  t.like(admit('!has(object.metadata.labels)'), { allowed: false, patch: undefined });
});

test('a merge without a CRD says that it is a guess', (t) => {
  const admission = admissionOf(setOf(mutating({ on: BOATS, steps: spec("ports: ['a']") })));
  t.regex(admission.admit(creation(boat())).warnings[0], /there is no CRD for example.com\/v1 Boat/);
});

test('refuses what the server refuses at creation', (t) => {
  const refusal = (policy, kubernetes) =>
    t.throws(() => setOf(mutating({ steps: LABEL, ...policy }), { kubernetes })).diagnostics[0].message;
  t.regex(refusal({ operations: ['DELETE'] }), /resourceRules\.operations: Unsupported value: "DELETE"/);
  t.regex(refusal({ reinvocationPolicy: undefined }), /reinvocationPolicy: Required value/);
  t.regex(refusal({ steps: 'object' }), /must evaluate to Object but got dyn/);
  t.regex(refusal({ variables: { v: 'Object{}' } }), /undeclared reference to 'Object'/);
  t.regex(refusal({ steps: "[JSONPatch{paht: 'a'}]" }), /expected type of field 'paht'/);
  t.regex(refusal({}, '1.33'), /apiVersion: Unsupported value.*v1alpha1/);
  t.regex(refusal({}, '1.31'), /1\.31 has no mutating admission policies/);
});

test('v1 is refused only for a named release that lacks it', (t) => {
  const stable = mutating({ steps: LABEL }).map((each) => ({ ...each, apiVersion: 'admissionregistration.k8s.io/v1' }));
  for (const kubernetes of [undefined, '1.36']) t.is(setOf(stable, { kubernetes }).mutating.policies.length, 1);
  t.throws(() => setOf(stable, { kubernetes: '1.35' }));
});

test('a struct prints as it is written, and costs 40', (t) => {
  const text = "Object{a: Object.a{?b: optional.of('c')}}";
  t.is(print(parse(text)), text);
  t.is(compile('Object{}', admissionEnvironment({ kubernetes: '1.34', hasPatchTypes: true })).evaluate({}).cost, 40);
  t.throws(() => compile('Object{}', admissionEnvironment({ kubernetes: '1.34' })), {
    message: /undeclared reference/,
  });
});

test('the patch between two objects is small, and its indexes count as it is applied', (t) => {
  const [a, b, c] = ['a', 'b', 'c'].map((name) => ({ name }));
  t.deepEqual(jsonPatchBetween({ l: [a, b], 'x/y': 1 }, { l: [c, a, { ...b, n: 1 }] }), [
    { op: 'remove', path: '/x~1y' },
    { op: 'add', path: '/l/0', value: c },
    { op: 'add', path: '/l/2/n', value: 1 },
  ]);
  t.deepEqual(
    changesBetween([a, b, c], [c]).map(({ path }) => path),
    [[0], [0]],
  );
});
