import test from 'ava';
import { join } from 'node:path';
import { renderReport } from '#base';

const rule = { file: join(process.cwd(), 'policies/pods.ts'), line: 9, column: 5, endColumn: 12 };
const fixture = { file: 'fixtures/pods/my images.yaml', line: 3 };
const failure = {
  id: 'fixture',
  severity: 'error',
  message: 'expected allow\nbut it was denied',
  span: fixture,
  notes: [{ message: 'this rule failed', span: rule }],
  help: 'mend one of them',
};
const warning = { id: 'exception-expiring', severity: 'warning', message: 'it ends today', span: rule };
const report = {
  command: 'test',
  diagnostics: [warning],
  cases: [
    { suite: 'pods', name: 'trusted', status: 'passed', span: { ...fixture, line: 1 } },
    { suite: 'nodes', name: 'mirror', status: 'skipped', reason: 'it cannot be sent' },
    { suite: 'pods', name: 'untrusted', status: 'failed', span: fixture, diagnostics: [failure] },
  ],
};
const withMessage = (message, file = 'a.ts') => ({
  command: 'lint',
  diagnostics: [{ id: 'x', severity: 'error', message, span: { file, line: 1 } }],
});

test('JSON has the counts, and paths from the working directory', (t) => {
  const { ok, summary, diagnostics, cases, more } = JSON.parse(
    renderReport('json', { ...report, details: { more: 1 } }),
  );
  t.deepEqual({ ok, summary, more }, { ok: false, summary: { passed: 1, failed: 1, skipped: 1 }, more: 1 });
  t.like(diagnostics, [{ id: 'exception-expiring', file: 'policies/pods.ts', line: 9, column: 5 }]);
  t.like(cases[2].diagnostics[0], {
    line: 3,
    notes: [{ file: 'policies/pods.ts', line: 9 }],
    help: 'mend one of them',
  });
});

test('warnings and skipped cases are no failure', (t) => {
  t.true(JSON.parse(renderReport('json', { ...report, cases: report.cases.slice(0, 2) })).ok);
});

test('JUnit groups the cases by policy', (t) => {
  t.is(
    renderReport('junit', report),
    `<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="vapc test" tests="4" failures="1" errors="0" skipped="1">
  <testsuite name="pods" tests="2" failures="1" errors="0" skipped="0">
    <testcase name="trusted" classname="pods" file="fixtures/pods/my images.yaml" line="1"/>
    <testcase name="untrusted" classname="pods" file="fixtures/pods/my images.yaml" line="3">
      <failure message="expected allow" type="fixture">fixtures/pods/my images.yaml:3 error[fixture]: expected allow
    but it was denied
  policies/pods.ts:9:5 this rule failed
  help: mend one of them</failure>
    </testcase>
  </testsuite>
  <testsuite name="nodes" tests="1" failures="0" errors="0" skipped="1">
    <testcase name="mirror" classname="nodes">
      <skipped message="it cannot be sent"/>
    </testcase>
  </testsuite>
  <testsuite name="vapc test" tests="1" failures="0" errors="0" skipped="0">
    <testcase name="exception-expiring: it ends today" classname="vapc test" file="policies/pods.ts" line="9">
      <system-out>policies/pods.ts:9:5 warning[exception-expiring]: it ends today</system-out>
    </testcase>
  </testsuite>
</testsuites>
`,
  );
});

test('a JUnit report always has a case, and an error outside the cases fails one', (t) => {
  t.regex(renderReport('junit', { command: 'lint', diagnostics: [] }), /tests="1" failures="0"/);
  t.regex(renderReport('junit', withMessage('broken')), /tests="1" failures="1"/);
});

test('markup and what XML cannot hold stay text in JUnit', (t) => {
  const name = '"/><a b="]]>&\n\0\ud800\uffff😀';
  const xml = renderReport('junit', {
    command: 'test',
    diagnostics: [],
    cases: [{ suite: 's', name, status: 'passed' }],
  });
  t.true(xml.includes('name="&quot;/&gt;&lt;a b=&quot;]]&gt;&amp;&#10;\\u0000\\ud800\\uffff😀"'));
});

test('SARIF points at the fixture and at the rule', (t) => {
  const [run] = JSON.parse(renderReport('sarif', report)).runs;
  const result = run.results[1];
  t.is(run.tool.driver.rules[result.ruleIndex].id, 'fixture');
  t.deepEqual(result.locations[0].physicalLocation, {
    artifactLocation: { uri: 'fixtures/pods/my%20images.yaml' },
    region: { startLine: 3 },
  });
  t.like(result.relatedLocations[0].physicalLocation, {
    artifactLocation: { uri: 'policies/pods.ts' },
    region: { startLine: 9, startColumn: 5, endColumn: 12 },
  });
});

test('in SARIF, an error with no place marks the run as failed', (t) => {
  const diagnostics = [{ id: 'cluster', severity: 'error', message: 'cannot reach it' }];
  t.like(JSON.parse(renderReport('sarif', { command: 'status', diagnostics })).runs[0], {
    results: [],
    invocations: [
      { executionSuccessful: false, toolExecutionNotifications: [{ message: { text: 'cannot reach it' } }] },
    ],
  });
});

test('links and placeholders stay text in SARIF', (t) => {
  const [{ message }] = JSON.parse(renderReport('sarif', withMessage('[see](https://example.com) {0}'))).runs[0]
    .results;
  t.is(message.text, '\\[see\\](https://example.com) {{0}}');
});

test.serial('GitHub marks the fixture and the rule, from the root of the repository', (t) => {
  const before = process.env.GITHUB_WORKSPACE;
  t.teardown(() => (process.env.GITHUB_WORKSPACE = before ?? ''));
  process.env.GITHUB_WORKSPACE = process.cwd();
  const text = 'expected allow%0Abut it was denied%0Apolicies/pods.ts:9 this rule failed%0Ahelp: mend one of them';
  t.deepEqual(renderReport('github', report).split('\n'), [
    '::warning file=policies/pods.ts,line=9,col=5,endColumn=12,title=vapc exception-expiring::it ends today',
    `::error file=fixtures/pods/my images.yaml,line=3,title=vapc fixture::${text}`,
    `::notice file=policies/pods.ts,line=9,col=5,endColumn=12,title=vapc fixture::${text}`,
    '1 passed, 1 failed, 1 skipped',
    '',
  ]);
  process.env.GITHUB_WORKSPACE = join(process.cwd(), 'policies');
  t.regex(renderReport('github', report), /^::warning file=pods\.ts,/);
});

test("a user's text cannot start another workflow command", (t) => {
  t.is(
    renderReport('github', withMessage('100%\r\n::stop-commands::x', 'a,line=2::b.ts')),
    '::error file=a%2Cline=2%3A%3Ab.ts,line=1,title=vapc x::100%25\\x0d%0A::stop-commands::x\n',
  );
});

test('a failed case with no diagnostic shows in every format', (t) => {
  const bare = {
    command: 'test',
    diagnostics: [],
    cases: [{ suite: 'p', name: 'n', status: 'failed', span: fixture }],
  };
  for (const format of ['json', 'junit', 'sarif', 'github']) t.regex(renderReport(format, bare), /p: n failed/);
});
