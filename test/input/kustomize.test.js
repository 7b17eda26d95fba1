import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import test from 'ava';
import { parseDocuments, readDocuments } from '#base';
import { makeProject } from '../support/project.js';
import { refusal } from './support.js';

const valuesOf = (documents) => documents.map(({ value }) => value);
const web = (spec) => `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, ${spec}}`;

const FILES = {
  'base/kustomization.yaml': 'resources: [all.yaml]',
  'base/all.yaml': `
${web(`spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {
  hostNetwork: true, tolerations: [{key: a}], containers: [
    {name: app, image: 'shop.example.com:5000/app:1', env: [{name: A, value: a}, {name: B, value: b}], ports: [{containerPort: 80}]},
    {name: proxy, image: proxy}]}}}`)}
---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly, labels: {tier: batch}}, spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: a, image: proxy}]}}}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: web}, subjects: [{kind: ServiceAccount, name: web}, {kind: ServiceAccount, name: other, namespace: far}]}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {containers: [{name: a}]}}
`,
  'large/kustomization.yaml':
    '{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, replicas: [{name: web, count: 7}]}',
  'dev/kustomization.yaml': 'resources: [../base]\npatchesStrategicMerge: [gone.yaml]',
  'dev/gone.yaml': web('$patch: delete'),
  'prod/kustomization.yaml': `
resources: [../base]
components: [../large]
namespace: prod
commonLabels: {env: prod}
labels: [{pairs: {team: shop}, includeTemplates: true}, {pairs: {plain: x}}]
commonAnnotations: {note: n1}
images: [{name: 'shop.example.com:5000/app', newTag: '2'}, {name: proxy, newName: mirror/proxy, digest: 'sha256:00'}]
patches:
  - path: web.yaml
  - patch: '{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {containers: [{name: b}]}}'
  - target: {labelSelector: 'tier in (batch,other),!legacy'}
    patch: '{kind: Any, metadata: {name: any}, spec: {suspend: true}}'
  - target: {kind: Service, name: 'w.*'}
    patch: |
      - {op: add, path: /spec/ports/-, value: {port: 443}}
      - {op: copy, from: /spec/ports/0/port, path: /spec/ports/0/targetPort}
      - {op: add, path: /metadata/annotations, value: {a/b: c, d: e}}
      - {op: remove, path: /metadata/annotations/a~1b}
`,
  'prod/web.yaml': web(`spec: {template: {spec: {hostNetwork: null, tolerations: [{key: b}], containers: [
    {name: app, env: [{name: A, $patch: delete}, {name: C, value: c}], ports: [{containerPort: 80, hostPort: 80}]}, {name: new, image: new}]}}}`),
};

test('an overlay changes its own copy of the base, and no other', (t) => {
  const directory = makeProject(t, FILES);
  const deployments = valuesOf(readDocuments(directory, { warn: ({ message }) => t.fail(message) })).filter(
    ({ kind }) => kind === 'Deployment',
  );
  t.deepEqual(
    deployments.map(({ metadata, spec }) => [metadata.namespace, spec.replicas, spec.template.spec.hostNetwork]),
    [
      [undefined, 1, true],
      ['prod', 7, undefined],
    ],
  );
  t.deepEqual(
    deployments[1].spec.template.spec.containers.map(({ image }) => image),
    ['shop.example.com:5000/app:2', 'new', 'mirror/proxy@sha256:00'],
  );
});

const withKustomize = spawnSync('kustomize', ['version']).error ? test.skip : test;
withKustomize('the objects are those that kustomize makes (needs it on PATH)', (t) => {
  const directory = makeProject(t, FILES);
  const byKind = (documents) => Object.fromEntries(valuesOf(documents).map((object) => [object.kind, object]));
  for (const overlay of ['dev', 'prod'].map((name) => join(directory, name))) {
    const built = execFileSync('kustomize', ['build', overlay], { encoding: 'utf8', stdio: 'pipe' });
    t.deepEqual(byKind(readDocuments(overlay)), byKind(parseDocuments(built, 'built.yaml')));
  }
});

test('a circle of kustomizations, and a patch that cannot apply, are refused', (t) => {
  const refused = (kustomization) =>
    refusal(t, () => readDocuments(join(makeProject(t, { ...FILES, 'x/kustomization.yaml': kustomization }), 'x')));
  t.regex(refused('resources: [../x]'), /:1:13 bad-kustomization: this kustomization includes itself$/);
  t.regex(
    refused("resources: [../base]\npatches: [{target: {kind: Service}, patch: '[{op: remove, path: /no}]'}]"),
    /:2:11 bad-kustomization: the patched object has nothing at this path$/,
  );
});
