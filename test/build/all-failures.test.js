/** `reportAllFailures`, locally and on a real server. */
import test from 'ava';
import { join } from 'node:path';
import { policy } from 'vapc';
import { audit, build, docs, explain, verify } from 'vapc/commands';
import { ConfigMap } from 'vapc/k8s';
import { admit } from 'vapc/testing';
import { compilePolicies } from '#targets/compile';
import { testWithServer } from '../cluster/real-server.js';
import { makeProject } from '../support/project.js';

const source = (name, rules, more = '') => `import { can, decimal, policy } from 'vapc';
import { ConfigMap } from 'vapc/k8s';
export default policy({ name: '${name}', resources: [ConfigMap], operations: ['CREATE'], reportAllFailures: true,
  rules: ${rules}, ${more} });`;

const RULES = String.raw`{
  owner: { check: ({ object }) => object.data?.['owner'] !== undefined, message: 'name an owner\'s "id" \\ too', reason: 'Forbidden' },
  locked: {
    check: ({ object, authorizer }) => !object.immutable || can(authorizer, 'lock', { resource: 'configmaps' }),
    message: ({ object }) => 'you may not lock ' + object.metadata.name,
  },
  team: { check: ({ object }) => object.data?.['team'] === 'a', message: ({ object }) => 'no team ' + (object.data?.['team'] ?? '-') },
  small: { check: ({ object }) => decimal(object.data?.['size'] ?? '1') < 5 },
}`;
const OWNER = String.raw`name an owner's "id" \ too`;
const map = (data, more) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'a', namespace: 'default' },
  data,
  ...more,
});

/** Each with the whole message that the user sees. */
const CASES = [
  { name: 'good', object: map({ owner: 'a', team: 'a' }), expect: 'allow' },
  { name: 'one', object: map({ owner: 'a' }), deny: 'team', message: 'no team -' },
  {
    name: 'three',
    object: map({ team: 'b', size: '9' }),
    deny: ['owner', 'team', 'small'],
    message: `${OWNER}; no team b; failed rule: small`,
    reason: 'Forbidden',
  },
  {
    name: 'the authorizer alone',
    object: map({ owner: 'a', team: 'a' }, { immutable: true }),
    deny: 'locked',
    message: 'you may not lock a',
  },
  {
    name: 'the authorizer first',
    object: map({ owner: 'a' }, { immutable: true }),
    deny: ['locked', 'team'],
    message: 'you may not lock a; no team -',
  },
  {
    name: 'the authorizer second',
    object: map({ team: 'a' }, { immutable: true }),
    deny: ['owner', 'locked'],
    message: OWNER,
  },
  { name: 'a line break', object: map({ team: 'b\nc' }), deny: ['owner', 'team'], message: `${OWNER}; no team b c` },
  {
    name: 'too long',
    object: map({ team: 'é'.repeat(2000), size: '9' }),
    deny: ['owner', 'team', 'small'],
    message: `${OWNER}; and 2 more`,
  },
  { name: 'a later rule errs', object: map({ size: 'x' }), expect: 'error', message: OWNER },
];

// Each rule costs over 100,000 on 150 keys. So the list passes the limit of one expression, and the rules stay within the budget.
const COSTLY = `Object.fromEntries(Array.from({ length: 12 }, (_, i) => ['r' + i, {
  check: ({ object }: { object: ConfigMap }) =>
    Object.keys(object.data ?? {}).every((a) => Object.keys(object.data ?? {}).every((b) => a !== b || b !== 'bad' + i)),
}]))`;
const many = (...keys) =>
  map(Object.fromEntries([...Array.from({ length: 150 }, (_, i) => `k${i}`), ...keys].map((key) => [key, ''])));
const COSTLY_CASES = [
  { name: 'large and good', object: many(), expect: 'allow' },
  { name: 'large and bad', object: many('bad1', 'bad2'), deny: ['r1', 'r2'] },
];

const asWarning = ({ deny, reason, ...rest }) => ({ ...rest, ...(deny && { warn: deny }) });
const FILES = {
  'policies/maps.ts': source('maps', RULES),
  'fixtures/maps/all.json': JSON.stringify({ fixtures: CASES }),
  'policies/warns.ts': source('warns', RULES, "bindings: [{ actions: ['Warn'] }]"),
  'fixtures/warns/all.json': JSON.stringify({ fixtures: CASES.map(asWarning) }),
};
const shown = ({ status }) => status?.message.replace(/^.*?denied request: /, '');

test.serial('the message lists the failed rules, as far as the server lets it', async (t) => {
  const root = makeProject(t, FILES);
  const { diagnostics, cases } = await build({ root, solver: false });
  t.deepEqual(
    diagnostics.filter(({ id }) => !['bypass-update', 'lockout-kube-system'].includes(id)),
    [],
  );
  t.deepEqual(
    cases.filter(({ status }) => status !== 'passed'),
    [],
  );
  for (const { name, object, message } of CASES)
    t.is(shown(await admit(join(root, 'emitted/maps.yaml'), object)), message, name);
  const { warnings } = await admit(join(root, 'emitted/warns.yaml'), CASES[2].object);
  t.deepEqual(
    warnings.map((text) => text.split("binding 'warns': ")[1]),
    [CASES[2].message],
  );
});

test.serial('the catalogue gives each rule its own message', async (t) => {
  const { markdown } = await docs({ root: makeProject(t, FILES) });
  const messages = [...markdown.matchAll(/- Message: (.*)/g)].map(([, message]) => message);
  t.regex(messages[0], /^name an owner/);
  t.deepEqual(messages.slice(1, 4), ['you may not lock …', 'no team …', 'failed rule: small']);
});

test.serial('a list that costs too much changes no verdict', async (t) => {
  const file = join(makeProject(t, { 'costly.ts': source('costly', COSTLY) }), 'costly.ts');
  t.true((await admit(file, many())).allowed);
  t.is(shown(await admit(file, many('bad1', 'bad2'))), 'failed rule: r1');
  t.is(shown(await admit(file, map({ bad1: '', bad2: '' }))), 'failed rule: r1; failed rule: r2');
});

test('the option is refused where running out of budget would admit a request', async (t) => {
  const rules = { a: { check: ({ object }) => !object.immutable } };
  const compiling = (spec) =>
    compilePolicies([policy({ name: 'p', resources: [ConfigMap], rules, ...spec })], { kubernetes: '1.30' });
  await t.throwsAsync(compiling({ reportAllFailures: true, failurePolicy: 'Ignore' }), {
    message: /cost budget is admitted/,
  });
  await t.throwsAsync(compiling({ reportAllFailures: 'yes' }), { message: /is true or false/ });
  t.deepEqual((await compiling({ reportAllFailures: true }))[0].manifest, (await compiling({}))[0].manifest);
});

testWithServer('a real server gives the same messages and verdicts', async (t) => {
  const root = makeProject(t, {
    ...FILES,
    'policies/costly.ts': source('costly', COSTLY),
    'fixtures/costly/all.json': JSON.stringify({ fixtures: COSTLY_CASES }),
  });
  const { cases } = await verify({ root });
  t.is(cases.length, 2 * CASES.length + COSTLY_CASES.length);
  t.deepEqual(
    cases.filter(({ status, diagnostics }) => status !== 'passed' || diagnostics?.length),
    [],
  );
});

test('audit and explain give each rule its own message, and not the list', async (t) => {
  const root = makeProject(t, {
    'policies/maps.ts': source('maps', RULES),
    'map.json': JSON.stringify(map({ team: 'b; c', size: '9' }, { immutable: true })),
  });
  const file = join(root, 'map.json');
  const own = [OWNER, 'you may not lock a', 'no team b; c', 'failed rule: small'];
  const { response, policies } = await explain({ root, request: file });
  t.true(response.status.message.endsWith(`${OWNER}; no team b; c; failed rule: small`));
  t.deepEqual(
    policies[0].bindings[0].runs[0].expressions.flatMap(({ message }) => message ?? []),
    own,
  );
  const { findings } = await audit({ root, paths: [file] });
  t.deepEqual(findings.map(({ message }) => message).sort(), own.toSorted());
});
