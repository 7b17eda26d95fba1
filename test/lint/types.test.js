import test from 'ava';
import { crd, rule, table } from './support.js';

const CONSTANT = 'constant-comparison';
const deployments = rule('apps:deployments');
const workloads = [rule('pods'), deployments];
const params = {
  spec: { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } },
  binding: { paramRef: { name: 'a', namespace: 'b', parameterNotFoundAction: 'Deny' } },
};
const widgets = (properties) => ({ on: rule('example.com:widgets'), objects: [crd({ properties })] });
const each = (checks, ...expected) => checks.map((check) => [check, { check }, ...expected]);

table(test, /^(type-|constant-)/, [
  [
    'a number and a string',
    { on: deployments, check: "object.spec.replicas != '0'" },
    `${CONSTANT}: \`object.spec.replicas\` is a number and \`'0'\` is a string, so they are never equal`,
  ],
  [
    'the same on a subresource',
    { on: rule('apps:deployments/scale', ['UPDATE']), check: "object.spec.replicas != '0'" },
    CONSTANT,
  ],
  ['the same in a match condition', { on: deployments, when: "object.spec.replicas != '0'" }, CONSTANT],
  [
    'the same through a variable',
    { on: deployments, variables: { s: 'object.spec' }, check: "variables.s.replicas != '0'" },
    CONSTANT,
  ],
  ['a number and a param', { on: deployments, ...params, check: 'object.spec.replicas != params.data.max' }, CONSTANT],
  [
    "a CRD's enum",
    { ...widgets({ tier: { type: 'string', enum: ['gold'] } }), check: "object.spec.tier != 'Gold'" },
    CONSTANT,
  ],
  [
    'an int or a string',
    { ...widgets({ port: { 'x-kubernetes-int-or-string': true } }), check: "object.spec.port != 'a'" },
  ],
  ...each(
    [
      "request.operation != 'delete'",
      "request.operation in ['CREATE', 'PATCH']",
      "object.kind != 'pod' || has(object.spec.hostPID)",
      "request.resource.resource != 'pod'",
      "dyn(object.spec).?hostPID.orValue(false) != 'true'",
      "object.spec.containers.all(c, c.imagePullPolicy != 'never')",
      "object.spec.containers.all(c, !c.image.startsWith('docker.io/*'))",
      "!(request.namespace in ['default', 'kube-*'])",
      "request.namespace != 'Prod'",
      "!('system:serviceaccounts:*' in request.userInfo.groups)",
      "object.metadata.?labels.team.orValue('') != 'a b'",
      'object.spec.nodeName == object.spec.nodeName',
      'size(object.spec.containers) >= 0',
      "'object.metadata.name' != 'a'",
      "object.metadata.name != 'a' || object.metadata.name != 'b'",
    ],
    CONSTANT,
  ),
  [
    'a rule for an operation that is not matched',
    { check: "request.operation != 'DELETE' || has(oldObject.spec.hostPID)" },
    `${CONSTANT}: \`request.operation\` is only ever 'CREATE' or 'UPDATE' here, so validation 0 never fails`,
  ],
  ['a condition for a kind that is not matched', { when: "object.kind == 'Job'" }, CONSTANT],
  ...each([
    "request.operation == 'DELETE' || has(object.spec.hostPID)",
    "object.kind in ['Pod', 'Job'] && has(object.spec.hostPID)",
    "object.spec.containers.all(c, c.imagePullPolicy in ['Always', 'always'])",
    "object.spec.?restartPolicy.orValue('') != ''",
    "object.spec.?preemptionPolicy.orValue('unset') != 'unset'",
    "object.metadata.name.matches('^prod-.*')",
    'type(object.spec.priority) == int',
    'object.spec.priority > 1.5',
  ]),

  [
    'text in an ordering',
    { check: "object.metadata.?labels.tier.orValue('1') > 0" },
    "type-error: validation 0 fails with an error whenever it gets here: found no matching overload for '_>_' applied to '(string, int)'",
  ],
  ...each(
    [
      "object.spec.containers.startsWith('a')",
      "object.metadata.creationTimestamp < timestamp('2020-01-01T00:00:00Z')",
      '!object.spec.nodeName',
    ],
    'type-error',
  ),
  ['a quantity in an ordering', { check: 'dyn(1) == 1 && object.spec.overhead.cpu < 2' }, 'type-error'],
  [
    'a message',
    { on: deployments, check: { expression: 'false', messageExpression: "'a' + object.spec.replicas" } },
    'type-error',
  ],

  // A real kube-controller-manager warns of each of these, although they run correctly.
  [
    "another kind's field",
    { on: workloads, check: "object.kind != 'Pod' || size(object.spec.containers) < 3" },
    "type-check: the server will warn of validation 0 in `status.typeChecking`, for Deployment: undefined field 'containers'",
  ],
  ...each(
    [
      'object.spec.containers.all(c, has(c.resources.limits))',
      'size(object.spec.containers + object.spec.?initContainers.orValue([])) < 3',
      "'nodeName' in object.spec",
      "authorizer.requestResource.check('get').allowed()",
      'object.metadata.labels != null',
      "object.metadata.creationTimestamp.startsWith('2')",
    ],
    'type-check',
  ),
  [
    'a free-form field',
    {
      ...widgets({ free: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } }),
      check: 'has(object.spec.free.a)',
    },
    'type-check',
  ],
  // And of none of these.
  ['a wildcard version', { on: { ...rule('pods'), apiVersions: ['*'] }, check: "'nodeName' in object.spec" }],
  ['a match condition', { when: "'nodeName' in object.spec" }],
  ['a variable', { variables: { named: "'nodeName' in object.spec" }, check: 'variables.named == true' }],
  ['a misspelt field, which has a finding of its own', { check: 'has(object.spec.hostNetwrk)' }],
]);
