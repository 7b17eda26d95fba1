/**
 * Holds the Pod Security pack against a real server's own PodSecurity admission.
 *
 *     node scripts/pod-security/compare.js [PODS] [SEED]
 *
 * It needs kube-apiserver and etcd in KUBEBUILDER_ASSETS or on PATH, and uses the standards of that server's release.
 * Each request goes as a dry run to a namespace under PodSecurity and to one under the emitted pack, and through vapc's
 * own evaluator. All three must give one verdict, and the evaluator must fail the same checks as PodSecurity.
 */
import fc from 'fast-check';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { documentOf } from '#base';
import { Cluster } from '#k8s/admission';
import { Admission, rulesOf } from '#targets';
import { compileFiles } from '#targets/compile';
import { startServer } from '#tools/cluster';
import { ephemeralContainers, hardenedPod, pods } from './pods.js';

const [count = 2000, seed = 1] = process.argv.slice(2).map(Number);
const LEVELS = ['baseline', 'restricted'];

/** PodSecurity's name for the check that each rule stands for. */
const CHECKS = {
  hostProcess: 'hostProcess',
  hostNamespaces: 'host namespaces',
  privileged: 'privileged',
  capabilities: 'non-default capabilities',
  hostPathVolumes: 'hostPath volumes',
  hostPorts: 'hostPort',
  probeHosts: 'probe or lifecycle host',
  appArmor: 'forbidden AppArmor profile',
  seLinux: 'seLinuxOptions',
  procMount: 'procMount',
  seccomp: 'seccompProfile',
  sysctls: 'forbidden sysctls',
  volumeTypes: 'restricted volume types',
  privilegeEscalation: 'allowPrivilegeEscalation != false',
  runAsNonRoot: 'runAsNonRoot != true',
  runAsUser: 'runAsUser=0',
  seccompRequired: 'seccompProfile',
  dropCapabilities: 'unrestricted capabilities',
  addCapabilities: 'unrestricted capabilities',
};
const RESTRICTED_CHECKS = { ...CHECKS, capabilities: CHECKS.addCapabilities, hostPathVolumes: CHECKS.volumeTypes };
const CHECK_IN_MESSAGE = new RegExp(`(?<=": |\\), )(?:${Object.values(CHECKS).join('|')})(?=s? \\()`, 'g');

const namespaces = [
  ['open', {}],
  ...LEVELS.map((level) => [`builtin-${level}`, { 'pod-security.kubernetes.io/enforce': level }]),
  ...LEVELS.map((level) => [`pack-${level}`, { 'vapc/pod-security': level }]),
].map(([name, labels]) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } }));

async function compilePack(version) {
  const directory = mkdtempSync(join(tmpdir(), 'vapc-pod-security-'));
  try {
    const source = `import { podSecurity } from 'vapc/packs/pod-security';\nexport default podSecurity({ version: '${version}' });`;
    writeFileSync(join(directory, 'pack.ts'), source);
    return await compileFiles([join(directory, 'pack.ts')], { kubernetes: version });
  } finally {
    rmSync(directory, { recursive: true });
  }
}

const podsIn = (namespace) => `/api/v1/namespaces/${namespace}/pods`;
const creating = (body) => (namespace) => ({ method: 'POST', path: podsIn(namespace), body, dryRun: true });
const debugging = (container) => (namespace) => ({
  method: 'PATCH',
  path: `${podsIn(namespace)}/running/ephemeralcontainers`,
  contentType: 'application/merge-patch+json',
  body: { spec: { ephemeralContainers: [container] } },
  dryRun: true,
});

async function install(connection, policies) {
  const create = (path, body) => connection.expect({ method: 'POST', path, body });
  for (const namespace of namespaces) {
    await create('/api/v1/namespaces', namespace);
    await create(podsIn(namespace.metadata.name), { ...hardenedPod(), metadata: { name: 'running' } });
  }
  const api = '/apis/admissionregistration.k8s.io/v1';
  for (const { manifest, bindings } of policies) {
    await create(`${api}/validatingadmissionpolicies`, manifest);
    for (const binding of bindings) await create(`${api}/validatingadmissionpolicybindings`, binding);
  }
  const asRoot = creating({ ...hardenedPod(), spec: { containers: [{ name: 'a', image: 'a' }] } });
  for (let tries = 0; (await connection.request(asRoot('pack-restricted'))).ok; tries++) {
    if (tries === 100) throw new Error('the pack did not come into force');
    await sleep(200);
  }
}

/** Gives the checks that the pack fails in vapc's evaluator. */
function evaluator(policies, kubernetes) {
  const cluster = new Cluster(namespaces.map((namespace) => documentOf(namespace, { file: 'namespaces' })));
  const manifests = {
    policies: policies.map(({ manifest }) => manifest),
    bindings: policies.flatMap(({ bindings }) => bindings),
  };
  const admission = new Admission({ ...manifests, cluster, kubernetes });
  return (level, object, oldObject) => {
    const trace = admission.trace({
      ...(oldObject ? { operation: 'UPDATE', subResource: 'ephemeralcontainers' } : { operation: 'CREATE' }),
      kind: { group: '', version: 'v1', kind: 'Pod' },
      resource: { group: '', version: 'v1', resource: 'pods' },
      namespace: `pack-${level}`,
      object,
      oldObject,
    });
    const checks = level === 'restricted' ? RESTRICTED_CHECKS : CHECKS;
    return trace.policies.flatMap(({ bindings }, position) =>
      bindings
        .flatMap(({ evaluations }) => evaluations.flatMap(({ failures }) => failures))
        .map(({ index, isError, message }) => (isError ? message : checks[rulesOf(policies[position])[index].name])),
    );
  };
}

const server = await startServer({ flags: ['--feature-gates=ProcMountType=true,UserNamespacesSupport=true'] });
try {
  const { connection } = server;
  const { gitVersion } = await connection.expect({ path: '/version' });
  const version = /1\.\d+/.exec(gitVersion)[0];
  const policies = await compilePack(version);
  await install(connection, policies);
  const failedLocally = evaluator(policies, version);
  const distinct = (checks) => [...new Set(checks)].sort();
  const tally = new Map();
  const note = (what) => tally.set(what, (tally.get(what) ?? 0) + 1);
  let disagreements = 0;

  async function compare(what, wanted, arbitrary, requestOf, oldObject) {
    const seen = new Set();
    for (const generated of fc.sample(arbitrary, { seed, numRuns: wanted * 4, unbiased: true })) {
      if (tally.get(what) === wanted) return;
      if (seen.size === seen.add(JSON.stringify(generated)).size) continue;
      const send = (namespace) => connection.request(requestOf(generated)(namespace));
      const open = await send('open');
      note(open.ok ? what : 'invalid, so left out');
      for (const level of open.ok ? LEVELS : []) {
        const [builtin, pack] = await Promise.all([send(`builtin-${level}`), send(`pack-${level}`)]);
        const theirs = distinct(
          builtin.ok ? [] : (builtin.body.message.match(CHECK_IN_MESSAGE) ?? [builtin.body.message]),
        );
        const ours = distinct(failedLocally(level, open.body, oldObject));
        note(`${level}: ${builtin.ok ? 'admitted' : 'refused'}`);
        for (const check of theirs) note(`${level}: refused for ${check}`);
        if (pack.status === builtin.status && isDeepStrictEqual(ours, theirs)) continue;
        disagreements++;
        console.log(JSON.stringify({ level, theirs, ours, onTheServer: pack.body.message, generated }));
      }
    }
    throw new Error(`the generator gave too few valid ${what}`);
  }
  await compare('Pods', count, pods, creating);
  const running = await connection.get(`${podsIn('open')}/running`);
  await compare('ephemeral containers', Math.ceil(count / 10), ephemeralContainers, debugging, running);

  for (const [what, times] of [...tally].sort()) console.log(`${String(times).padStart(6)}  ${what}`);
  console.log(`${disagreements} disagreements with PodSecurity of kube-apiserver ${gitVersion} (seed ${seed})`);
  process.exitCode = disagreements === 0 ? 0 : 1;
} finally {
  await server.stop();
}
