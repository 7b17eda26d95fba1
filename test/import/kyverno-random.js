/** Seeded ClusterPolicies and objects, and Kyverno's own verdicts on them. */
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { asDecoded, Catalogue } from '#k8s/schema';
import { writeFiles } from '../support/project.js';
import { clusterPolicy, creationOf, importKyverno, isFlagged } from './kyverno-support.js';

export const hasKyverno = () => spawnSync('kyverno', ['version']).status === 0;

/** The CLI adds no defaults, so it gets the object as a server would show it to admission. */
const stored = (object) => asDecoded(object, { kubernetes: '1.34', catalogue: CATALOGUE });
const CATALOGUE = new Catalogue();

const TEXT_PATTERNS = [
  '*',
  '?*',
  'a',
  'a*',
  '*b',
  'a?',
  '!a',
  '!a*',
  'a | b',
  '!a & !b',
  '',
  'true',
  '1',
  '>1',
  '<=2',
  '1-3',
  '1!-3',
  '5m',
  '>1m',
  '!0',
];

/** A leaf has the values that objects can hold there, and the patterns that are tried on it. */
const leaf = (values, patterns, isRequired = false) => ({ values, patterns, isRequired });
const flag = leaf([true, false], [true, false, 'true', 'false', '!true', '*', '?*', null]);
const id = leaf([0, 1, 1000], [0, 1000, '>0', '!0', '1-999', '1!-999', '0 | 1000', '*', null]);
const text = leaf(
  ['a', 'ab', 'b', 'true', '1', '2', '5m', '300s', '1k'],
  [...TEXT_PATTERNS, 1, null, '{{ request.object.metadata.labels.tier }}', '!{{ request.object.metadata.labels.app }}'],
);
const amount = leaf(
  ['500m', '1', '1Gi', '128Mi'],
  ['?*', '<=1', '>500m', '1000m', '1024Mi', '100Mi-1Gi', '*Mi', '!1', 1],
);
const anything = leaf(
  ['a', 'ab', '', 'true', '1', '5m', 1, 2, 0, true, false, ['a'], ['a', 'b'], [], { a: 'a' }],
  [...TEXT_PATTERNS.filter((one) => !['1', '!0'].includes(one)), 1, true, null],
);
const list = (item, isRequired = false) => ({ item, isRequired });
const map = (fields, isRequired = false) => ({ fields, isRequired });

const CONTAINER = map({
  name: leaf(['a', 'b', 'ab'], ['a', 'a*', '!b', '*'], true),
  image: leaf(
    ['nginx', 'nginx:latest', 'r.io/a:1', 'localhost/x/a'],
    ['*:*', '!*:latest', 'r.io/* | nginx', 'r.io/?:*'],
    true,
  ),
  args: list(leaf(['a', 'b', '*', 'a?'], ['a', '!a', 'a | b', '?'])),
  securityContext: map({ privileged: flag, runAsUser: id }),
  resources: map({ limits: map({ cpu: amount, memory: amount }) }),
});
const METADATA = map({ labels: map({ app: text, tier: text }), annotations: map({ 'x.io/note': text }) }, true);
const POD = map({
  metadata: METADATA,
  spec: map(
    {
      hostPID: flag,
      securityContext: map({ runAsUser: id, runAsNonRoot: flag }),
      containers: list(CONTAINER, true),
      initContainers: list(CONTAINER),
    },
    true,
  ),
});
const WIDGET = map({
  metadata: METADATA,
  spec: map(
    { size: anything, main: map({ mode: anything }), parts: list(map({ mode: anything, size: anything })) },
    true,
  ),
});

const POD_KEYS = [
  'spec.hostPID',
  'spec.securityContext.runAsUser',
  'spec.securityContext.runAsUser || `5`',
  'metadata.labels.app',
  "metadata.labels.app || ''",
  `metadata.annotations."x.io/note" || 'a'`,
  'spec.containers[].name',
  'spec.containers[].args[]',
  'spec.containers[0].args',
  'spec.containers[-1].name',
  'spec.[containers, initContainers][].securityContext.runAsUser',
  'spec.containers[?securityContext.privileged].name',
  "spec.containers[?name == 'a'] | length(@)",
  'spec.initContainers | length(@)',
  'spec.initContainers[] || `[]` | length(@)',
  'metadata.labels | keys(@)',
  'metadata.labels.*',
  "metadata.labels.keys(@).contains(@, 'app')",
  'spec.containers[0].resources.limits.cpu',
  "spec.containers[].image.starts_with(@, 'r.io')",
  "spec.containers[?name != 'a'].name | [0]",
  'spec.securityContext.runAsUser > `0`',
  'spec.hostPID && request.object.spec.securityContext.runAsNonRoot',
  "spec.containers[0].image | split(@, ':') | [1]",
  'metadata.labels.app | to_number(@)',
  'spec.containers[].resources.limits.keys(@)[]',
]
  .map((path) => `request.object.${path}`)
  .concat(
    'images.containers.*.registry',
    'images.containers.*.tag',
    'request.object.metadata.labels.app == request.object.metadata.labels.tier',
    "regex_match('^a\\w$', '{{ request.object.metadata.labels.app || '' }}')",
    'label_match(`{"app": "a"}`, request.object.metadata.labels)',
    'to_string(request.object.spec.hostPID)',
  );
const WIDGET_KEYS = [
  'spec.size',
  "spec.size || 'a'",
  'spec.main.mode',
  'spec.parts[].mode',
  'spec.parts[?mode].size',
  'spec.size | length(@)',
  'spec.main | keys(@)',
  "spec.size | contains(@, 'a')",
].map((path) => `request.object.${path}`);
const ELEMENT_KEYS = [
  'element.name',
  'element.args',
  'element.args[] || `[]`',
  'element.securityContext.runAsUser',
  "element.resources.limits.cpu || '0'",
];

const SCALARS = ['a', 'a*', '', true, false, 0, 1, 2, '1', 'true', '5m', '1000m'];
const OPERANDS = {
  Equals: SCALARS,
  NotEquals: SCALARS,
  GreaterThan: [0, 1, '1', '1m', '500m'],
  LessThanOrEquals: [0, 1, '1', '100s'],
  ...Object.fromEntries(
    ['AnyIn', 'AllIn', 'AnyNotIn', 'AllNotIn'].map((name) => [
      name,
      [['a'], ['a', 'b'], ['a*', 'latest'], [true], [0, 1], ['app', 'r.io'], [], 'a', '["a","b"]', '1-999'],
    ]),
  ),
};

class Generator {
  constructor(seed) {
    this.state = seed;
  }

  below(limit) {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.state / 2 ** 32) * limit);
  }

  pick = (items) => items[this.below(items.length)];
  several = (most, make) => Array.from({ length: 1 + this.below(most) }, make);

  value({ values, item, fields }) {
    if (values) return this.pick(values);
    if (item) return this.several(2, () => this.value(item));
    const kept = Object.entries(fields).filter(([, field]) => field.isRequired || this.below(4) > 0);
    return Object.fromEntries(kept.map(([key, field]) => [key, this.value(field)]));
  }

  object(i) {
    const [name, namespace] = [`o${i}`, this.pick(['shop', 'ops'])];
    const kind = this.pick(['Pod', 'Pod', 'Deployment', 'CronJob', 'Widget', 'Widget']);
    const { metadata, spec } = this.value(kind === 'Widget' ? WIDGET : POD);
    if (kind === 'Widget')
      return { apiVersion: 'example.com/v1', kind, metadata: { ...metadata, name, namespace }, spec };
    // Kyverno keeps images by the container's name, and a server refuses two of one name.
    for (const containers of [spec.containers, spec.initContainers ?? []])
      if (containers[1]?.name === containers[0]?.name) containers.splice(1);
    if (kind === 'Pod') return stored({ apiVersion: 'v1', kind, metadata: { ...metadata, name, namespace }, spec });
    const template = { metadata, spec };
    const [apiVersion, outer] =
      kind === 'CronJob'
        ? ['batch/v1', { schedule: '* * * * *', jobTemplate: { spec: { template } } }]
        : ['apps/v1', { selector: {}, template }];
    return stored({ apiVersion, kind, metadata: { name, namespace }, spec: outer });
  }

  pattern({ patterns, item, fields }, depth = 0) {
    if (patterns) return this.pick(patterns);
    if (item) return [this.pattern(item, depth)];
    const entries = new Map(this.several(depth === 0 ? 1 : 3, () => this.pick(Object.entries(fields))));
    return Object.fromEntries(
      [...entries].map(([key, field]) => {
        const anchor =
          depth === 0
            ? undefined
            : this.pick([undefined, undefined, undefined, '=', '=', '=', '', '<', 'X', field.item?.fields && '^']);
        if (anchor === 'X') return [`X(${key})`, 'null'];
        return [anchor === undefined ? key : `${anchor}(${key})`, this.pattern(field, depth + 1)];
      }),
    );
  }

  conditions(keys) {
    const condition = () => {
      const operator = this.pick(Object.keys(OPERANDS));
      const [key, value] = [`{{ ${this.pick(keys)} }}`, this.pick(OPERANDS[operator])];
      if (this.below(8) === 0 && keys === POD_KEYS) {
        const [app, tier] = ['app', 'tier'].map((name) => `{{ request.object.metadata.labels.${name} }}`);
        return { key: app, operator, value: tier };
      }
      return this.below(6) === 0 ? { key: this.pick(['a', 1]), operator, value: key } : { key, operator, value };
    };
    return { [this.pick(['any', 'all'])]: this.several(2, condition) };
  }

  policy(i) {
    const [kind, shape, keys] = this.below(4) === 0 ? ['Widget', WIDGET, WIDGET_KEYS] : ['Pod', POD, POD_KEYS];
    const loop = () => ({
      list: `request.object.spec.${this.pick(['containers', 'initContainers', '[initContainers, containers][]'])}`,
      ...(this.below(3) === 0 && { preconditions: this.conditions(ELEMENT_KEYS) }),
      ...(this.below(2) === 0
        ? { pattern: this.pattern(CONTAINER, 1) }
        : { deny: { conditions: this.conditions(ELEMENT_KEYS) } }),
    });
    const validate = this.pick([
      () => ({ pattern: this.pattern(shape) }),
      () => ({ pattern: this.pattern(shape) }),
      () => ({ anyPattern: [this.pattern(shape), this.pattern(shape)] }),
      () => ({ deny: { conditions: this.conditions(keys) } }),
      () => ({ deny: { conditions: this.conditions(keys) } }),
      () => (kind === 'Pod' ? { foreach: [loop()] } : { pattern: this.pattern(shape) }),
    ])();
    const filter = this.pick([
      { namespaces: ['s*'] },
      { names: ['o1*'] },
      { selector: { matchLabels: { app: 'a*' } } },
      { annotations: { 'x.io/*': 'a' } },
    ]);
    const rule = {
      match: { any: [{ resources: { kinds: [kind], operations: ['CREATE'] } }] },
      ...(this.below(6) === 0 && { exclude: { any: [{ resources: filter }] } }),
      ...(this.below(6) === 0 && { preconditions: this.conditions(keys) }),
      validate,
    };
    return clusterPolicy(`p${i}`, [rule], { background: false });
  }
}

/** Kyverno's results by policy and object. A policy that it finds invalid has none. */
function askKyverno(directory, policies, objects) {
  const yaml = (documents) => documents.map((one) => JSON.stringify(one)).join('\n---\n');
  writeFiles(directory, { 'policies.yaml': `---\n${yaml(policies)}`, 'objects.yaml': `---\n${yaml(objects)}` });
  const args = [
    'apply',
    'policies.yaml',
    '--resource',
    'objects.yaml',
    '--policy-report',
    '--output-format',
    'json',
    '--continue-on-fail',
  ];
  const { stdout, stderr } = spawnSync('kyverno', args, { cwd: directory, encoding: 'utf8', maxBuffer: 2 ** 28 });
  const reports = stdout.split('\n').filter((line) => line.startsWith('{'));
  if (reports.length === 0) throw new Error(`kyverno gave no report: ${stderr}${stdout}`);
  const results = new Map();
  for (const { policy, resources, result } of reports.flatMap((line) => JSON.parse(line).results)) {
    if (!resources?.[0]?.name) continue;
    if (!results.has(policy)) results.set(policy, new Map());
    results.get(policy).set(resources[0].name, result);
  }
  return results;
}

/** Imports random policies, and lists each verdict that is not Kyverno's. */
export async function compareWithKyverno({ seed, policyCount, objectCount, directory }) {
  const generator = new Generator(seed);
  const policies = Array.from({ length: policyCount }, (_, i) => generator.policy(i));
  const objects = Array.from({ length: objectCount }, (_, i) => generator.object(i));
  const expected = askKyverno(join(directory, 'kyverno'), policies, objects);
  const valid = policies.filter(({ metadata }) => expected.has(metadata.name));
  const { imported, admissionFor } = await importKyverno(valid, join(directory, 'imported'));
  const outcome = {
    compared: 0,
    flagged: 0,
    refused: imported.originals.flatMap(({ name, leftOut }) => leftOut.map(({ reason }) => `${name}: ${reason}`)),
    differences: [],
  };
  for (const policy of valid.filter((_, i) => imported.originals[i].leftOut.length === 0)) {
    const admission = admissionFor(policy.metadata.name);
    for (const object of objects) {
      const result = expected.get(policy.metadata.name).get(object.metadata.name);
      const response = admission.admit(creationOf(object));
      outcome.compared++;
      outcome.flagged += Number(isFlagged(response));
      if (isFlagged(response) !== ['fail', 'error'].includes(result))
        outcome.differences.push({ policy, object, result, response });
    }
  }
  return outcome;
}
