// A project like that of a platform team: 19 policies on the kinds of a dozen operators, with generated types.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { outputOf, vapc } from './timing.js';

const KINDS = 'Backup Bucket Cache Certificate Database Gateway Issuer Monitor Pipeline Queue Route Stream'.split(' ');
const POLICIES = 19;
const GROUP = 'bench.example.com';

export const TYPES_FILE = 'policies/crds.gen.ts';

/** Every third policy has invariants. */
export const [WITH_INVARIANTS, WITHOUT_INVARIANTS] = [9, 10].map((n) => `policies/${nameOf(n)}.ts`);

export function writeCrdProject(directory) {
  const write = (path, content) => {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), typeof content === 'string' ? content : JSON.stringify(content));
  };
  mkdirSync(directory, { recursive: true });
  outputOf(vapc('init'), { cwd: directory });
  KINDS.forEach((kind, index) => write(`crds/${kind}.json`, crdOf(kind, [3, 7, 12][index % 3])));
  outputOf(vapc('types', 'crds', '--out', TYPES_FILE), { cwd: directory });
  // The starter's policy is the first.
  for (let n = 1; n < POLICIES; n++) {
    write(`policies/${nameOf(n)}.ts`, policyOf(n));
    write(`fixtures/${nameOf(n)}/cases.json`, fixturesOf(n));
  }
  return directory;
}

function kindOf(n) {
  return KINDS[n % KINDS.length];
}

function nameOf(n) {
  return `${kindOf(n).toLowerCase()}-${n}`;
}

function crdOf(kind, sections) {
  const prose = (name) => `The ${name} of this ${kind}.\nIt is read when the ${kind} is reconciled.`;
  const object = (properties, required) => ({
    type: 'object',
    required,
    properties: Object.fromEntries(
      Object.entries(properties).map(([name, schema]) => [name, { description: prose(name), ...schema }]),
    ),
  });
  const [string, integer, boolean] = ['string', 'integer', 'boolean'].map((type) => ({ type }));
  const list = (items) => ({ type: 'array', items });
  const labels = { type: 'object', additionalProperties: string };
  const reference = object({ name: string, namespace: string, key: string, optional: boolean }, ['name']);
  const requirement = object(
    { key: string, operator: { ...string, enum: ['In', 'NotIn', 'Exists'] }, values: list(string) },
    ['key', 'operator'],
  );
  const selector = object({ matchLabels: labels, matchExpressions: list(requirement) });
  const section = object({
    enabled: boolean,
    interval: { ...string, pattern: '^[0-9]+[smh]$' },
    selector,
    tls: object({ ca: reference, certificate: reference, serverName: string }),
    targets: list(object({ host: string, port: { ...integer, minimum: 1, maximum: 65535 }, labels }, ['host'])),
  });
  const spec = object(
    {
      replicas: integer,
      tier: { ...string, enum: ['test', 'production'] },
      image: string,
      ...Object.fromEntries(Array.from({ length: sections }, (_, i) => [`section${i}`, section])),
    },
    ['replicas', 'tier'],
  );
  const plural = `${kind.toLowerCase()}s`;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${GROUP}` },
    spec: {
      group: GROUP,
      names: { kind, plural },
      scope: 'Namespaced',
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: object({ spec }, ['spec']) } }],
    },
  };
}

/** The second policy on a kind reads another section, so that neither denies the other's fixtures for a new reason. */
const sectionOf = (n) => `section${Math.floor(n / KINDS.length)}`;

function policyOf(n) {
  const invariants = `
  invariants: {
    noSingleReplica: { denies: ({ object }) => object.spec.tier === 'production' && object.spec.replicas === 1 },
    noOutsideHost: {
      denies: ({ object }) => (object.spec.${sectionOf(n)}?.targets ?? []).some(({ host }) => host.endsWith('.org')),
    },
  },`;
  return `import { policy } from 'vapc';
import { ${kindOf(n)} } from './crds.gen.js';

export default policy({
  name: '${nameOf(n)}',
  resources: [${kindOf(n)}],
  rules: {
    replicated: {
      check: ({ object }) => object.spec.tier !== 'production' || object.spec.replicas >= 2,
      message: 'production needs two replicas',
    },
    insideHosts: {
      check: ({ object }) => (object.spec.${sectionOf(n)}?.targets ?? []).every(({ host }) => host.endsWith('.example.com')),
      message: 'targets must be in example.com',
    },
  },${n % 3 === 0 ? invariants : ''}
});
`;
}

function fixturesOf(n) {
  const fixture = (name, spec, deny) => ({
    name,
    object: {
      apiVersion: `${GROUP}/v1`,
      kind: kindOf(n),
      metadata: { name: 'a', namespace: 'shop' },
      spec: { tier: 'production', replicas: 2, ...spec },
    },
    ...(deny ? { deny } : { expect: 'allow' }),
  });
  const targets = (...hosts) => ({ [sectionOf(n)]: { targets: hosts.map((host) => ({ host })) } });
  return {
    fixtures: [
      fixture('two replicas', {}),
      fixture('one replica in a test', { tier: 'test', replicas: 1 }),
      fixture('one replica in production', { replicas: 1 }, 'replicated'),
      fixture('hosts inside', targets('a.example.com', 'b.example.com')),
      fixture('a host outside', targets('a.example.com', 'example.org'), 'insideHosts'),
    ],
  };
}
