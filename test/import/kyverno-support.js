import { join } from 'node:path';
import { compileFiles } from '#targets/compile';
import { admissionOf, policySetOf } from '#analysis/project';
import { importDocuments } from '#tools/import';
import { writeFiles } from '../support/project.js';
import { documentsOf } from './support.js';

const KUBERNETES = '1.34';

/** It enforces, and its rules are named `r0`, `r1`… and match Pods, unless they say otherwise. */
export function clusterPolicy(name, rules, spec = {}, metadata = {}) {
  const match = { any: [{ resources: { kinds: ['Pod'] } }] };
  return {
    apiVersion: 'kyverno.io/v1',
    kind: 'ClusterPolicy',
    metadata: { name, ...metadata },
    spec: {
      validationFailureAction: 'Enforce',
      ...spec,
      rules: rules.map((rule, i) => ({ name: `r${i}`, match, ...rule })),
    },
  };
}

export function creationOf(object, more = {}) {
  const [version, group = ''] = object.apiVersion.split('/').reverse();
  const { name, namespace } = object.metadata;
  const resource = { group, version, resource: `${object.kind.toLowerCase()}s` };
  const kind = { group, version, kind: object.kind };
  return { operation: 'CREATE', name, namespace, kind, resource, object, userInfo: { username: 'dev' }, ...more };
}

export const isFlagged = ({ allowed, auditAnnotations = {} }) => !allowed || Object.keys(auditAnnotations).length > 0;

/** `admissionFor` runs what one original policy became, in a cluster that holds the given objects. */
export async function importKyverno(manifests, directory) {
  const imported = await importDocuments(documentsOf(manifests), { kubernetes: KUBERNETES });
  writeFiles(directory, Object.fromEntries(imported.files));
  const targetsOf = ({ imported: rules }) => rules.flatMap(({ became }) => became);
  const files = new Set(imported.originals.flatMap(targetsOf).map(({ file }) => join(directory, file)));
  const compiled = await compileFiles([...files], { kubernetes: KUBERNETES, typeCheck: false });
  const admissionFor = (name, cluster = []) => {
    const names = targetsOf(imported.originals.find((original) => original.name === name)).map(({ policy }) => policy);
    const own = compiled.filter(({ definition }) => names.includes(definition.name));
    return admissionOf(policySetOf(own, documentsOf(cluster), { kubernetes: KUBERNETES }));
  };
  return { imported, compiled, admissionFor };
}
