import test from 'ava';
import { stringifyJson } from '#base';
import { generateRequests, typeFaultOf } from '#analysis/checks';
import { load, policyModule, runChecks, suggestionOf, suite } from './support.js';

const SIZED = `  rules: { small: { check: ({ object }) => quantity(object.data?.['size'] ?? '0').isLessThan(quantity('1Gi')) } },`;
const SIZES = suite(
  'name: a, set: { data.size: 1Mi }, expect: allow',
  'name: b, set: { data.size: 2Gi, metadata.labels.a: b }, deny: small',
);

test('a runtime error fails the build with a shrunk fixture, and pasting that accepts it', async (t) => {
  const { text, found } = await runChecks(t, policyModule(SIZED), SIZES);
  t.is(
    text,
    `policies/maps.ts:6:28 error[runtime-error]: maps: the rule \`small\` fails: quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'
  6 |   rules: { small: { check: ({ object }) => quantity(object.data?.['size'] ?? '0').isLessThan(quantity('1Gi')) } },
                                 ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  on this request, which vapc generated:
    name: a generated request
    object:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: settings
        namespace: shop
      data:
        size: 1Gix
    expect: error
  help: guard against this input; or, if this is intended, keep the fixture above as it is`,
  );
  t.deepEqual(
    (await runChecks(t, policyModule(SIZED), SIZES, { 'fixtures/maps/b.yaml': suggestionOf(found[0]) })).found,
    [],
  );
});

test('a throw that the CEL counts as false is a runtime error too', async (t) => {
  const rules = `  rules: { small: { check: ({ object }) => Object.entries(object.data ?? {}).find(([key]) => key === 'size')![1] === '1Mi' } },`;
  const { found } = await runChecks(t, policyModule(rules), SIZES);
  t.is(found[0].id, 'runtime-error');
  t.regex(found[0].message, /the rule `small` throws \(.*\), which its CEL counts as false$/);
});

const thing = (spec) =>
  `\nconst Thing = resource<any>({ group: 'a.dev', version: 'v1', kind: 'Thing', plural: 'things', scope: 'Cluster', schema: ${JSON.stringify(
    {
      type: 'object',
      required: ['spec'],
      properties: { spec: { type: 'object', required: ['it'], properties: { it: spec } } },
    },
  )} });`;

async function findings(t, spec, expression, good, bad, operations = "['CREATE']") {
  const body = `  operations: ${operations},\n  rules: { it: { check: () => cel\`${expression}\` } },`;
  const fixtures = `defaults: { object: { apiVersion: a.dev/v1, kind: Thing, metadata: { name: a } } }
fixtures: [{ name: a, set: { spec.it: ${good} }, expect: allow }, { name: b, set: { spec.it: ${bad} }, deny: it }]`;
  const { found } = await runChecks(t, policyModule(body, { resources: '[Thing]', before: thing(spec) }), fixtures);
  return found.map(({ message }) => message.replace('maps: the rule `it` fails: ', ''));
}

const LIST = { type: 'array', items: { type: 'integer' } };
const FREE = { 'x-kubernetes-preserve-unknown-fields': true };

for (const [what, expected, ...setting] of [
  [
    'an absent field',
    /no such key: a/,
    { type: 'object', properties: { a: { type: 'integer' } } },
    'object.spec.it.a < 5',
    '{ a: 1 }',
    '{ a: 9 }',
  ],
  ['a null', /no such overload/, { type: 'integer', nullable: true }, 'object.spec.it < 5', 1, 9],
  ['an empty list', /index out of/, LIST, 'object.spec.it[0] < 5', '[1]', '[9]'],
  [
    'a long list',
    /index out of/,
    { ...LIST, minItems: 1 },
    '[1, 2, 3, 4, 5, 6, 7, 8, 9][size(object.spec.it)] < 3',
    '[1]',
    '[1, 2]',
  ],
  ['a wrong type under a free-form field', /no such overload/, FREE, 'object.spec.it < 5', 1, 9],
  [
    'a constant of the rule',
    /division by zero/,
    { type: 'integer' },
    'object.spec.it != 77 ? object.spec.it < 5 : 1 / 0 == 1',
    1,
    9,
  ],
  ['another operation', /no such key: spec/, { type: 'integer' }, 'object.spec.it < 5', 1, 9, "['CREATE', 'DELETE']"],
]) {
  test(`generated requests try ${what}`, async (t) => {
    const found = await findings(t, ...setting);
    t.true(found.length > 0 && found.every((message) => expected.test(message)), found.join('\n'));
  });
}

for (const [what, ...setting] of [
  ['minItems', { ...LIST, minItems: 1 }, 'object.spec.it[0] < 5', '[1]', '[9]'],
  ['minimum', { type: 'integer', minimum: 1 }, '10 / object.spec.it > 5', 1, 9],
  ['pattern', { type: 'string', pattern: '^[0-9]{1,3}$' }, 'int(object.spec.it) < 5', "'1'", "'9'"],
  ['enum', { type: 'string', enum: ['a', 'b'] }, `{'a': true, 'b': false}[object.spec.it]`, 'a', 'b'],
]) {
  test(`what a schema's ${what} rules out is no finding`, async (t) => t.deepEqual(await findings(t, ...setting), []));
}

test('a Pod always has a container, and its limits are quantities', async (t) => {
  const check = `({ object }) => quantity(object.spec.containers[0]!.resources?.limits?.['cpu'] ?? '0').isLessThan(quantity('1'))`;
  const pod = (cpu) =>
    `object: { apiVersion: v1, kind: Pod, metadata: { name: a }, spec: { containers: [{ name: a, image: a, resources: { limits: { cpu: ${cpu} } } }] } }`;
  const module = policyModule(`  rules: { small: { check: ${check} } },`, { resources: '[Pod]' });
  t.deepEqual(
    (await runChecks(t, module, suite(`name: a, ${pod('1m')}, expect: allow`, `name: b, ${pod(2)}, deny: small`)))
      .found,
    [],
  );
});

test('requests repeat from run to run, fit the types, and cover a kind that no fixture has', async (t) => {
  const { policy, read } = await load(t, policyModule(SIZED, { resources: '[ConfigMap, Secret]' }), SIZES);
  const { fixtures, cluster } = read();
  const generate = () => [...generateRequests(policy, fixtures, cluster, 100)].map(({ request }) => request);
  const requests = generate();
  t.is(stringifyJson(generate()), stringifyJson(requests));
  t.deepEqual(
    requests.flatMap((request) => typeFaultOf(policy, request) ?? []),
    [],
  );
  t.deepEqual([...new Set(requests.map(({ kind, operation }) => `${operation} ${kind.kind}`))].sort(), [
    'CREATE ConfigMap',
    'CREATE Secret',
    'UPDATE ConfigMap',
    'UPDATE Secret',
  ]);
});

test('generated requests keep to the unions of a kind that is declared by hand', async (t) => {
  const before = `
type Source = { kind: 'git'; url: string } | { kind: 'oci'; image: string };
interface Spec { source: Source; hosts: string | string[]; port: string | number; tier: 'gold' | 'silver'; range: [number, number] }
const App = resource<{ spec: Spec }>({ group: 'a.dev', version: 'v1', kind: 'App', plural: 'apps', scope: 'Cluster' });
const TIERS = { gold: { most: 9 }, silver: { most: 3 } };`;
  const rules = `  operations: ['CREATE'],
  rules: {
    all: {
      check: ({ object: { spec: { source, hosts, port, tier, range } } }) =>
        (source.kind === 'git' ? source.url.startsWith('https:') : source.image.includes('@')) &&
        (Array.isArray(hosts) ? hosts : [hosts]).every((host) => host.endsWith('.com')) &&
        (typeof port === 'string' ? port.startsWith('h') : port > 1024) &&
        range[1] <= TIERS[tier].most,
      message: ({ object }) => \`port \${object.spec.port} will not do\`,
    },
  },`;
  const fixtures = `defaults:
  object:
    apiVersion: a.dev/v1
    kind: App
    metadata: { name: a }
    spec: { source: { kind: git, url: 'https://a' }, hosts: a.com, port: http, tier: gold, range: [1, 2] }
fixtures:
  - { name: a, expect: allow }
  - { name: b, set: { spec.hosts: [a.com, b.com], spec.port: 80.5 }, deny: all, message: port 80.5 will not do }`;
  const { text, generated } = await runChecks(t, policyModule(rules, { resources: '[App]', before }), fixtures);
  t.is(text, '');
  t.true(generated > 50);
});

const TEAMS = `{ apiVersion: v1, kind: Namespace, metadata: { name: shop, labels: { team: web } } }
---
${suite('name: a, expect: allow', 'name: b, set: { metadata.namespace: other }, deny: team')}`;

test('a rule that reads the Namespace is tested', async (t) => {
  const rules = `  rules: { team: { check: ({ namespaceObject }) => namespaceObject.metadata.labels?.['team'] === 'web' } },`;
  t.like(await runChecks(t, policyModule(rules), TEAMS), { text: '' });
});

test('a finding in the Namespace is printed with it, and pasting that accepts it', async (t) => {
  const check = `({ namespaceObject: { metadata } }) => metadata.name === 'shop' && quantity(metadata.annotations?.['size'] ?? '1').sign() > 0`;
  const module = policyModule(`  rules: { team: { check: ${check} } },`);
  const { found, ids } = await runChecks(t, module, TEAMS);
  t.deepEqual(ids, ['runtime-error']);
  t.regex(suggestionOf(found[0]), /kind: Namespace/);
  t.like(await runChecks(t, module, TEAMS, { 'fixtures/maps/b.yaml': suggestionOf(found[0]) }), { text: '' });
});

for (const guard of ['', '!isQuantity(asked) ||']) {
  test(`a quantity is always one that a server decodes, ${guard ? 'with' : 'without'} a guard`, async (t) => {
    const check = `({ object }) => ['cpu', 'memory'].every((key) => {
      const asked = object.spec.hard?.[\`requests.\${key}\`];
      return !(!asked || ${guard} quantity(asked).isGreaterThan(quantity('8')));
    })`;
    const before = `\nimport { isQuantity } from 'vapc';\nimport { ResourceQuota } from 'vapc/k8s';`;
    const module = policyModule(`  rules: { it: { check: ${check} } },`, { resources: '[ResourceQuota]', before });
    const quota = (cpu) =>
      `object: { apiVersion: v1, kind: ResourceQuota, metadata: { name: q }, spec: { hard: { requests.cpu: ${cpu}, requests.memory: 1 } } }`;
    const fixtures = suite(`name: a, ${quota(8)}, expect: allow`, `name: b, ${quota(9)}, deny: it`);
    t.like(await runChecks(t, module, fixtures), { text: '' });
  });
}

for (const [what, ...setting] of [
  [
    'format',
    { type: 'string', format: 'date-time' },
    `object.spec.it != 'never' && timestamp(object.spec.it).getFullYear() < 2030`,
    "'2026-01-01T00:00:00Z'",
    "'2031-01-01T00:00:00Z'",
  ],
  [
    'int32',
    { type: 'integer', format: 'int32' },
    'object.spec.it <= 2147483647 ? object.spec.it < 5 : 1 / 0 == 1',
    1,
    9,
  ],
  [
    'multipleOf',
    { type: 'integer', multipleOf: 2 },
    '1 / (object.spec.it - 1) == 1 || object.spec.it == 1 && 1 / 0 == 1',
    2,
    8,
  ],
  [
    'list type',
    { ...LIST, 'x-kubernetes-list-type': 'set' },
    'object.spec.it.all(a, object.spec.it.exists_one(b, a == b) ? a < 5 : 1 / 0 == 1)',
    '[1]',
    '[9]',
  ],
]) {
  test(`no request is generated that a schema's ${what} rules out`, async (t) =>
    t.deepEqual(await findings(t, ...setting), []));
}

test('no generated Pod has a name that a server refuses, or two containers with one name', async (t) => {
  const check = `({ object }) => object.metadata.name !== 'A_' && object.spec.containers.every((c) => c.name !== 'B_')`;
  const pod = '{ apiVersion: v1, kind: Pod, metadata: { name: a }, spec: { containers: [{ name: a, image: a }] } }';
  const module = policyModule(`  rules: { it: { check: ${check} } },`, { resources: '[Pod]' });
  const { policy, read } = await load(t, module, suite(`name: a, object: ${pod}, expect: allow`));
  const pods = [...generateRequests(policy, read().fixtures, [], 200)].map(({ request }) => request.object);
  t.true(pods.some(({ spec }) => spec.containers.length > 1));
  for (const { metadata, spec } of pods) {
    const names = spec.containers.map(({ name }) => name);
    t.is(new Set(names).size, names.length);
    for (const name of [metadata.name, ...names]) t.regex(name, /^[a-z0-9]+$/);
  }
});
