import test from 'ava';
import { identities } from 'vapc/packs/identities';
import { ichor } from 'vapc/packs/ichor';
import { keel } from 'vapc/packs/keel';
import { kro } from 'vapc/packs/kro';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { codeBlocks } from '../support/docs.js';
import { makeProject, vapc } from '../support/project.js';

const EVERY_OPTION_CHANGED = `
import { ichor } from 'vapc/packs/ichor';
import { identities } from 'vapc/packs/identities';
import { keel } from 'vapc/packs/keel';
import { kro } from 'vapc/packs/kro';
import { templateOperator } from 'vapc/packs/template-operator';

export default [
  ...ichor({
    prefix: 'a', group: 'a.example.com', version: 'v2', controller: 'a/controller', patcher: 'a/patcher',
    ciliumNamespace: 'network', secretsNamespace: 'network-keys',
    roles: { viewer: 'a-reader', operator: 'a-writer', admin: 'a-owner' },
    fields: { secretRefs: 'secret-links', talosVersion: 'os', kubernetesVersion: 'release' },
  }),
  ...keel({
    prefix: 'b', group: 'b.example.com', version: 'v2', handlers: { reboot: {} },
    namespace: 'nodes', tlsSecret: 'tls', webhookConfiguration: 'hook', certManager: 'pki/issuer', caInjector: 'pki/injector',
    fields: { parameters: 'with', services: 'units', watchConfigMaps: 'in' },
  }),
  ...templateOperator({
    prefix: 'c', group: 'c.example.com', version: 'v2', operator: 'c/renderer',
    trustedNamespaces: [], providerNamespace: 'catalogue', controlPlane: { users: [], serviceAccountsOf: ['storage'] },
    ownerLabel: 'owner', strictLabel: { key: 'locked', value: 'yes' }, finalizerPrefix: 'c.example.com/',
    instanceRef: { annotation: 'adopter', separator: '.' },
    fields: { parameters: 'inputs', serviceAccountRef: 'runAs', serviceAccountName: 'account', targetNamespaces: 'for', templateRef: 'from' },
  }),
  ...kro({
    prefix: 'd', group: 'd.example.com', version: 'v2', controller: 'd/default', aggregationLabel: 'for-d',
    protectedControllers: [], protectedGroups: ['owners'],
  }),
  ...identities({ prefix: 'e', publicBindings: [], broadGroups: ['staff'] }),
];
`;

const DEFAULT_NAMES =
  /ichor[.-]|cilium-secrets\b(?!-roles)|talosVersion|keel|tak-os|cert-manager|watchConfigMaps|stakater|template-operator|platform-templates|targetNamespaces|templateRef|kro[.-]|system:masters|kube-scheduler|public-info/;

test('with every option changed, the packs pass their own fixtures and keep no default', async (t) => {
  const cwd = makeProject(t, { 'policies/platforms.ts': EVERY_OPTION_CHANGED });
  const { code, stdout, stderr } = await vapc(['build'], { cwd });
  t.is(code, 0, stdout + stderr);
  const files = readdirSync(join(cwd, 'emitted'));
  t.true(files.includes('c-write-scope.yaml'));
  const lines = files.flatMap((file) => readFileSync(join(cwd, 'emitted', file), 'utf8').split('\n'));
  t.deepEqual(
    lines.filter((line) => !line.startsWith('#') && DEFAULT_NAMES.test(line)),
    [],
  );
});

test("each pack's example in the docs is a project that passes", async (t) => {
  const packs = ['ichor', 'keel', 'template-operator', 'kro', 'identities'];
  const files = packs.map((pack) => [`policies/${pack}.ts`, codeBlocks(`docs/packs/${pack}.md`)[0].code]);
  const { code, stdout, stderr } = await vapc(['test', '--no-solver'], {
    cwd: makeProject(t, Object.fromEntries(files)),
  });
  t.is(code, 0, stdout + stderr);
});

test('definitions are guarded in unrestricted mode alone', (t) => {
  const guardsDefinitions = (mode) => kro({ mode }).some(({ name }) => name === 'kro-definitions');
  t.deepEqual([undefined, 'unrestricted', 'aggregation'].map(guardsDefinitions), [true, true, false]);
});

test('a wrong option is an error, not a policy that guards nothing', (t) => {
  t.throws(() => identities({ groups: [] }), {
    message: 'there is no option "groups": use prefix, publicBindings, broadGroups',
  });
  t.throws(() => keel({ fields: { type: 'kind' } }), {
    message: 'there is no option "type": use parameters, services, watchConfigMaps',
  });
  t.throws(() => keel({ handlers: {} }), { message: 'Keel needs at least one handler' });
  t.throws(() => kro({ mode: 'open' }), { message: `kro's mode is "unrestricted" or "aggregation", not "open"` });
  t.throws(() => ichor({ controller: 'ichor' }), {
    message: 'a service account is written "namespace/name", not "ichor"',
  });
});
