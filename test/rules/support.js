import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { user } from 'vapc';
import { Catalogue } from '#k8s/schema';
import { Admission } from '#targets';
import { compileFiles } from '#targets/compile';
import { writeFiles } from '../support/project.js';

const catalogue = new Catalogue();

/** Compiles one module of policies, type check included. */
export async function compile(source, kubernetes = '1.30') {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'vapc-rules-')));
  try {
    writeFiles(directory, { 'policy.ts': source });
    return await compileFiles([join(directory, 'policy.ts')], { kubernetes, typeCheck: true });
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

/** Runs the CEL of one policy. Gives the message of the refusal, or `undefined` if the request is admitted. */
export function refusal(policies, name, { object = null, oldObject = null, as = user('bob'), subResource, authorize }) {
  const { manifest, bindings } = policies.find(({ definition }) => definition.name === name);
  const { apiVersion, kind, metadata } = object ?? oldObject;
  const [version, group = ''] = apiVersion.split('/').reverse();
  const plural = catalogue.byKind(apiVersion, kind)?.plural ?? `${kind.toLowerCase()}s`;
  const { status } = new Admission({ policies: [manifest], bindings, authorize }).admit({
    kind: { group, version, kind },
    resource: { group, version, resource: plural },
    subResource,
    name: metadata.name,
    namespace: metadata.namespace,
    operation: object ? (oldObject ? 'UPDATE' : 'CREATE') : 'DELETE',
    userInfo: as,
    object,
    oldObject,
  });
  return status?.message.replace(/^.*? denied request: /, '');
}

export const object = (apiVersion, kind, content = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name: 'web', namespace: 'shop', ...metadata },
  ...content,
});
