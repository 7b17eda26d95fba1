import { join } from 'node:path';
import test from 'ava';
import { linesWithoutSecrets, parseDocuments } from '#base';
import { Redactor } from '#tools/cluster';
import { audit } from '#commands/audit';
import { explain } from '#commands/explain';
import { makeProject, vapc } from '../support/project.js';
import { lines, policy } from './samples.js';

const PASSWORD = 'hunter2-example';
const base64 = (text) => Buffer.from(text).toString('base64');
const LEAK = new RegExp(`${PASSWORD}|${base64(PASSWORD)}`);
const secret = (stringData, metadata) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'db', ...metadata },
  stringData,
});
const TELLING = policy(
  'telling',
  { expression: "object.data.all(key, object.data[key] == '')", messageExpression: "'found ' + object.data.password" },
  { rule: { resources: ['secrets'] } },
);

test('no code frame shows a document that may hold a secret', (t) => {
  for (const text of [
    `kind: Secret\ndata:\n  password: ${base64(PASSWORD)}`,
    `apiVersion: v1\ndata:\n  password: ${base64(PASSWORD)}\nki`,
    `{"apiVersion":"v1","data":{"password":"${base64(PASSWORD)}`,
    `{"requestURI":"/api/v1/secrets","requestObject":[{"value":"${PASSWORD}`,
    `bases: {db: {kind: Secret}}\n---\nset: {data.password: ${PASSWORD}}`,
    `- {op: add, path: /data/password, value: ${base64(PASSWORD)}}`,
  ])
    t.notRegex(linesWithoutSecrets('a.yaml', text).join('\n'), LEAK);
  t.deepEqual(linesWithoutSecrets('a.yaml', 'kind: Secret\r\ndata: {}\r\n---\r\nkind: Pod'), [
    '',
    '',
    '---',
    'kind: Pod',
  ]);
});

test('an error in a Secret is shown by its place alone', async (t) => {
  const cwd = makeProject(t, {
    'p.jsonl': lines(TELLING),
    's.yaml': `kind: Secret\nstringData: {a: ${PASSWORD}, a: b}`,
  });
  const { stderr } = await vapc(['explain', '-p', 'p.jsonl', 's.yaml'], { cwd });
  t.regex(stderr, /^s\.yaml:2:\d+ error\[duplicate-key\]/);
  t.notRegex(stderr, LEAK);
  for (const mark of '*!%')
    t.notRegex(
      t.throws(() => parseDocuments(`a: ${mark}${mark === '!' ? mark : ''}${PASSWORD} x`, 'a.yaml')).message,
      LEAK,
    );
});

test("neither audit nor explain repeats a Secret's value", async (t) => {
  const root = makeProject(t, {
    'p.jsonl': lines(TELLING),
    's.json': lines([secret({ password: PASSWORD, long: PASSWORD.repeat(99) })]),
  });
  const [policies, file] = [[join(root, 'p.jsonl')], join(root, 's.json')];
  t.like((await audit({ policies, paths: [file] })).findings, [{ message: 'found REDACTED' }]);
  const explanation = JSON.stringify(await explain({ policies, request: file }));
  t.regex(explanation, /found REDACTED/);
  t.notRegex(explanation, LEAK);
});

test('a recorded Secret loses the annotations that repeat a part of a value', (t) => {
  for (const value of [
    JSON.stringify({ 'r.example.com': { username: 'sa', password: PASSWORD } }),
    JSON.stringify({ auths: { 'r.example.com': { auth: base64(`sa:${PASSWORD}`) } } }),
    `postgres://app:${PASSWORD}@db/orders`,
    `USER=app\nPASSWORD=${PASSWORD}\n`,
  ]) {
    const annotations = { copy: PASSWORD, inside: `is ${PASSWORD} now`, note: 'rotate the password' };
    const { metadata } = new Redactor().clean(secret({ value }, { annotations, labels: { copy: PASSWORD } }));
    t.deepEqual(metadata.annotations, { copy: 'REDACTED', inside: 'REDACTED', note: 'rotate the password' });
    t.deepEqual(metadata.labels, { copy: 'REDACTED' });
  }
});
