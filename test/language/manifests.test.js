import test from 'ava';
import { anyResource, can, cel, isAdmin, only, policy, subresource } from 'vapc';
import { ConfigMap, Deployment, Pod, PodExec, Secret } from 'vapc/k8s';
import { admit } from 'vapc/testing';
import { compilePolicies } from '#targets/compile';
import { compiled, oneLine, SPEC, Widget } from './support.js';

const rules = { named: { check: ({ object }) => object.metadata.name !== 'x' } };
const expressions = (list) => list.map(({ name, cel }) => `${name}: ${oneLine(cel)}`);

test('every default of the server is spelled out', (t) => {
  const { manifest, bindings } = compiled({ resources: [ConfigMap, Secret], rules });
  t.deepEqual(manifest.spec, {
    failurePolicy: 'Fail',
    matchConstraints: {
      matchPolicy: 'Equivalent',
      namespaceSelector: {},
      objectSelector: {},
      resourceRules: [
        {
          apiGroups: [''],
          apiVersions: ['v1'],
          operations: ['CREATE', 'UPDATE'],
          resources: ['configmaps', 'secrets'],
          scope: '*',
        },
      ],
    },
    validations: [{ expression: `object.metadata.name != 'x'`, message: 'failed rule: named' }],
  });
  t.like(bindings, [{ metadata: { name: 'test' } }]);
  t.deepEqual(bindings[0].spec, { policyName: 'test', validationActions: ['Deny'] });
});

test('wildcards, subresources, names, exclusions, params and annotations are all reachable', (t) => {
  const { manifest, bindings } = compiled({
    resources: [anyResource, subresource(Deployment, 'status'), only(PodExec, { operations: ['CONNECT'] })],
    operations: ['UPDATE', 'CONNECT'],
    exclude: [only(Secret, { names: ['a'] })],
    params: ConfigMap,
    rules: { allowed: { check: ({ params }) => params.data?.open === 'yes', reason: 'Forbidden' } },
    auditAnnotations: { namespace: ({ request }) => request.namespace ?? null },
    bindings: [
      { paramRef: { name: 'a' } },
      { actions: ['Warn'], paramRef: { selector: { matchLabels: {} } }, objectSelector: { matchLabels: { a: 'b' } } },
    ],
  });
  t.like(manifest.spec, {
    paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
    matchConstraints: {
      resourceRules: [
        { apiGroups: ['*'], resources: ['*'] },
        { resources: ['deployments/status'] },
        { resources: ['pods/exec'], operations: ['CONNECT'] },
      ],
      excludeResourceRules: [{ resources: ['secrets'], resourceNames: ['a'] }],
    },
    validations: [{ reason: 'Forbidden' }],
    auditAnnotations: [{ key: 'namespace', valueExpression: `request.?namespace.orValue('')` }],
  });
  t.deepEqual(
    bindings.map(({ metadata, spec }) => [metadata.name, spec.paramRef, spec.matchResources?.namespaceSelector]),
    [
      ['test', { name: 'a', parameterNotFoundAction: 'Deny' }, undefined],
      ['test-2', { selector: {}, parameterNotFoundAction: 'Allow' }, {}],
    ],
  );
});

test('what rules share becomes a variable with the name that the author gave it', (t) => {
  const workers = (pod) => [...pod.spec.containers, ...(pod.spec.initContainers ?? [])];
  const policy = compiled({
    resources: [Pod],
    when: { several: ({ object }) => workers(object).length > 1 },
    rules: {
      named: { check: ({ object }) => workers(object).every((c) => c.name.length < 9) },
      kept: {
        check: ({ object, oldObject }) =>
          !oldObject || workers(oldObject).every((c) => workers(object).some((d) => d.name === c.name)),
      },
    },
  });
  t.deepEqual(expressions(policy.variables), [
    'workers: object.spec.containers + dyn(object.spec.?initContainers.orValue([]))',
  ]);
  t.is(policy.rules[0].cel, 'variables.workers.all(c, size(c.name) < 9)');
  t.notRegex(policy.conditions[0].cel, /variables/);
});

test('no guard is written for what the operations, `when` or the kind have settled', (t) => {
  const check = ({ oldObject }) => oldObject?.spec.count !== 3;
  t.is(compiled({ rules: { r: { check } } }).rules[0].cel, 'oldObject == null || oldObject.spec.count != 3');
  t.is(compiled({ operations: ['UPDATE'], rules: { r: { check } } }).rules[0].cel, 'oldObject.spec.count != 3');
  t.is(
    compiled({ when: { update: ({ request }) => request.operation === 'UPDATE' }, rules: { r: { check } } }).rules[0]
      .cel,
    'oldObject.spec.count != 3',
  );
  const byKind = ({ object }) =>
    (object.kind === 'Pod' ? object.spec : object.spec.template.spec).containers.length < 3;
  t.is(
    compiled({ resources: [Pod], rules: { r: { check: byKind } } }).rules[0].cel,
    'size(object.spec.containers) < 3',
  );
});

test('more than two authorizer checks are spread over variables, since each expression can pay for two', (t) => {
  const check = ({ authorizer }) =>
    ['get', 'list'].every((verb) => can(authorizer, verb, { resource: 'pods' })) || isAdmin(authorizer);
  const policy = compiled({ rules: { r: { check } } });
  t.is(policy.rules[0].cel, '(variables.mayGet && variables.mayList) || variables.isAdmin');
  t.is(policy.variables[0].cel, `authorizer.group('').resource('pods').check('get').allowed()`);
});

function verdicts(spec, requests) {
  const { manifest, bindings } = compiled(spec);
  const widget = (count) =>
    count && {
      apiVersion: 'example.com/v1',
      kind: 'Widget',
      metadata: { name: 'w', namespace: 'a' },
      spec: { ...SPEC, count },
    };
  const review = ({ from, to, username = 'ada' }) => ({
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    request: {
      uid: '1',
      kind: { group: Widget.group, version: 'v1', kind: 'Widget' },
      resource: { group: Widget.group, version: 'v1', resource: 'widgets' },
      operation: from ? 'UPDATE' : 'CREATE',
      name: 'w',
      namespace: 'a',
      userInfo: { username },
      object: widget(to),
      oldObject: widget(from) ?? null,
    },
  });
  return Promise.all(requests.map(async (request) => (await admit([manifest, ...bindings], review(request))).allowed));
}

const small = { check: ({ object }) => object.spec.count < 5 };

test('`onlyNewViolations` lets an object that already broke the rule be updated', async (t) => {
  const requests = [{ to: 9 }, { from: 1, to: 9 }, { from: 8, to: 9 }, { from: 8, to: 1 }];
  t.deepEqual(await verdicts({ rules: { small: { ...small, onlyNewViolations: true } } }, requests), [
    false,
    false,
    true,
    true,
  ]);
});

test('an exception frees its subject alone', async (t) => {
  const exceptions = [
    { rule: 'small', subject: { serviceAccount: 'a/ci', name: 'w' }, reason: 'migration', until: '2099-01-01' },
  ];
  const requests = [{ to: 9, username: 'system:serviceaccount:a:ci' }, { to: 9 }];
  t.deepEqual(await verdicts({ rules: { small }, exceptions }, requests), [true, false]);
});

const MISTAKES = [
  [{ binding: [] }, /unknown field `binding`/],
  [{ rules: { r: () => true } }, /the rule `r` needs a function `check`/],
  [{ resources: [only(Secret, { names: [] })] }, /would match every name/],
  [{ bindings: [{ resources: [] }] }, /would match them all/],
  [{ resources: [only(Secret, { operations: ['DELETE'] })] }, /DELETE, which is not among the policy's operations/],
  [{ params: ConfigMap }, /no `paramRef`/],
  [{ exceptions: [{ rule: 'nmaed', subject: { user: 'a' }, reason: 'r' }] }, /there is no rule `nmaed`/],
  [{ exceptions: [{ rule: 'named', subject: {}, reason: 'r' }] }, /would be for everyone/],
  [{ bindings: [{ actions: ['Deny', 'Warn'] }] }, /would refuse spec\.validationActions/],
  [{ rules: { r: { check: () => true, message: 'two\nlines' } } }, /must not contain line breaks/],
];

for (const [spec, message] of MISTAKES) {
  test(`refuses a definition: ${message.source}`, async (t) => {
    const definition = policy({ name: 'test', resources: [Widget], rules, ...spec });
    await t.throwsAsync(compilePolicies([definition], { kubernetes: '1.30' }), { message });
  });
}

test('raw CEL is emitted as written, whatever other rules read', (t) => {
  const policy = compiled({
    rules: {
      lowered: { check: ({ object }) => (object.spec.owner?.in ?? 1) > 0 && (object.spec.limit ?? 1) > 0 },
      raw: {
        check: ({ object }) => object.spec.tags.every((x) => cel`object.spec.limit == 1 && ['a'].all(x, x != ${x})`),
      },
    },
  });
  t.is(policy.rules[1].cel, `object.spec.tags.all(x, object.spec.limit == 1 && ['a'].all(x2, x2 != x))`);
});
