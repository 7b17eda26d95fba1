import test from 'ava';
import { join } from 'node:path';
import { audit, build, docs } from '#commands/index';
import { makeProject, vapc } from '../../support/project.js';
import { deployment, lines, policy } from '../samples.js';

const FILES = {
  'vapc.config.ts': `import { defineConfig } from 'vapc';
    export default defineConfig({ environments: {
      staging: { actions: ['Warn'] },
      big: { policies: { size: { paramObjects: [{ metadata: { name: 'size', namespace: 'ops' }, data: { most: '20' } }] } } },
      lab: { policies: { size: { enabled: false } } },
    } });`,
  'policies/size.ts': `import { policy } from 'vapc';
    import { ConfigMap, Deployment } from 'vapc/k8s';
    export default policy({
      name: 'size',
      resources: [Deployment],
      params: ConfigMap,
      paramObjects: [{ metadata: { name: 'size', namespace: 'ops' }, data: { most: '5' } }],
      bindings: [{ paramRef: { name: 'size', namespace: 'ops' } }],
      rules: {
        notPaused: { check: ({ object }) => !object.spec.paused },
        few: { check: ({ object, params }) => params.data?.['most'] === '20' || object.spec.replicas <= 5 },
      },
    });`,
  'fixtures/size/all.yaml': JSON.stringify({
    defaults: { object: deployment('web', 1) },
    fixtures: [
      { name: 'one', expect: 'allow' },
      { name: 'paused', set: { 'spec.paused': true }, deny: 'notPaused' },
      { name: 'nine', set: { 'spec.replicas': 9 }, deny: 'few' },
    ],
  }),
  'web.jsonl': lines([deployment('web', 9)]),
};

const EXPECTED = { staging: ['size/few Warn'], big: [], lab: [] };
const findingsOf = ({ findings }) => findings.map(({ policy: name, rule, action }) => `${name}/${rule} ${action}`);

test.serial('TypeScript, overlays and a chart give the same findings in each environment, by rule name', async (t) => {
  const root = makeProject(t, FILES);
  const paths = [join(root, 'web.jsonl')];
  const check = async (policies) => {
    t.deepEqual(findingsOf(await audit({ root, paths, policies })), ['size/few Deny']);
    for (const [environment, expected] of Object.entries(EXPECTED)) {
      const result = await audit({ root, paths, policies, environment });
      t.deepEqual(findingsOf(result), expected, `${policies} in ${environment}`);
      t.like(result, { environment, unjudged: 0 });
    }
    await t.throwsAsync(audit({ root, paths, policies, environment: 'stagin' }), { message: /environment `stagin`/ });
  };
  await check(undefined);
  await check([join(root, 'policies')]);
  for (const format of ['kustomize', 'helm']) {
    const { emitted } = await emit(root, format);
    await check([emitted]);
  }
});

async function emit(root, format) {
  const { diagnostics } = await build({ root, format, solver: false });
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  if (errors.length > 0) throw new Error(JSON.stringify(errors));
  return { emitted: join(root, 'emitted') };
}

test('manifests with no environments are not passed off as one', async (t) => {
  const root = makeProject(t, { 'p.jsonl': lines(policy('a', 'true')), 'web.jsonl': FILES['web.jsonl'] });
  const options = { paths: [join(root, 'web.jsonl')], policies: [join(root, 'p.jsonl')], environment: 'prod' };
  await t.throwsAsync(audit(options), { message: /there are no policies of an environment `prod`/ });
});

const COMMENTED = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: size
  labels:
    vapc/generated: 'true'
spec:
  matchConstraints:
    resourceRules: [{ apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments] }]
  validations:
    # rule: few
    - expression: object.spec.replicas < 5
---
${lines(policy('size', 'true').slice(1))}`;

test('a name in a comment is read from a pipe and with CRLF, but only in what vapc wrote', async (t) => {
  const cwd = makeProject(t, { 'web.jsonl': FILES['web.jsonl'] });
  const heading = async (input) =>
    (await vapc(['audit', '-p', '-', 'web.jsonl'], { cwd, input })).stdout.split('\n')[0];
  t.is(await heading(COMMENTED.replaceAll('\n', '\r\n')), 'size/few');
  t.is(await heading(COMMENTED.replace('vapc/generated', 'owner')), 'size/validations[0]');
});

test('a rule that a patch has put in its place does not get the name in the comment', async (t) => {
  const patch = [{ op: 'add', path: '/spec/validations/0', value: { expression: 'false' } }];
  const root = makeProject(t, {
    'web.jsonl': FILES['web.jsonl'],
    'all/size.yaml': COMMENTED,
    'all/kustomization.yaml': JSON.stringify({
      resources: ['size.yaml'],
      patches: [{ target: { kind: 'ValidatingAdmissionPolicy' }, patch: JSON.stringify(patch) }],
    }),
  });
  const result = await audit({ paths: [join(root, 'web.jsonl')], policies: [join(root, 'all')] });
  t.deepEqual(findingsOf(result), ['size/validations[0] Deny', 'size/validations[1] Deny']);
});

test('a finding depends on who asks only where the evaluation read the user', async (t) => {
  const isAlice = "request.userInfo.username == 'alice'";
  const policies = [
    ...policy('condition', 'false', {
      spec: { matchConditions: [{ name: 'c', expression: `oldObject == null || ${isAlice}` }] },
    }),
    ...policy('reads', `object.spec.replicas < 5 || ${isAlice}`),
    ...policy('stops-early', `object.spec.replicas < 5 && ${isAlice}`),
    ...policy('variable', 'variables.v', {
      spec: { variables: [{ name: 'v', expression: "authorizer.path('/x').check('get').allowed()" }] },
    }),
  ];
  const root = makeProject(t, { 'p.jsonl': lines(policies), 'web.jsonl': FILES['web.jsonl'] });
  const { findings } = await audit({ paths: [join(root, 'web.jsonl')], policies: [join(root, 'p.jsonl')] });
  t.deepEqual(Object.fromEntries(findings.map((finding) => [finding.policy, finding.dependsOnUser])), {
    condition: false,
    reads: true,
    'stops-early': false,
    variable: true,
  });
});

test.serial('an exception for one environment holds only there, in an audit and in the catalogue', async (t) => {
  const exception = `{ rule: 'few', subject: { namespace: 'shop' }, environments: ['staging'], reason: 'a trial', until: '2099-01-31' }`;
  const source = FILES['policies/size.ts'].replace('rules:', `exceptions: [${exception}], rules:`);
  const root = makeProject(t, { ...FILES, 'policies/size.ts': source });
  const paths = [join(root, 'web.jsonl')];
  t.deepEqual(findingsOf(await audit({ root, paths })), ['size/few Deny']);
  t.deepEqual(findingsOf(await audit({ root, paths, environment: 'staging' })), []);
  t.notRegex((await docs({ root })).markdown, /a trial/);
  t.regex(
    (await docs({ root, environment: 'staging' })).markdown,
    /`few` is waived for namespace shop until 2099-01-31: a trial/,
  );
});
