import test from 'ava';
import { admissionWith, binding, cart, clusterOf, named, namespace, policy, requestFor, rule } from './support.js';

const REQUEST = requestFor(cart({ n: 1 }));
const traceOf = (spec, options) => admissionWith([policy(spec), binding()]).trace(REQUEST, options);
const evaluationOf = (...args) => traceOf(...args).policies[0].bindings[0].evaluations[0];

test('a trace says why a policy does not match', (t) => {
  const why = (match) => traceOf({ matchConstraints: { resourceRules: [rule()], ...match } }).policies[0].mismatch;
  t.deepEqual(why({ resourceRules: [rule({ operations: ['DELETE'] })] }), {
    part: 'resourceRules',
    why: 'no rule covers CREATE of shop.test/v1/carts',
  });
  t.is(
    why({ resourceRules: [rule({ resourceNames: ['d'] })] }).why,
    'no rule covers CREATE of shop.test/v1/carts named "c"',
  );
  t.is(why({ excludeResourceRules: [rule()] }).why, 'CREATE of shop.test/v1/carts is excluded');
  t.is(
    why({ objectSelector: { matchLabels: { a: 'b' } } }).why,
    'the object has the labels {}, which `a=b` does not select',
  );
  t.is(why({ namespaceSelector: { matchLabels: { a: 'b' } } }).part, 'namespaceSelector');
});

test('each expression has its outcome and cost, and errors show even when they are ignored', (t) => {
  const evaluation = evaluationOf({
    failurePolicy: 'Ignore',
    variables: named({ n: 'object.spec.n' }),
    validations: ['variables.n == 1', { expression: 'variables.n == 2', messageExpression: '"no"' }, 'object.x == 1'],
  });
  t.like(evaluation, {
    outcome: 'error',
    failures: [{ index: 1, message: 'no', isError: false }],
    inputs: { object: REQUEST.object },
  });
  t.like(evaluation.validations, [
    { value: true, cost: 3, variablesCost: 3 },
    { value: false, cost: 3, variablesCost: 0 },
    { error: 'no such key: x' },
  ]);
});

test('the outcome tells skipped from passed and failed', (t) => {
  const specs = [{ matchConditions: named({ no: 'false' }) }, { validations: ['true'] }, {}];
  t.deepEqual(
    specs.map((spec) => evaluationOf(spec).outcome),
    ['skipped', 'passed', 'failed'],
  );
});

test('an observer hears of the nodes of each expression, variables included', (t) => {
  const heard = [];
  const observe =
    ({ role, index, program }) =>
    (node, value) =>
      node === program.expr && heard.push([role, index, value]);
  traceOf({ variables: named({ unused: '0', n: 'object.spec.n' }), validations: ['variables.n > 1'] }, { observe });
  t.deepEqual(heard, [
    ['variable', 1, 1],
    ['rule', 0, false],
  ]);
});

test('one call can bring its own authorizer and cluster', (t) => {
  const validations = ['authorizer.path("/x").check("get").allowed()', '"zone" in namespaceObject.metadata.labels'];
  const admission = admissionWith([policy({ validations }), binding()]);
  const values = (options) =>
    admission.trace(REQUEST, options).policies[0].bindings[0].evaluations[0].validations.map(({ value }) => value);
  t.deepEqual(values({ authorize: () => ({ allowed: true, reason: '' }) }), [true, false]);
  t.deepEqual(values({ cluster: clusterOf([namespace('eu', { zone: 'a' })]) }), [false, true]);
  t.deepEqual(values(), [false, false]);
});
