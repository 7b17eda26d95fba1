/** Follows the help of findings in mutating policies. No finding may be left, and the policy has to make the change that was meant. */
import test from 'ava';
import { lintPolicySet } from '#analysis/lint';
import { boat, BOATS, CRD, mutating, outcomeOf, pod, setOf } from './support.js';

const RELEASE = '1.35';
const quoted = (help) => [...help.matchAll(/`([^`]+)`/g)].map(([, code]) => code);
const spec = (fields) => `Object{spec: Object.spec{${fields}}}`;
const patch = (...operations) => `[${operations.map((fields) => `JSONPatch{${fields}}`).join(', ')}]`;
const eachOf = (list, fields) => `${list}.map(c, Object.spec.containers{name: c.name, ${fields}})`;
const each = (fields) => spec(`containers: ${eachOf('object.spec.containers', fields)}`);
const label = (value) => `Object{metadata: Object.metadata{labels: {'team': ${value}}}}`;
const HOSTNAME = spec("hostname: 'h'");

function findingsOf(manifests, kubernetes) {
  return lintPolicySet(setOf([...manifests, CRD], { kubernetes, validate: false }));
}

/** `follow` gives the changes that the help asks for. `outcome` matches what the policy then does to `given`. */
function advice(title, id, policy, follow, outcome, given = pod()) {
  test(`${id}: ${title}`, (t) => {
    const lint = (one) => findingsOf(mutating(one), RELEASE).filter((finding) => finding.id !== 'mutation-gate');
    const finding = lint(policy).find((one) => one.id === id);
    t.truthy(finding);
    const followed = { ...policy, ...follow(quoted(finding.help)) };
    t.deepEqual(lint(followed), []);
    const result = outcomeOf(followed, given, RELEASE);
    t.notRegex(result, /^\d{3} /);
    t.regex(result, outcome);
  });
}

advice(
  'the nearest name',
  'patch-field',
  { steps: spec("hostnam: 'h'") },
  ([name]) => ({ steps: spec(`${name}: 'h'`) }),
  /hostname.*h/,
);
advice(
  'the path as the name',
  'patch-type-name',
  { steps: "Object{spec: Object.status{hostname: 'h'}}" },
  ([literal]) => ({ steps: `Object{spec: ${literal.replace('…', "hostname: 'h'")}}` }),
  /hostname.*h/,
);
advice(
  'maps for items',
  'patch-crash',
  { steps: patch("op: 'add', path: '/spec/tolerations', value: [Object.spec.tolerations{key: 'spot'}]") },
  ([value]) => ({ steps: patch(`op: 'add', path: '/spec/tolerations', value: ${value}`) }),
  /tolerations.*spot/s,
);
advice(
  'a branch for an optional',
  'patch-literal',
  { steps: `object.spec.?hostname.optMap(h, ${label('h')}).orValue(Object{})` },
  ([form]) => ({
    steps: form.replace('…', 'object.spec.hostname').replace('Object{…}', label('object.spec.hostname')),
  }),
  /team.*mine/s,
  pod({ hostname: 'mine' }),
);

const withArgs = (list) =>
  patch(`op: 'add', path: '/spec/containers/-', value: Object.spec.containers{name: 's', image: 's:1', args: ${list}}`);
advice(
  'a copy of the pieces',
  'patch-literal',
  { steps: withArgs("object.spec.dnsPolicy.split('F')") },
  ([copy]) => ({ steps: withArgs(`object.spec.dnsPolicy.split('F')${copy}`) }),
  /Cluster.*irst/s,
);
const addLabel = (key) => ({
  when: 'has(object.metadata.labels)',
  steps: patch(`op: 'add', path: '/metadata/labels/' + ${key}, value: 'c'`),
});
advice(
  'an escaped key',
  'patch-operation',
  addLabel("'a.io/b'"),
  (codes) => addLabel(`${codes.at(-1)}('a.io/b')`),
  /a\.io\/b/,
  pod({}, { labels: { a: 'b' } }),
);
advice(
  'a name or else nothing',
  'mutation-too-early',
  { steps: label('object.metadata.name') },
  ([read]) => ({ steps: label(read) }),
  /team.*web/s,
);
advice(
  "the request's name or else nothing",
  'mutation-too-early',
  { steps: label('request.name') },
  ([read]) => ({ steps: label(read) }),
  /team.*web/s,
);
advice(
  'no old priority',
  'mutation-defaults',
  { steps: spec("priorityClassName: 'high'") },
  ([path]) => ({
    steps: [
      spec("priorityClassName: 'high'"),
      `has(object.spec.priority) ? ${patch(`op: 'remove', path: '${path}'`)} : []`,
    ],
  }),
  /^- .*priority\b/m,
  pod({ priority: 0 }),
);

const limited = (cpu) => pod({ containers: [{ name: 'app', image: 'app:1', resources: { limits: { cpu } } }] });
const resources = (...names) =>
  each(`resources: Object.spec.containers.resources{${names.map((name) => `${name}: {'cpu': '1'}`).join(', ')}}`);
advice(
  'the request too',
  'mutation-defaults',
  { steps: resources('limits') },
  ([field]) => ({ steps: resources('limits', field) }),
  /^\+ .*requests\.cpu.*1/m,
  limited('4'),
);

const cpuIs = (text) => ({
  when: `object.spec.containers.exists(c, c.resources.?limits.cpu.orValue('') == ${text})`,
  steps: HOSTNAME,
});
advice('a quantity', 'mutation-normal-form', cpuIs("'0.5'"), ([text]) => cpuIs(text), /hostname/, limited('500m'));
advice(
  'absent as false',
  'mutation-normal-form',
  { when: 'has(object.spec.hostPID) && object.spec.hostPID == false', steps: HOSTNAME },
  ([read]) => ({ when: `object.spec.${read} == false` }),
  /hostname/,
);
const SET_HOSTNAME = "op: 'add', path: '/spec/hostname', value: 'h'";
advice(
  'a test in CEL',
  'mutation-normal-form',
  { steps: patch("op: 'test', path: '/spec/hostPID', value: false", SET_HOSTNAME) },
  ([test]) => ({ steps: `${test.replace('()', '(object.spec.hostPID)')} ? ${patch(SET_HOSTNAME)} : []` }),
  /hostname/,
);

const group = (test) => eachOf(`object.spec.containers.filter(c, ${test})`, 'tty: true');
advice(
  'one loop',
  'patch-reorders',
  { steps: spec(`containers: ${group("c.name == 'b'")} + ${group("c.name != 'b'")}`) },
  () => ({ steps: each('tty: true') }),
  /^\+ .*tty.*\n\+ .*tty.*$/,
  pod({ containers: ['a', 'b'].map((name) => ({ name, image: 'app:1' })) }),
);

test('mutation-partial: with `Fail`, no part of the policy is applied alone', (t) => {
  const policy = { on: BOATS, steps: [spec("log: 'a'"), spec('crew: int(object.spec.flag)')], failurePolicy: 'Ignore' };
  const partial = (one) => findingsOf(mutating(one), RELEASE).find(({ id }) => id === 'mutation-partial');
  t.regex(outcomeOf(policy, boat()), /^\+ .*log/);
  const followed = { ...policy, ...Object.fromEntries([quoted(partial(policy).help)[0].split(': ')]) };
  t.is(partial(followed), undefined);
  t.regex(outcomeOf(followed, boat()), /^4\d\d /);
});

test('mutation-gate: the stable version needs no flags', (t) => {
  const manifests = mutating({ steps: HOSTNAME });
  const [apiVersion] = quoted(findingsOf(manifests, '1.36')[0].help);
  t.deepEqual(
    findingsOf(
      manifests.map((one) => ({ ...one, apiVersion })),
      '1.36',
    ),
    [],
  );
});
