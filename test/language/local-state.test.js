import test from 'ava';
import fc from 'fast-check';
import * as vapc from 'vapc';
import { Pod } from 'vapc/k8s';
import { RULES } from './imperative-drafts.js';
import { narrowInputs } from './loose-programs.js';
import { compareStateful } from './stateful-programs.js';
import { bothWays, compiled, evaluatorOf, SPEC } from './support.js';

const functionFrom = (source) =>
  new Function(...Object.keys(vapc), `let outer = 0; const OUTER = []; return (s) => ${source};`)(
    ...Object.values(vapc),
  );

test('generated functions with variables and loops mean in CEL what they mean in JavaScript', (t) => {
  const { pairs, differences } = compareStateful({ seed: 20_243, programs: 90, inputs: 15 });
  t.deepEqual(differences, []);
  t.true(pairs > 600);
});

test('so do those that destructure, and that assign to elements', (t) => {
  const { pairs, differences } = compareStateful({ seed: 7, programs: 40, inputs: 15, variables: ['pair', 'slots'] });
  t.deepEqual(differences, []);
  t.true(pairs > 150);
});

const some = (fields, required = []) => fc.record(fields, { requiredKeys: required });
const few = (items) => fc.array(items, { maxLength: 3, size: 'max' });
const oneOf = (...values) => fc.constantFrom(...values);
const volumeName = oneOf('data', 'logs');
const amounts = some({ cpu: oneOf('700m', '200m', '100m'), memory: oneOf('512Mi', '1Gi') });
const container = some(
  {
    name: oneOf('app', 'proxy', 'istio-proxy'),
    image: oneOf('ghcr.io/acme/web:1', 'ghcr.io/acme/web:latest', 'nginx', 'host:5000/a@sha256:0', 'quay.io/b:2'),
    imagePullPolicy: oneOf('Always', 'Never'),
    restartPolicy: oneOf('Always'),
    args: few(oneOf('--insecure', '--port')),
    resources: some({ requests: amounts, limits: amounts }),
    env: few(some({ name: oneOf('DEBUG', 'LOG_LEVEL', 'A'), value: oneOf('debug', 'info') }, ['name'])),
    ports: few(
      some({ containerPort: oneOf(80, 443, 9090), hostPort: oneOf(80, 81), protocol: oneOf('TCP', 'UDP') }, [
        'containerPort',
        'protocol',
      ]),
    ),
    volumeMounts: few(
      some({ name: volumeName, mountPath: oneOf('/a', '/b'), readOnly: fc.boolean() }, ['name', 'mountPath']),
    ),
    securityContext: some({
      privileged: fc.boolean(),
      runAsNonRoot: fc.boolean(),
      capabilities: some({ add: few(oneOf('CHOWN', 'SYS_ADMIN')) }),
    }),
    livenessProbe: fc.constant({}),
    readinessProbe: fc.constant({}),
  },
  ['name', 'resources', 'imagePullPolicy'],
);
const PODS = fc.sample(
  fc.record({
    metadata: some({
      labels: some({ team: oneOf('a'), app: oneOf('b'), env: oneOf('prod', 'staging', '') }),
      annotations: some({ note: oneOf('short', 'a much longer note than that') }),
    }),
    spec: some(
      {
        containers: fc.array(container, { minLength: 1, maxLength: 4, size: 'max' }),
        initContainers: fc.array(container, { maxLength: 4, size: 'max' }),
        volumes: few(some({ name: volumeName, hostPath: fc.constant({ path: '/' }) }, ['name'])),
        securityContext: some({ runAsNonRoot: fc.boolean() }),
        hostNetwork: fc.boolean(),
      },
      ['containers', 'securityContext'],
    ),
  }),
  { seed: 7, numRuns: 400 },
);

/** It compares each element with the first, which takes positions. */
const FIRST_RELEASE = { samePullPolicy: '1.33' };

for (const [name, rule] of Object.entries(RULES)) {
  test(`first draft: ${name}`, (t) => {
    const rules = { rule: { check: ({ object }) => rule(object) } };
    const policy = compiled({ resources: [Pod], rules }, FIRST_RELEASE[name]);
    const evaluate = evaluatorOf(policy, policy.rules[0], (pod) => pod);
    const verdicts = PODS.map((pod) => Boolean(rule(pod)));
    t.deepEqual(
      PODS.map((pod) => evaluate(pod)),
      verdicts,
    );
    t.true(verdicts.includes(true) && verdicts.includes(false));
  });
}

const sumIs = (tags, name) =>
  bothWays(
    (s) =>
      s.tags.reduce((sum, tag) => sum.add(vapc.quantity(tag)), vapc.quantity('0')).compareTo(vapc.quantity(s.name)) ===
      0,
  ).inCel({ ...SPEC, tags, name });

test('a sum of quantities is exact', (t) => {
  t.true(sumIs(['700m', '200m', '100m'], '1'));
  t.false(sumIs(['700m', '200m', '101m'], '1'));
  t.true(sumIs(['1.5Gi', '512Mi', '-1Gi', '0.001'], '1073741824001m'));
  t.true(sumIs(['1099511627775999m', '1m'], '1Ti'));
  t.true(sumIs([], '0'));
});

test('a sum of quantities is exact for any thousandths up to 1Ti', (t) => {
  const { inCel } = bothWays(
    (s) =>
      s.tags.reduce((sum, tag) => sum.add(vapc.quantity(tag)), vapc.quantity('0')).compareTo(vapc.quantity(s.name)) ===
      0,
  );
  const thousandths = fc.bigInt({ min: -1000n * 2n ** 40n, max: 1000n * 2n ** 40n });
  for (const parts of fc.sample(few(thousandths), { seed: 1, numRuns: 500 })) {
    const tags = parts.map((n, i) => (i % 2 === 0 ? `${n}m` : `${n}000000n`));
    t.true(inCel({ ...SPEC, tags, name: `${parts.reduce((a, b) => a + b, 0n)}m` }), tags.join());
  }
});

test('a sum of quantities is an error beyond its range and precision', (t) => {
  t.is(sumIs(['500u', '500u'], '1m'), 'throws');
  t.is(sumIs(['1Ei'], '1Ei'), 'throws');
  t.is(sumIs(['5P', '5P'], '10P'), 'throws');
});

/** What is refused, with which id, a piece of its help, and the code that follows that help. */
const REFUSALS = [
  [
    '{ outer += s.count; return outer > 1; }',
    'mutation',
    'let own = outer',
    '{ let own = outer; own += s.count; return own > 1; }',
  ],
  [
    "{ OUTER.push(s.name); return OUTER.includes('a'); }",
    'mutation',
    'const copy = [...xs]',
    "{ const copy = [...OUTER]; copy.push(s.name); return copy.includes('a'); }",
  ],
  [
    "{ const tags = s.tags; tags.push('a'); return tags.length > 1; }",
    'mutation',
    'const copy = [...xs]',
    "{ const copy = [...s.tags]; copy.push('a'); return copy.length > 1; }",
  ],
  [
    "{ s.labels.a = 'b'; return s.labels[s.name] === 'b'; }",
    'mutation',
    '{ ...labels }',
    "{ const copy = { ...s.labels }; copy.a = 'b'; return copy[s.name] === 'b'; }",
  ],
  [
    '{ delete s.labels.a; return s.name in s.labels; }',
    'mutation',
    '{ ...labels }',
    '{ const copy = { ...s.labels }; delete copy.a; return s.name in copy; }',
  ],
  [
    '{ const a = []; const b = a; a.push(s.name); return b.length > 0; }',
    'mutation',
    '[...a]',
    '{ const a = []; const b = [...a]; a.push(s.name); return b.length > 0; }',
  ],
  [
    "{ const a = [...s.tags]; for (const x of a) if (x === 'a') a.push('b'); return a.length > 2; }",
    'mutation',
    '[...a]',
    "{ const a = [...s.tags]; for (const x of [...a]) if (x === 'a') a.push('b'); return a.length > 2; }",
  ],
  [
    '{ let n = 0; s.tags.findIndex(() => n++ < 0); return n > 1; }',
    'mutation',
    'forEach',
    '{ let n = 0; s.tags.forEach(() => n++); return n > 1; }',
  ],
  [
    '{ let n = 1; for (const x of s.sizes) n *= x; return n === 0; }',
    'no-fold',
    'gather with `push`',
    '{ const all = []; for (const x of s.sizes) all.push(x); return all.includes(0); }',
  ],
  [
    '{ let n = s.count; while (n > 1) n /= 2; return n === 1; }',
    'no-fold',
    'i < xs.length',
    '{ let n = 0; for (let i = 0; i < s.tags.length; i++) { if (s.tags[i] === s.name) n++; } return n === 1; }',
  ],
  [
    '{ const seen = new Set(); for (const v of Object.values(s.labels)) { if (seen.has(v)) return false; seen.add(v); } return true; }',
    'no-fold',
    'new Set(values).size',
    '{ const values = []; for (const v of Object.values(s.labels)) values.push(v); if (new Set(values).size < values.length) return false; return true; }',
  ],
  [
    '{ let n = 0; for (const x of s.sizes) { n += x; if (n > 3) return false; } return true; }',
    'kubernetes-version',
    'test after the loop',
    '{ let n = 0; for (const x of s.sizes) n += x; return n <= 3; }',
  ],
  [
    "{ const a = s.name.split('/'); a[2] = 'a'; return a.includes('b'); }",
    'unsupported',
    'if (array.length > 2)',
    "{ const a = s.name.split('/'); if (a.length > 2) a[2] = 'a'; return a.includes('b'); }",
  ],
  [
    "{ const a = [...s.tags]; a[s.count] = 'a'; return a.includes('b'); }",
    'unsupported',
    '`map`',
    "s.tags.map((tag) => (tag === s.tags[0] ? 'a' : tag)).includes('b')",
  ],
  [
    '{ const groups = {}; for (const p of s.ports) (groups[p.number] ??= []).push(p); return groups[1]?.length === 2; }',
    'mutation',
    'xs.filter',
    's.ports.filter((p) => p.number === 1).length === 2',
  ],
  ['[...s.sizes].sort()[0] > 1', 'conversion', '(a, b) => a - b', '[...s.sizes].sort((a, b) => a - b)[0] > 1'],
  [
    '[...s.tags].sort().join() === [...(s.extras ?? [])].sort().join()',
    'kubernetes-version',
    '`every` and `includes`',
    's.tags.every((tag) => s.extras?.includes(tag))',
  ],
  [
    "s.sizes.reduce((sum, n) => sum.add(n), quantity('0')).asInteger() > 4",
    'unsupported',
    "isGreaterThan(quantity('4'))",
    "s.sizes.reduce((sum, n) => sum.add(n), quantity('0')).isGreaterThan(quantity('4'))",
  ],
];

const INPUTS = narrowInputs(5, 60, ['a', 'b', '']);

for (const [refused, id, help, advised] of REFUSALS) {
  test(`refused, with advice that works: ${refused}`, (t) => {
    const [diagnostic] = t.throws(() => bothWays(functionFrom(refused))).diagnostics;
    t.is(diagnostic.id, id);
    t.true(diagnostic.help.includes(help), diagnostic.help);
    const { inCel, inJavaScript } = bothWays(functionFrom(advised));
    t.deepEqual(INPUTS.map(inCel), INPUTS.map(inJavaScript));
  });
}
