/** What GitHub's code scanning needs of SARIF. */
import test from 'ava';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { renderReport } from '#base';
import { deployment, lines, policy } from '../cluster/samples.js';
import { makeProject, vapc, writeFiles } from '../support/project.js';

const runOf = (diagnostics) => JSON.parse(renderReport('sarif', { command: 'lint', diagnostics })).runs[0];
const placeOf = ({ locations }) => locations[0].physicalLocation;
const fingerprintsOf = ({ results }) =>
  results.map(({ partialFingerprints }) => partialFingerprints.primaryLocationLineHash);
const at = (file, line, more) => ({
  id: 'unbound',
  severity: 'warning',
  message: `line ${line}`,
  span: { file, line },
  ...more,
});

test('a path starts at the root of the repository, with links resolved, and a region has all its bounds', (t) => {
  const root = makeProject(t, { '.git': 'gitdir: elsewhere', 'team/my app.yaml': 'a: 1\nbb: 22\n' });
  symlinkSync(join(root, 'team'), join(root, 'link'));
  t.deepEqual(placeOf(runOf([at(join(root, 'link/my app.yaml'), 2)]).results[0]), {
    artifactLocation: { uri: 'team/my%20app.yaml' },
    region: { startLine: 2, startColumn: 1, endLine: 2, endColumn: 7 },
  });
});

test('a fingerprint survives lines that move, and tells equal lines apart', (t) => {
  const [before, after] = ['x: 1\nx: 1\n', '# new\n  x: 1\n  x: 1\n'].map((text) =>
    join(makeProject(t, { '.git': '', 'a.yaml': text }), 'a.yaml'),
  );
  const fingerprints = fingerprintsOf(runOf([at(before, 1), at(before, 2)]));
  t.is(new Set(fingerprints).size, 2);
  t.deepEqual(fingerprintsOf(runOf([at(after, 2), at(after, 3)])), fingerprints);
});

test('each rule is described, within the limit, and a severity becomes a score', (t) => {
  const rule = {
    id: 'pods/noRoot',
    description: `No root.\n${'x'.repeat(2000)}`,
    severity: 'high',
    link: 'https://example.com/a|b#c',
  };
  const [own, builtIn] = runOf([at('a.yaml', 1), at('a.yaml', 1, { rule })]).tool.driver.rules;
  t.like(own, {
    id: 'pods/noRoot',
    shortDescription: { text: 'No root.' },
    helpUri: 'https://example.com/a%7Cb#c',
    properties: { 'security-severity': '8.0' },
  });
  t.is(own.fullDescription.text.length, 1024);
  const text = 'a policy has no binding, and so refuses nothing';
  t.deepEqual(builtIn, { id: 'unbound', shortDescription: { text }, fullDescription: { text }, help: { text } });
});

test("an audit's finding is known by its object, wherever that stands and wherever vapc runs", async (t) => {
  const message = { expression: 'false', messageExpression: 'string(object.spec.replicas)' };
  const root = makeProject(t, { '.git/HEAD': '', 'ops/p.jsonl': lines(policy('size', message)) });
  const audit = async (cwd, args, input) =>
    JSON.parse(
      (await vapc(['audit', '-o', 'sarif', ...args], { cwd: join(root, cwd), input, env: { GITHUB_WORKSPACE: '' } }))
        .stdout,
    ).runs[0];

  writeFiles(root, { 'apps/all.jsonl': lines([deployment('web', 6), deployment('db', 7)]) });
  const first = await audit('', ['-p', 'ops/p.jsonl', 'apps']);
  writeFiles(root, { 'apps/all.jsonl': lines([deployment('db', 8), deployment('web', 9)]) });
  const second = await audit('ops', ['-p', 'p.jsonl', '../apps']);
  t.deepEqual(fingerprintsOf(second).reverse(), fingerprintsOf(first));
  t.is(second.results[0].ruleId, 'size/validations[0]');
  t.is(placeOf(second.results[0]).artifactLocation.uri, 'apps/all.jsonl');

  const piped = await audit('ops', ['-p', 'p.jsonl', '-'], lines([deployment('web', 6)]));
  t.is(placeOf(piped.results[0]).artifactLocation.uri, 'ops/p.jsonl');
});
