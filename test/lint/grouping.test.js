import test from 'ava';
import { stringifyYamlDocuments } from '#base';
import { lint } from '#commands/lint';
import { makeProject } from '../support/project.js';
import { findings, lintText, manifests, rule } from './support.js';

const on = rule('networking.k8s.io:ingresses');
const several = (count, more = () => ({})) =>
  Array.from({ length: count }, (_, at) => ({
    name: `p${at}`,
    on,
    check: `has(object.metadata.?labels.l${at})`,
    ...more(at),
  }));

test('a cause that many policies share is one finding, with every place', async (t) => {
  const files = Object.fromEntries(
    several(4).map((one) => [`${one.name}.yaml`, stringifyYamlDocuments(manifests(one))]),
  );
  const [finding, ...others] = await lint({ paths: [makeProject(t, files)] });
  t.deepEqual(others, []);
  t.like(finding, { id: 'lockout-finalizers', policies: ['p0', 'p1', 'p2', 'p3'] });
  t.regex(finding.message, /likewise in 3 more policies/);
  t.deepEqual(
    [finding, ...finding.related].map(({ file }) => file.slice(-7)),
    Object.keys(files),
  );
});

test('an acceptance takes its own policy out of the group, and no other', (t) => {
  const annotations = {
    'vapc/accept.lockout-finalizers': 'none is set',
    'vapc/accept.lockout-orphaning': 'none is owned',
  };
  const found = findings(...several(4, (at) => (at === 0 ? { annotations } : {})));
  t.deepEqual(
    found.map(({ policies }) => policies),
    [['p1', 'p2', 'p3']],
  );
});

test('different mistakes stay apart', (t) => {
  const found = findings(...several(3, (at) => ({ check: `has(object.spec.wrong${at})` })));
  t.is(found.filter(({ id }) => id === 'unknown-field').length, 3);
});

test('v1beta1 is an error from the release that no longer serves it', (t) => {
  const text = stringifyYamlDocuments(manifests({ on })).replaceAll('admissionregistration.k8s.io/v1', '$&beta1');
  const severities = (kubernetes) => lintText(text, { kubernetes }).map(({ id, severity }) => `${severity} ${id}`);
  t.deepEqual(severities('1.34'), ['error unserved-version', 'error unserved-version']);
  t.deepEqual(severities('1.33'), ['warning unserved-version', 'warning unserved-version']);
});

test('a policy or binding that another of its name replaces is linted too', (t) => {
  const ids = (first) => findings({ on, ...first }, { on }).map(({ id }) => id);
  t.deepEqual(ids({}), []);
  t.deepEqual(ids({ check: '1 +' }), ['bad-expression']);
  t.deepEqual(ids({ check: '!has(object.spec.rulez)' }), ['unknown-field']);
  t.deepEqual(ids({ binding: { validationActions: ['Deny', 'Warn'] } }), ['bad-binding']);
  t.deepEqual(ids({ binding: { matchResources: { resourceRules: [rule('pod')] } } }), ['unknown-resource']);
});
