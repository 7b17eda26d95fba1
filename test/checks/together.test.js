/** What `build` checks of a mutation together with the project's other policies. */
import test from 'ava';
import { Neighbourhoods } from '#commands/build/neighbours';
import { writeFiles } from '../support/project.js';
import { labelDefault, mutationFiles, policyFiles, checkAt, checkMutations } from './mutations.js';
import { suggestionOf } from './support.js';

const rivals = (first = {}, second = {}) => ({
  ...labelDefault('a', 'team', 'red', first),
  ...labelDefault('b', 'team', 'blue', second),
});

/** A policy that wants a label `team`, if there is one, not to be `none`. */
const realTeam = (more = '') =>
  policyFiles(
    'real-team',
    `${more} rules: { real: { check: ({ object }) => object.metadata.labels?.['team'] !== 'none', message: 'name a team' } },`,
    'name: bare, expect: allow',
    `name: none, set: { metadata.labels.team: none }, ${more.includes('Warn') ? 'warn' : 'deny'}: real`,
  );

async function reproduces(t, { root, found, text }, id) {
  t.deepEqual(
    found.map((each) => each.id),
    [id],
    text,
  );
  const [, policy] = /^this fixture of (\S+) shows it/.exec(found[0].notes.at(-1).message);
  writeFiles(root, { [`fixtures/${policy}/pasted.yaml`]: suggestionOf(found[0]) });
  const again = await checkAt(root, { name: id });
  t.deepEqual(
    again.found.map(({ message }) => message),
    [found[0].message],
    again.text,
  );
}

test('two mutations whose order matters are reported once', async (t) => {
  const result = await checkMutations(t, rivals());
  t.regex(
    result.text,
    /from a first \(-\) to b first \(\+\):\s+- metadata.labels.team: "red"\s+\+ metadata.labels.team: "blue"/,
  );
  await reproduces(t, result, 'order-dependent');
});

test('either of the two can accept it', async (t) => {
  t.is(
    (await checkMutations(t, rivals({}, { more: `accept: { 'order-dependent:a': 'either colour will do' },` }))).text,
    '',
  );
  const misspelt = await checkMutations(t, rivals({ more: `accept: { 'order-dependent:c': 'either' },` }));
  t.deepEqual(misspelt.ids, ['bad-acceptance', 'order-dependent']);
});

test('mutations of different fields, or of different requests, are fine', async (t) => {
  t.is(
    (await checkMutations(t, { ...labelDefault('a', 'team', 'red'), ...labelDefault('b', 'tier', 'low') })).text,
    '',
  );
  const only = (zone) => ({ more: `objectSelector: { matchLabels: { zone: '${zone}' } },`, labels: `zone: ${zone}` });
  t.is((await checkMutations(t, rivals(only('east'), only('west')))).text, '');
});

test('mutations that select by different labels meet on an object that has both', async (t) => {
  const only = (key) => ({ more: `objectSelector: { matchLabels: { ${key}: 'x' } },`, labels: `${key}: x` });
  await reproduces(t, await checkMutations(t, rivals(only('web'), only('batch'))), 'order-dependent');
});

test('a mutation that reads what another writes depends on the order', async (t) => {
  const billing = mutationFiles(
    'billing',
    `steps: { bill({ object }) { if (object.metadata.labels?.['team']) (object.metadata.annotations ??= {})['billed'] = 'yes'; } },`,
    `name: team, set: { metadata.labels.team: a }, becomes: { set: { metadata.annotations.billed: 'yes' } }`,
    'name: bare, expect: unchanged',
  );
  await reproduces(
    t,
    await checkMutations(t, { ...billing, ...labelDefault('team', 'team', 'red') }),
    'order-dependent',
  );
});

test('a mutation that gets an admitted request denied is found, and can be accepted', async (t) => {
  const result = await checkMutations(t, { ...labelDefault('m', 'team', 'none'), ...realTeam() });
  t.regex(result.text, /then `real` of real-team fails: name a team/);
  await reproduces(t, result, 'mutation-denied');
  const more = `accept: { 'mutation-denied:real-team': 'a Pod without a team is meant to fail' },`;
  const expects = 'then: { deniedBy: real-team }';
  t.is((await checkMutations(t, { ...labelDefault('m', 'team', 'none', { more, expects }), ...realTeam() })).text, '');
});

test("it is found on the policy's fixtures, and with the params in its folder, where all of the mutation's are denied anyway", async (t) => {
  const strict = policyFiles(
    'strict',
    `params: ConfigMap, bindings: [{ paramRef: { name: 'wanted', namespace: 'default' } }],
    rules: { exact: { check: ({ object, params }) => object.spec.hostname === params.data?.['host'] && !object.metadata.labels?.['team'] } },`,
    'name: right, set: { spec.hostname: secret-word }, expect: allow',
    'name: bare, deny: exact',
  );
  const params =
    '{ apiVersion: v1, kind: ConfigMap, metadata: { name: wanted, namespace: default }, data: { host: secret-word } }';
  const files = { ...labelDefault('m', 'team', 'none'), ...strict, 'fixtures/strict/params.yaml': params };
  await reproduces(t, await checkMutations(t, files), 'mutation-denied');
});

test('a policy that only warns counts in the environment in which it denies', async (t) => {
  const files = { ...labelDefault('m', 'team', 'none'), ...realTeam(`bindings: [{ actions: ['Warn'] }],`) };
  t.is((await checkMutations(t, files)).text, '');
  const result = await checkMutations(t, files, `environments: { live: { actions: ['Deny'] } }`);
  t.regex(result.text, /this happens in the environment live/);
  await reproduces(t, result, 'mutation-denied');
});

test('a denial that takes two mutations is found', async (t) => {
  const notBoth = policyFiles(
    'not-both',
    `rules: { one: { check: ({ object }) => object.metadata.labels?.['team'] !== 'red' || object.metadata.labels?.['tier'] !== 'low' } },`,
    'name: own, set: { metadata.labels: { team: a, tier: b } }, expect: allow',
    'name: both, set: { metadata.labels: { team: red, tier: low } }, deny: one',
  );
  const { ids, text } = await checkMutations(t, {
    ...labelDefault('a', 'team', 'red'),
    ...labelDefault('b', 'tier', 'low'),
    ...notBoth,
  });
  t.deepEqual(ids, ['mutation-denied']);
  t.regex(text, /a: it turns a request[^]*b: it turns a request/);
});

test('a fixture states the whole chain, and a change to any part of it is noticed', async (t) => {
  const required = (value) =>
    policyFiles(
      'required',
      `rules: { team: { check: ({ object }) => object.metadata.labels?.['team'] === '${value}' } },`,
      `name: set, set: { metadata.labels.team: ${value} }, expect: allow`,
      'name: bare, deny: team, then: admitted',
    );
  const { root, text } = await checkMutations(t, {
    ...labelDefault('m', 'team', 'red', { expects: 'then: admitted' }),
    ...required('red'),
  });
  t.is(text, '');

  writeFiles(root, required('blue'));
  const broken = await checkAt(root);
  t.deepEqual(
    broken.cases.filter(({ status }) => status === 'failed').map(({ suite }) => suite),
    ['m', 'required'],
  );
  t.regex(broken.text, /expected: after all mutations, admitted\s+happened: denied by required/);
  writeFiles(root, labelDefault('m', 'team', 'blue', { expects: 'then: admitted' }));
  t.is((await checkAt(root)).text, '');
});

test('only policies with a resource and an operation in common are tried together', (t) => {
  const on = (resource, operation = 'CREATE') => ({
    name: `${operation} ${resource}`,
    manifest: { spec: { matchConstraints: { resourceRules: [{ resources: [resource], operations: [operation] }] } } },
  });
  const all = [on('pods'), on('pods/*'), on('pods', 'DELETE'), on('secrets'), on('*', '*')];
  const namesNear = (policy) => new Neighbourhoods(all).of(policy).map(({ name }) => name);
  t.deepEqual(namesNear(all[0]), ['CREATE pods/*', '* *']);
  t.is(namesNear(all[4]).length, 4);
});

test('a mutation with many conflicts shows two, names the next ten, and says that it stopped', async (t) => {
  const teams = Array.from({ length: 15 }, (_, i) => labelDefault(`m${i + 10}`, 'team', `team-${i}`));
  const { found } = await checkMutations(t, Object.assign({}, ...teams));
  const ofFirst = found.filter(({ span }) => span.file.endsWith('m10.ts'));
  t.deepEqual(
    ofFirst.map(({ message }) => message.match(/m\d\d/g).length),
    [2, 2, 11],
  );
  t.like(ofFirst[2], {
    id: 'order-dependent',
    severity: 'error',
    notes: [{ message: 'vapc stopped looking after 12, so there may be more' }],
  });
  t.true(found.length <= 3 * teams.length);
});
