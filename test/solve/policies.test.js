import test from 'ava';
import { compare } from '#analysis/solve';
import { PODS, relationOf, rule, subject, WIDGETS } from './support.js';

const refusing = (more) => subject('false', more);
const may = (verb, resource = 'pods') =>
  subject(`authorizer.group('').resource('${resource}').check('${verb}').allowed()`);
const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
const withParams = (expression, paramRef = {}, paramKind = CONFIG_MAP) =>
  subject(expression, {
    paramKind,
    binding: { paramRef: { name: 'a', namespace: 'x', parameterNotFoundAction: 'Deny', ...paramRef } },
  });
const labelled = (operator, ...values) => ({ matchExpressions: [{ key: 'tier', operator, values }] });
const condition = (expression) => ({ matchConditions: [{ name: 'c', expression }] });
const SCALERS = rule('autoscaling', 'horizontalpodautoscalers');

const CASES = {
  'another operation': [refusing(), refusing({ on: rule('example.com', 'widgets', ['CREATE', 'DELETE']) }), 'stricter'],
  'another resource': [refusing({ on: PODS }), refusing({ on: rule('', 'services') }), 'both'],
  'a subresource': [refusing({ on: rule('', 'pods', ['*']) }), refusing({ on: rule('', 'pods/*', ['*']) }), 'stricter'],
  'a wildcard': [refusing({ on: rule('*', '*') }), refusing({ on: rule('', '*') }), 'looser'],
  'rules that are merged': [
    refusing({ on: [PODS, rule('apps', 'deployments')] }),
    refusing({ on: { ...PODS, apiGroups: ['', 'apps'], resources: ['pods', 'deployments'] } }),
    'equivalent',
  ],
  'resource names': [refusing(), refusing({ on: { ...WIDGETS, resourceNames: ['a'] } }), 'looser'],
  'a scope': [refusing(), refusing({ on: { ...WIDGETS, scope: 'Namespaced' } }), 'looser'],
  'a scope that the kind has anyway': [
    refusing({ on: PODS }),
    refusing({ on: { ...PODS, scope: 'Namespaced' } }),
    'equivalent',
  ],
  'an exclusion': [
    refusing({ on: rule('', '*') }),
    refusing({ on: rule('', '*'), match: { excludeResourceRules: [rule('', 'secrets')] } }),
    'looser',
  ],
  matchPolicy: [refusing({ on: SCALERS }), refusing({ on: SCALERS, match: { matchPolicy: 'Exact' } }), 'looser'],
  'a resource that the server exempts': [
    subject('true'),
    refusing({ on: rule('authentication.k8s.io', 'tokenreviews') }),
    'equivalent',
  ],
  'an object selector': [
    refusing({ match: { objectSelector: labelled('Exists') } }),
    refusing({ match: { objectSelector: labelled('In', 'a') } }),
    'looser',
  ],
  'a namespace selector': [
    refusing({ on: PODS }),
    refusing({ on: PODS, match: { namespaceSelector: labelled('NotIn', 'a') } }),
    'looser',
  ],
  'a selector that moves to the binding': [
    refusing({ match: { namespaceSelector: { matchLabels: { tier: 'a' } } } }),
    refusing({ binding: { matchResources: { namespaceSelector: labelled('In', 'a') } } }),
    'equivalent',
  ],
  "the label of a namespace's name": [
    refusing({ on: PODS, match: { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'a' } } } }),
    subject("request.namespace != 'a'", { on: PODS }),
    'equivalent',
  ],
  'Deny to Warn': [refusing(), refusing({ binding: { validationActions: ['Warn'] } }), 'looser'],
  failurePolicy: [subject('object.a == 1'), subject('object.a == 1', { failurePolicy: 'Ignore' }), 'looser'],
  'a match condition': [refusing(), refusing(condition("!('admins' in request.userInfo.groups)")), 'looser'],
  'a match condition that can fail': [subject('true'), subject('true', condition('object.a == 1')), 'stricter'],
  'a variable': [
    subject('object.a.b == 1'),
    subject('variables.a.b == 1', { variables: [{ name: 'a', expression: 'object.a' }] }),
    'equivalent',
  ],
  'a variable that fails and is not read': [
    subject('true'),
    subject('true', { variables: [{ name: 'a', expression: 'object.a' }] }),
    'equivalent',
  ],
  'an audit annotation that can fail': [
    subject('true'),
    subject('true', { auditAnnotations: [{ key: 'a', valueExpression: 'string(object.a)' }] }),
    'stricter',
  ],
  'a comparison with params': [
    withParams('object.s == params.data.s'),
    withParams("object.s in [params.data.s, dyn('a')]"),
    'looser',
  ],
  'another param object': [
    withParams("params.data.s == 'a'"),
    withParams("params.data.s == 'a'", { name: 'b' }),
    'both',
  ],
  parameterNotFoundAction: [withParams('true'), withParams('true', { parameterNotFoundAction: 'Allow' }), 'looser'],
  'missing params of an unknown kind': [
    withParams('true', {}, { apiVersion: 'example.com/v1', kind: 'Limit' }),
    withParams('true', { parameterNotFoundAction: 'Allow' }, { apiVersion: 'example.com/v1', kind: 'Limit' }),
    'looser',
  ],
  'params by selector': [
    withParams('false', { name: undefined, selector: {}, parameterNotFoundAction: 'Allow' }),
    withParams('false', { name: undefined, selector: labelled('Exists'), parameterNotFoundAction: 'Allow' }),
    'looser',
  ],
  'another verb for the authorizer': [may('create'), may('delete'), 'both'],
  'a wildcard for the authorizer': [may('create'), may('*', '*'), 'stricter'],
};

for (const [change, [before, after, relation]] of Object.entries(CASES)) {
  test(`${change}: ${relation}`, async (t) => t.is(await relationOf(before, after), relation));
}

test('a CRD limits what objects can hold', async (t) => {
  const size = { type: 'string', enum: ['small', 'large'] };
  const openAPIV3Schema = { type: 'object', required: ['size'], properties: { size } };
  const crd = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'widgets.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [{ name: 'v1', served: true, schema: { openAPIV3Schema } }],
    },
  };
  const [before, after] = [subject("object.size == 'small'"), subject("object.size != 'large'")];
  t.is(await relationOf(before, after), 'looser');
  t.is(await relationOf(before, after, { cluster: [crd] }), 'equivalent');
});

test('a counterexample has the fields that its kind requires', async (t) => {
  const on = rule('apps', 'deployments');
  const { newlyDenied } = await compare(subject('true', { on }), subject('object.spec.replicas < 3', { on }));
  const { spec } = newlyDenied.request.object;
  t.is(spec.replicas, 3);
  t.like(spec.template.spec.containers, [{ name: 'example', image: 'example.com/app:1.0' }]);
  t.deepEqual(spec.selector.matchLabels, spec.template.metadata.labels);
  t.deepEqual(newlyDenied.cluster, []);
});

test('a counterexample comes with the Namespace and the RBAC that it needs', async (t) => {
  const selected = await compare(
    subject('true', { on: PODS }),
    refusing({ on: PODS, match: { namespaceSelector: labelled('In', 'a') } }),
  );
  t.like(selected.newlyDenied.cluster, [{ kind: 'Namespace', metadata: { labels: { tier: 'a' } } }]);
  const { newlyAllowed } = await compare(may('create'), may('delete'));
  t.like(newlyAllowed.cluster, [
    { kind: 'ClusterRole', rules: [{ verbs: ['delete'] }] },
    { kind: 'ClusterRoleBinding' },
  ]);
});
