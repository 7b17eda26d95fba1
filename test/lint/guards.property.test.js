/** The guard analysis against the evaluator: a finding must mean that some object fails, and no finding that none does. */
import test from 'ava';
import fc from 'fast-check';
import { documentOf } from '#base';
import { admissionEnvironment, CelError, compile } from '#cel';
import { policySetOf } from '#analysis/project';
import { lintPolicySet } from '#analysis/lint';
import { crd, manifests, rule } from './support.js';

const flag = { type: 'boolean' };
const part = { type: 'object', properties: { on: flag } };
const widget = crd({ properties: { a: flag, b: { ...part, nullable: true }, list: { type: 'array', items: part } } });

const parts = [{}, { on: true }, { on: false }];
const specs = [undefined, true, false].flatMap((a) =>
  [undefined, null, ...parts].flatMap((b) =>
    [undefined, [], ...parts.map((item) => [item])].map((list) => JSON.parse(JSON.stringify({ a, b, list }))),
  ),
);

const atom = fc
  .constantFrom(
    ...['S.a', 'has(S.a)', "'a' in S", 'S.?a.orValue(false)', 'S.?a.orValue(true)', 'S.a == false', 'S.?a.hasValue()'],
    ...[
      'S.b.on',
      'has(S.b)',
      'has(S.b.on)',
      'has(S.?b.on)',
      'S.b == null',
      'S.?b.on.orValue(false)',
      'S.?b.orValue(null) != null',
    ],
    ...[
      'has(S.list)',
      'size(S.list) > 0',
      'S.?list.orValue([]) == []',
      'S.list.all(x, x.on)',
      'S.list.exists(x, has(x.on))',
    ],
    ...[
      'S.?list.orValue([]).all(x, has(x.on))',
      'S.?list.orValue([]).exists(x, x.on)',
      'S.list.filter(x, has(x.on)).all(x, x.on)',
    ],
  )
  .map((text) => text.replaceAll('S', 'object.spec'));
const { expression } = fc.letrec((tie) => ({
  expression: fc.oneof(
    { maxDepth: 3 },
    atom,
    tie('expression').map((operand) => `!(${operand})`),
    fc
      .tuple(tie('expression'), fc.constantFrom('&&', '||', '&&', '||', '=='), tie('expression'))
      .map(([a, operator, b]) => `(${a}) ${operator} (${b})`),
    fc.tuple(tie('expression'), tie('expression'), tie('expression')).map(([a, b, c]) => `(${a}) ? (${b}) : (${c})`),
  ),
}));

test('a finding is made exactly where an object can fail', (t) => {
  const environment = admissionEnvironment({ kubernetes: '1.34' });
  const seen = { true: 0, false: 0 };
  const property = fc.property(expression, (text) => {
    const check = `(${text}) == true`;
    const program = compile(check, environment);
    const fails = specs.some((spec) => program.evaluate({ object: { spec } }).value instanceof CelError);
    const documents = manifests({ on: rule('example.com:widgets', ['CREATE']), check, objects: [widget] });
    const set = policySetOf(
      [],
      documents.map((one) => documentOf(one, { file: 'p.yaml' })),
    );
    const ids = lintPolicySet(set).map(({ id }) => id);
    fc.pre(!ids.includes('has-in-branch'));
    seen[fails]++;
    return ids.includes('unguarded-field') === fails;
  });
  fc.assert(property, { seed: 1, numRuns: Number(process.env.RUNS ?? 250) });
  t.true(seen.true > 30 && seen.false > 30);
});
