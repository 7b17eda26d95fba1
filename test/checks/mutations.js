import { allDiagnostics } from '#base';
import { loadProject } from '#commands/build/project';
import { testProject } from '#commands/build/test';
import { rendered } from '../fixtures/support.js';
import { makeProject } from '../support/project.js';

const BASES = `bases:
  pod: { apiVersion: v1, kind: Pod, metadata: { name: web, namespace: shop }, spec: { containers: [{ name: app, image: 'docker.io/web:1' }] } }
`;

/** The files of one policy on Pods. `define` is `mutation` or `policy`, and each fixture starts from the base `pod`. */
function filesOf(define, name, body, fixtures) {
  return {
    [`policies/${name}.ts`]: `import { ${define} } from 'vapc';
import { ConfigMap, Pod } from 'vapc/k8s';
export default ${define}({
  name: '${name}',${body.includes('resources: [') ? '' : ' resources: [Pod],'}
  ${body}
});
`,
    [`fixtures/${name}/a.yaml`]: `defaults: { object: pod }\nfixtures: [\n${fixtures.map((each) => `  { ${each} },\n`).join('')}]\n`,
  };
}

export const mutationFiles = (name, body, ...fixtures) => filesOf('mutation', name, body, fixtures);
export const policyFiles = (name, body, ...fixtures) => filesOf('policy', name, body, fixtures);

/** A mutation that gives a label a default, with its two fixtures. `more` are further options, and `labels` those of its fixtures. */
export function labelDefault(name, key, value, { more = '', labels = '', expects = '' } = {}) {
  return mutationFiles(
    name,
    `${more} steps: { label({ object }) { (object.metadata.labels ??= {})['${key}'] ??= '${value}'; } },`,
    `name: bare, patch: { metadata: { labels: { ${labels} } } }, becomes: { set: { metadata.labels.${key}: ${value} } }, ${expects}`,
    `name: labelled, patch: { metadata: { labels: { ${key}: own, ${labels} } } }, expect: unchanged`,
  );
}

export function mutationProject(t, files, config = '') {
  return makeProject(t, {
    'vapc.config.ts': `export default { kubernetes: '1.34', ${config} };\n`,
    'fixtures/bases.yaml': BASES,
    ...files,
  });
}

export async function checkAt(root, options) {
  const result = await testProject(await loadProject({ root, typeCheck: false }), { solver: false, ...options });
  const found = allDiagnostics(result);
  return { ...result, root, found, ids: [...new Set(found.map(({ id }) => id))], text: rendered(found, root) };
}

export const checkMutations = (t, files, config) => checkAt(mutationProject(t, files, config));
