import test from 'ava';
import { coverageOf, coveragePage, coverageTable, lcovOf, SourceText, talliesOf } from '#analysis/checks';
import { load, policyModule, suite } from './support.js';

const MODULE = policyModule(`  rules: {
    placed: {
      check: ({ object }) =>
        object.metadata.namespace === 'shop' ||
        object.metadata.name.startsWith('<b>'),
    },
  },`);

async function measure(t) {
  const fixtures = suite(
    'name: in the shop, expect: allow',
    `name: "<script>alert('&')</script>", set: { metadata.namespace: lab }, deny: placed`,
  );
  const { root, policy, read } = await load(t, MODULE, fixtures);
  return { coverage: [coverageOf(policy, read().fixtures)], local: (text) => text.replaceAll(`${root}/`, '') };
}

test('a condition is covered once it has been both true and false', async (t) => {
  const { coverage, local } = await measure(t);
  t.deepEqual(talliesOf(coverage), {
    rules: { covered: 1, total: 1 },
    steps: { covered: 0, total: 0 },
    conditions: { covered: 1, total: 2 },
  });
  t.is(
    local(coverageTable(coverage, new SourceText(), (_, text) => text)),
    `policy  rules       conditions
maps    1/1 (100%)  1/2 (50%)
all     1/1 (100%)  1/2 (50%)

policies/maps.ts:10:9 never true in maps, placed: object.metadata.name.startsWith('<b>')`,
  );
});

test('lcov has a function for each rule and two branches for each condition, on its TypeScript line', async (t) => {
  const { coverage, local } = await measure(t);
  t.is(
    local(lcovOf(coverage)),
    `TN:
SF:policies/maps.ts
FN:8,maps/rule/placed
FNDA:2,maps/rule/placed
FNF:1
FNH:1
BRDA:9,0,0,1
BRDA:9,0,1,1
BRDA:10,1,0,0
BRDA:10,1,1,1
BRF:4
BRH:3
DA:8,2
DA:9,2
DA:10,1
LF:3
LH:3
end_of_record
`,
  );
});

test('the page shows source, CEL, cost and fixtures, loads nothing, and keeps text as text', async (t) => {
  const { coverage, local } = await measure(t);
  const page = local(coveragePage(coverage, new SourceText()));
  t.true(page.includes('<mark>object.metadata.name.startsWith(&#39;&#60;b&#62;&#39;)</mark>'));
  t.regex(page, /<h4>CEL<\/h4><pre>[^<]* == &#39;shop&#39; \|\|/);
  t.regex(page, /cost at most \d+ on these fixtures/);
  t.true(page.includes('<li>in the shop: <b>passes</b> <small>fixtures/maps/a.yaml:3</small></li>'));
  t.notRegex(page, /<script|<link|src=|href="[^#]/);
});
