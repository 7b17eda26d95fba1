import test from 'ava';
import { importDocuments } from '#tools/import';
import { clusterPolicy } from './kyverno-support.js';
import { PODS } from './migration.js';
import { documentsOf } from './support.js';

const deployments = { any: [{ resources: { kinds: ['apps/v1/Deployment'] } }] };
const pattern = (given) => ({ validate: { pattern: given } });
const deny = (key, operator, value) => ({ validate: { deny: { conditions: { all: [{ key, operator, value }] } } } });
const merge = (spec) => ({ mutate: { patchStrategicMerge: { spec: { template: { spec } } } } });
const NOTE = "request.object.metadata.annotations.note || ''";
const IMAGES = '{{ request.object.spec.template.spec.containers[].image }}';
const settings = { context: [{ name: 'settings', configMap: { name: 'settings', namespace: 'ops' } }] };

/** By the policy's name: its rules, which match Deployments unless they say otherwise, and the differences that it has. */
const CASES = {
  plain: [[pattern({ spec: { replicas: '>1' } })], []],
  'variable-in-message': [[{ validate: { message: `not {{ ${NOTE} }}`, pattern: { spec: { replicas: 2 } } } }], []],
  'any-group': [
    [{ match: { any: [{ resources: { kinds: ['Service'] } }] }, ...pattern({ spec: { type: 'ClusterIP' } }) }],
    ['kind-name'],
  ],
  wildcard: [[pattern({ metadata: { labels: { 'example.com/*': 'yes' } } })], ['wildcard-key']],
  'forbidden-wildcard': [[pattern({ metadata: { '=(labels)': { 'X(example.com/*)': 'null' } } })], []],
  embedded: [[deny(`a {{ ${NOTE} }}`, 'Equals', 'a b')], ['value-as-policy']],
  'whole-value': [[deny(`{{ ${NOTE} }}`, 'Equals', 'b')], []],
  'may-be-range': [[deny('three', 'AnyIn', `{{ ${NOTE} }}`)], ['value-as-policy']],
  'name-as-pattern': [[pattern({ metadata: { labels: { home: '{{ request.namespace }}' } } })], ['value-as-policy']],
  images: [[deny(IMAGES, 'AnyIn', ['nginx'])], ['image-as-pattern']],
  'lower-case': [[deny(`{{ to_lower(${NOTE}) }}`, 'Equals', 'b')], ['letter-case']],
  number: [[deny(`{{ ${NOTE} }}`, 'Equals', 'b'), deny(5, 'Equals', `{{ ${NOTE} }}`)], ['number-spelling']],
  anchor: [[pattern({ metadata: { labels: { '(tier)': 'web' } }, spec: { replicas: '>1' } })], ['absent-anchor']],
  'config-map': [[{ ...settings, ...deny('{{ settings.data.frozen }}', 'Equals', 'yes') }], ['missing-config-map']],
  'config-map-in-step': [[{ ...settings, ...merge({ hostname: '{{ settings.data.host }}' }) }], ['missing-config-map']],
  standard: [
    [
      {
        match: { any: [{ resources: { kinds: ['batch/v1/CronJob'] } }] },
        validate: { podSecurity: { level: 'baseline' } },
      },
    ],
    ['cronjob-apparmor'],
  ],
  sidecar: [[merge({ containers: [{ name: 'proxy', image: 'proxy:1' }] })], ['item-order']],
  'sidecar-then-all': [
    [
      merge({ containers: [{ name: 'proxy', image: 'proxy:1' }] }),
      merge({ containers: [{ '(name)': '*', tty: true }] }),
    ],
    ['item-order', 'defaults-between-rules'],
  ],
};

const patching = (name, ...expressions) => ({
  apiVersion: 'policies.kyverno.io/v1',
  kind: 'MutatingPolicy',
  metadata: { name },
  spec: {
    autogen: { podControllers: { controllers: [] } },
    matchConstraints: { resourceRules: [{ ...PODS, operations: ['CREATE'] }] },
    mutations: expressions.map((expression) => ({ patchType: 'JSONPatch', jsonPatch: { expression } })),
  },
});

const PATCHING = [
  patching(
    'parent',
    `!has(object.metadata.labels) ? [JSONPatch{op: 'add', path: '/metadata/labels', value: {}}] : []`,
    `[JSONPatch{op: 'add', path: '/metadata/labels/team', value: 'web'}]`,
  ),
  patching(
    'positions',
    `object.spec.tolerations.map(t, JSONPatch{op: 'add', path: '/spec/tolerations/' + string(object.spec.tolerations.indexOf(t)) + '/effect', value: 'NoExecute'})`,
  ),
];

test('import names each policy that a known difference can affect, and no other', async (t) => {
  const policies = Object.entries(CASES).map(([name, [rules]]) =>
    clusterPolicy(
      name,
      rules.map((rule) => ({ match: deployments, ...rule })),
    ),
  );
  const { originals, diagnostics } = await importDocuments(documentsOf([...policies, ...PATCHING]), {
    kubernetes: '1.34',
  });
  t.deepEqual(
    originals.flatMap(({ leftOut }) => leftOut),
    [],
  );
  t.deepEqual(Object.fromEntries(originals.map(({ name, differences = [] }) => [name, differences])), {
    ...Object.fromEntries(Object.entries(CASES).map(([name, [, differences]]) => [name, differences])),
    parent: ['made-parent'],
    positions: ['equal-items'],
  });

  const warnings = diagnostics.filter(({ id }) => id === 'known-difference');
  t.is(warnings.length, new Set(originals.flatMap(({ differences = [] }) => differences)).size);
  t.like(
    warnings.find(({ message }) => message.includes('ConfigMap is missing')),
    {
      severity: 'warning',
      notes: [{ message: 'this can affect config-map, config-map-in-step' }],
    },
  );
});
