import test from 'ava';
import { codeBlocks } from '../../support/docs.js';
import { makeProject, vapc } from '../../support/project.js';
import { TOKEN } from '../connection/mock-server.js';
import { deployment, event, lines, liveCluster, namespace, policy } from '../samples.js';

const AT_MOST_FIVE = {
  expression: 'object.spec.replicas <= 5',
  messageExpression: "'at most 5 replicas, not ' + string(object.spec.replicas)",
};
const REPLICAS = policy('replicas', AT_MOST_FIVE);
const IN_PROD = policy('replicas', AT_MOST_FIVE, {
  binding: { matchResources: { namespaceSelector: { matchLabels: { tier: 'prod' } } } },
});

/** The kubeconfig is one that does not exist, so nothing here can reach a cluster but the mocks. */
function audit(t, policies, args, { input = [], files } = {}) {
  const cwd = makeProject(t, { 'policies.jsonl': lines(policies), ...files });
  return vapc(['audit', '-p', 'policies.jsonl', ...args], {
    cwd,
    input: lines(input),
    env: { KUBECONFIG: `${cwd}/none` },
  });
}

const findingsOf = ({ stdout }) =>
  stdout
    .split('\n')
    .filter((line) => line.startsWith(' '))
    .map((line) => line.trim().replace(/ \S+:\d+$/, ''));

test('the example of the docs', async (t) => {
  const files = { 'web.yaml': lines([deployment('web', 9), deployment('db', 1)]) };
  const { code, stdout } = await audit(t, REPLICAS, ['web.yaml'], { files });
  t.is(stdout, codeBlocks('docs/audit.md').find(({ language }) => language === 'text').code);
  t.is(code, 1);
});

test('manifests get defaults and a namespace, and their own Namespaces count', async (t) => {
  const input = [
    deployment('bare', undefined, ''),
    deployment('big', 9, ''),
    deployment('free', 9, 'lab'),
    namespace('live', { tier: 'prod' }),
  ];
  t.deepEqual(findingsOf(await audit(t, IN_PROD, ['-', '-n', 'live'], { input })), [
    'deny  Deployment live/big: at most 5 replicas, not 9',
  ]);
});

test('a binding that only warns is listed, and does not fail the audit', async (t) => {
  const warning = policy('replicas', AT_MOST_FIVE, { binding: { validationActions: ['Warn'] } });
  const { code, stdout } = await audit(t, warning, ['-', '-o', 'json'], { input: [deployment('web', 9)] });
  t.like(JSON.parse(stdout), {
    checked: 1,
    findings: [{ policy: 'replicas', action: 'Warn', object: 'Deployment shop/web' }],
  });
  t.is(code, 0);
});

test('a policy on updates alone is tried too, and a rule on the user is marked', async (t) => {
  const policies = policy('owner', "request.userInfo.username == 'alice'", { rule: { operations: ['UPDATE'] } });
  const input = [deployment('web', 1)];
  t.regex(
    (await audit(t, policies, ['-'], { input })).stdout,
    /^owner\/validations\[0\] \(depends on who asks\)\n {2}deny/,
  );
  t.is((await audit(t, policies, ['-', '--as', 'alice'], { input })).code, 0);
});

test('an empty pipe and a nameless object are bad input', async (t) => {
  t.like(await audit(t, REPLICAS, ['-']), {
    code: 2,
    stderr: 'error[no-objects]: there is no Kubernetes object in -\n\n',
  });
  const { code, stderr } = await audit(t, REPLICAS, ['a.jsonl'], {
    files: { 'a.jsonl': lines([deployment('web'), deployment('')]) },
  });
  t.regex(stderr, /^a\.jsonl:2:1 error\[bad-object\]: a Kubernetes object needs/);
  t.is(code, 2);
});

test('a live audit only reads, page by page, and only what the policies concern', async (t) => {
  const { file, requests } = await liveCluster(t, {
    '/api/v1/namespaces': [namespace('shop', { tier: 'prod' }), namespace('lab')],
    '/apis/apps/v1/deployments': [deployment('db', 1), deployment('free', 9, 'lab'), deployment('web', 9)],
  });
  const result = await audit(t, IN_PROD, ['--kubeconfig', file]);
  t.deepEqual(findingsOf(result), ['deny  Deployment shop/web: at most 5 replicas, not 9']);
  t.like(result, { code: 1, stderr: '' });
  t.true(requests.every(({ method }) => method === 'GET'));
});

test('a forbidden resource is named, and the rest is still audited', async (t) => {
  const { file } = await liveCluster(t, {
    '/api/v1/namespaces/shop': namespace('shop'),
    '/apis/apps/v1/namespaces/shop/deployments': [deployment('web', 9)],
  });
  const policies = [...policy('secrets', 'false', { rule: { resources: ['secrets'] } }), ...REPLICAS];
  const result = await audit(t, policies, ['--kubeconfig', file, '-n', 'shop']);
  t.is(findingsOf(result).length, 1);
  t.regex(result.stderr, /^error\[unlisted\]: secrets could not be listed: .* with 403: not for you\n/);
  t.false((result.stdout + result.stderr).includes(TOKEN));
  t.is(result.code, 2);
});

test('a dead server is no clean audit', async (t) => {
  const { file, stop } = await liveCluster(t, {});
  stop();
  const { code, stderr } = await audit(t, REPLICAS, ['--kubeconfig', file]);
  t.regex(stderr, /cannot reach .* the connection was refused/);
  t.is(code, 2);
});

test('a log shows whose requests would have been denied, and how often', async (t) => {
  const web = deployment('web', 9);
  const input = [
    event('create', 'alice', web, { stage: 'RequestReceived' }),
    event('create', 'alice', web, { requestObject: web }),
    event('patch', 'root', web, {
      requestObject: { spec: {} },
      responseObject: web,
      impersonatedUser: { username: 'bob' },
    }),
    event('update', 'bob', web, { requestObject: web }),
    event('update', 'eve', web, { requestObject: web, responseStatus: { code: 403 } }),
    event('get', 'eve', web),
  ];
  const result = await audit(t, REPLICAS, ['--audit-log', '-'], { input });
  t.deepEqual(findingsOf(result), [
    'deny  alice: CREATE Deployment shop/web: at most 5 replicas, not 9',
    'deny  bob: UPDATE Deployment shop/web (2 times): at most 5 replicas, not 9',
  ]);
  t.like(result, { code: 1, stderr: '' });
});

test("an update's old object is the latest that the log has shown, dry runs aside", async (t) => {
  const growing = policy('growing', 'object.spec.replicas >= oldObject.spec.replicas', {
    rule: { operations: ['UPDATE'] },
  });
  const update = (user, replicas, more) =>
    event('update', user, deployment('web'), { requestObject: deployment('web', replicas), ...more });
  const input = [
    update('first', 3),
    update('trial', 9, { requestURI: '/?dryRun=All' }),
    update('up', 4),
    update('down', 2),
  ];
  const result = await audit(t, growing, ['--audit-log', '-'], { input });
  t.deepEqual(findingsOf(result), ['deny  down: UPDATE Deployment shop/web: no']);
  t.regex(result.stderr, /1 request could not be judged in full: the log has no earlier state/);
});

test('a log of metadata serves for connections and for policies that read no object', async (t) => {
  const policies = [
    ...REPLICAS,
    ...policy('nobody', "request.userInfo.username != 'eve'"),
    ...policy('shell', "!('sh' in object.command)", { rule: { operations: ['CONNECT'], resources: ['pods/exec'] } }),
  ];
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'web', namespace: 'shop', subresource: 'exec' } };
  const input = [
    event('create', 'eve', deployment('web')),
    event('get', 'bob', pod, { requestURI: '/exec?command=sh&tty=true' }),
  ];
  const result = await audit(t, policies, ['--audit-log', '-'], { input });
  t.deepEqual(findingsOf(result), [
    'deny  eve: CREATE Deployment shop/web: no',
    'deny  bob: CONNECT pods/exec shop/web: no',
  ]);
  t.regex(result.stderr, /1 request could not be judged in full: the log has no object/);
});

test('a line that is no audit event is named', async (t) => {
  const files = { 'audit.log': lines([event('get', 'eve', deployment('web')), deployment('web')]) };
  const { code, stderr } = await audit(t, REPLICAS, ['--audit-log', 'audit.log'], { files });
  t.regex(stderr, /^audit\.log:2:1 error\[bad-audit-log\]: this is no audit event/);
  t.is(code, 2);
});

const creation = (name) =>
  JSON.stringify(event('create', 'eve', deployment(name), { requestObject: deployment(name, 9) }));
const placesOf = ({ stderr }) => stderr.match(/^\S+ error\[[\w-]+]/gm).map((text) => text.replace(/(:\d+):\d+/, '$1'));

test('bad lines and files are reported, without their values, and all the others are judged', async (t) => {
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, data: { key: 'aHVudGVyMg==' } };
  const ofSecret = JSON.stringify(event('create', 'eve', secret, { requestObject: secret }));
  const files = {
    'a.log': [
      creation('one'),
      ofSecret.slice(0, -5),
      ofSecret.replace('aHVu', 'aHVu"§'),
      '{"verb":5}',
      creation('two'),
      ofSecret.slice(0, -5),
    ].join('\n'),
    'cut.log': `${ofSecret.slice(-16)}\n${creation('three')}\n`,
    'wide.log': Buffer.from(`\uFEFFrotated\r\n${creation('four')}\r\n`, 'utf16le'),
    'array.json': `[\n${creation('five')},\n${creation('six')}\n]\n`,
  };
  const args = ['missing.log', ...Object.keys(files)].flatMap((file) => ['--audit-log', file]);
  const result = await audit(t, REPLICAS, args, { files });
  t.deepEqual(
    findingsOf(result)
      .map((line) => /shop\/(\w+)/.exec(line)[1])
      .sort(),
    ['five', 'four', 'one', 'six', 'three', 'two'],
  );
  t.deepEqual(placesOf(result), [
    'missing.log error[unreadable]',
    'a.log:3 error[bad-json]',
    'a.log:4 error[bad-audit-log]',
    'cut.log:1 error[bad-json]',
    'wide.log:1 error[bad-json]',
  ]);
  t.deepEqual(result.stderr.match(/^\S+(?=:1 warning\[log-cut])/gm), ['a.log:2', 'a.log:6']);
  t.notRegex(result.stdout + result.stderr, /aHVu|GVyMg|§/);
  t.regex(result.stdout, /the audit is incomplete/);
  t.is(result.code, 2);
});

test('of very many bad lines, the first are named and the rest are counted', async (t) => {
  const files = { 'a.log': `${creation('one')}\n${'nonsense\n'.repeat(500)}` };
  const result = await audit(t, REPLICAS, ['--audit-log', 'a.log'], { files });
  t.is(placesOf(result).length, 21);
  t.regex(result.stderr, /480 more of the log's lines cannot be read/);
  t.is(result.code, 2);
});

test('an empty log is no clean audit', async (t) => {
  t.like(await audit(t, REPLICAS, ['--audit-log', '-']), {
    code: 2,
    stderr: 'error[bad-audit-log]: there is no audit event in -\n\n',
  });
});
