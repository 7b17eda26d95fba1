// Uses the package from code, and prints what it exports and what `admit` answers.
import { policy } from 'vapc';
import { ConfigMap } from 'vapc/k8s';
import { requiredLabels } from 'vapc/rules';
import { admit } from 'vapc/testing';

const PACKS = ['ichor', 'identities', 'keel', 'kro', 'pod-security', 'template-operator'];
const exported = {};
for (const name of ['vapc', 'vapc/k8s', 'vapc/rules', 'vapc/testing', ...PACKS.map((pack) => `vapc/packs/${pack}`)]) {
  exported[name] = Object.fromEntries(Object.entries(await import(name)).map(([key, value]) => [key, typeof value]));
}

const owner = policy({ name: 'owner', resources: [ConfigMap], rules: { labelled: requiredLabels(['owner']) } });
const map = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings', labels: { owner: 'shop' } } };
const backup = { apiVersion: 'example.com/v1', kind: 'Backup', metadata: { name: 'nightly' }, spec: {} };
const verdicts = [
  await admit(owner, map),
  await admit(owner, { as: 'someone', oldObject: map, remove: 'metadata.labels' }, { kubernetes: '1.32' }),
  await admit('policies/backups.ts', backup),
  await admit('emitted', backup, { cluster: 'crd.yaml' }),
];
console.log(JSON.stringify({ exported, verdicts }));
