/** A rule with `actions` of its own, from its names to what each command makes of it. */
import test from 'ava';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { policy } from 'vapc';
import { audit, build, compile, diff, lint, test as testCommand, verify } from 'vapc/commands';
import { ConfigMap } from 'vapc/k8s';
import { admit } from 'vapc/testing';
import { parseDocuments } from '#base';
import { detailsOf, partsOf } from '#targets';
import { compilePolicies } from '#targets/compile';
import { testWithServer } from '../cluster/real-server.js';
import { makeProject, writeFiles } from '../support/project.js';

const has =
  (key) =>
  ({ object }) =>
    object.data?.[key] !== undefined;
const warning = { check: has('team'), actions: ['Warn'] };
const written = (spec) =>
  policy({
    name: 'maps',
    resources: [ConfigMap],
    rules: { owner: { check: has('owner') }, hasTeam: warning },
    ...spec,
  });
const partsFrom = async (spec, kubernetes = '1.30') =>
  partsOf((await compilePolicies([written(spec)], { kubernetes }))[0]);
const namesFrom = async (...args) => (await partsFrom(...args)).map(({ manifest }) => manifest.metadata.name);
const configMap = (data) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a', namespace: 'n' }, data });

test('the names depend on nothing but the policy and the rule', async (t) => {
  t.deepEqual(await namesFrom(), ['maps', 'maps.has-team']);
  t.deepEqual(await namesFrom({ rules: { 'no HTTP_2!': warning, hasTeam: warning } }), [
    'maps.no-http-2',
    'maps.has-team',
  ]);
  t.deepEqual(await namesFrom({ name: 'maps.static.k8s.io' }, '1.37'), [
    'maps.static.k8s.io',
    'maps.has-team.static.k8s.io',
  ]);
  const odd = await namesFrom({ name: 'a'.repeat(253), rules: { x: warning, y: warning } });
  odd.push(...(await namesFrom({ rules: { 名前: warning, größe: warning, grüße: warning, '-': warning } })));
  t.is(new Set(odd).size, 6);
  for (const name of odd) t.regex(name, /^[a-z.-]{1,191}-[0-9a-f]{8}$/);
  const [, second] = await partsFrom({ severity: 'low' });
  t.deepEqual(detailsOf(second.manifest), {
    severity: 'low',
    partOf: 'maps',
    rules: [{ name: 'hasTeam', severity: 'low' }],
  });
});

test('wrong actions and names that collide are errors', async (t) => {
  const withActions = (actions) => ({ rules: { a: { ...warning, actions } } });
  for (const [specs, message] of [
    ...[[], 'Warn', null, ['warn'], ['Warn', 'Warn']].map((actions) => [
      [withActions(actions)],
      /has to list one or more/,
    ]),
    [[withActions(['Deny', 'Warn'])], /refuses `Deny` together with `Warn`/],
    [[{ ...withActions(['Deny']), bindings: [{ actions: ['Warn'] }] }], /`a` cannot deny/],
    [[{ rules: { hasTeam: warning, 'has-team': warning } }], /would both be emitted as the policy `maps.has-team`/],
    [[{}, { name: 'maps.has-team' }], /two policies are named `maps.has-team`/],
    [[withActions(['Warn']), { rules: { b: warning } }], /two policies are named `maps`/],
  ]) {
    const { diagnostics } = await t.throwsAsync(compilePolicies(specs.map(written), { kubernetes: '1.30' }));
    t.regex(diagnostics[0].message, message);
  }
});

test('each binding is copied, with the milder actions', async (t) => {
  const objectSelector = { matchLabels: { a: 'b' } };
  const [, { bindings }] = await partsFrom({
    bindings: [{}, { actions: ['Audit'], objectSelector }, { name: 'third' }],
  });
  t.like(bindings, [
    { metadata: { name: 'maps.has-team' }, spec: { policyName: 'maps.has-team', validationActions: ['Warn'] } },
    {
      metadata: { name: 'maps-2.has-team' },
      spec: { validationActions: ['Audit'], matchResources: { objectSelector } },
    },
    { metadata: { name: 'third.has-team' } },
  ]);
});

test('vapc/testing warns for the rule, and denies for the others', async (t) => {
  const definition = written();
  t.like(await admit(definition, configMap({ owner: 'a' })), {
    allowed: true,
    failures: [{ policy: 'maps.has-team', rule: 'hasTeam', actions: ['Warn'] }],
  });
  t.like(await admit(definition, configMap({})), {
    allowed: false,
    failures: [{ rule: 'owner' }, { rule: 'hasTeam' }],
  });
});

test('a rule that warns never denies for missing params, whatever the policy says', async (t) => {
  const bindings = [{ paramRef: { name: 'none', namespace: 'n', parameterNotFoundAction: 'Deny' } }];
  const spec = { params: ConfigMap, failurePolicy: 'Fail', bindings };
  t.true((await admit(written({ ...spec, rules: { hasTeam: warning } }), configMap({}))).allowed);
  t.deepEqual(
    (await partsFrom(spec)).map(({ manifest, bindings }) => [
      manifest.spec.failurePolicy,
      bindings[0].spec.paramRef.parameterNotFoundAction,
    ]),
    [
      ['Fail', 'Deny'],
      ['Ignore', 'Allow'],
    ],
  );
});

const source = ({ owner = '', team = "actions: ['Warn'],", more = '' } = {}) => `import { policy } from 'vapc';
import { ConfigMap } from 'vapc/k8s';
export default policy({
  name: 'maps',
  resources: [ConfigMap],
  operations: ['CREATE'],
  when: { notSkipped: ({ object }) => object.metadata.name !== 'skipped' },
  rules: {
    hasTeam: { check: ({ object }) => object.data?.['team'] !== undefined, message: 'name a team', ${team} },
    owner: { check: ({ object }) => object.data?.['owner'] !== undefined, ${owner} },
  },
  ${more}
});`;
const FIXTURES = {
  good: '{ name: good, expect: allow }',
  skipped: '{ name: skipped, set: { metadata.name: skipped }, expect: not-matched }',
  team: '{ name: no team, remove: data.team, warn: hasTeam, message: name a team }',
  owner: '{ name: no owner, remove: data.owner, deny: owner }',
  both: '{ name: neither, remove: data, deny: owner, warn: hasTeam }',
};
const fixtureFile = (fixtures) =>
  `defaults:\n  object: ${JSON.stringify(configMap({ owner: 'a', team: 'b' }))}\nfixtures: [${fixtures.join(', ')}]\n`;
const project = (t, text = source(), fixtures = Object.values(FIXTURES), files = {}) =>
  makeProject(t, { 'policies/maps.ts': text, 'fixtures/maps/all.yaml': fixtureFile(fixtures), ...files });
const errorsOf = ({ diagnostics, cases = [] }) =>
  [...diagnostics, ...cases.flatMap((each) => each.diagnostics ?? [])].filter(({ severity }) => severity === 'error');
const manifestsIn = (yaml) => parseDocuments(yaml, 'emitted.yaml').map(({ value }) => value);

test.serial('fixtures, coverage and mutants take the policy as it is written', async (t) => {
  const result = await testCommand({ root: project(t), coverage: true, mutate: true });
  t.deepEqual(errorsOf(result), []);
  t.is(result.cases.length, 5);
  t.like(result, {
    policies: ['maps'],
    secondOpinion: { agreed: 5 },
    coverage: [{ rules: { covered: 2, total: 2 }, conditions: { covered: 5, total: 5 } }],
  });

  const weak = source().replace("?.['team'] !== undefined", "?.['team'] !== undefined && object.immutable !== true");
  const fixtures = [FIXTURES.good, FIXTURES.both];
  const [{ survivors }] = (await testCommand({ root: project(t, weak, fixtures), mutate: true, solver: false }))
    .mutation;
  t.true(survivors.some(({ span, fixture }) => span.line === 9 && /warn: hasTeam/.test(fixture)));
  const ofWhen = survivors.filter(({ span }) => span.line === 7).map(({ description }) => description);
  t.true(ofWhen.length > 0);
  t.deepEqual(ofWhen, [...new Set(ofWhen)]);
});

test.serial('a wrong fixture fails once, and the rule needs a fixture that fails it', async (t) => {
  const wrong = [...Object.values(FIXTURES), '{ name: wrong, remove: data.team, deny: hasTeam }'];
  const failures = errorsOf(await testCommand({ root: project(t, source(), wrong), solver: false }));
  t.is(failures.length, 1);
  t.deepEqual(
    failures[0].notes.map(({ message }) => message),
    ['expected: denied by `hasTeam`', 'happened: warned of by `hasTeam`', '`hasTeam` fails: name a team'],
  );

  const lacking = [FIXTURES.good, FIXTURES.owner];
  const gaps = errorsOf(await testCommand({ root: project(t, source(), lacking), solver: false }));
  t.deepEqual(
    gaps.map(({ message }) => message),
    ['maps: no fixture makes the rule `hasTeam` fail'],
  );
  t.regex(gaps[0].notes[0].message, /warn: hasTeam/);
});

test.serial('generated requests find an error in the rule', async (t) => {
  const text = source().replace("object.data?.['team'] !== undefined", "object.data!['team']!.startsWith('b')");
  const fixtures = [
    FIXTURES.good,
    '{ name: x, set: { data.team: x }, remove: data.owner, deny: owner, warn: hasTeam }',
  ];
  const [error] = errorsOf(await testCommand({ root: project(t, text, fixtures), solver: false }));
  t.like(error, { id: 'runtime-error', line: 9 });
});

test.serial('only a rule that denies counts for an invariant', async (t) => {
  const lacks = (key) => `({ object }) => object.metadata.name !== 'skipped' && object.data?.['${key}'] === undefined`;
  const more = `invariants: { team: { denies: ${lacks('team')} }, owner: { denies: ${lacks('owner')} },
    owned: { admits: ({ object }) => object.data?.['owner'] !== undefined } },`;
  const answersWith = async (options) =>
    (await testCommand({ root: project(t, source({ ...options, more })) })).invariants.map(({ answer }) => answer);
  t.deepEqual(await answersWith({}), ['refuted', 'proved', 'proved']);
  t.deepEqual(await answersWith({ team: "actions: ['Deny']," }), ['proved', 'proved', 'refuted']);
  t.deepEqual(await answersWith({ owner: "actions: ['Deny']," }), ['refuted', 'proved', 'proved']);
});

const CONFIG = `export default { kubernetes: '1.30', environments: {
  audit: { actions: ['Audit'] },
  deny: { actions: ['Deny'] },
  off: { policies: { maps: { enabled: false } } },
  canary: { policies: { maps: { bindings: { maps: { objectSelector: { matchLabels: { canary: 'yes' } } } } } } },
} };`;

test.serial('an environment reaches both policies, and never makes the rule stricter', async (t) => {
  for (const owner of ['', "actions: ['Deny'],"]) {
    const root = project(t, source({ owner }), [], { 'vapc.config.ts': CONFIG });
    const emitted = async (environment) => {
      const { yaml } = await compile({ root, paths: [join(root, 'policies')], environment });
      const specs = manifestsIn(yaml).map(({ spec }) => spec);
      const bindings = specs.filter(({ policyName }) => policyName);
      return {
        bindings,
        actions: bindings.flatMap((each) => each.validationActions).sort(),
        failurePolicies: specs.flatMap((each) => each.failurePolicy ?? []),
      };
    };
    t.like(await emitted('audit'), { actions: ['Audit', 'Audit'], failurePolicies: ['Ignore', 'Ignore'] });
    t.like(await emitted('deny'), { actions: ['Deny', 'Warn'], failurePolicies: ['Fail', 'Fail'] });
    t.deepEqual((await emitted('off')).bindings, []);
    t.deepEqual(
      (await emitted('canary')).bindings.map(({ matchResources }) => matchResources.objectSelector.matchLabels.canary),
      ['yes', 'yes'],
    );
  }
});

test.serial('params are emitted once, and each policy records its own exceptions and acceptances', async (t) => {
  const more = `params: ConfigMap, paramObjects: [{ metadata: { name: 'settings', namespace: 'n' } }],
    exceptions: [{ rule: 'hasTeam', subject: { namespace: 'old' }, reason: 'moving', until: '2999-01-01' }],
    accept: { 'unguarded-field:hasTeam': 'it is guarded', 'unguarded-field:owner': 'so is this' },`;
  const excepted = '{ name: excepted, set: { metadata.namespace: old }, remove: data.team, expect: allow }';
  const root = project(t, source({ more }), [...Object.values(FIXTURES), excepted]);
  t.deepEqual(errorsOf(await build({ root, solver: false })), []);
  const [first, second] = ['maps', 'maps.has-team'].map((name) =>
    manifestsIn(readFileSync(join(root, `emitted/${name}.yaml`), 'utf8')),
  );
  t.deepEqual([first.length, second.length], [3, 2]);
  t.deepEqual({ ...first[1].metadata.annotations }, { 'vapc/accept.unguarded-field.0': 'so is this' });
  t.like(second[0].metadata.annotations, { 'vapc/accept.unguarded-field.0': 'it is guarded' });
  t.regex(second[0].metadata.annotations['vapc/exceptions'], /"rule":"hasTeam"/);
  t.deepEqual(
    (await lint({ root, paths: [join(root, 'emitted')] })).filter(({ severity }) => severity === 'error'),
    [],
  );
});

test.serial('a cached build follows a promotion, and diff calls it stricter', async (t) => {
  const root = project(t);
  const emitted = () => readdirSync(join(root, 'emitted')).filter((name) => name.startsWith('maps'));
  for (const check of [false, true]) t.deepEqual(errorsOf(await build({ root, solver: false, check })), []);
  t.deepEqual(emitted().sort(), ['maps.has-team.yaml', 'maps.yaml']);

  const before = project(t);
  writeFiles(root, { 'policies/maps.ts': source({ team: '' }) });
  t.is(errorsOf(await build({ root, solver: false })).length, 2);
  const promoted = [FIXTURES.good, '{ name: neither, remove: data, deny: [owner, hasTeam] }'];
  writeFiles(root, { 'fixtures/maps/all.yaml': fixtureFile(promoted) });
  t.deepEqual(errorsOf(await build({ root, solver: false })), []);
  t.deepEqual(emitted(), ['maps.yaml']);

  const differences = await diff({ root, old: join(before, 'policies'), new: join(root, 'policies') });
  t.like(differences, [
    { policy: 'maps', relation: 'stricter' },
    { policy: 'maps.has-team', relation: 'equivalent', change: 'removed' },
  ]);
});

test.serial("another policy's fixture is told only of a rule that denies", async (t) => {
  const files = {
    'policies/other.ts': source({ team: '' })
      .replace("'maps'", "'other'")
      .replace(/ +hasTeam.*\n/, ''),
    'fixtures/other/all.yaml': fixtureFile([
      '{ name: a, remove: data.team, expect: allow }',
      '{ name: b, remove: data, deny: owner }',
    ]),
  };
  const overlapsWith = async (team) => {
    const { diagnostics } = await testCommand({
      root: project(t, source({ team }), undefined, files),
      solver: false,
      policies: ['other'],
    });
    return diagnostics.filter(({ id }) => id === 'denied-elsewhere').map(({ help }) => help);
  };
  t.deepEqual(await overlapsWith("actions: ['Warn'],"), []);
  t.deepEqual(await overlapsWith("actions: ['Deny'],"), [
    'if that is intended, add `alsoDeniedBy: maps` to the fixture',
  ]);
});

test.serial('audit reports the rule as a warning, and a chart holds both policies', async (t) => {
  const root = project(t, source(), undefined, { 'map.json': JSON.stringify(configMap({ owner: 'a' })) });
  const { findings } = await audit({ root, paths: [join(root, 'map.json')] });
  t.like(findings, [{ policy: 'maps.has-team', rule: 'hasTeam', action: 'Warn' }]);
  t.is(findings.length, 1);
  await build({ root, solver: false, format: 'helm' });
  const files = readdirSync(join(root, 'emitted'), { recursive: true }).map((path) => basename(path));
  t.true(['Chart.yaml', 'maps.yaml', 'maps.has-team.yaml'].every((name) => files.includes(name)));
});

testWithServer('a real server agrees on both policies, also where the params are missing', async (t) => {
  const more = "params: ConfigMap, bindings: [{ paramRef: { name: 'settings', namespace: 'n' } }],";
  const settings = JSON.stringify({ ...configMap({}), metadata: { name: 'settings', namespace: 'n' } });
  const withParams = Object.values(FIXTURES).map((fixture) => fixture.replace('{', `{ cluster: [${settings}],`));
  const { cases } = await verify({
    root: project(t, source({ more }), [...withParams, '{ name: no params, expect: error }']),
  });
  t.deepEqual(
    cases.map(({ status, diagnostics = [] }) => [status, ...diagnostics]),
    Array(6).fill(['passed']),
  );
});
