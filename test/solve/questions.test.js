import test from 'ava';
import { Admission } from '#targets';
import { mutantsOf, outcomeOf, sameOutcome, Trial } from '#analysis/checks';
import { canRule, checkInvariants, distinguish } from '#analysis/solve';
import { loadProject } from '#commands/build/project';
import { codeBlocks } from '../support/docs.js';
import { makeProject, writeFiles } from '../support/project.js';
import { PODS, rule, subject } from './support.js';

const EXAMPLE = codeBlocks('docs/solver.md').find(({ language }) => language === 'ts').code;

async function projectOf(t, source) {
  const root = makeProject(t, { 'policies/example.ts': source });
  return { root, policy: (await loadProject({ root, typeCheck: false })).policies[0] };
}

test.serial("the docs' invariants: one is proved with its bound, and the other is refuted by a fixture", async (t) => {
  const { root, policy } = await projectOf(t, EXAMPLE);
  const [fine, far] = await checkInvariants(policy);
  t.deepEqual(fine, {
    name: 'oneReplicaIsFine',
    status: 'proved',
    summary: 'proved at any size, cost aside',
    diagnostics: [],
  });
  t.like(far.diagnostics, [
    {
      id: 'invariant-refuted',
      severity: 'error',
      message:
        'the invariant `onlyTheSystemScalesFar` of `replicas` does not hold: a request that must be denied is not matched',
    },
  ]);

  const { help } = far.diagnostics[0];
  writeFiles(root, { 'fixtures/replicas/pasted.yaml': help.slice(help.indexOf('\n') + 1) });
  const project = await loadProject({ root, typeCheck: false });
  const [fixture] = project.fixtureFiles.read(project.policies).get('replicas').fixtures;
  t.like(fixture.expected, { verdict: 'fail', deny: ['atMostFive'] });
  t.regex(fixture.request.userInfo.username, /:autoscaler$/);
  t.is(new Trial(policy).run(fixture).outcome.verdict, 'not-matched');
});

test.serial('an unknown invariant is a warning, which says so if it is accepted', async (t) => {
  const { policy } = await projectOf(
    t,
    `import { cel, policy } from 'vapc';
    import { ConfigMap } from 'vapc/k8s';
    const denies = ({ object }) => cel\`\${object.metadata.name}.trim().trim() == 'a'\`;
    export default policy({
      name: 'names',
      resources: [ConfigMap],
      rules: { notA: { check: ({ object }) => cel\`\${object.metadata.name}.trim() != 'a'\` } },
      invariants: { open: { denies }, accepted: { denies, acceptUnknown: 'trim is idempotent' } },
    });`,
  );
  const [open, accepted] = await checkInvariants(policy);
  t.like(open, { status: 'unknown', diagnostics: [{ id: 'invariant-unknown', severity: 'warning' }] });
  t.regex(
    open.diagnostics[0].message,
    /^the invariant `open` of `names` is neither proved nor refuted: the answer depends on .*trim/,
  );
  t.like(accepted.diagnostics, [{ severity: 'warning', notes: [{ message: 'accepted: trim is idempotent' }] }]);
});

test('a rule that can never fail, or never pass, is found', async (t) => {
  const rules = [
    "object.metadata.name != 'a' || object.metadata.name != 'b'",
    "object.metadata.name.startsWith('a') && object.metadata.name.matches('^b')",
    'has(object.spec.hostNetwrok)',
    "request.namespace != 'kube-system'",
    "object.metadata.name == 'a'",
  ];
  const matchConditions = [{ name: 'c', expression: "!request.namespace.startsWith('kube-')" }];
  const policy = subject(rules, { on: PODS, matchConditions });
  const statuses = async (side) =>
    (await Promise.all(rules.map((_, i) => canRule(policy, i, side)))).map(({ status }) => status);
  t.deepEqual(await statuses('fail'), ['never', 'found', 'found', 'never', 'found']);
  t.deepEqual(await statuses('pass'), ['found', 'never', 'never', 'found', 'found']);
});

test('a mutant that only fails another rule, or only stops matching, is told apart', async (t) => {
  t.like(await distinguish(subject(['false', 'object.a == 1']), subject(['false', 'object.a == 2'])), {
    status: 'found',
  });
  t.like(await distinguish(subject('true'), subject('true', { on: PODS })), { status: 'found' });
});

test('a mutant that can only change a message is not called equivalent', async (t) => {
  const saying = (text) =>
    subject([], {
      variables: [{ name: 'v', expression: `'${text}'` }],
      validations: [{ expression: 'false', messageExpression: 'variables.v' }],
    });
  t.like(await distinguish(saying('a'), saying('b')), { status: 'unknown' });
});

test('no mutant that a fixture kills is called equivalent', async (t) => {
  const policy = subject(
    [
      "variables.all.all(c, ['a.io/', 'b.io/'].exists(r, c.image.startsWith(r)) && !c.image.endsWith(':latest'))",
      "size(variables.all) <= 3 || object.metadata.?labels[?'big'].orValue('') == 'yes'",
      'oldObject == null || object.spec.?nodeSelector == oldObject.spec.?nodeSelector',
    ],
    {
      on: rule('', 'pods', ['CREATE', 'UPDATE']),
      matchConditions: [{ name: 'c', expression: "!(request.namespace in ['x', 'y'])" }],
      variables: [{ name: 'all', expression: 'object.spec.containers + object.spec.?initContainers.orValue([])' }],
    },
  );
  const pod = (images, spec = {}, labels = {}) => ({
    metadata: { name: 'p', labels },
    spec: { containers: images.map((image) => ({ name: 'c', image })), ...spec },
  });
  const fixture = (object, more) => ({
    kind: { group: '', version: 'v1', kind: 'Pod' },
    resource: { group: '', version: 'v1', resource: 'pods' },
    ...{ operation: 'CREATE', namespace: 'n', name: 'p', object, ...more },
  });
  const many = (count) => Array(count).fill('a.io/x');
  const fixtures = [
    ...[['a.io/x'], ['b.io/x'], ['a.io/x', 'c.io/x'], ['a.io/x:latest'], many(3), many(4)].map((images) =>
      fixture(pod(images)),
    ),
    fixture(pod(many(4), {}, { big: 'yes' })),
    fixture(pod(many(1), { initContainers: [{ name: 'i', image: 'c' }] })),
    ...['x', 'y'].map((namespace) => fixture(pod(['c']), { namespace })),
    ...[{}, { nodeSelector: { a: 'b' } }].map((spec) =>
      fixture(pod(many(1), spec), { operation: 'UPDATE', oldObject: pod(many(1)) }),
    ),
  ];
  const outcome = ({ manifest, bindings }, request) =>
    outcomeOf(new Admission({ policies: [manifest], bindings }).trace(request).policies[0], ['0', '1', '2']);
  const killed = mutantsOf(policy.manifest, policy.bindings).filter((mutant) =>
    fixtures.some((request) => !sameOutcome(outcome(policy, request), outcome(mutant, request))),
  );
  t.true(killed.length > 25);
  for (const mutant of killed) t.is((await distinguish(policy, mutant)).status, 'found', mutant.description);
});
