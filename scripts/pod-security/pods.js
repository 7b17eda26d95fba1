/** Generators of Pods around the edge of each standard. The values are not taken from the pack. */
import fc from 'fast-check';

const one = fc.constantFrom;
const flag = fc.boolean();
const some = (...values) => fc.subarray(values, { minLength: 1, maxLength: Math.min(3, values.length) });

const profile = one({ type: 'RuntimeDefault' }, { type: 'Localhost', localhostProfile: 'p' }, { type: 'Unconfined' });
const seLinuxOptions = fc.oneof(
  one('', 'container_t', 'container_init_t', 'container_kvm_t', 'container_engine_t', 'spc_t').map((type) => ({
    type,
  })),
  one({}, { level: 's0' }, { user: 'u' }, { role: 'r' }, { user: '', role: '' }),
);
const capabilities = some(
  ...'AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID'.split(
    ' ',
  ),
  ...'SYS_CHROOT NET_RAW NET_ADMIN SYS_PTRACE ALL CAP_CHOWN chown'.split(' '),
);
const sysctls = some(
  ...['shm_rmid_forced', 'msgmax', 'sem'].map((name) => `kernel.${name}`),
  ...['local_port_range', 'local_reserved_ports', 'unprivileged_port_start', 'forward'].map(
    (name) => `net.ipv4.ip_${name}`,
  ),
  ...['syncookies', 'fin_timeout', 'keepalive_time', 'keepalive_intvl', 'keepalive_probes', 'rmem', 'wmem', 'mem'].map(
    (name) => `net.ipv4.tcp_${name}`,
  ),
  'net.ipv4.ping_group_range',
  'net/ipv4/tcp_syncookies',
).map((names) => names.map((name) => ({ name, value: '1' })));
const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
const volumes = some(
  {},
  { emptyDir: {} },
  { configMap: { name: 'c' } },
  { secret: { secretName: 's' } },
  { csi: { driver: 'd.example.com' } },
  { downwardAPI: {} },
  { projected: { sources: [] } },
  { persistentVolumeClaim: { claimName: 'c' } },
  { ephemeral: { volumeClaimTemplate: { spec: claim } } },
  { image: { reference: 'data:1' } },
  { hostPath: { path: '/' } },
  { nfs: { server: 'n', path: '/' } },
  { gitRepo: { repository: 'r' } },
  { flexVolume: { driver: 'd' } },
  { fc: { wwids: ['w'] } },
).map((sources) => sources.map((source, index) => ({ name: `v${index}`, ...source })));
const handler = fc
  .tuple(one('httpGet', 'tcpSocket'), one(undefined, '', 'h'))
  .map(([by, host]) => ({ [by]: { host, port: 80 } }));

/** A change is a path and the value for it; undefined removes the field. */
const changes = (prefix, fields) =>
  Object.entries(fields).map(([path, value]) => fc.tuple(fc.constant(`${prefix}${path}`), value));

const EITHER_CONTEXT = {
  runAsNonRoot: one(true, false, undefined),
  runAsUser: one(0, 1, 1000),
  runAsGroup: one(0, 1),
  seccompProfile: fc.option(profile, { nil: undefined, freq: 3 }),
  appArmorProfile: profile,
  seLinuxOptions,
  'windowsOptions.hostProcess': fc.constant(false),
};

const contextChanges = (container) =>
  changes(`${container}.securityContext.`, {
    ...EITHER_CONTEXT,
    privileged: flag,
    allowPrivilegeEscalation: one(true, false, undefined),
    procMount: one('Default', 'Unmasked'),
    capabilities: one({}, undefined),
    'capabilities.add': fc.oneof(capabilities, fc.constant(['NET_BIND_SERVICE'])),
    'capabilities.drop': one(['ALL'], ['all'], ['KILL'], ['KILL', 'ALL'], []),
  });

const containerChanges = (container, port) => [
  ...contextChanges(container),
  ...changes(`${container}.`, {
    securityContext: fc.constant(undefined),
    ports: one(undefined, 0, port).map((hostPort) => [{ containerPort: port, hostPort }]),
    livenessProbe: handler,
    readinessProbe: handler,
    startupProbe: handler,
    'lifecycle.postStart': handler,
    'lifecycle.preStop': handler,
  }),
];

const podChanges = [
  ...changes('spec.securityContext.', { ...EITHER_CONTEXT, sysctls }),
  ...changes('spec.', { hostNetwork: flag, hostPID: flag, hostIPC: flag, hostUsers: flag, volumes }),
  ...changes('', {
    'spec.securityContext': fc.constant(undefined),
    'spec.os.name': one('linux', 'windows'),
    'spec.securityContext.windowsOptions.hostProcess': fc.constant(true),
    'metadata.annotations': fc
      .tuple(one('a', 'init'), one('', 'runtime/default', 'localhost/p', 'unconfined'))
      .map(([name, value]) => ({ [`container.apparmor.security.beta.kubernetes.io/${name}`]: value })),
  }),
];

function hardenedContainer(name) {
  return {
    name,
    image: 'web:1',
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
  };
}

/** Restricted admits it. What containers can inherit is set on the Pod, or else on each of them. */
export function hardenedPod(isInherited = true) {
  const shared = () => ({ runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } });
  const [a, b, init] = ['a', 'b', 'init'].map(hardenedContainer);
  if (!isInherited) for (const { securityContext } of [a, b, init]) Object.assign(securityContext, shared());
  const spec = { containers: [a, b], initContainers: [{ ...init, restartPolicy: 'Always' }] };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'p' },
    spec: { ...spec, securityContext: isInherited ? shared() : {} },
  };
}

function changed(root, made) {
  for (const [path, value] of made) {
    const keys = path.split('.');
    keys.slice(0, -1).reduce((parent, key) => (parent[key] ??= {}), root)[keys.at(-1)] = structuredClone(value);
  }
  return root;
}

/** Mends the commonest reasons for which the server would refuse a Pod as invalid. */
function validated(pod) {
  const { spec } = pod;
  const contexts = [...spec.containers, ...spec.initContainers].flatMap(({ securityContext }) => securityContext ?? []);
  for (const context of contexts) {
    if (context.privileged) delete context.allowPrivilegeEscalation;
    if (context.procMount === 'Unmasked') spec.hostUsers = false;
  }
  if (spec.securityContext?.windowsOptions?.hostProcess) spec.hostNetwork = true;
  for (const context of spec.os?.name === 'windows' ? [...contexts, spec.securityContext ?? {}] : []) {
    for (const field of Object.keys(context))
      if (field !== 'runAsNonRoot' && field !== 'windowsOptions') delete context[field];
  }
  return JSON.parse(JSON.stringify(pod));
}

const inContainers = ['spec.containers.0', 'spec.containers.1', 'spec.initContainers.0'].flatMap((path, index) =>
  containerChanges(path, 80 + index),
);
const change = fc.oneof(fc.oneof(...podChanges), fc.oneof(...inContainers));

export const pods = fc
  .tuple(flag, fc.array(change, { minLength: 1, maxLength: 4 }))
  .map(([isInherited, made]) => validated(changed(hardenedPod(isInherited), made)));

export const ephemeralContainers = fc
  .array(fc.oneof(...contextChanges('container')), { minLength: 1, maxLength: 2 })
  .map((made) => changed({ container: hardenedContainer('debug') }, made).container);
