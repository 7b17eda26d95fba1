import test from 'ava';
import { runChecks } from '../checks/support.js';
import { codeBlocks, filesOf } from '../support/docs.js';
import { makeProject, vapc } from '../support/project.js';

const POD_BASELINE = `import { isNode, policy } from 'vapc';
import { Pod } from 'vapc/k8s';
const untrusted = (pod: Pod) => pod.spec.containers.filter((c) => !c.image?.startsWith('registry.example.com/'));
export default policy({
  name: 'pod-baseline',
  resources: [Pod],
  when: { notANode: ({ request }) => !isNode(request.userInfo) },
  rules: {
    trustedImages: {
      check: ({ object }) => untrusted(object).length === 0,
      message: ({ object }) => \`untrusted image in \${untrusted(object).map((c) => c.name).join(', ')}\`,
    },
    memoryCapped: {
      check: ({ object }) => object.spec.containers.every((c) => c.resources?.limits?.['memory'] !== undefined),
      message: 'every container needs a memory limit',
      reason: 'Forbidden',
    },
  },
});`;

test('the fixtures of docs/fixtures.md hold', async (t) => {
  const rights = codeBlocks('docs/fixtures.md').find(({ code }) => code.startsWith('can:')).code;
  const files = {
    ...filesOf('docs/fixtures.md'),
    'fixtures/pod-baseline/rights.yaml': `name: rights\nobject: web\nexpect: allow\n${rights}`,
  };
  const { cases, found } = await runChecks(t, POD_BASELINE, undefined, files);
  t.deepEqual([cases.length, found], [6, []]);
});

const sessions = ['docs/checks.md', 'docs/explain.md'].flatMap(codeBlocks);
for (const { code } of sessions.filter(({ language }) => language === 'console')) {
  const [command, ...lines] = code.split('\n');
  test(`the docs show what this prints: ${command}`, async (t) => {
    const args = [...command.matchAll(/'([^']*)'|(\S+)/g)].map(([, quoted, word]) => quoted ?? word).slice(2);
    const { stdout, stderr } = await vapc(args, { cwd: makeProject(t, filesOf('docs/checks.md')) });
    t.true(lines.length > 1 && (stderr + stdout).startsWith(lines.join('\n')), stderr + stdout);
  });
}

test('the project of docs/mutation-checks.md passes, and prints what the page shows', async (t) => {
  const page = 'docs/mutation-checks.md';
  const files = { ...filesOf(page), 'vapc.config.ts': "export default { kubernetes: '1.34' };" };
  const [denied, coverage] = codeBlocks(page).filter(({ language }) => language === 'console');
  const stricter = {
    'policies/team.ts': files['policies/team.ts'].replace('!== undefined', "!== 'platform'"),
    'fixtures/has-team/pods.yaml': files['fixtures/has-team/pods.yaml'].replace(
      'no team,',
      'ours, set: { metadata.labels.team: platform },',
    ),
  };
  for (const [{ code: shown }, changes, exitCode] of [
    [coverage, {}, 0],
    [denied, stricter, 1],
  ]) {
    const [command, ...lines] = shown.trimEnd().split('\n');
    const { code, stdout, stderr } = await vapc(command.split(' ').slice(2), {
      cwd: makeProject(t, { ...files, ...changes }),
    });
    t.is(code, exitCode, stderr);
    for (const line of lines.filter((each) => each !== '…'))
      t.true((stderr + stdout).includes(line), `${line}\n${stderr}${stdout}`);
  }
});
