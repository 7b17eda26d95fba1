import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import test from 'ava';
import { stringifyYamlDocuments } from '#base';
import { makeProject, VAPC, vapc, writeFiles } from '../support/project.js';
import { binding, cart, crd, GROUP, namespace, object, policy, requestFor, reviewOf } from './support.js';

const POLICIES = stringifyYamlDocuments([policy({ validations: ['type(object.spec.n) == int'] }), binding()]);
const line = (n, fields) => `${JSON.stringify(reviewOf(requestFor(cart({ n: '?' }), fields))).replace('"?"', n)}\n`;
const responsesIn = (stdout) =>
  stdout
    .trim()
    .split('\n')
    .map((text) => JSON.parse(text).response);

const replay = (t, files, args, input) =>
  vapc(['replay', '--policies', 'p.yaml', ...args], { cwd: makeProject(t, { 'p.yaml': POLICIES, ...files }), input });

test('each review from stdin gets a line of JSON, and denials are no failure', async (t) => {
  const { code, stdout, stderr } = await replay(t, {}, ['-o', 'json', '-'], line('1', { uid: 'a' }) + line('1.0'));
  t.deepEqual([code, stderr], [0, '']);
  t.is(
    stdout.split('\n')[0],
    '{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":"a","allowed":true}}',
  );
  t.like(responsesIn(stdout), [{ allowed: true }, { allowed: false, status: { code: 422 } }]);
});

test('a review on stdin is answered before the next one comes', async (t) => {
  const cwd = makeProject(t, { 'p.yaml': POLICIES });
  const child = spawn(process.execPath, [VAPC, 'replay', '-p', 'p.yaml', '-o', 'json', '-'], { cwd });
  const answers = createInterface(child.stdout);
  for (const uid of ['first', 'second']) {
    child.stdin.write(line('1', { uid }));
    t.like(responsesIn((await once(answers, 'line'))[0]), [{ uid }]);
  }
  child.stdin.end();
  t.deepEqual(await once(child, 'close'), [0, null]);
});

test("a request's text cannot drive the terminal", async (t) => {
  const { stdout } = await replay(t, {}, ['-'], line('1', { name: '\x1b[2J\nallowed' }));
  t.is(stdout, 'allowed CREATE carts eu/\\x1b[2J\n    allowed by ann\n');
});

test('a broken review ends the run with its place, after the answers to those before it', async (t) => {
  const reviews = line('1') + line('1', { operation: 'create' }) + line('1');
  const { code, stdout, stderr } = await replay(t, { 'r.jsonl': reviews }, ['-o', 'json', 'r.jsonl']);
  t.deepEqual([code, responsesIn(stdout).length], [2, 1]);
  t.regex(
    stderr,
    /^r.jsonl:2:\d+ error\[bad-review\]: request.operation: "create" is not an operation\n[^]*did you mean `CREATE`/,
  );
});

test('a broken expression is shown where it stands in the YAML', async (t) => {
  const broken = stringifyYamlDocuments([policy({ validations: ['true &&\n  objet.spec.n > 1'] }), binding()]);
  const { code, stderr } = await replay(t, { 'p.yaml': broken }, ['-']);
  t.is(code, 2);
  t.is(
    stderr.split('\n').slice(0, 3).join('\n'),
    `p.yaml:19:11 error[bad-expression]: policy p: spec.validations[0].expression: undeclared reference to 'objet' (in container '')
  19 |           objet.spec.n > 1
                 ^^^^^`,
  );
});

test('a policy with no binding is warned of', async (t) => {
  const { code, stderr } = await replay(t, { 'p.yaml': stringifyYamlDocuments([policy()]) }, ['-'], line('1'));
  t.is(code, 0);
  t.regex(stderr, /^p.yaml:4:9 warning\[no-binding\]: policy p has no binding, so it decides nothing\n/);
});

test('threads see the same cluster, keep the order, and report a broken line by its number', async (t) => {
  const validations = ['object.spec.n < params.spec.max && type(params.spec.max) == double'];
  const paramRef = { name: 'cap', parameterNotFoundAction: 'Deny' };
  const matchResources = { namespaceSelector: { matchLabels: { zone: 'a' } } };
  const cluster = [
    crd('Cap'),
    namespace('eu', { zone: 'a' }),
    object(`${GROUP}/v1`, 'Cap', { name: 'cap', namespace: 'eu' }, { spec: { max: 2 } }),
  ];
  const count = 60_000;
  const files = {
    'p.yaml': stringifyYamlDocuments([
      policy({ paramKind: { apiVersion: `${GROUP}/v1`, kind: 'Cap' }, validations }),
      binding({ paramRef, matchResources }),
    ]),
    'c.json': JSON.stringify(cluster).replace('"max":2', '"max":2.0'),
    'r.jsonl': `${Array.from({ length: count }, (_, i) => line(i % 3, { uid: `${i}` })).join('')}{"request":\n${line('1')}`,
  };
  const { code, stdout, stderr } = await replay(t, files, ['-c', 'c.json', '-j', '3', '-o', 'json', 'r.jsonl']);
  const responses = responsesIn(stdout);
  t.deepEqual([code, responses.length], [2, count]);
  t.true(responses.every(({ uid, allowed }, i) => uid === `${i}` && allowed === i % 3 < 2));
  t.regex(stderr, /^r.jsonl:60001:12 error\[bad-json\]/);
});

test('TypeScript policies are compiled, and their errors are exit 1', async (t) => {
  const source = (check) => `import { policy, resource } from 'vapc';
const Cart = resource<{ spec: { n: number } }>({ group: '${GROUP}', version: 'v1', kind: 'Cart', plural: 'carts', scope: 'Namespaced' });
export default policy({ name: 'small', resources: [Cart], rules: { small: { check: ({ object }) => ${check}, message: 'too many' } } });`;
  const cwd = makeProject(t, { 'good/small.ts': source('object.spec.n < 5'), 'bad.ts': source('object.spec.m < 5') });
  const run = (path) => vapc(['replay', '-p', path, '-o', 'json', '-'], { cwd, input: line('1') + line('5.5') });
  const [good, bad] = await Promise.all([run('good'), run('bad.ts')]);
  t.like(responsesIn(good.stdout), [{ allowed: true }, { allowed: false }]);
  t.deepEqual([bad.code, bad.stdout], [1, '']);
  t.regex(bad.stderr, /^bad.ts:3:\d+ error/);
});

test("for vapc's own policies, a review written by hand gets the fields that the server always sets", async (t) => {
  const source = `import { policy } from 'vapc';
import { Pod } from 'vapc/k8s';
export default policy({ name: 'p', resources: [Pod], rules: {
  limits: { check: ({ object }) => object.spec.containers.every((c) => c.resources?.limits === undefined) } } });`;
  const review = (metadata) => {
    const pod = { metadata: { name: 'web', ...metadata }, spec: { containers: [{ name: 'app', image: 'web' }] } };
    const [kind, resource] = [{ kind: 'Pod' }, { resource: 'pods' }].map((part) => ({
      group: '',
      version: 'v1',
      ...part,
    }));
    return `${JSON.stringify(reviewOf({ uid: 'a', operation: 'CREATE', kind, resource, namespace: 'eu', object: pod }))}\n`;
  };
  const cwd = makeProject(t, { 'p.ts': source });
  const emitted = (await vapc(['compile', 'p.ts'], { cwd })).stdout;
  writeFiles(cwd, { 'emitted.yaml': emitted, 'foreign.yaml': emitted.replaceAll('vapc/generated', 'other') });
  const input = review() + review({ uid: '1', creationTimestamp: '2026-01-01T00:00:00Z' });
  const verdicts = async (file) =>
    responsesIn((await vapc(['replay', '-p', file, '-o', 'json', '-'], { cwd, input })).stdout).map((r) => r.allowed);
  t.deepEqual(await verdicts('p.ts'), [true, false]);
  t.deepEqual(await verdicts('emitted.yaml'), [true, false]);
  t.deepEqual(await verdicts('foreign.yaml'), [false, false]);
});

test('a review that leaves out the core group is completed with the right `apiVersion`', async (t) => {
  const source = `import { policy } from 'vapc';
import { ConfigMap } from 'vapc/k8s';
export default policy({ name: 'p', resources: [ConfigMap], rules: {
  shows: { check: ({ object }) => object.metadata.name === 'other', message: ({ object }) => object.apiVersion } } });`;
  const input = JSON.stringify(
    reviewOf({
      uid: 'a',
      operation: 'CREATE',
      kind: { version: 'v1', kind: 'ConfigMap' },
      resource: { group: '', version: 'v1', resource: 'configmaps' },
      namespace: 'eu',
      object: { metadata: { name: 'web' } },
    }),
  );
  const cwd = makeProject(t, { 'p.ts': source });
  const { stdout } = await vapc(['replay', '-p', 'p.ts', '-o', 'json', '-'], { cwd, input });
  t.regex(responsesIn(stdout)[0].status.message, /denied request: v1$/);
});
