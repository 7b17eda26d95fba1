/** The project that `vapc init` starts. */
import { existsSync, lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { installedPath, installedVersion, listFiles } from '#base';
import { OLDEST_KUBERNETES } from '#k8s/api';
import { CONFIG_FILE, type Config } from '#analysis/project';
import { fileFailure } from './directory/changes.js';

export interface Started {
  readonly created: string[];
  /** Those that were there already. */
  readonly kept: string[];
}

const POLICY = `import { policy } from 'vapc';
import { Pod, PodEphemeralContainers, type Container } from 'vapc/k8s';
import { containers } from 'vapc/rules';

const REGISTRIES = ['registry.example.com/', 'registry.k8s.io/'];

const isTrusted = (container: Container) => REGISTRIES.some((registry) => container.image?.startsWith(registry));

export default policy({
  name: 'trusted-images',
  resources: [Pod, PodEphemeralContainers],
  rules: {
    trustedRegistry: {
      check: ({ object }) => containers(object).every(isTrusted),
      message: \`images must come from \${REGISTRIES.join(' or ')}\`,
    },
  },
  // Only namespaces with this label are guarded, so applying the example cannot lock anyone out.
  bindings: [{ actions: ['Deny'], namespaceSelector: { matchLabels: { 'example.com/images': 'trusted' } } }],
});
`;

const FIXTURES = `apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: { example.com/images: trusted }
---
bases:
  web:
    apiVersion: v1
    kind: Pod
    metadata: { name: web, namespace: shop }
    spec:
      containers:
        - { name: app, image: 'registry.example.com/web:1' }
defaults: { object: web }
fixtures:
  - name: an image from our registry
    expect: allow
  - name: an init container from the Kubernetes registry
    set:
      spec.initContainers: [{ name: setup, image: 'registry.k8s.io/pause:3.10' }]
    expect: allow
  - name: an image from elsewhere
    set:
      spec.containers[0].image: docker.io/library/nginx
    deny: trustedRegistry
  - name: an init container from a host that only looks like ours
    set:
      spec.initContainers: [{ name: setup, image: registry.example.com.test/setup }]
    deny: trustedRegistry
  - name: an update to an image from elsewhere
    operation: UPDATE
    set:
      spec.containers[0].image: docker.io/library/nginx:1
    deny: trustedRegistry
  - name: a debugging container from elsewhere
    operation: UPDATE
    subresource: ephemeralcontainers
    set:
      spec.ephemeralContainers: [{ name: debug, image: busybox }]
    deny: trustedRegistry
  - name: a namespace without the label
    set:
      metadata.namespace: default
      spec.containers[0].image: docker.io/library/nginx
    expect: not-matched
`;

/** The example for a project whose config is there already, and may have no defaults. */
const POLICY_WITHOUT_DEFAULTS = POLICY.replace('{ containers }', '{ containers, notOnlyCleaningUp }').replace(
  '  rules: {',
  `  // A Pod that was there before this policy must still be able to finish being deleted.
  when: { notOnlyCleaningUp },
  rules: {`,
);

const DEFAULTS = `  // Every policy gets these, unless it has \`skipDefaults\`.
  defaults: {
    // An object that was there before a policy must still be able to finish being deleted.
    when: { notOnlyCleaningUp },
    // No policy can stop the cluster's own DNS, networking or heartbeats.
    exemptNamespaces: ['kube-system', 'kube-node-lease'],
  },
`;

const configText = (kubernetes: string, hasDefaults: boolean): string => `import { defineConfig } from 'vapc';
${hasDefaults ? "import { notOnlyCleaningUp } from 'vapc/rules';\n" : ''}
export default defineConfig({
  // The oldest release that the policies have to run on.
  kubernetes: '${kubernetes}',
${hasDefaults ? DEFAULTS : ''}  // Each environment is emitted as a kustomize overlay:
  // environments: { staging: { actions: ['Warn', 'Audit'] }, production: {} },
});
`;

/** Writes each file of a small working project that is not there yet. If one cannot be written, none is left. */
export function startProject(config: Config): Started {
  const started: Started = { created: [], kept: [] };
  try {
    for (const [file, text] of starterFiles(config)) {
      if (lstatSync(file, { throwIfNoEntry: false })) {
        started.kept.push(file);
        continue;
      }
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, '', { flag: 'wx' });
      started.created.push(file);
      writeFileSync(file, text);
    }
  } catch (error) {
    for (const file of started.created) rmSync(file, { force: true });
    throw fileFailure(error, 'write', config.root);
  }
  return started;
}

function starterFiles({
  root,
  file: configFile,
  policies,
  fixtures,
  kubernetes = OLDEST_KUBERNETES,
}: Config): [string, string][] {
  const json = (value: object): string => `${JSON.stringify(value, undefined, 2)}\n`;
  const from = (directory: string, path: string): string => relative(directory, path).replaceAll('\\', '/');
  const folder = join(fixtures, 'trusted-images');
  const schema = from(folder, join(root, 'node_modules/vapc/docs/fixture.schema.json'));
  const example: [string, string][] = [
    [join(policies, 'trusted-images.ts'), configFile === undefined ? POLICY : POLICY_WITHOUT_DEFAULTS],
    [join(folder, 'images.yaml'), `# yaml-language-server: $schema=${schema}\n${FIXTURES}`],
  ];
  // The example's fixtures would not fit a policy that someone has changed, nor belong among real policies.
  const hasPolicies = existsSync(policies) && listFiles(policies, { extensions: ['.ts'] }).length > 0;
  return [
    ...example.filter(([file]) => !hasPolicies || existsSync(file)),
    // Defaults would change what the policies that are there already do.
    [join(root, CONFIG_FILE), configText(kubernetes, !hasPolicies)],
    [join(root, 'package.json'), json(packageJson(root))],
    [
      join(root, 'tsconfig.json'),
      json({ compilerOptions: COMPILER_OPTIONS, include: [from(root, policies) || '.', CONFIG_FILE] }),
    ],
    [join(root, '.gitignore'), 'node_modules/\n'],
  ];
}

const COMPILER_OPTIONS = {
  target: 'es2023',
  module: 'preserve',
  types: ['node'],
  strict: true,
  noUncheckedIndexedAccess: true,
  allowImportingTsExtensions: true,
  skipLibCheck: true,
  noEmit: true,
};

/** It depends on the running copy, wherever that came from: the name alone could fetch some other package. */
function packageJson(root: string): object {
  const name =
    basename(root)
      .toLowerCase()
      .replace(/[^a-z0-9-]+/g, '-')
      .replace(/^-+|-+$/g, '') || 'policies';
  const installed = installedPath().replace(/[\\/]$/, '');
  const source = installed === join(root, 'node_modules', 'vapc') ? `^${installedVersion()}` : `file:${installed}`;
  return {
    name,
    private: true,
    type: 'module',
    scripts: { build: 'vapc build', test: 'vapc test', check: 'vapc build --check' },
    devDependencies: { vapc: source },
  };
}
