/** What a new user tries first, on clusters whose Service range is not the throwaway server's. */
import { startServer } from '#tools/cluster';
import { init, verify } from 'vapc/commands';
import { makeProject } from '../../support/project.js';
import { testWithServer } from '../real-server.js';

const SERVICES = {
  'policies/ports.ts': `import { policy } from 'vapc';
import { Service } from 'vapc/k8s';
export default policy({
  name: 'ports',
  resources: [Service],
  operations: ['CREATE', 'UPDATE', 'DELETE'],
  rules: { noTelnet: { check: ({ object }) => (object?.spec.ports ?? []).every(({ port }) => port !== 23) } },
});`,
  'fixtures/ports/all.yaml': `bases:
  web: { apiVersion: v1, kind: Service, metadata: { name: web, namespace: web }, spec: { selector: { a: b }, ports: [{ port: 80 }] } }
fixtures:
  - { name: new, object: web, expect: allow }
  - { name: telnet, object: web, set: { 'spec.ports[0].port': 23 }, deny: noTelnet }
  - { name: headless, object: web, set: { spec.clusterIP: None }, expect: allow }
  - { name: a node port, object: web, set: { spec.type: NodePort }, expect: allow }
  - { name: changed, oldObject: web, set: { 'spec.ports[0].port': 23 }, deny: noTelnet }
  - { name: deleted, oldObject: web, expect: allow }
`,
};

async function starter(t) {
  const root = makeProject(t);
  await init({ directory: root });
  return root;
}

async function assertAllPass(t, options) {
  const { ok, cases, diagnostics } = await verify({ ...options, failOnSkip: true });
  const remarkable = cases.filter((each) => each.status !== 'passed' || each.diagnostics?.length > 0);
  t.deepEqual({ ok, remarkable, diagnostics }, { ok: true, remarkable: [], diagnostics: [] });
}

testWithServer('the starter passes with no skip on a throwaway server', async (t) => {
  await assertAllPass(t, { root: await starter(t) });
});

for (const [range, flags] of [
  ['172.20.0.0/28', []],
  ['fd00:10::/112', ['--advertise-address=::1']],
]) {
  testWithServer(
    `the starter and Services pass with no skip in a cluster whose Service range is ${range}`,
    async (t) => {
      // As in a real cluster, a Pod needs its ServiceAccount.
      const server = await startServer({
        serviceAccounts: true,
        flags: [`--service-cluster-ip-range=${range}`, ...flags],
      });
      t.teardown(server.stop);
      const body = {
        metadata: { name: 'theirs' },
        spec: { clusterIP: range.replace(/0?\/\d+$/, '2'), ports: [{ port: 53 }] },
      };
      await server.connection.expect({ method: 'POST', path: '/api/v1/namespaces/default/services', body });
      const cluster = { kubeconfig: server.kubeconfig, writeToContext: 'throwaway' };
      await assertAllPass(t, { ...cluster, root: makeProject(t, SERVICES) });
      await assertAllPass(t, { ...cluster, root: await starter(t) });
    },
  );
}
