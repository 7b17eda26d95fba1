import test from 'ava';
import { constraint, imported, pod, template } from './migration.js';

const COUNT = `size(variables.anyObject.spec.containers) <= variables.params.most ||
  (has(variables.params.teams) && variables.anyObject.metadata.name in variables.params.teams)`;
const TWO = { containers: ['a', 'b'].map((name) => ({ name, image: 'web:1' })) };
const SCHEMA = { default: {}, properties: { most: { type: 'integer', default: 1 } } };
const scoped = (...pairs) => ({
  enforcementAction: 'scoped',
  scopedEnforcementActions: pairs.map(([action, name]) => ({ action, enforcementPoints: [{ name }] })),
});

let result;
test.before(async () => {
  result = await imported([
    template('Count', { validations: [{ expression: COUNT, message: 'too many' }] }, SCHEMA),
    constraint('Count', 'defaults'),
    constraint('Count', 'teams', { parameters: { teams: ['big'] }, enforcementAction: 'warn' }),
    constraint('Count', 'two', { parameters: { most: 2 } }),
    constraint('Count', 'dry', { enforcementAction: 'dryrun' }),
    constraint('Count', 'scoped', scoped(['deny', 'audit.gatekeeper.sh'], ['warn', 'validation.gatekeeper.sh'])),
    constraint('Count', 'audit-only', scoped(['deny', 'audit.gatekeeper.sh'])),
    constraint('Count', 'places', { match: { namespaces: ['team-*'], excludedNamespaces: ['*-test'] } }),
    constraint('Count', 'named', { match: { name: 'api-*', labelSelector: { matchLabels: { a: 'b' } } } }),
    template('Nothing', { validations: [{ expression: "variables.anyObject.metadata.name != 'web'" }] }),
    constraint('Nothing', 'custom', { match: { kinds: [{ apiGroups: ['example.com'], kinds: ['Mouse'] }] } }),
    template('InRego'),
    constraint('InRego', 'rego'),
    constraint('Missing', 'orphan'),
    template('Unused', { validations: [{ expression: 'true' }] }),
    { apiVersion: 'mutations.gatekeeper.sh/v1', kind: 'Assign', metadata: { name: 'assign' } },
    {
      apiVersion: 'config.gatekeeper.sh/v1alpha1',
      kind: 'Config',
      metadata: { name: 'config' },
      spec: {
        match: [
          { excludedNamespaces: ['infra'], processes: ['*'] },
          { excludedNamespaces: ['shop'], processes: ['audit'] },
        ],
      },
    },
  ]);
});

const verdicts = (name, ...requests) => Promise.all(requests.map((request) => result.verdict(name, request)));

test("a constraint's parameters and its template's defaults become constants", async (t) => {
  const pods = [pod(), pod(TWO), pod(TWO, { name: 'big' })];
  t.deepEqual(await verdicts('defaults', ...pods), ['pass', 'Deny', 'Deny']);
  t.deepEqual(await verdicts('teams', ...pods), ['pass', 'Warn', 'pass']);
  t.deepEqual(await verdicts('two', ...pods), ['pass', 'pass', 'pass']);
  t.like(result.compiled[0].manifest, {
    metadata: { annotations: { description: 'Limits things.' } },
    spec: { paramKind: undefined },
  });
});

test('the enforcement action is that for admission', async (t) => {
  t.deepEqual([await result.verdict('dry', pod(TWO)), await result.verdict('scoped', pod(TWO))], ['Audit', 'Warn']);
  t.regex(result.reasonFor('audit-only'), /none of its actions is for admission/);
});

test('match picks by namespace, name, label and kind', async (t) => {
  const inside = (...namespaces) => namespaces.map((namespace) => pod(TWO, { namespace }));
  t.deepEqual(await verdicts('places', ...inside('team-a', 'team-test', 'shop')), ['Deny', 'skip', 'skip']);
  t.deepEqual(await verdicts('defaults', ...inside('infra', 'shop')), ['skip', 'Deny']);
  const labels = { a: 'b' };
  const named = [{ name: 'api-1', labels }, { generateName: 'api-', labels }, { labels }, { name: 'api-1' }];
  t.deepEqual(await verdicts('named', ...named.map((metadata) => pod(TWO, metadata))), [
    'Deny',
    'Deny',
    'skip',
    'skip',
  ]);
  const custom = (kind, resource) => ({
    resource,
    object: { apiVersion: 'example.com/v1', kind, metadata: { name: 'web' } },
  });
  t.deepEqual(await verdicts('custom', custom('Mouse', 'mice'), custom('Cat', 'cats')), ['Deny', 'skip']);
});

test('a constraint on Pods also sees a debug container being added', async (t) => {
  t.is(
    await result.verdict('defaults', { operation: 'UPDATE', subresource: 'ephemeralcontainers', object: pod(TWO) }),
    'Deny',
  );
});

test('Rego, mutators and halves of a pair are refused by name', (t) => {
  t.deepEqual(['rego', 'orphan', 'unused', 'assign'].map(result.reasonFor), [
    'the template inrego is written in Rego, and only CEL can be imported',
    'its ConstraintTemplate is not in the input',
    'no constraint in the input uses it',
    "vapc has no translation for Gatekeeper's mutators",
  ]);
});
