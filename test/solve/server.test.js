import { createHash } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { builtinShapeNamed } from '#k8s/schema';
import { loadPolicySet } from '#analysis/project';
import { mutantsOf } from '#analysis/checks';
import { compare, VALIDATED_ENUMS } from '#analysis/solve';
import { startServer } from '#tools/cluster';
import { testWithServer } from '../cluster/real-server.js';
import { reproduce } from './reproduce.js';
import { PODS, rule, subject } from './support.js';

const each = (test) => `object.spec.containers.all(c, ${test})`;
const LIMITS = 'c.resources.limits.memory';
const REQUESTS = 'c.resources.requests.memory';

// What the policy is on, its old rule, and its new one.
const CHANGES = [
  [PODS, each(`${LIMITS} == ${REQUESTS}`), each(`quantity(${LIMITS}) == quantity(${REQUESTS})`)],
  [PODS, 'size(object.spec.containers) <= 20', 'size(object.spec.containers) <= 12'],
  [PODS, each('!has(c.volumeMounts)'), each('c.?volumeMounts.orValue([]).all(m, m.?readOnly.orValue(false))')],
  [PODS, each('has(c.livenessProbe)'), each('has(c.readinessProbe)')],
  [PODS, each('c.?ports.orValue([]).all(p, !has(p.hostPort))'), '!has(object.spec.hostNetwork)'],
  [PODS, "object.spec.?securityContext.?seccompProfile.type.orValue('') != 'Localhost'", 'true'],
  [
    PODS,
    'size(object.metadata.?labels.orValue({})) <= 6',
    "has(object.metadata.labels) && 'team' in object.metadata.labels",
  ],
  [
    PODS,
    'object.spec.?volumes.orValue([]).all(v, !has(v.hostPath))',
    'object.spec.?volumes.orValue([]).all(v, !has(v.secret))',
  ],
  [
    PODS,
    each("c.?env.orValue([]).all(e, !e.name.contains('PASSWORD'))"),
    'size(object.spec.?tolerations.orValue([])) < 2',
  ],
  [rule('', 'pods', ['UPDATE']), 'object.metadata.?labels == oldObject.metadata.?labels', 'true'],
  [
    rule('', 'pods', ['DELETE']),
    "oldObject.spec.?priorityClassName.orValue('') == ''",
    "request.userInfo.username != 'bob'",
  ],
  [rule('', 'pods/status', ['UPDATE']), "object.status.?phase.orValue('Failed') != 'Lost'", 'true'],
  [rule('', 'services'), 'object.spec.ports.map(p, p.port).sum() <= 1000', 'object.spec.ports.all(p, p.port <= 400)'],
  [rule('', 'services'), "object.spec.type != 'NodePort'", "object.spec.type != 'ExternalName'"],
  [rule('', 'configmaps'), 'size(object.?data.orValue({})) <= 3', '!has(object.binaryData)'],
  [rule('', 'secrets'), '!has(object.data)', '!has(object.metadata.finalizers)'],
  [rule('', 'namespaces'), "!object.metadata.name.startsWith('team-')", 'has(object.metadata.annotations)'],
  [
    rule('', 'persistentvolumeclaims'),
    'has(object.spec.storageClassName)',
    "!('ReadWriteMany' in object.spec.accessModes)",
  ],
  [rule('apps', 'deployments'), 'object.spec.replicas <= 5', "object.spec.strategy.type == 'RollingUpdate'"],
  [rule('apps', 'statefulsets', ['UPDATE']), 'object.spec.replicas >= oldObject.spec.replicas', 'true'],
  [rule('batch', 'jobs'), 'has(object.spec.activeDeadlineSeconds)', 'has(object.spec.ttlSecondsAfterFinished)'],
  [rule('batch', 'cronjobs'), "object.spec.concurrencyPolicy == 'Forbid'", 'true'],
  [
    rule('networking.k8s.io', 'ingresses'),
    'has(object.spec.tls)',
    "object.spec.?rules.orValue([]).all(r, r.?host.orValue('').endsWith('.example.com'))",
  ],
  [
    rule('rbac.authorization.k8s.io', 'rolebindings'),
    "object.roleRef.name != 'admin'",
    "object.?subjects.orValue([]).all(s, s.kind != 'Group')",
  ],
  [
    { ...rule('autoscaling', 'horizontalpodautoscalers'), apiVersions: ['v2'] },
    'object.spec.maxReplicas <= 10',
    'object.spec.minReplicas >= 2',
  ],
  [rule('example.com', 'widgets'), 'object.spec.size < 5', 'object.spec.size < 7'],
];

async function shippedChanges() {
  const { policies } = await loadPolicySet(fileURLToPath(new URL('../../policies', import.meta.url)));
  return policies
    .filter((_, i) => i % 2 === 0)
    .map(({ compiled: before }) => {
      const title = before.manifest.metadata.name;
      const mutants = mutantsOf(before.manifest, before.bindings);
      const { manifest, bindings } =
        mutants[createHash('sha256').update(title).digest().readUInt32BE() % mutants.length];
      return { title, before, after: { ...before, manifest, bindings } };
    });
}

testWithServer('at least 95% of printed requests reach admission on a server, and reproduce there', async (t) => {
  t.timeout(600_000);
  const changes = [
    ...CHANGES.map(([on, old, next]) => ({ title: old, before: subject(old, { on }), after: subject(next, { on }) })),
    ...(await shippedChanges()),
  ];
  for (const change of changes) change.comparison = await compare(change.before, change.after, { timeout: 300 });
  const requests = await reproduce(changes);
  const faults = requests.filter(({ fault }) => fault !== undefined);
  t.log(
    `${requests.length - faults.length} of ${requests.length}`,
    ...faults.map(({ title, fault }) => `\n${title}: ${fault}`),
  );
  t.true(requests.length >= changes.length);
  t.true(faults.length <= 0.05 * requests.length);
});

/** For each type, an object with an instance of it, and the path to that. */
function holderOf(type) {
  const container = { name: 'a', image: 'a', ports: [{ containerPort: 1 }], livenessProbe: { httpGet: { port: 1 } } };
  const pod = () => ({
    restartPolicy: 'Never',
    containers: [
      {
        ...container,
        securityContext: { seccompProfile: { type: 'Unconfined' }, appArmorProfile: { type: 'Unconfined' } },
      },
    ],
    volumes: [{ name: 'v', hostPath: { path: '/a' } }],
    tolerations: [{ key: 'a' }],
  });
  const labels = { a: 'b' };
  const backend = { service: { name: 'a', port: { number: 1 } } };
  const holders = [
    ['api/v1', 'pods', 'Pod', pod()],
    ['api/v1', 'services', 'Service', { ports: [{ port: 1 }] }],
    [
      'api/v1',
      'persistentvolumeclaims',
      'PersistentVolumeClaim',
      { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1' } } },
    ],
    [
      'apis/batch/v1',
      'cronjobs',
      'CronJob',
      { schedule: '@daily', jobTemplate: { spec: { template: { spec: pod() } } } },
    ],
    [
      'apis/apps/v1',
      'statefulsets',
      'StatefulSet',
      { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers: [container] } } },
    ],
    ['apis/networking.k8s.io/v1', 'networkpolicies', 'NetworkPolicy', { ingress: [{ ports: [{ port: 1 }] }] }],
    [
      'apis/networking.k8s.io/v1',
      'ingresses',
      'Ingress',
      { rules: [{ http: { paths: [{ path: '/', pathType: 'Exact', backend }] } }] },
    ],
  ];
  const find = (value, shape) => {
    if (value === undefined || shape.name === type) return value;
    if (shape.kind === 'list') return find(value[0], shape.items);
    return [...(shape.fields ?? [])].map(([key, field]) => find(value[key], field.shape)).find(Boolean);
  };
  return holders
    .map(([api, plural, kind, spec]) => {
      const body = structuredClone({ apiVersion: api.replace(/^apis?\//, ''), kind, metadata: { name: 'a' }, spec });
      return { path: `/${api}/namespaces/default/${plural}`, body, part: find(body, builtinShapeNamed(kind)) };
    })
    .find(({ part }) => part);
}

testWithServer('the server enforces each enum that a proof assumes', async (t) => {
  t.timeout(300_000);
  const server = await startServer();
  t.teardown(() => server.stop());
  for (const name of VALIDATED_ENUMS) {
    const [type, field] = name.split('.');
    const { path, body, part } = holderOf(type);
    const send = async () => (await server.connection.request({ method: 'POST', path, body, dryRun: true })).status;
    t.is(await send(), 201, name);
    part[field] = builtinShapeNamed(type).fields.get(field).shape.kind === 'list' ? ['Other'] : 'Other';
    t.is(await send(), 422, name);
  }
});
