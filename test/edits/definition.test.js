import test from 'ava';
import { mutation } from 'vapc';
import { Pod } from 'vapc/k8s';
import { compilePolicies } from '#targets/compile';
import { compile } from '../rules/support.js';
import { bothWays, pod } from './support.js';

const steps = { tty: ({ object }) => void (object.spec.hostname = 'db') };
const POD = pod({ containers: [{ name: 'a', image: 'a' }] });

test('the manifests spell out the defaults, in the version that the target serves', (t) => {
  const { manifest, bindings } = bothWays({ steps }).compiled;
  t.like(manifest, {
    apiVersion: 'admissionregistration.k8s.io/v1beta1',
    kind: 'MutatingAdmissionPolicy',
    spec: { failurePolicy: 'Fail', reinvocationPolicy: 'Never' },
  });
  t.deepEqual(manifest.spec.matchConstraints.resourceRules[0].operations, ['CREATE']);
  t.deepEqual(manifest.spec.mutations, [
    {
      patchType: 'JSONPatch',
      jsonPatch: { expression: "[JSONPatch{op: 'add', path: '/spec/hostname', value: 'db'}]" },
    },
  ]);
  t.like(bindings[0], { apiVersion: manifest.apiVersion, spec: { policyName: 'test' } });
  const versionAt = (kubernetes) => bothWays({ steps }, kubernetes).compiled.manifest.apiVersion.split('/')[1];
  t.deepEqual(['1.35', '1.36', '1.37'].map(versionAt), ['v1beta1', 'v1', 'v1']);
});

test('an older target is told the setting to change', (t) => {
  const [{ id, message, help }] = t.throws(() => bothWays({ steps }, '1.33')).diagnostics;
  t.deepEqual([id, message], ['kubernetes-version', 'a mutation needs Kubernetes 1.34, and the target is 1.33']);
  t.regex(help, /`kubernetes: '1.34'` in vapc.config.ts/);
});

test('`when` and exceptions keep a step from running', (t) => {
  const hostnameWith = (options) => bothWays({ steps, ...options }).run(POD).inCel.spec.hostname;
  const exceptionFor = (user) => [{ step: 'tty', subject: { user }, reason: 'a test', until: '2099-01-01' }];
  t.is(hostnameWith({ when: { named: ({ object }) => object.metadata.name === 'a' } }), 'db');
  t.is(hostnameWith({ when: { named: ({ object }) => object.metadata.name === 'b' } }), undefined);
  t.is(hostnameWith({ exceptions: exceptionFor('ann') }), undefined);
  t.is(hostnameWith({ exceptions: exceptionFor('bob') }), 'db');
});

test('a later step does not count on `when`, which an earlier one may have undone', (t) => {
  const { run } = bothWays({
    when: { unnamed: ({ object }) => object.spec.hostname === undefined },
    steps: { ...steps, again: ({ object }) => void (object.spec.hostname ??= 'other') },
  });
  t.is(run(POD).inCel.spec.hostname, 'db');
});

test('each operation leads back to the code of its edit', async (t) => {
  const [{ expressions }] = await compile(
    `import { mutation } from 'vapc';
import { Pod } from 'vapc/k8s';
export default mutation({ name: 'a', resources: [Pod], steps: { edit({ object }) {
  object.spec.hostname = 'a';
  if (object.spec.hostPID) delete object.spec.subdomain;
} } });`,
    '1.34',
  );
  const [{ cel, origins }] = expressions;
  const operations = origins.filter(({ start }) => cel.startsWith('JSONPatch', start));
  t.deepEqual(
    operations.map(({ source }) => source.line),
    [4, 5],
  );
});

const MISTAKES = [
  [{ steps: {} }, 'a mutation needs `steps`, each with a name'],
  [{ steps: { a: { check() {} } } }, 'the step `a` has to be a function'],
  [{ steps: { b() {}, 1() {} } }, 'a step named `1` would not run in the order written'],
  [{ operations: ['DELETE'] }, 'the API server mutates nothing on DELETE'],
  [{ reinvocationPolicy: 'Always' }, '`reinvocationPolicy` is `Never` or `IfNeeded`'],
  [{ rules: {} }, 'unknown field `rules`'],
  [{ bindings: [{ actions: ['Deny'] }] }, 'unknown field `actions`'],
  [{ exceptions: [{ step: 'ty', subject: { user: 'a' }, reason: 'b' }] }, 'there is no step `ty`'],
];

for (const [options, message] of MISTAKES) {
  test(message, async (t) => {
    const definition = mutation({ name: 'a', resources: [Pod], steps, ...options });
    const { diagnostics } = await t.throwsAsync(compilePolicies([definition], { kubernetes: '1.34' }));
    t.deepEqual(
      diagnostics.map((each) => each.message),
      [message],
    );
  });
}

test('the types let a step write to `object`, and to nothing else', async (t) => {
  const source = `import { mutation, resource, type Step, type Writable } from 'vapc';
import { ConfigMap, Pod, Service, type Container } from 'vapc/k8s';
import { containers, podSpec } from 'vapc/rules';

const Cart = resource<{ spec: { readonly items: readonly { readonly sku: string; readonly count?: number }[] } }>({
  group: 'shop.test', version: 'v1', kind: 'Cart', plural: 'carts', scope: 'Namespaced',
});
const limit = (c: Writable<Container>): void => void ((c.resources.limits ??= {})['cpu'] ??= '1');
const nameOf = (c: Container): string => c.name;
const shared: Step<Pod> = ({ object }) => object.spec.containers.forEach(limit);

export default [
  mutation({ name: 'a', resources: [Pod], params: ConfigMap, bindings: [{ paramRef: { name: 'a' } }], steps: {
    shared,
    add({ object }) {
      object.spec.containers.push({ name: 'a', image: 'a', ports: [{ containerPort: 80 }] });
      object.spec.initContainers = [{ name: 'b', image: 'b' }, ...(object.spec.initContainers ?? [])];
      (object.spec.initContainers ??= []).unshift({ name: 'c', image: 'c' });
      object.spec.containers = [...object.spec.containers.filter((c) => nameOf(c) !== 'x'), { name: 'd', image: 'd' }];
      object.spec.containers = object.spec.containers.map((c) => ({ ...c, tty: true }));
    },
    edit({ object }) {
      for (const c of containers(object)) c.readinessProbe ??= { httpGet: { port: 80 } };
      for (const c of object.spec.containers) delete c.livenessProbe;
      delete podSpec(object)?.initContainers;
    },
  } }),
  mutation({ name: 'b', resources: [Cart], steps: { count({ object }) { for (const item of object.spec.items) item.count ??= 1; } } }),
  mutation({ name: 'c', resources: [Service], steps: { port({ object }) { (object.spec.ports ??= []).push({ port: 80 }); } } }),
];

export const never = () => mutation({ name: 'd', resources: [Pod], params: ConfigMap, steps: { wrong({ object, params, request, namespaceObject }) {
  // @ts-expect-error
  params.data = {};
  // @ts-expect-error
  request.name = 'a';
  // @ts-expect-error
  namespaceObject.metadata.labels!['a'] = 'b';
  // @ts-expect-error
  object.spec.hostName = 'a';
  // @ts-expect-error
  object.spec.hostNetwork = 'yes';
  // @ts-expect-error
  object.spec.containers.push({ image: 'a' });
  // @ts-expect-error
  object.spec.containers.push({ name: 'a', imag: 'a' });
} } });
`;
  t.is((await compile(source, '1.34')).length, 3);
});

test("only lint's acceptances go into the manifest", (t) => {
  const accept = { 'order-dependent:other-policy': 'a test', 'long-cel:tty': 'a test' };
  t.deepEqual(bothWays({ steps, accept }).compiled.manifest.metadata.annotations, {
    'vapc/accept.long-cel.0': 'a test',
  });
});
