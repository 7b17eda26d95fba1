import { readFileSync } from 'node:fs';
import { builtinShapeNamed } from '#k8s/schema';
import { FUNCTION_TABLE, MACRO_TABLE, reflected } from '#cel';
import {
  agree,
  COST_LIMIT,
  KNOWN_DIFFERENCES,
  loadCelJs,
  PATCH_LITERALS,
  WatchedEvaluation,
} from '#analysis/second-opinion';
import { BOTH_SIDES, policyModule, runChecks, SAFE_MODE, suite } from '../checks/support.js';
import { makeProject, vapc } from '../support/project.js';
import { programOf, rowsOf } from './support/evaluate.js';
import test from 'ava';

const celJs = await loadCelJs();

/** `agrees`, the id of a known difference, or `disagrees`. */
function opinionOn(text) {
  const watched = new WatchedEvaluation(programOf(text, { kubernetes: '1.37' }));
  const activation = { object: reflected({ kind: 'Pod' }, builtinShapeNamed('Pod')) };
  watched.program.evaluate(activation, watched.observe);
  const theirs = celJs.evaluate(watched.program.text, activation);
  return agree(watched.result, theirs) ? 'agrees' : (watched.explain(theirs)?.id ?? 'disagrees');
}

// A row that starts to fail shows that cel-js has mended the difference, which should then leave the list.
const DIFFERENCES = rowsOf(String.raw`
  [?optional.none()].size() => optional-literals
  {?'a': optional.none()}.size() => optional-literals
  ${"{'a-b': 1}.`a-b`"} => rare-spellings
  .25 => rare-spellings
  r'\' => rare-spellings
  false == true < false => chained-comparisons
  '%d'.format([1]) => string-formatting
  type(ip('::1')) == net.IP => type-names
  'straße'.upperAscii() => non-ascii-text
  '🐳x'.indexOf('x') => non-ascii-text
  'banana'.indexOf('a', 6) => search-outside-the-text
  dyn(9007199254740993) == 9007199254740992.0 => extreme-numbers
  int('' + '') => number-spellings
  string(1000000.0) => number-spellings
  size(b'é') => bytes-and-uints
  {'constructor': 1}.size() => map-keys
  string(timestamp('2024-03-01T01:00:00+01:00')) => times
  timestamp(0).getHours('-08:00') => times
  has(dyn([1]).x) => wrong-kind-of-operand
  object == 'x' => go-values
  type([1.5].filter(d, d > 2.0).sum()) == double => empty-sum
  quantity('2') == quantity('1').add(1) => server-faults`);

test('each known difference is real, and is recognised', (t) => {
  for (const [text, id] of DIFFERENCES) t.is(opinionOn(text), id, text);
  t.deepEqual(
    [...new Set([COST_LIMIT.id, PATCH_LITERALS.id, ...DIFFERENCES.map(([, id]) => id)])],
    KNOWN_DIFFERENCES.map(({ id }) => id),
  );
});

test('the docs list each known difference', (t) => {
  const docs = readFileSync('docs/checks.md', 'utf8');
  for (const { id } of KNOWN_DIFFERENCES) t.true(docs.includes(`| \`${id}\``), id);
});

const ORDINARY = String.raw`
  quantity('1Gi').add(1).isGreaterThan(quantity('1G')) && sign(quantity('1')) == 1 && quantity('2k').asInteger() == 2000
  url('https://a.example:8443/?x=1').getQuery()['x'] == ['1'] && !isURL('a b')
  cidr('10.0.0.0/8').containsIP('10.1.2.3') && string(cidr('10.1.0.0/8').masked().ip()) == '10.0.0.0' && ip.isCanonical('::1')
  semver('v1.2', true).isLessThan(semver('1.3.0')) && !format.dns1123Label().validate('web').hasValue()
  'Web-1'.lowerAscii().matches('(?i)^WEB-\\d\\z') && 'a1b22'.findAll('[0-9]+') == ['1', '22'] && 'aa'.replace('a', '$&', 1) == '$&a'
  'a,b'.split(',').indexOf('b') == 1 && 'abc'.indexOf('c') == 2 && int('12') == 12 && string(1.5) == '1.5'
  [3, 1].max() + [1, 2].sum() == 6 && sets.equivalent([1, 1], [1]) && [1].first().orValue(0) == 1
  {'a': 1}.transformMap(k, v, v + 1).all(k, v, v == 2) && [5, 6].transformList(i, v, i > 0, v) == [6]
  [[2], [1, 2]].flatten().distinct().sort().reverse().slice(0, 1) == [2] && lists.range(2).sortBy(n, -n) == [1, 0]
  optional.of(1).optMap(n, n + 1).value() == 2 && has([{'a': 1}][0].a) && !has(dyn(object).nope)
  timestamp('2024-07-01T12:00:00Z').getHours('Europe/Paris') == 14 && string(duration('1m')) == '60s'`
  .trim()
  .split(/\n */);

test("cel-js has Kubernetes' functions, and no known difference would excuse their ordinary use", (t) => {
  for (const text of ORDINARY) {
    t.is(celJs.evaluate(text, { object: {} }).value, true, text);
    const watched = new WatchedEvaluation(programOf(text, { kubernetes: '1.37' }));
    watched.program.evaluate({ object: {} }, watched.observe);
    t.is(watched.explain({ value: false }), undefined, text);
  }
});

test('every function and macro is registered with cel-js, or is known to be absent', (t) => {
  const registered = new Set(celJs.environment.getDefinitions().functions.map(({ name }) => name));
  const names = [...FUNCTION_TABLE.map(({ name }) => name), ...Object.keys(MACRO_TABLE)];
  const absent = names.filter((name) => /^[a-z][\w.]*$/.test(name) && !registered.has(name.replace(/^.*\./, '')));
  t.deepEqual([...new Set(absent)].sort(), ['format', 'jsonpatch.escapeKey', 'strings.quote']);
});

const counts = ({ secondOpinion: { agreed, leftOut, disagreed, ranNoCel } }) => [agreed, leftOut, disagreed, ranNoCel];
const rawRule = (text) => policyModule(`  rules: { safe: { check: ({ object }) => cel<boolean>\`${text}\` } },`);

test('each fixture is counted once, and the authorizer and variables are evaluated too', async (t) => {
  const module = policyModule(`  rules: { safe: { check: ({ object, authorizer }) =>
    object.data?.['mode']?.toUpperCase() === 'SAFE' || object.data?.['mode']?.toUpperCase() === 'SS' ||
    authorizer.requestResource.check('escalate').allowed() } },`);
  const result = await runChecks(
    t,
    module,
    suite(
      ...BOTH_SIDES,
      'name: trusted, set: { data.mode: wild }, can: [{ verb: escalate, resource: configmaps }], expect: allow',
      'name: german, set: { data.mode: ß }, deny: safe',
      'name: deletion, operation: DELETE, expect: not-matched',
    ),
  );
  t.deepEqual(counts(result), [3, 1, 0, 1]);
  t.deepEqual(result.secondOpinion.knownDifferences, { 'non-ascii-text': 1 });
  t.false(result.ids.includes('second-opinion'));
});

test('cel-js is not asked about an expression that passes the cost limit', async (t) => {
  const check = "authorizer.path('/').check('get').allowed()";
  const result = await runChecks(t, rawRule([check, check, check].join(' || ')), suite('name: costly, expect: error'));
  t.deepEqual(result.secondOpinion.knownDifferences, { 'cost-limit': 1 });
});

test.serial("a mistake in vapc's evaluator is a warning that points to verify", async (t) => {
  const { overload } = FUNCTION_TABLE.find(({ name }) => name === 'lowerAscii');
  const { run } = overload;
  t.teardown(() => (overload.run = run));
  overload.run = (text) => text;
  const fixtures = suite(BOTH_SIDES[0], 'name: loud, set: { data.mode: SAFE }, deny: safe');
  const result = await runChecks(t, rawRule("object.data.mode.lowerAscii() == 'safe'"), fixtures);
  t.deepEqual(counts(result), [1, 0, 1, 0]);
  t.is(result.found.find(({ id }) => id === 'second-opinion').severity, 'warning');
  t.regex(result.text, /in "loud", cel-js disagrees[^]*vapc gives false[^]*cel-js gives true[^]*vapc verify/);
});

test('the config turns it off', async (t) => {
  const config = { 'vapc.config.ts': 'export default { secondOpinion: false };' };
  t.is((await runChecks(t, policyModule(SAFE_MODE), suite(...BOTH_SIDES), config)).secondOpinion, undefined);
});

test('the summary and the JSON give the counts, also from the cache', async (t) => {
  const cwd = makeProject(t, {
    'policies/maps.ts': policyModule(SAFE_MODE),
    'fixtures/maps/a.yaml': suite(...BOTH_SIDES),
  });
  t.regex(
    (await vapc(['test'], { cwd })).stdout,
    /2 fixtures passed; cel-js agreed on 2, 0 left out as known differences;/,
  );
  const { secondOpinion } = JSON.parse((await vapc(['test', '--output', 'json'], { cwd })).stdout);
  t.like(secondOpinion, { evaluator: 'cel-js', agreed: 2, leftOut: 0, disagreed: 0 });
});
