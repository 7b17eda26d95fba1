import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test from 'ava';
import { stringifyYamlDocuments } from '#base';
import { audit } from '#commands/audit';
import { explain } from '#commands/explain';
import { admit } from 'vapc/testing';
import { mutating, pod, validating } from './support.js';

const doc = readFileSync(new URL('../../docs/mutating-admission.md', import.meta.url), 'utf8');
const block = (language) => doc.split(`\`\`\`${language}\n`)[1].split('```')[0];
const DIFF = block('diff').trim().split('\n');

function files(t, contents) {
  const folder = mkdtempSync(join(tmpdir(), 'vapc-mutating-'));
  t.teardown(() => rmSync(folder, { recursive: true }));
  return contents.map((content, index) => {
    const file = join(folder, `${index}.yaml`);
    writeFileSync(file, typeof content === 'string' ? content : stringifyYamlDocuments(content));
    return file;
  });
}

const NEEDS_TEAM = validating("'team' in object.metadata.?labels.orValue({})");

test('explain shows the diff of each step, and then validates', async (t) => {
  const [team, check, request] = files(t, [block('yaml'), NEEDS_TEAM, [pod()]]);
  const { response, mutation } = await explain({ policies: [team, check], request });
  t.true(response.allowed);
  t.deepEqual(mutation.diff, DIFF);
  t.deepEqual(
    mutation.policies.map(({ outcome }) => outcome),
    ['changed'],
  );
  t.deepEqual(mutation.policies[0].bindings[0].runs[0].expressions[0].diff, DIFF);
});

test("explain hides a Secret's values", async (t) => {
  const copy = mutating({ on: 'secrets', steps: "[JSONPatch{op: 'copy', from: '/data/a', path: '/data/b'}]" });
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, stringData: { a: 'hunter2!' } };
  const [policy, request] = files(t, [copy, [secret]]);
  const { response, mutation } = await explain({ policies: [policy], request });
  t.deepEqual([mutation.diff, response.patch], [['+ data.b: "REDACTED"'], undefined]);
});

test('audit shows what would change in the Pods of a Deployment, and finds a step that fails', async (t) => {
  const template = { metadata: {}, spec: pod().spec };
  const deployment = { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web' }, spec: { template } };
  const failing = mutating({ steps: "[JSONPatch{op: 'remove', path: '/spec/hostname'}]" });
  const [team, check, broken, objects] = files(t, [block('yaml'), NEEDS_TEAM, failing, [deployment]]);
  const { findings, mutations } = await audit({ policies: [team, check], paths: [objects] });
  t.deepEqual(findings, []);
  t.like(mutations, [{ object: 'Deployment default/web', makes: 'Pod', policies: ['team'] }]);
  t.regex(mutations[0].diff[0], /^\+ metadata\.labels.*web/);
  t.like((await audit({ policies: [broken], paths: [objects] })).findings, [{ rule: 'mutations[0]', action: 'Deny' }]);
});

test('admit gives the mutated object, prepared for storage again', async (t) => {
  const limits =
    "[JSONPatch{op: 'add', path: '/spec/containers/0/resources/limits', value: {'cpu': '1', 'memory': '1Gi'}}]";
  const { allowed, matched, object } = await admit(mutating({ steps: limits }), pod());
  t.deepEqual([allowed, matched, object.status.qosClass], [true, true, 'Guaranteed']);
});
