import test from 'ava';
import { authorizerValue, requestResourceValue } from '#cel';
import { evaluate, table } from './table.js';

const ALICE = { username: 'alice', groups: ['dev'] };
const REQUEST = { group: 'apps', resource: 'deployments', subresource: 'scale', namespace: 'shop', name: 'web' };

const variablesFor = (authorize) => ({
  authorizer: authorizerValue(ALICE, authorize),
  'authorizer.requestResource': requestResourceValue(ALICE, authorize, REQUEST),
});

function queryOf(check) {
  let asked;
  evaluate(
    check,
    variablesFor((query) => ((asked = query), { allowed: true, reason: '' })),
  );
  return asked;
}

test('a chain of calls makes one question', (t) => {
  const chain = "authorizer.group('').resource('pods').subresource('log').namespace('a').name('b')";
  t.deepEqual(queryOf(`${chain}.fieldSelector('x=1').labelSelector('y').check('get')`), {
    ...{ user: ALICE, verb: 'get', group: '', resource: 'pods', subresource: 'log', namespace: 'a', name: 'b' },
    ...{ fieldSelector: 'x=1', labelSelector: 'y' },
  });
});

test("requestResource starts from the request's own resource", (t) => {
  t.deepEqual(queryOf("authorizer.requestResource.name('db').check('get')"), {
    ...REQUEST,
    name: 'db',
    user: ALICE,
    verb: 'get',
  });
});

test('a service account is asked about with its own groups', (t) => {
  t.deepEqual(queryOf("authorizer.serviceAccount('shop', 'ci').path('/metrics').check('get')"), {
    user: {
      username: 'system:serviceaccount:shop:ci',
      groups: ['system:serviceaccounts', 'system:serviceaccounts:shop'],
    },
    path: '/metrics',
    verb: 'get',
  });
});

const CHECK = "authorizer.path('/').check('get')";

table(
  [
    [`${CHECK}.allowed()`, 'false', 350_003],
    [`[${CHECK}].map(d, [d.reason(), d.error(), string(d.errored())])`, "[['no rule', 'no such role', 'true']]"],
    [`[1, 2, 3].exists(n, ${CHECK}.allowed())`, 'error: operation cancelled: actual cost limit exceeded'],
    ["authorizer.requestResource.labelSelector('a=b').check('list').allowed()", 'false', 350_113],
    ["authorizer.path(' ')", 'error: path must not be empty'],
    ["authorizer.group('').resource('')", 'error: resource must not be empty'],
    ["authorizer.serviceAccount('a', 'B')", 'error: Invalid service account name'],
    ["authorizer.serviceAccount('a.b', 'c')", 'error: Invalid service account namespace'],
    ['authorizer == authorizer', 'error: no such overload'],
  ],
  variablesFor(() => ({ allowed: false, reason: 'no rule', error: 'no such role' })),
);

table(
  [
    [
      "authorizer.requestResource.fieldSelector('')",
      "refused: undeclared reference to 'fieldSelector' (in container '')",
    ],
  ],
  { kubernetes: '1.31' },
);
