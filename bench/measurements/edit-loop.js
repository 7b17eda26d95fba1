// The peer is `kyverno test` on the workload's kyverno/, which has the starter's rule and as many objects as it has fixtures.
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readDocuments } from '#base';
import { editor, MESSAGE, secondsInWatch } from '../support/editing.js';
import { kyverno, outputOf, seconds, vapc } from '../support/timing.js';

export const needs = ['workload', 'kyverno'];

export async function measure({ workload, scratch, race }) {
  const peer = kyverno('test', workload.path('kyverno'));
  const cwd = join(scratch, 'starter');
  mkdirSync(cwd);
  outputOf(vapc('init'), { cwd });
  checkVerdicts(cwd, workload.path('kyverno'), peer);

  const policy = join(cwd, 'policies/trusted-images.ts');
  const edits = {
    'a message': editor(policy),
    "a rule's logic": editor(policy, /every\(isTrusted\)/, (n) => ` && containers(object).length < ${1000 + n}`),
    'a fixture': editor(join(cwd, 'fixtures/trusted-images/images.yaml'), /- name: /, (n) => `${n} `),
  };
  outputOf(vapc('test'), { cwd });
  const sides = Object.entries(edits).map(([what, before]) => [what, { command: vapc('test'), cwd, before }]);
  const times = race({ peer, ...Object.fromEntries(sides) });
  const watched = await watchExamples(join(scratch, 'examples'));

  const row = (work, time, atMost) => ({
    work,
    measured: `${seconds(time)}; \`kyverno test\` ${seconds(times.peer)}`,
    figure: time / times.peer,
    unit: '× the time',
    atMost,
  });
  return [
    ...Object.keys(edits).map((what) => row(`the starter: \`vapc test\` after an edit of ${what}`, times[what], 1.5)),
    row(
      `\`test --watch\` in examples/, the median of an edit in each of ${watched.length} files`,
      watched[watched.length >> 1],
      0.5,
    ),
    row('the slowest of those edits', watched.at(-1)),
  ];
}

/** Fails unless Kyverno gives the verdicts that its test file lists, and the starter's policy gives them too. */
function checkVerdicts(cwd, directory, peer) {
  const [pods, [test]] = ['pods.yaml', 'kyverno-test.yaml'].map((file) =>
    readDocuments([join(directory, file)]).map(({ value }) => value),
  );
  assert.match(outputOf(peer), new RegExp(`${pods.length} tests passed and 0 tests failed`));
  const failing = test.results.filter(({ result }) => result === 'fail').flatMap(({ resources }) => resources);
  const fixtures = pods.map((object) => ({
    name: object.metadata.name,
    object,
    ...(failing.includes(object.metadata.name) ? { deny: 'trustedRegistry' } : { expect: 'allow' }),
  }));
  const file = join(cwd, 'fixtures/trusted-images/peer.json');
  writeFileSync(file, JSON.stringify({ fixtures }));
  outputOf(vapc('test'), { cwd });
  rmSync(file);
}

/** One message is changed in each file that has one. */
function watchExamples(cwd) {
  const examples = fileURLToPath(new URL('../../examples', import.meta.url));
  cpSync(examples, cwd, { recursive: true, filter: (path) => !path.endsWith('node_modules') });
  outputOf(vapc('test'), { cwd });
  const files = readdirSync(join(cwd, 'policies')).map((name) => join(cwd, 'policies', name));
  const edits = files.filter((file) => MESSAGE.test(readFileSync(file, 'utf8'))).map((file) => editor(file));
  return secondsInWatch(cwd, [], edits);
}
