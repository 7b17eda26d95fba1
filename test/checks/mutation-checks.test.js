/** What `build` checks of a mutation by itself. */
import test from 'ava';
import { coverageOf, talliesOf, Trial } from '#analysis/checks';
import { loadProject } from '#commands/build/project';
import { mutate } from '#commands/build/mutants';
import { resultsOf } from '#commands/build/policy-results';
import { writeFiles } from '../support/project.js';
import { mutationFiles, mutationProject, policyFiles, checkAt, checkMutations } from './mutations.js';
import { suggestionOf } from './support.js';

const TEAM = `steps: { team({ object }) { (object.metadata.labels ??= {})['team'] ??= 'none'; } },`;
const CHANGES = 'name: bare, becomes: { set: { metadata.labels.team: none } }';
const LEAVES = 'name: labelled, set: { metadata.labels.team: a }, expect: unchanged';

/** The finding comes with a fixture, which holds when it is pasted and shows the finding again. */
async function reproduces(t, { root, found, text }, id) {
  const finding = found.find((each) => each.id === id);
  t.truthy(finding, text);
  writeFiles(root, { 'fixtures/m/pasted.yaml': suggestionOf(finding) });
  const again = await checkAt(root, { name: 'generated' });
  t.deepEqual(again.ids, [id], again.text);
}

async function loaded(t, files) {
  const project = await loadProject({ root: mutationProject(t, files), typeCheck: false });
  const [policy] = project.policies;
  return { policy, fixtures: project.fixtureFiles.read([policy]).get('m') };
}

test('a step with a fixture that it changes and one that it leaves is tested', async (t) => {
  const { text, generated, secondOpinion } = await checkMutations(t, mutationFiles('m', TEAM, CHANGES, LEAVES));
  t.is(text, '');
  t.true(generated > 10);
  t.like(secondOpinion, { leftOut: 2, disagreed: 0, knownDifferences: { 'patch-literals': 2 } });
});

test('the whole object is compared, and the difference is shown', async (t) => {
  const step = `steps: { two({ object }) { const l = (object.metadata.labels ??= {}); l['team'] ??= 'none'; l['tier'] ??= 'low'; } },`;
  const { found } = await checkMutations(t, mutationFiles('m', step, CHANGES, LEAVES));
  t.deepEqual(
    found.map(({ id }) => id),
    ['fixture-failed', 'fixture-failed'],
  );
  for (const { notes } of found) t.regex(notes[2].message, /:\n\+ metadata.labels.tier: "low"$/);
});

test('a list can be written whole, without what the server adds to it', async (t) => {
  const step = `steps: { spot({ object }) {
    const all = (object.spec.tolerations ??= []);
    if (!all.some((each) => each.key === 'spot')) all.push({ key: 'spot', operator: 'Exists' });
  } },`;
  const files = mutationFiles(
    'm',
    step,
    'name: whole, becomes: { patch: { spec: { tolerations: [{ key: spot, operator: Exists }] } } }',
    `name: appended, becomes: { set: { 'spec.tolerations[+]': { key: spot, operator: Exists } } }`,
    'name: there, set: { spec.tolerations: [{ key: spot }] }, expect: unchanged',
  );
  t.is((await checkMutations(t, files)).text, '');
});

for (const [side, given] of [
  ['change', LEAVES],
  ['leave', CHANGES],
]) {
  test(`a missing fixture that a step would ${side} is suggested, and completes the tests`, async (t) => {
    const { root, found } = await checkMutations(t, mutationFiles('m', TEAM, given));
    t.deepEqual(
      found.map(({ id }) => id),
      ['unproven-step'],
    );
    t.regex(found[0].message, new RegExp(`no fixture makes the step \`team\` ${side} the object`));
    writeFiles(root, { 'fixtures/m/pasted.yaml': suggestionOf(found[0]) });
    t.is((await checkAt(root)).text, '');
  });
}

test('a request that is not matched tests a step only if the step changes all that it gets', async (t) => {
  const skipped = (expect) => `name: skipped, set: { metadata.labels.team: a }, expect: ${expect}`;
  const [onTeam, onName] = [`!object.metadata.labels?.['team']`, `object.metadata.labels?.['team'] !== 'a'`].map(
    (condition) => `when: { wanted: ({ object }) => ${condition} },`,
  );
  const always = `steps: { team({ object }) { (object.metadata.labels ??= {})['team'] = 'none'; } },`;
  const idsOf = async (...parts) => (await checkMutations(t, mutationFiles('m', ...parts))).ids;
  t.deepEqual(await idsOf(onTeam + always, CHANGES, skipped('not-matched')), []);
  t.deepEqual(await idsOf(onTeam + always, CHANGES, skipped('unchanged')), ['unmatched-fixture']);
  t.deepEqual(await idsOf(onName + TEAM, CHANGES, skipped('not-matched')), ['unproven-step']);
});

test('mistakes in what a fixture expects are refused', async (t) => {
  const rule = `rules: { named: { check: ({ object }) => object.metadata.name === 'web' } },`;
  for (const [files, message] of [
    [mutationFiles('m', TEAM, 'name: a, expect: allow'), /`allow` is for a policy with rules/],
    [mutationFiles('m', TEAM, 'name: a'), /expects nothing/],
    [mutationFiles('m', TEAM, `${CHANGES}, expect: unchanged`), /contradict/],
    [mutationFiles('m', TEAM, 'name: a, becomes: { set: { spec.hostNetwrok: true } }'), /no field `spec.hostNetwrok`/],
    [mutationFiles('m', TEAM, `${CHANGES}, then: { deniedBy: nobody }`), /no policy `nobody`/],
    [policyFiles('p', rule, CHANGES), /`becomes` is for a policy with steps/],
  ])
    await t.throwsAsync(checkMutations(t, files), { message });
});

test('a full review gives its change as a patch', async (t) => {
  const review = (value) => {
    const patch = btoa(JSON.stringify([{ op: 'add', path: '/metadata/labels', value: { team: value } }]));
    const object = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'a', namespace: 'b' },
      spec: { containers: [{ name: 'c', image: 'd' }] },
    };
    const response = { allowed: true, patchType: 'JSONPatch', patch };
    return JSON.stringify({
      apiVersion: 'admission.k8s.io/v1',
      kind: 'AdmissionReview',
      request: {
        operation: 'CREATE',
        kind: { group: '', version: 'v1', kind: 'Pod' },
        resource: { group: '', version: 'v1', resource: 'pods' },
        object,
      },
      response,
    });
  };
  const idsOf = async (value) =>
    (await checkMutations(t, { ...mutationFiles('m', TEAM, LEAVES), 'fixtures/m/r.json': review(value) })).ids;
  t.deepEqual([await idsOf('none'), await idsOf('other')], [[], ['fixture-failed']]);
});

test('CEL that makes another object than its function is found, even where no fixture shows it', async (t) => {
  const { policy, fixtures } = await loaded(t, mutationFiles('m', TEAM, CHANGES, LEAVES));
  // `||=` differs from the compiled `??=` only on an empty label.
  const team = ({ object }) => void ((object.metadata.labels ??= {}).team ||= 'none');
  const { diagnostics } = await resultsOf(
    { ...policy, definition: { ...policy.definition, steps: { team } } },
    fixtures,
    { variants: [], policyNames: [] },
  );
  t.deepEqual(
    diagnostics.map(({ id }) => id),
    ['compiler-fault'],
  );
  t.regex(diagnostics[0].notes[0].message, /- metadata.labels.team: ""\n\+ metadata.labels.team: "none"/);
});

test('a result that the server would refuse is found', async (t) => {
  const copy = `steps: { owner({ object }) {
    const owner = object.metadata.annotations?.['owner'];
    if (owner) (object.metadata.labels ??= {})['owner'] = owner + '-';
  } },`;
  const result = await checkMutations(t, mutationFiles('m', copy, 'name: bare, expect: unchanged'));
  t.regex(
    result.text,
    /the step `owner` makes an object that does not fit its kind: `object.metadata.labels.owner` is not valid/,
  );
  await reproduces(t, result, 'invalid-result');
});

test('a default request above a limit is found', async (t) => {
  const step = `steps: { memory({ object }) {
    for (const c of object.spec.containers) ((c.resources ??= {}).limits ??= {})['memory'] ??= '1Gi';
  } },`;
  const [requests, limits] = ['requests', 'limits'].map((key) => `'spec.containers[0].resources.${key}.memory'`);
  const result = await checkMutations(
    t,
    mutationFiles('m', step, `name: large, set: { ${requests}: 2Gi }, becomes: { set: { ${limits}: 1Gi } }`),
  );
  t.regex(result.text, /requests.memory` is above its limit/);
  await reproduces(t, result, 'invalid-result');
});

test("a result is held to a custom resource's schema", async (t) => {
  const schema = {
    type: 'object',
    properties: { spec: { type: 'object', properties: { size: { type: 'integer', maximum: 5 } } } },
  };
  const kind = { group: 'example.com', version: 'v1', kind: 'Box', plural: 'boxes', scope: 'Namespaced', schema };
  const files = mutationFiles(
    'm',
    `resources: [resource(${JSON.stringify(kind)})], steps: { size({ object }) { (object.spec ??= {}).size ??= 9; } },`,
    'name: bare, object: { apiVersion: example.com/v1, kind: Box, metadata: { name: a } }, becomes: { set: { spec.size: 9 } }',
  );
  files['policies/m.ts'] = files['policies/m.ts'].replace('{ mutation }', '{ mutation, resource }');
  t.regex((await checkMutations(t, files)).text, /`object.spec.size` breaks its schema's `maximum: 5`/);
});

test('an UPDATE may change the image of a Pod, but may not add a container', async (t) => {
  const both = `operations: ['CREATE', 'UPDATE'],`;
  const sidecar = `steps: { proxy({ object }) {
    if (!object.spec.containers.some((c) => c.name === 'proxy')) object.spec.containers.push({ name: 'proxy', image: 'proxy:1' });
  } },`;
  const added = `name: bare, becomes: { set: { 'spec.containers[+]': { name: proxy, image: 'proxy:1' } } }`;
  const result = await checkMutations(t, mutationFiles('m', both + sidecar, added));
  t.regex(result.text, /`object.spec.containers\[1\]` is immutable/);
  await reproduces(t, result, 'immutable-field');

  const mirror = `steps: { mirror({ object }) {
    for (const c of object.spec.containers) if (c.image === 'docker.io/web:1') c.image = 'mirror/web:1';
  } },`;
  const mirrored = `name: bare, becomes: { set: { 'spec.containers[0].image': 'mirror/web:1' } }`;
  t.deepEqual((await checkMutations(t, mutationFiles('m', both + mirror, mirrored))).ids, ['unproven-step']);
});

const APPENDS = `steps: { flag({ object }) {
  if (object.metadata.labels?.['debug']) for (const c of object.spec.containers) (c.args ??= []).push('-v');
} },`;

test('a second run that changes the object is found, and can be accepted', async (t) => {
  const fixtures = [
    `name: debug, set: { metadata.labels.debug: x }, becomes: { set: { 'spec.containers[0].args': [-v] } }`,
    'name: bare, expect: unchanged',
  ];
  const result = await checkMutations(t, mutationFiles('m', APPENDS, ...fixtures));
  t.regex(result.text, /the second run does this:\s+\+ spec.containers\[0\].args\[1\]: "-v"/);
  await reproduces(t, result, 'not-idempotent');

  const idsWith = async (accept) =>
    (await checkMutations(t, mutationFiles('m', `accept: { ${accept} }, ${APPENDS}`, ...fixtures))).ids;
  t.deepEqual(await idsWith(`'not-idempotent:flag': 'twice is more verbose'`), []);
  t.deepEqual(await idsWith(`'not-idempotent': ' '`), ['bad-acceptance', 'not-idempotent']);
});

test('param objects whose order matters are found', async (t) => {
  const body = `params: ConfigMap, bindings: [{ paramRef: { selector: {}, namespace: 'shop' } }],
  paramObjects: ['a', 'b'].map((name) => ({ metadata: { name, namespace: 'shop' } })),
  steps: { team({ object, params }) { (object.metadata.labels ??= {})['team'] ??= params.metadata.name; } },`;
  const result = await checkMutations(
    t,
    mutationFiles('m', body, 'name: bare, becomes: { set: { metadata.labels.team: a } }', LEAVES),
  );
  await reproduces(t, result, 'order-dependent');
});

test('coverage counts a step once it has changed one object and left another', async (t) => {
  const { policy, fixtures } = await loaded(t, mutationFiles('m', TEAM, CHANGES, LEAVES));
  const steps = (some) => talliesOf([coverageOf(policy, some)]).steps;
  t.deepEqual(
    [steps(fixtures.fixtures), steps(fixtures.fixtures.slice(1))],
    [
      { covered: 1, total: 1 },
      { covered: 0, total: 1 },
    ],
  );
  t.is(new Trial(policy).run(fixtures.fixtures[0]).outcome.verdict, 'changed');
});

test('a mutant of a step that no fixture notices comes with a fixture that does', async (t) => {
  const step = `steps: { team({ object }) {
    if (['shop', 'bank'].includes(object.metadata.namespace)) (object.metadata.labels ??= {})['team'] ??= 'none';
  } },`;
  const root = mutationProject(t, mutationFiles('m', step, CHANGES, LEAVES));
  const survivors = async () => {
    const project = await loadProject({ root, typeCheck: false });
    const [policy] = project.policies;
    return (await mutate(policy, project.fixtureFiles.read([policy]).get('m'))).survivors.filter(
      ({ status }) => status === 'survived',
    );
  };
  const found = await survivors();
  t.true(found.length > 0);
  writeFiles(root, { 'fixtures/m/pasted.yaml': found.flatMap(({ fixture }) => fixture ?? []).join('---\n') });
  t.is((await checkAt(root)).text, '');
  t.deepEqual(await survivors(), []);
});
