import test from 'ava';
import { loadProject } from '#commands/build/project';
import { readExceptions } from '#analysis/project';
import { checkRollout, releaseOf, renderFiles } from '#tools/emit';
import { labelDefault, mutationProject } from '../checks/mutations.js';

const load = (t, files, config, kubernetes) =>
  loadProject({ root: mutationProject(t, files, config), typeCheck: false, kubernetes });

test("an environment's actions leave a mutation alone, and its selectors and `enabled` do not", async (t) => {
  const environments = `environments: {
    warn: { actions: ['Warn'] },
    off: { policies: { m: { enabled: false } } },
    canary: { policies: { m: { namespaceSelector: { matchLabels: { canary: 'yes' } } } } },
    wrong: { policies: { m: { actions: ['Audit'] } } },
  }`;
  const { policies, config } = await load(t, labelDefault('m', 'team', 'none'), environments);
  const unitIn = (environment) => releaseOf(policies, config, environment).units[0];
  t.is(JSON.stringify(unitIn('warn').bindings), JSON.stringify(unitIn().bindings));
  t.is(unitIn('warn').manifest.spec.failurePolicy, 'Fail');
  t.deepEqual(unitIn('off').bindings, []);
  t.like(unitIn('canary').bindings[0].spec.matchResources, { namespaceSelector: { matchLabels: { canary: 'yes' } } });
  t.deepEqual(
    checkRollout(policies, config).map(({ message }) => message),
    ['environment `wrong`: m is given `actions`, but a MutatingAdmissionPolicyBinding has none'],
  );
});

test('an exception from a step is recorded, and ends', async (t) => {
  const exception = { step: 'label', subject: { namespace: 'old' }, until: '2020-01-01', reason: 'moving' };
  const { policies, config } = await load(
    t,
    labelDefault('m', 'team', 'none', { more: `exceptions: [${JSON.stringify(exception)}],` }),
  );
  const { annotations } = releaseOf(policies, config).units[0].manifest.metadata;
  t.deepEqual(readExceptions(annotations['vapc/exceptions']), [exception]);
  t.is(
    checkRollout(policies, config)[0].message,
    'm: the exception from step `label` for namespace old ended on 2020-01-01',
  );
});

test('steps are named in a chart too, and a static mutation gets a directory of its own', async (t) => {
  const files = { ...labelDefault('m', 'team', 'none'), ...labelDefault('s.static.k8s.io', 'tier', 'low') };
  const { policies, config } = await load(t, files, `format: 'helm'`, '1.37');
  const rendered = renderFiles(policies, config);
  t.regex(rendered.get('base/m.yaml'), /mutations:\n +# step: label\n/);
  t.regex(rendered.get('Chart.yaml'), /description: MutatingAdmissionPolicies and their bindings/);
  t.deepEqual(
    [...rendered.keys()].filter((path) => path.includes('static')),
    ['static-mutating/s.static.k8s.io.yaml'],
  );
});
