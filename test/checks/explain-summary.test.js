import { join } from 'node:path';
import test from 'ava';
import { summaryText } from '#analysis/checks';
import { explain, explainReport } from '#commands/explain';
import { deployment, lines, policy } from '../cluster/samples.js';
import { makeProject } from '../support/project.js';

const WEB = deployment('web', 9);
WEB.spec.template.spec.containers = [
  { name: 'app', image: 'ok/app' },
  { name: 'proxy', image: 'envoy' },
];

function optionsFor(t, policies, more) {
  const root = makeProject(t, { 'p.jsonl': lines(policies), 'web.json': JSON.stringify(WEB) });
  return { policies: [join(root, 'p.jsonl')], request: join(root, 'web.json'), ...more };
}

async function summary(t, policies, more) {
  const { request, explanation, focus } = await explainReport(optionsFor(t, policies, more));
  return summaryText(request, explanation, focus, (_, text) => text).replace(/ {2}\S+p\.jsonl:\d+/g, '');
}

const VARIABLES = [
  { name: 'containers', expression: 'object.spec.template.spec.containers' },
  { name: 'isSmall', expression: 'true && object.spec.replicas < 3' },
];
const REPLICAS = 'object.spec.replicas < 3 = false [object.spec.replicas = 9]';

for (const [expression, ...expected] of [
  ["object.kind == 'Deployment' && object.spec.replicas < 3 && false", REPLICAS],
  ['object.spec.replicas < 3 || has(object.spec.paused)', REPLICAS, 'has(object.spec.paused) = false []'],
  [
    '!(has(object.spec.paused) || object.spec.replicas > 3)',
    'object.spec.replicas > 3 = true [object.spec.replicas = 9]',
  ],
  ['has(object.spec.paused) ? true : variables.isSmall', 'has(object.spec.paused) = false []', REPLICAS],
  [
    "variables.containers.all(c, c.name != '' && c.image.startsWith('ok/'))",
    "c.image.startsWith('ok/') = false [c.name = 'proxy'; c.image = 'envoy']",
  ],
  [
    "!variables.containers.exists(c, c.image == 'envoy')",
    "c.image == 'envoy' = true [c.name = 'proxy'; c.image = 'envoy']",
  ],
  [
    "variables.containers.exists(c, c.name == 'log')",
    "variables.containers.exists(c, c.name == 'log') = false [c.name = 'app','proxy']",
  ],
  [
    'object.spec.replicas * 2 < 3',
    'object.spec.replicas * 2 < 3 = false [object.spec.replicas * 2 = 18; object.spec.replicas = 9]',
  ],
]) {
  test(`the deciding tests of ${expression}`, async (t) => {
    const { policies } = await explain(optionsFor(t, policy('p', expression, { spec: { variables: VARIABLES } })));
    const { decidedBy } = policies[0].bindings[0].runs[0].expressions.find(({ role }) => role === 'rule');
    const line = ({ text, values }) => `${text} = ${values}`;
    t.deepEqual(
      decidedBy.map((step) => `${line(step)} [${step.steps.map(line).join('; ')}]`),
      expected,
    );
  });
}

const SEVERAL = [
  ...policy('few', 'object.spec.replicas < 3'),
  ...policy('named', "object.metadata.name != ''"),
  ...policy('pods', 'false', { rule: { resources: ['pods'] } }),
  ...policy('nodes', 'false', {
    spec: { matchConditions: [{ name: 'node', expression: "request.userInfo.username == 'n'" }] },
  }),
];

test('policies that do not object are only counted', async (t) => {
  t.is(
    await summary(t, SEVERAL),
    `CREATE deployments shop/web, by someone
refused: ValidatingAdmissionPolicy 'few' with binding 'few' denied request: no

few: denied by \`validations[0]\`
  rule validations[0]: no
    object.spec.replicas < 3  →  false
      object.spec.replicas  →  9

Of the other policies, 1 allows it and 2 do not match. --policy NAME says why, and --full shows every step.`,
  );
});

test('--policy tries only those policies, and says why each does not deny', async (t) => {
  t.is(
    await summary(t, SEVERAL, { policy: ['named', 'pods', 'nodes'] }),
    `CREATE deployments shop/web, by someone
admitted

named: allowed
  rule validations[0]: true
    object.metadata.name != ''  →  true
      object.metadata.name  →  'web'

pods: not matched by its resourceRules: no rule covers CREATE of apps/v1/deployments

nodes: not matched
  when node: false
    request.userInfo.username == 'n'  →  false
      request.userInfo.username  →  'someone'`,
  );
  const { diagnostics } = await t.throwsAsync(summary(t, SEVERAL, { policy: ['fev'] }));
  t.like(diagnostics, [{ id: 'unknown-policy', help: 'did you mean `few`?' }]);
});

test('an error is shown at the part that fails, and missing params at the binding', async (t) => {
  const text = await summary(t, [
    ...policy('broken', "object.kind != '' && object.metadata.labels.team == 'a'"),
    ...policy('lost', 'true', {
      spec: { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } },
      binding: { paramRef: { name: 'x', parameterNotFoundAction: 'Deny' } },
    }),
  ]);
  t.regex(text, /\n {4}object\.metadata\.labels\.team == 'a' {2}→ {2}error: no such key: labels\n/);
  t.regex(text, /\n {2}binding lost \(Deny\): error: .*no params found/);
});
