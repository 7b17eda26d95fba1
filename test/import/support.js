import { join } from 'node:path';
import { documentOf } from '#base';
import { compileFiles } from '#targets/compile';
import { policySetOf } from '#analysis/project';
import { importPolicies } from '#tools/import';
import { writeFiles } from '../support/project.js';

const API = 'admissionregistration.k8s.io/v1';

export const rule = (group, resources, more) => ({
  apiGroups: [group],
  apiVersions: ['v1'],
  operations: ['CREATE', 'UPDATE'],
  resources,
  ...more,
});

export function policyOf(name, spec, resourceRules = [rule('', ['pods'])]) {
  const matchConstraints = { resourceRules, ...spec.matchConstraints };
  return {
    apiVersion: API,
    kind: 'ValidatingAdmissionPolicy',
    metadata: { name },
    spec: { ...spec, matchConstraints },
  };
}

export function bindingOf(policyName, spec = {}) {
  const full = { policyName, validationActions: ['Deny'], ...spec };
  return { apiVersion: API, kind: 'ValidatingAdmissionPolicyBinding', metadata: { name: policyName }, spec: full };
}

export const documentsOf = (manifests) => manifests.map((manifest) => documentOf(manifest, { file: 'vap.yaml' }));

/** Imports a set of policies into `directory`, and compiles what that gives. */
export async function importAndRecompile(original, directory) {
  const imported = await importPolicies(original);
  writeFiles(directory, Object.fromEntries(imported.files));
  const modules = [...imported.files.keys()].filter((file) => !file.startsWith('crds/'));
  const compiled = await compileFiles(
    modules.map((file) => join(directory, file)),
    { kubernetes: imported.kubernetes, typeCheck: false },
  );
  return { imported, compiled, recompiled: policySetOf(compiled, original.objects) };
}
