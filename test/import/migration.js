import { join } from 'node:path';
import { documentOf } from '#base';
import { compileFiles } from '#targets/compile';
import { importDocuments, inTemporaryDirectory } from '#tools/import';

import { admit } from 'vapc/testing';

/** Imports manifests together. `verdict(name, request)` is what the policies made of the original `name` do. */
export async function imported(manifests) {
  const documents = manifests.map((manifest) => documentOf(manifest, { file: 'old.yaml' }));
  const result = await importDocuments(documents, {});
  const compiled = await inTemporaryDirectory(result.files, (directory) => {
    const files = [...result.files.keys()].map((file) => join(directory, file));
    return compileFiles(files, { kubernetes: result.kubernetes, typeCheck: false });
  });
  const originalOf = (name) => result.originals.find((original) => original.name === name);
  async function verdict(name, request) {
    const names = originalOf(name).imported.flatMap(({ became }) => became.map(({ policy }) => policy));
    const own = compiled.filter(({ definition }) => names.includes(definition.name));
    const { matched, failures } = await admit(
      own.flatMap(({ manifest, bindings }) => [manifest, ...bindings]),
      request,
    );
    return failures[0]?.actions.join() ?? (matched ? 'pass' : 'skip');
  }
  return { ...result, compiled, verdict, reasonFor: (name) => originalOf(name).leftOut[0]?.reason };
}

export const pod = (spec = {}, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'web', namespace: 'shop', ...metadata },
  spec: { containers: [{ name: 'app', image: 'web:1' }], ...spec },
});

export function deployment(spec) {
  const labels = { app: 'web' };
  const template = { metadata: { labels }, spec: pod(spec).spec };
  return { ...pod(), apiVersion: 'apps/v1', kind: 'Deployment', spec: { selector: { matchLabels: labels }, template } };
}

export function cronJob(spec) {
  const template = { spec: pod({ restartPolicy: 'Never', ...spec }).spec };
  const jobTemplate = { spec: { template } };
  return { ...pod(), apiVersion: 'batch/v1', kind: 'CronJob', spec: { schedule: '@daily', jobTemplate } };
}

export const PODS = { apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE', 'UPDATE'], resources: ['pods'] };

export const validatingPolicy = (name, expression, spec = {}) => ({
  apiVersion: 'policies.kyverno.io/v1',
  kind: 'ValidatingPolicy',
  metadata: { name },
  spec: { matchConstraints: { resourceRules: [PODS] }, validations: [{ expression, message: 'no' }], ...spec },
});

export const template = (kind, source, schema = {}) => ({
  apiVersion: 'templates.gatekeeper.sh/v1',
  kind: 'ConstraintTemplate',
  metadata: { name: kind.toLowerCase(), annotations: { description: 'Limits things.' } },
  spec: {
    crd: { spec: { names: { kind }, validation: { openAPIV3Schema: schema } } },
    targets: [{ code: [source ? { engine: 'K8sNativeValidation', source } : { engine: 'Rego', source: {} }] }],
  },
});

export const constraint = (kind, name, spec = {}) => ({
  apiVersion: 'constraints.gatekeeper.sh/v1beta1',
  kind,
  metadata: { name },
  spec: { ...spec, match: { kinds: [{ apiGroups: [''], kinds: ['Pod'] }], ...spec.match } },
});
