import test from 'ava';
import { stringifyYamlDocuments } from '#base';
import { crd, findings, lintText, manifests, rule, table } from './support.js';

const saying = (message) => ({ check: { expression: 'true', message } });
const open = crd({ properties: { values: { type: 'object', additionalProperties: true } } });
const widgets = rule('example.com:widgets');
const UNKNOWN = 'unknown-resource';

table(test, /^(cel-in|has-|crd-|no-|unknown-resource|never)/, [
  [
    'has() of an optional path as a branch',
    { check: 'request.dryRun ? true : has(object.metadata.?labels.a)' },
    'has-in-branch',
  ],
  [
    'other tests as branches',
    { check: 'request.dryRun ? has(object.metadata.labels) : !has(object.metadata.?labels.a)' },
  ],

  [
    'a sum in a message',
    saying("'no: ' + object.metadata.name"),
    'cel-in-message: `message` is plain text, so the user will see this code and not its value',
  ],
  ['a conversion in a message', saying('"at most " + string(params.max)'), 'cel-in-message'],
  ['a template in a message', saying('no: ${object.metadata.name}'), 'cel-in-message'],
  ['a Go template in a message', saying('no: {{ object.metadata.name }}'), 'cel-in-message'],
  ['a format in a message', saying("'no: %s'.format([variables.x])"), 'cel-in-message'],
  ['prose that names a field', saying("object.spec.replicas must be <= 5 (see 'limits' + 'quotas')")],

  [
    'additionalProperties: true',
    { on: widgets, objects: [open] },
    'crd-crashes-type-check: the schema of Widget has `additionalProperties: true` at `.spec.values`',
  ],
  [
    'the same in params',
    { spec: { paramKind: { apiVersion: 'example.com/v1', kind: 'Widget' } }, objects: [open] },
    'crd-crashes-type-check',
  ],
  ['the same behind a wildcard', { on: { ...widgets, apiVersions: ['*'] }, objects: [open] }],
  ['the same in a CRD that is not matched', { objects: [open] }],

  ['no binding', { binding: null }, 'no-binding: policy p has no binding, so it does nothing'],
  [
    'a binding of another policy',
    { binding: { policyName: 'pp' } },
    'no-binding',
    'no-policy: binding p names the policy pp, which is not here, so it does nothing',
  ],

  ['a singular', { on: rule('pod') }, `${UNKNOWN}: there is no resource \`pod\` in \`""\``],
  ['a kind', { on: rule('apps:Deployment') }, UNKNOWN],
  ['the wrong group', { on: rule('deployments') }, UNKNOWN],
  ['a group that is none', { on: rule('core:pods') }, UNKNOWN],
  ['a misspelt group', { on: rule('networking.k8.io:ingresses') }, UNKNOWN],
  [
    'a version that is gone',
    { on: { ...rule('batch:cronjobs'), apiVersions: ['v1beta1'] } },
    `${UNKNOWN}: \`cronjobs\` is not served as v1beta1`,
  ],
  [
    'a subresource that is none',
    { on: rule('apps:daemonsets/scale') },
    `${UNKNOWN}: \`daemonsets\` has no subresource \`scale\``,
  ],
  ['a misspelt exclusion', { match: { excludeResourceRules: [rule('coordination.k8s.io:lease')] } }, UNKNOWN],
  ['a misspelt resource in a binding', { binding: { matchResources: { resourceRules: [rule('pod')] } } }, UNKNOWN],
  ['a misspelt CRD', { on: rule('example.com:widget'), objects: [crd({})] }, UNKNOWN],
  ['a misspelt paramKind', { spec: { paramKind: { apiVersion: 'v1', kind: 'Configmap' } } }, UNKNOWN],
  ['a CRD that is not given', { on: rule('example.com:gadgets'), objects: [crd({})] }],
  ['a CRD with the name of a built-in resource', { on: rule('serving.example.com:services') }],
  ['groups and resources in one rule', { on: { ...rule(['pods', 'deployments']), apiGroups: ['', 'apps'] } }],
  ['wildcards', { on: [rule('*:*/*'), rule('apps:*'), rule('pods/*'), rule('*:*/scale')] }],

  [
    'exec on CREATE',
    { on: rule('pods/exec') },
    'never-matches: this never matches `pods/exec`: admission sees it only on CONNECT',
  ],
  ['logs', { on: rule('pods/log', ['*']) }, 'never-matches: this never matches `pods/log`: admission sees no reads'],
  [
    'the wrong scope',
    { on: rule('nodes', ['*'], { scope: 'Namespaced' }) },
    'never-matches: this never matches `nodes`: its scope is not Namespaced',
  ],
  [
    'a glob in a name',
    { on: rule('pods', ['*'], { resourceNames: ['prod-*'] }) },
    'never-matches: `prod-*` is compared letter by letter',
  ],
  [
    'a pattern in an exclusion',
    { match: { excludeResourceRules: [rule('pods', ['*'], { resourceNames: ['^a'] })] } },
    'never-matches',
  ],
  ['a glob in a custom resource', { on: rule('example.com:widget*') }, UNKNOWN],
  [
    'an escaped label',
    { check: 'has(object.metadata.?labels.a__dot__b)' },
    'never-matches: `a__dot__b` is never there',
  ],
  ['an escaped field of an unknown kind', { on: widgets, check: 'has(object.spec.x__dash__y)' }, 'never-matches'],
  [
    'an escaped key in a selector',
    { match: { objectSelector: { matchLabels: { a__slash__b: 'c' } } } },
    'never-matches',
  ],
  ['a glob in a label', { check: "'example.com/*' in object.metadata.?labels.orValue({})" }, 'never-matches'],
  ['underscores that are no escape', { on: rule('configmaps'), check: 'has(object.?data.Logging__Level)' }],
  [
    'a version that the release has dropped',
    { on: { ...rule('flowcontrol.apiserver.k8s.io:flowschemas'), apiVersions: ['v1beta3'] } },
    UNKNOWN,
  ],
  ['policies themselves', { on: rule('admissionregistration.k8s.io:validatingadmissionpolicies') }, 'never-matches'],
]);

table(test, /^unguarded/, [
  [
    'CEL that does not compile, beside CEL that does',
    { check: ['1 +', 'object.spec.volumes.size() < 3'] },
    'bad-expression',
    'unguarded-field',
  ],
  ['a field that the server would refuse', { spec: { failurePolicy: 'Open' } }, 'bad-policy'],
  ['a binding that the server would refuse', { binding: { validationActions: ['Deny', 'Warn'] } }, 'bad-binding'],
  ['a policy of the wrong structure', { spec: { validations: 'all' } }, 'bad-policy'],
]);

const twice = ['object.spec.volumes.size() < 3', 'object.spec.hostAliases.size() < 3'];
const accepting = (key, reason = 'our webhook adds them') => ({
  check: twice,
  annotations: { [`vapc/accept.${key}`]: reason },
});

table(test, /^unguarded/, [
  ['an accepted finding', accepting('unguarded-field')],
  [
    'a finding that is accepted for one rule',
    accepting('unguarded-field.0'),
    'unguarded-field: `object.spec.hostAliases`',
  ],
  [
    'no reason',
    accepting('unguarded-field', ' '),
    'bad-acceptance: `vapc/accept.unguarded-field` gives no reason',
    'unguarded-field',
    'unguarded-field',
  ],
  [
    'no such rule',
    accepting('unguarded-field.2'),
    'bad-acceptance: `vapc/accept.unguarded-field.2` names no rule',
    'unguarded-field',
    'unguarded-field',
  ],
  [
    'what the server would refuse',
    { annotations: { 'vapc/accept.bad-policy': 'no' } },
    'bad-acceptance: `vapc/accept.bad-policy` names no finding that can be accepted',
  ],
]);

test('a function that the target lacks is refused', (t) => {
  const text = stringifyYamlDocuments(manifests({ check: "isIP('a')" }));
  const isRefused = (kubernetes) => lintText(text, { kubernetes }).some(({ id }) => id === 'bad-expression');
  t.deepEqual([isRefused('1.30'), isRefused('1.31')], [true, false]);
});

test('every finding has a place and a fix', (t) => {
  const all = findings(
    { on: [rule('*:*', ['*']), rule('pod')], check: ['object.metadata.nam == 1', '1 +'] },
    { name: 'q', binding: { policyName: 'r' } },
  );
  t.true(all.length > 5);
  t.deepEqual(
    all.filter(({ span, help }) => !(span.line > 0 && help)),
    [],
  );
});
