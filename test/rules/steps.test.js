import test from 'ava';
import { CronJob, Pod } from 'vapc/k8s';
import { podSecurity } from 'vapc/packs/pod-security';
import { defaultLabels, defaultPodLabels, defaultRequests, defaultTolerations, pullSecrets } from 'vapc/rules';
import { registryMirror, restrictedDefaults, sidecar } from 'vapc/rules';
import { Admission } from '#targets';
import { compilePolicies } from '#targets/compile';
import { clusterOf, namespace, requestFor } from '../admission/support.js';
import { bothWays, pod } from '../edits/support.js';

const app = (fields) => ({ name: 'app', image: 'nginx', ...fields });
const cronJob = (spec) => ({
  ...pod({ schedule: '@daily', jobTemplate: { spec: { template: { spec } } } }),
  apiVersion: 'batch/v1',
  kind: 'CronJob',
});
const templateOf = (job) => job.spec.jobTemplate.spec.template;

/** Applies a step. The CEL has to agree with the JavaScript, and a second run has to change nothing. */
function applying(t, step, resources = [Pod]) {
  const { run } = bothWays({ resources, steps: { step } });
  return (object) => {
    const { inCel, inJavaScript, error } = run(object);
    t.not(inCel, 'fails', error);
    t.deepEqual(inCel, inJavaScript);
    t.deepEqual(run(inCel).inCel, inCel);
    return inCel;
  };
}

test('default labels fill in what is missing', (t) => {
  const labels = { tier: 'standard', 'example.com/team': 'none' };
  const apply = applying(t, defaultLabels(labels));
  t.deepEqual(apply(pod({ containers: [] })).metadata.labels, labels);
  t.deepEqual(apply(pod({ containers: [] }, { labels: { tier: '' } })).metadata.labels, { ...labels, tier: '' });

  const inPods = applying(t, defaultPodLabels(labels), [Pod, CronJob]);
  const job = inPods(cronJob({ containers: [] }));
  t.deepEqual([job.metadata.labels, templateOf(job).metadata.labels], [undefined, labels]);
  t.deepEqual(inPods(pod({ containers: [] })).metadata.labels, labels);
});

test('a mirror takes the images of its registry, however they are spelt', (t) => {
  const images = {
    'nginx:1': 'm.test/hub/library/nginx:1',
    'nginx@sha256:ab': 'm.test/hub/library/nginx@sha256:ab',
    'bitnami/redis': 'm.test/hub/bitnami/redis',
    'docker.io/nginx': 'm.test/hub/library/nginx',
    'index.docker.io/library/nginx': 'm.test/hub/library/nginx',
    'ghcr.io/a/b:1': 'm.test/gh/a/b:1',
    'ghcr.io.evil.test/a': 'ghcr.io.evil.test/a',
    'localhost/a': 'localhost/a',
    'registry:5000/a': 'registry:5000/a',
  };
  const list = Object.keys(images).map((image, i) => ({ name: `c${i}`, image }));
  const apply = applying(t, registryMirror({ 'docker.io': 'm.test/hub/', 'ghcr.io': 'm.test/gh' }));
  const { spec } = apply(pod({ containers: list, initContainers: [app()] }));
  t.deepEqual(
    spec.containers.map(({ image }) => image),
    Object.values(images),
  );
  t.is(spec.initContainers[0].image, 'm.test/hub/library/nginx');
});

test('a mirror that would be mirrored again is refused', (t) => {
  t.throws(() => registryMirror({ 'docker.io': 'mirror' }), { message: /mirror lies in docker.io/ });
  t.throws(() => registryMirror({ 'a.test': 'b.test/a', 'b.test': 'c.test' }), { message: /lies in b.test/ });
  t.throws(() => registryMirror({ 'ghcr.io/team': 'm.test' }), { message: /not the host of a registry/ });
});

test('default requests yield to a request or a limit', (t) => {
  const apply = applying(t, defaultRequests({ cpu: '50m', memory: '64Mi' }), [Pod, CronJob]);
  const requestsOf = (resources) =>
    templateOf(apply(cronJob({ containers: [app({ resources })] }))).spec.containers[0].resources.requests;
  t.deepEqual(requestsOf({}), { cpu: '50m', memory: '64Mi' });
  t.deepEqual(requestsOf({ requests: { cpu: '1' }, limits: { memory: '16Mi' } }), { cpu: '1' });
  const whole = apply(pod({ resources: { limits: { cpu: '10m' } }, containers: [app()] }));
  t.deepEqual(whole.spec.containers[0].resources, {});
});

test('a toleration is added once for its key and effect', (t) => {
  const spot = { key: 'spot', operator: 'Exists', effect: 'NoSchedule' };
  const any = { key: 'gpu', operator: 'Exists', effect: '' };
  const apply = applying(t, defaultTolerations([spot, any]));
  const own = { key: 'spot', value: 'yes', effect: 'NoSchedule' };
  const gpu = { key: 'gpu', operator: 'Exists' };
  t.deepEqual(apply(pod({ containers: [] })).spec.tolerations, [spot, gpu]);
  t.deepEqual(apply(pod({ containers: [], tolerations: [own] })).spec.tolerations, [own, gpu]);
});

test('pull secrets go after those that the Pod has', (t) => {
  const { spec } = applying(t, pullSecrets(['a', 'b']))(pod({ containers: [], imagePullSecrets: [{ name: 'b' }] }));
  t.deepEqual(spec.imagePullSecrets, [{ name: 'b' }, { name: 'a' }]);
});

test('a sidecar comes with its volumes, and a native one starts first', (t) => {
  const names = (list) => list?.map(({ name }) => name);
  const given = pod({ containers: [app()], initContainers: [app({ name: 'setup' })], volumes: [{ name: 'tmp' }] });
  const volumes = ['tmp', 'logs'].map((name) => ({ name, emptyDir: {} }));
  const plain = applying(t, sidecar({ name: 'logs', image: 'logs' }, { volumes }))(given).spec;
  t.deepEqual([plain.containers, plain.volumes].map(names), [
    ['app', 'logs'],
    ['tmp', 'logs'],
  ]);
  const native = applying(t, sidecar({ name: 'logs', image: 'logs', restartPolicy: 'Always' }));
  t.deepEqual(names(native(given).spec.initContainers), ['logs', 'setup']);
  t.is(native(pod({ containers: [app({ name: 'logs' })] })).spec.initContainers, undefined);
});

test('hardening makes an ordinary Pod pass `restricted`, and hides nothing that a Pod asks for', async (t) => {
  const pack = await compilePolicies(podSecurity({ defaultLevel: 'restricted', workloads: false }), {
    kubernetes: '1.34',
  });
  const admission = new Admission({
    policies: pack.map(({ manifest }) => manifest),
    bindings: pack.flatMap(({ bindings }) => bindings),
    cluster: clusterOf([namespace('shop')]),
  });
  const passes = (object) => admission.admit(requestFor(object)).allowed;
  const apply = applying(t, restrictedDefaults({ runAsUser: 1000 }));
  const dropsOne = app({ name: 'setup', securityContext: { capabilities: { drop: ['NET_RAW'] } } });
  const ordinary = pod({ containers: [app()], initContainers: [dropsOne] });
  t.deepEqual([passes(ordinary), passes(apply(ordinary))], [false, true]);
  t.is(apply(ordinary).spec.securityContext.runAsUser, 1000);

  for (const securityContext of [{ privileged: true }, { runAsUser: 0 }, { allowPrivilegeEscalation: true }]) {
    const hardened = apply(pod({ containers: [app({ securityContext })] }));
    t.like(hardened.spec.containers[0].securityContext, securityContext);
    t.false(passes(hardened));
  }
  const windows = apply(pod({ os: { name: 'windows' }, containers: [app()] }));
  t.deepEqual([windows.spec.securityContext, passes(windows)], [{ runAsNonRoot: true }, true]);
});
