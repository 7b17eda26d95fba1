import test from 'ava';
import { basename } from 'node:path';
import { loadProject } from '#commands/build/project';
import { filesOf } from '../support/docs.js';
import { makeProject, writeFiles } from '../support/project.js';

const DOCS = { ...filesOf('docs/configuration.md'), 'vapc.config.ts': "export default { kubernetes: '1.34' };" };
const PLAIN = `import { mutation, policy, wrapPolicy } from 'vapc';
import { notOnlyCleaningUp, requiredLabels } from 'vapc/rules';
import { ourPolicy } from './ours.js';
export const plain: typeof policy = (spec) => policy({ ...spec, name: \`acme-\${spec.name}\` });
export const plainMutation: typeof mutation = (spec) => mutation({ failurePolicy: 'Ignore', ...spec });
export const nested = wrapPolicy<unknown, 'CREATE' | 'UPDATE'>((spec) =>
  ourPolicy({ ...spec, team: 'platform', when: { ...spec.when, notOnlyCleaningUp }, rules: { ...spec.rules, team: requiredLabels(['team']) } }));
export const factory = (name: string, resources: Parameters<typeof policy>[0]['resources']) =>
  policy({ name, resources, rules: { real: { check: ({ request }) => !request.dryRun } } });`;
const USES = `import { ConfigMap, Pod, PodExec } from 'vapc/k8s';
import { ourMutation, ourPolicy } from './ours.js';
import { factory, nested, plain, plainMutation } from './plain.js';
const guard = { resources: [Pod], rules: { r: { check: ({ object }: { object: Pod }) => !object.spec.hostPID } } };
export default [
  plain({ name: 'a', resources: [Pod], rules: { r: { check: ({ object }) => !object.spec.hostPID } } }),
  plain({ name: 'b', ...guard }),
  nested({ name: 'c', resources: [Pod], params: ConfigMap, bindings: [{ paramRef: { name: 'p' } }], rules: { r: { check: ({ object, params }) => object.spec.nodeName !== params.data?.['node'] } } }),
  ourPolicy({ team: 'security', name: 'd', resources: [PodExec], rules: { r: { check: ({ object }) => !object.tty } } }),
  ourMutation({ team: 'security', name: 'e', resources: [Pod], steps: { s({ object }) { object.spec.hostPID = false; } } }),
  plainMutation({ name: 'f', resources: [Pod], steps: { s({ object }) { object.spec.hostIPC = false; } } }),
  factory('g', [Pod]),
];`;
const placeOf = ({ file, line }) => `${basename(file)}:${line}`;

test('wrappers need no cast, and each policy keeps its own place', async (t) => {
  const root = makeProject(t, { ...DOCS, 'policies/plain.ts': PLAIN, 'policies/uses.ts': USES });
  const { policies } = await loadProject({ root });
  t.deepEqual(
    policies.map(({ definition, source }) => `${definition.name} ${placeOf(source)}`),
    [
      'host-network host-network.ts:5',
      ...['acme-a', 'acme-b', 'c', 'd', 'e', 'f'].map((name, index) => `${name} uses.ts:${6 + index}`),
      'g plain.ts:9',
    ],
  );
  t.like(policies[0].manifest, {
    metadata: { labels: { 'example.com/team': 'security' } },
    spec: { matchConditions: [{ name: 'notASandbox' }] },
  });

  // The cache must not hand out the old place.
  writeFiles(root, { 'policies/uses.ts': `\n${USES}` });
  t.is(placeOf((await loadProject({ root, typeCheck: false })).policies[2].source), 'uses.ts:8');
});

test('mistakes are found through a wrapper, and shown at the caller', async (t) => {
  const wrong = `import { ConfigMap, Pod } from 'vapc/k8s';
import { ourPolicy } from './ours.js';
export default ourPolicy({ team: 'platform', name: 'a', resources: [Pod], params: ConfigMap, bindings: [{ paramRef: { name: 'p' } }],
  rules: { r: { check: ({ object }) => object.spec.replicas > 1 },
    s: { check: ({ params }) => params.spec !== undefined } },
  exceptions: [{ rule: 'other', subject: { user: 'a' }, reason: 'b', until: '2099-01-01' }],
});`;
  const { diagnostics } = await t.throwsAsync(
    loadProject({ root: makeProject(t, { ...DOCS, 'policies/wrong.ts': wrong }) }),
  );
  t.deepEqual(
    diagnostics.map(({ id, span }) => `${id} ${placeOf(span)}`),
    ['type wrong.ts:4', 'type wrong.ts:5', 'definition wrong.ts:6'],
  );
});
