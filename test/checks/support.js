import { loadProject } from '#commands/build/project';
import { testProject } from '#commands/build/test';
import { allDiagnostics } from '#base';
import { rendered } from '../fixtures/support.js';
import { makeProject } from '../support/project.js';

/** A module with the policy `maps` on ConfigMaps. The first line of `body` is line 6. */
export function policyModule(body, { resources = '[ConfigMap]', before = '' } = {}) {
  return `import { can, cel, only, policy, quantity, resource } from 'vapc';
import { ConfigMap, Deployment, Pod, Secret } from 'vapc/k8s';${before}
export default policy({
  name: 'maps',
  resources: ${resources},
${body}
});
`;
}

/** A suite on the ConfigMap shop/settings, whose `mode` is `safe`. The first of `fixtures` is on line 3. */
export function suite(...fixtures) {
  return `defaults: { object: { apiVersion: v1, kind: ConfigMap, metadata: { name: settings, namespace: shop }, data: { mode: safe } } }
fixtures:
${fixtures.map((fixture) => `  - { ${fixture} }`).join('\n')}
`;
}

export const SAFE_MODE = `  rules: { safe: { check: ({ object }) => object.data?.['mode'] === 'safe', message: 'mode must be safe' } },`;
export const BOTH_SIDES = ['name: safe, expect: allow', 'name: wild, set: { data.mode: wild }, deny: safe'];

/** Compiles a project without the type check, which these tests do not concern. */
export async function load(t, module, fixtures, more = {}) {
  const root = makeProject(t, {
    'policies/maps.ts': module,
    ...(fixtures && { 'fixtures/maps/a.yaml': fixtures }),
    ...more,
  });
  const project = await loadProject({ root, typeCheck: false });
  const policy = project.policies.find(({ definition }) => definition.name === 'maps');
  return { root, project, policy, read: () => project.fixtureFiles.read([policy]).get('maps') };
}

/** Tests a project, and gives the result with all that it found, as values and as the terminal shows it. */
export async function runChecks(t, module, fixtures, more, options) {
  const { root, project } = await load(t, module, fixtures, more);
  const result = await testProject(project, { solver: false, ...options });
  const found = allDiagnostics(result);
  return { ...result, found, ids: found.map(({ id }) => id), text: rendered(found, root) };
}

/** The fixture that a diagnostic suggests. */
export function suggestionOf({ notes }) {
  return `${notes.at(-1).message.replace(/^.*\n/, '')}\n`;
}
