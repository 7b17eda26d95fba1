import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { parseDocuments } from '#base';
import { build, importPolicies } from 'vapc/commands';
import { makeProject } from '../support/project.js';
import { hasKyverno } from './kyverno-random.js';
import { deployment, imported, pod } from './migration.js';
import { decoded, manifestsOf, mutated, SAMPLE_PODS, withoutLateFields } from './mutations.js';

const yaml = (...objects) => objects.map((object) => `---\n${JSON.stringify(object)}\n`).join('');
const merge = (patchStrategicMerge) => ({ patchStrategicMerge });
const inSpec = (spec) => merge({ spec });
const patches = (...operations) => ({ patchesJson6902: JSON.stringify(operations) });
const each = (list, body) => ({ foreach: [{ list: `request.object.spec.${list}`, ...body }] });
const onlyIf = (key, operator, value) => ({ preconditions: { all: [{ key, operator, value }] } });

function clusterPolicy(name, mutate, resources = { names: [`${name}-*`] }) {
  const rules = [{ name: 'edit', match: { any: [{ resources: { kinds: ['Pod'], ...resources } }] }, mutate }];
  return { apiVersion: 'kyverno.io/v1', kind: 'ClusterPolicy', metadata: { name }, spec: { rules } };
}

const MUTATIONS = {
  labels: merge({ metadata: { labels: { '+(team)': 'web', copy: '{{request.object.spec.containers[0].name}}' } } }),
  nullable: merge({
    metadata: {
      annotations: { note: '{{ request.object.metadata.labels.app || request.object.metadata.labels.tier }}' },
    },
  }),
  guarded: merge({ metadata: { labels: { '(debug)': 'true' } }, spec: { hostname: 'debug' } }),
  global: inSpec({ containers: [{ '<(image)': 'old.example.com/*' }], imagePullSecrets: [{ name: 'old' }] }),
  picked: inSpec({ initContainers: [{ '(image)': 'old.*', tty: true }] }),
  first: inSpec({ containers: [{ '(name)': '*', securityContext: { '+(runAsUser)': 1000 } }] }),
  env: inSpec({
    containers: [
      {
        name: 'app',
        env: [
          { name: 'MODE', value: 'live' },
          { name: 'B', value: '2' },
        ],
      },
    ],
  }),
  sidecar: inSpec({ initContainers: [{ name: 'seed', image: 'seed:3' }] }),
  dropped: inSpec({ volumes: [{ name: 'host', $patch: 'delete' }], tolerations: [{ key: 'b', operator: 'Exists' }] }),
  finalizer: merge({ metadata: { finalizers: ['example.com/b'] } }),
  appended: patches(
    { op: 'add', path: '/spec/containers/0/args/-', value: '-q' },
    { op: 'remove', path: '/metadata/annotations/note' },
  ),
  mirror: each(
    'containers',
    inSpec({
      containers: [
        {
          name: '{{element.name}}',
          image: "{{ regex_replace_all('^old[.]example[.]com/(.*)$', '{{element.image}}', 'new.example.com/$1') }}",
        },
      ],
    }),
  ),
  keyed: each(
    '[initContainers, containers][]',
    merge({ metadata: { annotations: { 'image/{{element.name}}': '{{element.image}}' } } }),
  ),
  removed: each('volumes[] || `[]`', {
    order: 'Descending',
    ...onlyIf('{{element.name}}', 'Equals', 'host'),
    ...patches({ op: 'remove', path: '/spec/volumes/{{elementIndex}}' }),
  }),
};

const REFUSED = {
  existing: [
    { targets: [{ apiVersion: 'v1', kind: 'Secret' }], ...merge({ metadata: { labels: { a: 'b' } } }) },
    /objects that exist already/,
  ],
  copied: [patches({ op: 'copy', from: '/spec/hostname', path: '/spec/subdomain' }), /operation `copy`/],
  typo: [inSpec({ hostNam: 'a' }), /no field `spec.hostNam`/],
  twice: [
    inSpec({
      containers: [
        { '(name)': 'a', tty: true },
        { '(name)': 'b', stdin: true },
      ],
    }),
    /two items of one list/,
  ],
  shifted: [
    each('containers', patches({ op: 'remove', path: '/spec/containers/{{elementIndex}}' })),
    /positions of the later ones shift/,
  ],
};

const policies = Object.entries(MUTATIONS).map(([name, mutate]) => clusterPolicy(name, mutate));
const named = (name, sample) => ({
  ...SAMPLE_PODS[sample],
  metadata: { ...SAMPLE_PODS[sample].metadata, name: `${name}-${sample}` },
});

let result;
const after = (name, sample) => mutated(manifestsOf(result, name), named(name, sample));
const namesIn = (list) => list.map(({ name }) => name);

test.before(async () => {
  const refused = Object.entries(REFUSED).map(([name, [mutate]]) => clusterPolicy(name, mutate));
  result = await imported([
    ...policies,
    ...refused,
    clusterPolicy('workloads', inSpec({ containers: [{ '(name)': '?*', stdin: true }] }), {}),
  ]);
});

test('each rule is imported, or left out with its reason', (t) => {
  t.deepEqual(
    Object.keys(MUTATIONS).flatMap((name) => result.reasonFor(name) ?? []),
    [],
  );
  for (const [name, [, reason]] of Object.entries(REFUSED)) t.regex(result.reasonFor(name), reason);
  t.is(result.kubernetes, '1.34');
});

test('anchors decide what is merged', (t) => {
  t.deepEqual(after('labels', 'bare').labels, { team: 'web', copy: 'app' });
  t.deepEqual(after('labels', 'full').labels, { team: 'db', debug: 'true', copy: 'app' });
  t.deepEqual(
    ['bare', 'full'].map((sample) => after('guarded', sample).spec.hostname),
    [undefined, 'debug'],
  );
  t.deepEqual(
    ['bare', 'full'].map((sample) => after('global', sample).spec.imagePullSecrets),
    [undefined, [{ name: 'old' }]],
  );
  t.true(result.files.get('labels.ts').includes("labels['team'] ??= 'web';"));
});

test('patched init containers and variables move to the front', (t) => {
  t.deepEqual(namesIn(after('picked', 'full').spec.initContainers), ['seed', 'wait']);
  t.deepEqual(namesIn(after('env', 'full').spec.containers[0].env), ['MODE', 'B', 'A']);
});

test('the first container decides a +() for all, with a warning', (t) => {
  t.deepEqual(
    after('first', 'late').spec.containers.map(({ securityContext }) => securityContext.runAsUser),
    [1000, 1000],
  );
  t.true(result.diagnostics.some(({ message }) => message.includes('decides for all of them')));
});

test('a foreach edits, and removes, its own element', (t) => {
  t.deepEqual(
    after('mirror', 'full').spec.containers.map(({ image }) => image),
    ['new.example.com/web:1', 'log:3'],
  );
  t.deepEqual(namesIn(after('removed', 'full').spec.volumes), ['cache']);
  t.like(after('keyed', 'full').annotations, { 'image/wait': 'busybox:1', 'image/log': 'log:3', note: 'x' });
});

test('a rule for Pods reaches workloads, and spares the update of a Pod', (t) => {
  t.true(mutated(manifestsOf(result, 'workloads'), deployment()).spec.template.spec.containers[0].stdin);
  t.true(result.files.get('workloads.ts').includes("only(Pod, { operations: ['CREATE'] })"));
});

(hasKyverno() ? test : test.skip)("the objects are those of Kyverno's CLI", (t) => {
  const cases = Object.keys(MUTATIONS).flatMap((name) => Object.keys(SAMPLE_PODS).map((sample) => [name, sample]));
  const cwd = makeProject(t, {
    'policies.yaml': yaml(...policies),
    'pods.yaml': yaml(...cases.map((one) => decoded(named(...one)))),
  });
  const { stdout } = spawnSync('kyverno', ['apply', 'policies.yaml', '--resource', 'pods.yaml', '--remove-color'], {
    cwd,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  const theirs = new Map(
    [...stdout.matchAll(/^policy (\S+) applied to shop\/Pod\/(\1-\w+):\n(.*?)^---/gms)].map(([, , name, text]) => [
      name,
      parseDocuments(text, name)[0].value,
    ]),
  );
  t.true(theirs.size > cases.length / 2, stdout.slice(0, 2000));
  // Kyverno also moves a container that it patches to the front, which changes nothing.
  const sorted = ({ spec, ...rest }) => ({
    ...rest,
    spec: { ...spec, containers: spec.containers.toSorted((a, b) => a.name.localeCompare(b.name)) },
  });
  for (const [name, sample] of cases) {
    const wanted = theirs.get(`${name}-${sample}`) ?? named(name, sample);
    t.deepEqual(sorted(after(name, sample)), sorted(withoutLateFields(decoded(wanted))), `${name} on ${sample}`);
  }
});

test.serial('patchedResources become fixtures, and the project builds', async (t) => {
  const results = [
    { policy: 'spot', rule: 'edit', resources: ['web'], kind: 'Pod', result: 'pass', patchedResources: 'patched.yaml' },
  ];
  const toleration = (key) => ({ key, operator: 'Exists' });
  const appending = (name) =>
    clusterPolicy(name, patches({ op: 'add', path: '/spec/tolerations/-', value: toleration(name) }), {
      names: ['web'],
    });
  const root = makeProject(t, {
    'old/policy.yaml': yaml(appending('spot'), appending('arm')),
    'old/.kyverno-test/kyverno-test.yaml': yaml({
      apiVersion: 'cli.kyverno.io/v1alpha1',
      kind: 'Test',
      policies: ['../policy.yaml'],
      resources: ['pod.yaml'],
      results,
    }),
    'old/.kyverno-test/pod.yaml': yaml(pod()),
    'old/.kyverno-test/patched.yaml': yaml(pod({ tolerations: [toleration('spot')] })),
  });
  const { diagnostics } = await importPolicies({ paths: [join(root, 'old')], root });
  t.deepEqual(
    diagnostics.filter(({ id }) => ['test-differs', 'import-unfinished'].includes(id)),
    [],
  );
  t.regex(readFileSync(join(root, 'fixtures/spot/kyverno.yaml'), 'utf8'), /becomes:.*key: spot/s);
  const modules = ['spot', 'arm'].map((name) => readFileSync(join(root, `policies/${name}.ts`), 'utf8')).join('');
  for (const accepted of [/'not-idempotent:edit'/, /'order-dependent:(spot|arm)'/]) t.regex(modules, accepted);
  const built = await build({ root, solver: false });
  t.deepEqual(
    built.diagnostics.filter(({ severity }) => severity === 'error'),
    [],
  );
});
