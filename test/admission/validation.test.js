import test from 'ava';
import fc from 'fast-check';
import { describePath, documentOf } from '#base';
import { requestOf } from '#k8s/admission';
import { validateBinding, validatePolicy } from '#targets';
import { admissionWith, annotations, binding, cart, named, policy, requestFor, reviewOf, rule } from './support.js';

const problemsOf = (manifest, kubernetes = '1.34') =>
  (manifest.kind?.endsWith?.('Binding') ? validateBinding(manifest) : validatePolicy(manifest, kubernetes)).map(
    ({ path, message }) => `${describePath(path)}: ${message}`,
  );

const withRule = (fields) => policy({ matchConstraints: { resourceRules: [rule(fields)] } });
const withRequirement = (requirement) =>
  binding({ matchResources: { objectSelector: { matchExpressions: [requirement] } } });
const RULE = 'spec.matchConstraints.resourceRules[0]';
const REQUIREMENT = 'spec.matchResources.objectSelector.matchExpressions[0]';
const many = (count, expression) => Object.fromEntries(Array.from({ length: count }, (_, i) => [`k${i}`, expression]));

// Each manifest has one problem, whose text begins so.
const REFUSED = [
  [{ ...policy(), apiVersion: 'admissionregistration.k8s.io/v1alpha1' }, 'apiVersion: Unsupported value'],
  [policy({ name: 'Big' }), 'metadata.name: Invalid value: "Big": a lowercase RFC 1123 subdomain'],
  [policy({ name: '' }), 'metadata.name: Required value'],
  [
    { ...policy(), metadata: { name: 'p', labels: { a: '-' } } },
    'metadata.labels.a: Invalid value: "-": a valid label',
  ],
  [policy({ validation: [] }), 'spec.validation: unknown field'],
  [
    policy({ validations: [{ expression: true }] }),
    'spec.validations[0].expression: must be a string, but is a boolean',
  ],
  [
    policy({ failurePolicy: 'fail' }),
    'spec.failurePolicy: Unsupported value: "fail": supported values: "Fail", "Ignore"',
  ],
  [
    policy({ paramKind: { apiVersion: 'a/b/c', kind: 'K' } }),
    'spec.paramKind.apiVersion: Invalid value: "a/b/c": unexpected',
  ],
  [policy({ paramKind: { apiVersion: 'v1' } }), 'spec.paramKind.kind: Required value'],
  [policy({ matchConstraints: null }), 'spec.matchConstraints: Required value'],
  [policy({ matchConstraints: {} }), 'spec.matchConstraints.resourceRules: Required value'],
  [withRule({ operations: ['PATCH'] }), `${RULE}.operations[0]: Unsupported value: "PATCH"`],
  [withRule({ apiGroups: ['*', ''] }), `${RULE}.apiGroups: Invalid value: ["*",""]: if '*' is present`],
  [withRule({ apiVersions: [] }), `${RULE}.apiVersions: Required value`],
  [withRule({ resources: ['a/*', 'a/b'] }), `${RULE}.resources[1]: Invalid value: "a/b": if 'a/*' is present`],
  [withRule({ resources: ['*', 'a'] }), `${RULE}.resources: Invalid value: ["*","a"]: if '*' is present`],
  [withRule({ resourceNames: ['a/b'] }), `${RULE}.resourceNames[0]: Invalid value: "a/b": may not contain '/'`],
  [policy({ validations: [] }), 'spec.validations: Required value: validations or auditAnnotations'],
  [policy({ validations: ['object.spec.on'] }), 'spec.validations[0].expression: must evaluate to bool but got dyn'],
  [policy({ validations: ['params == null'] }), "spec.validations[0].expression: undeclared reference to 'params'"],
  [
    policy({ validations: [{ expression: 'true', message: 'a\nb' }] }),
    'spec.validations[0].message: Invalid value: "a\\nb": must not',
  ],
  [
    policy({ validations: [{ expression: 'true', reason: 'Unauthorized' }] }),
    'spec.validations[0].reason: Unsupported value',
  ],
  [
    policy({ validations: [{ expression: 'true', messageExpression: 'authorizer.path("/").check("get").reason()' }] }),
    "spec.validations[0].messageExpression: undeclared reference to 'authorizer'",
  ],
  [policy({ variables: named({ a: 'variables.b', b: '1' }) }), "spec.variables[0].expression: undefined field 'b'"],
  [
    policy({ variables: named({ 'a-b': '1' }) }),
    'spec.variables[0].name: Invalid value: "a-b": must be a valid CEL identifier',
  ],
  [
    policy({ variables: named({ a: 'true' }), matchConditions: named({ c: 'variables.a' }) }),
    "spec.matchConditions[0].expression: undeclared reference to 'variables'",
  ],
  [
    policy({ matchConditions: named(many(65, 'true')) }),
    'spec.matchConditions: Too many: 65: must have at most 64 items',
  ],
  [
    policy({ auditAnnotations: annotations(many(21, 'null')) }),
    'spec.auditAnnotations: Invalid value: must not have more than 20',
  ],
  [
    policy({ auditAnnotations: annotations({ 'a/b': 'null' }) }),
    'spec.auditAnnotations[0].key: Invalid value: "p/a/b"',
  ],
  [
    policy({ auditAnnotations: annotations({ a: `"${'x'.repeat(5120)}"` }) }),
    'spec.auditAnnotations[0].valueExpression: Required value: must not exceed',
  ],
  [binding({ policyName: null }), 'spec.policyName: Required value'],
  [binding({ validationActions: [] }), 'spec.validationActions: Required value'],
  [binding({ validationActions: ['Audit', 'Audit'] }), 'spec.validationActions[1]: Duplicate value: "Audit"'],
  [
    binding({ validationActions: ['Deny', 'Warn'] }),
    'spec.validationActions: Invalid value: ["Deny","Warn"]: must not contain both',
  ],
  [binding({ paramRef: { name: 'a' } }), 'spec.paramRef.parameterNotFoundAction: Required value'],
  [
    binding({ paramRef: { parameterNotFoundAction: 'Deny' } }),
    'spec.paramRef: Required value: one of name or selector',
  ],
  [
    binding({ paramRef: { name: 'a', selector: {}, parameterNotFoundAction: 'Deny' } }),
    'spec.paramRef.name: Forbidden',
  ],
  [withRequirement({ key: 'a', operator: 'In' }), `${REQUIREMENT}.values: Required value`],
  [withRequirement({ key: 'a', operator: 'Exists', values: ['b'] }), `${REQUIREMENT}.values: Forbidden`],
  [withRequirement({ key: 'a', operator: 'Gt' }), `${REQUIREMENT}.operator: Invalid value: "Gt"`],
];
for (const [manifest, beginning] of REFUSED) {
  test(beginning, (t) => {
    t.deepEqual(
      problemsOf(manifest).map((problem) => problem.slice(0, beginning.length)),
      [beginning],
    );
  });
}

test('v1beta1, nulls and what an export from a cluster adds are accepted', (t) => {
  const metadata = { name: 'p', uid: 'x', generation: 2, creationTimestamp: null, managedFields: [{}] };
  const exported = {
    ...policy({ variables: null }),
    apiVersion: 'admissionregistration.k8s.io/v1beta1',
    metadata,
    status: {},
  };
  t.deepEqual(problemsOf(exported), []);
});

test('a function is refused for a release that lacks it', (t) => {
  const manifest = policy({ validations: ['isIP("::1")'] });
  t.deepEqual(problemsOf(manifest, '1.31'), []);
  t.like(validatePolicy(manifest, '1.30'), [
    { help: 'if all your clusters run 1.31 or later, pass `--kubernetes 1.31`' },
  ]);
});

function replaced(value, choices, replacement) {
  const [choice, ...rest] = choices;
  const keys = typeof value === 'object' && value !== null ? Object.keys(value) : [];
  if (choice === undefined || keys.length === 0) return replacement;
  const key = keys[choice % keys.length];
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, {
    [key]: replaced(value[key], rest, replacement),
  });
}

test('whatever is done to a policy, a binding or a review, it is either refused or can be run', (t) => {
  const selector = { matchLabels: { a: '' }, matchExpressions: [{ key: 'a', operator: 'NotIn', values: ['b'] }] };
  const match = {
    resourceRules: [rule({ resourceNames: ['c'], scope: '*' })],
    objectSelector: selector,
    matchPolicy: 'Exact',
  };
  const whole = [
    policy({
      matchConstraints: match,
      paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
      matchConditions: named({ c: 'true' }),
      variables: named({ v: 'request.userInfo.groups' }),
      validations: [
        {
          expression: 'authorizer.requestResource.check("get").allowed()',
          message: 'm',
          messageExpression: 'variables.v[0]',
        },
      ],
      auditAnnotations: annotations({ a: 'request.name' }),
    }),
    binding({ matchResources: match, validationActions: ['Warn', 'Audit'] }),
    reviewOf(requestFor(cart({}, { labels: { a: '' } }))),
  ];
  const junk = fc.constantFrom(null, null, '', 'x', 1, true, [], [null], {}, { a: null });
  const property = fc.property(
    fc.array(fc.nat(50), { minLength: 2, maxLength: 8, size: 'max' }),
    junk,
    (choices, value) => {
      const [manifest, bound, review] = replaced(whole, choices, value);
      if (validatePolicy(manifest, '1.34').length + validateBinding(bound).length > 0) return;
      try {
        admissionWith([manifest, bound]).trace(requestOf(documentOf(review, { file: 'review' })));
      } catch (error) {
        if (error.name !== 'InputError') throw error;
      }
    },
  );
  t.notThrows(() => fc.assert(property, { seed: 1, numRuns: 3000 }));
});
