import test from 'ava';
import { allowedRegistries } from 'vapc/rules';
import { compile, object, refusal } from './support.js';

const policies = await compile(`
import { policy, resource, type ObjectOf } from 'vapc';
import { ConfigMap, Deployment, type PodTemplateSpec } from 'vapc/k8s';
import { allowedRegistries, containers, podMetadata, requiredLabels, workloads } from 'vapc/rules';

const Worker = resource<{ spec: { pod?: PodTemplateSpec } }>({
  group: 'example.com', version: 'v1', kind: 'Worker', plural: 'workers', scope: 'Namespaced',
});
type Worker = ObjectOf<typeof Worker>;
const registries = ['example.com', 'ghcr.io/acme/'];
export default [
  policy({ name: 'images', resources: workloads, rules: { registry: allowedRegistries(registries) } }),
  policy({ name: 'one-kind', resources: [Deployment], rules: { registry: allowedRegistries(registries) } }),
  policy({
    name: 'lasting',
    resources: workloads,
    rules: { registry: allowedRegistries(registries, (object) => containers(object, { ephemeral: false })) },
  }),
  policy({ name: 'pod-labels', resources: workloads, rules: { team: requiredLabels(['team'], podMetadata) } }),
  policy({
    name: 'labels',
    resources: [ConfigMap],
    rules: { all: requiredLabels({ team: true, tier: ['web', 'batch'], ticket: /^OPS-\\d+$/ }) },
  }),
  policy({
    name: 'workers',
    resources: [Worker],
    rules: {
      registry: allowedRegistries(registries, (worker: Worker) => containers(worker, { path: 'spec.pod.spec' })),
      team: requiredLabels(['team'], (worker: Worker) => podMetadata(worker, 'spec.pod.metadata')),
    },
  }),
];
`);

const TRUSTED = { name: 'app', image: 'example.com/app:1' };
const FOREIGN = { name: 'shell', image: 'evil.example/shell' };
const REFUSED = 'the image of shell must come from example.com or ghcr.io/acme/';

const template = (spec, labels) => ({ metadata: labels ? { labels } : {}, spec: { containers: [TRUSTED], ...spec } });
const around = (apiVersion, kind) => (template) => object(apiVersion, kind, { spec: { template } });
const kinds = {
  Pod: ({ metadata, spec }) => object('v1', 'Pod', { spec }, metadata),
  PodTemplate: (template) => object('v1', 'PodTemplate', { template }),
  ReplicationController: around('v1', 'ReplicationController'),
  Deployment: around('apps/v1', 'Deployment'),
  ReplicaSet: around('apps/v1', 'ReplicaSet'),
  StatefulSet: around('apps/v1', 'StatefulSet'),
  DaemonSet: around('apps/v1', 'DaemonSet'),
  Job: around('batch/v1', 'Job'),
  CronJob: (template) => object('batch/v1', 'CronJob', { spec: { jobTemplate: { metadata: {}, spec: { template } } } }),
};

for (const [kind, make] of Object.entries(kinds)) {
  test(`the containers and labels of a ${kind} are found`, (t) => {
    const check = (name, ...parts) => refusal(policies, name, { object: make(template(...parts)) });
    t.is(check('images', {}), undefined);
    t.is(check('images', { containers: [TRUSTED, FOREIGN] }), REFUSED);
    t.is(check('images', { initContainers: [FOREIGN] }), REFUSED);
    t.is(check('pod-labels', {}, { team: 'shop' }), undefined);
    t.is(check('pod-labels', {}), 'required labels are missing or wrong: team');
  });
}

test('a policy on one kind can use the same rule', (t) => {
  t.is(refusal(policies, 'one-kind', { object: kinds.Deployment(template({ initContainers: [FOREIGN] })) }), REFUSED);
});

test('an ephemeral container is seen through its subresource, unless it is left out', (t) => {
  const request = {
    oldObject: kinds.Pod(template({})),
    object: kinds.Pod(template({ ephemeralContainers: [FOREIGN] })),
    subResource: 'ephemeralcontainers',
  };
  t.is(refusal(policies, 'images', request), REFUSED);
  t.is(refusal(policies, 'lasting', request), undefined);
});

test("a CRD's Pod is found by its path", (t) => {
  const check = (pod) => refusal(policies, 'workers', { object: object('example.com/v1', 'Worker', { spec: pod }) });
  t.is(check({ pod: template({}, { team: 'shop' }) }), undefined);
  t.is(check({ pod: template({ initContainers: [FOREIGN] }, { team: 'shop' }) }), REFUSED);
  t.is(check({}), 'required labels are missing or wrong: team');
});

test('a registry matches whole segments only', (t) => {
  const check = (image) =>
    refusal(policies, 'images', { object: kinds.Pod(template({ containers: [{ name: 'shell', image }] })) });
  t.is(check('ghcr.io/acme/shell'), undefined);
  for (const image of ['example.com.evil.io/a', 'example.com:5000/a', 'ghcr.io/acme-evil/a', 'evil.io/example.com/a']) {
    t.is(check(image), REFUSED, image);
  }
  t.throws(() => allowedRegistries([]), { message: 'allowedRegistries needs at least one registry' });
});

test('requiredLabels says what each wrong label has to be', (t) => {
  const check = (labels) => refusal(policies, 'labels', { object: object('v1', 'ConfigMap', {}, { labels }) });
  t.is(check({ team: '', tier: 'batch', ticket: 'OPS-7' }), undefined);
  t.is(
    check({ tier: 'db', ticket: 'OPS-' }),
    'required labels are missing or wrong: team, tier (web or batch), ticket (matching ^OPS-\\d+$)',
  );
});
