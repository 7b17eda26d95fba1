import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { listFiles } from '#base';
import { compileFiles } from '#targets/compile';
import { loadConfig } from '#analysis/project';
import { renderFiles, writeFiles } from '#tools/emit';
import { filesOf } from '../support/docs.js';
import { makeProject } from '../support/project.js';

export async function compiled(t, files) {
  const config = await loadConfig(makeProject(t, files));
  const modules = listFiles(config.policies, { extensions: ['.ts'] });
  return { config, policies: await compileFiles(modules, { kubernetes: '1.30', typeCheck: false }) };
}

/** Writes the output of compiled policies to a directory of its own. */
export async function emitted(t, { policies, config }, changes = {}) {
  const directory = join(makeProject(t), 'emitted');
  await writeFiles(directory, renderFiles(policies, { ...config, ...changes }));
  return directory;
}

export function findProgram(name) {
  const places = [process.env.KUBEBUILDER_ASSETS ?? [], process.env.PATH.split(delimiter)].flat();
  return places.map((place) => join(place, name)).find((path) => existsSync(path));
}

/** `test`, or `test.skip` with the reason in the title where a program is missing. */
export function needing(test, ...programs) {
  const missing = programs.filter((name) => !findProgram(name));
  return missing.length === 0 ? test : (title, body) => test.skip(`${title} (needs ${missing.join(', ')})`, body);
}

/** Text that YAML, kustomize or Helm could take for something else. */
export const AWKWARD = ['{{ fail "run" }}', '<no value>', 'on', '0755', '1e3', 'a\n---\nb: c\n', '$(VAR) #x', ' ü\t'];

/** The project of docs/rollout.md, with a policy and an environment that use what that one does not. */
export const WIDE_PROJECT = {
  ...filesOf('docs/rollout.md'),
  'policies/names.ts': `import { policy, quantity } from 'vapc';
import { ConfigMap, Secret } from 'vapc/k8s';
export default policy({
  name: 'kustomization',
  resources: [Secret],
  params: ConfigMap,
  paramObjects: [{ metadata: { name: 'texts', namespace: 'default' }, data: ${JSON.stringify({ ...AWKWARD })} }],
  rules: {
    named: { check: ({ object }) => object.metadata.name !== 'forbidden', message: '{{ .Values.x }} is <no value>' },
    'odd\\nname': { check: ({ object }) => quantity(object.metadata.name).isInteger(), message: 'not whole' },
  },
  auditAnnotations: { whole: ({ object }) => (quantity(object.metadata.name).isInteger() ? 'yes' : 'no') },
  bindings: ['one', 'two'].map((name) => ({
    name,
    paramRef: { name: 'texts', namespace: 'default' },
    objectSelector: { matchLabels: { [name]: 'yes' } },
  })),
});`,
  'vapc.config.ts': filesOf('docs/rollout.md')['vapc.config.ts'].replace(
    'environments: {',
    `labels: { owner: 'platform' },
  environments: {
    off: { policies: { kustomization: { enabled: false } } },
    other: {
      policies: {
        kustomization: {
          paramObjects: [{ metadata: { name: 'more', namespace: 'default' }, data: { a: 'b' } }],
          bindings: {
            two: { objectSelector: { matchLabels: { three: 'yes' }, matchExpressions: [] }, paramRef: { name: 'more', namespace: 'default' } },
          },
        },
      },
    },`,
  ),
};
