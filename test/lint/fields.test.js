import test from 'ava';
import { crd, findings, rule, table } from './support.js';

const FAMILY = /field|null-object/;
const ALL = ['CREATE', 'UPDATE', 'DELETE'];
const VOLUMES = 'unguarded-field: `object.spec.volumes` can be absent';
const LABELS = 'unguarded-field: `object.metadata.labels` can be absent';
const roles = rule('rbac.authorization.k8s.io:roles');
const workloads = [rule('pods'), rule('apps:deployments')];
const configMap = { spec: { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } } };
const paramRef = { name: 'limits', namespace: 'policy', parameterNotFoundAction: 'Deny' };

const guarded = [
  '[[object.spec.?hostPID, object.spec.?hostIPC]].all(p, p[0].hasValue() ? p[1].hasValue() && p[0].value() == p[1].value() : true)',
  '[object.spec.?hostPID, object.spec.?hostIPC][size(request.name)].hasValue() ? [object.spec.?hostPID, object.spec.?hostIPC][size(request.name)].value() == true : true',
  '!has(object.spec.volumes) || object.spec.volumes.size() < 3',
  'object.spec.volumes.size() < 3 || !has(object.spec.volumes)',
  'has(object.spec.volumes) ? object.spec.volumes.size() < 3 : true',
  '!(has(object.spec.volumes) && object.spec.volumes.size() > 2)',
  'has(object.spec.volumes) == false || object.spec.volumes.size() < 3',
  "!('volumes' in object.spec) || object.spec['volumes'].size() < 3",
  'object.spec.?volumes.orValue([]).size() == 0 || object.spec.volumes[0].name != ""',
  'size(object.spec.?volumes.orValue([])) < 1 || object.spec.volumes[0].name != ""',
  'object.spec.?volumes.orValue([]) == [] || object.spec.volumes[0].name != ""',
  '!object.spec.?volumes.hasValue() || object.spec.?volumes.value().size() < 3',
  'object.spec.?volumes == optional.none() || object.spec.volumes.size() < 3',
  'object.spec.?volumes.optMap(v, v.size() < 3).orValue(true)',
  "object.spec.?nodeName.orValue('') == '' || object.spec.nodeName.startsWith('a')",
  "!object.spec.?nodeName.orValue('').startsWith('a') || object.spec.nodeName.size() > 1",
  "object.metadata.?labels.team.orValue('') != ''",
  "has(object.metadata.?labels.team) && object.metadata.labels.team != ''",
  "object.metadata.?labels[?'a/b'].orValue('') != ''",
  "has(object.metadata.labels) && ['a', 'b'].all(k, k in object.metadata.labels && object.metadata.labels[k] != '')",
  "has(object.metadata.labels) && object.metadata.labels.all(k, object.metadata.labels[k] != '')",
  "has(object.metadata.labels) && object.metadata.labels.exists(k, k == 'a') && object.metadata.labels.a != ''",
  "object.metadata.?labels.orValue({}).all(k, object.metadata.labels[k] != '')",
  "object.metadata.?labels.orValue({}).all(k, v, v != '')",
  'object.spec.containers.filter(c, has(c.ports)).all(c, c.ports.size() < 3)',
  'object.spec.containers.map(c, has(c.ports), c.ports).all(p, p.size() < 3)',
  'object.spec.containers.all(c, has(c.ports)) && object.spec.containers.all(c, c.ports.size() < 3)',
  '[object.spec.securityContext].all(s, !has(s.runAsUser) || s.runAsUser > 0)',
  '[?object.spec.?affinity].all(a, has(a.nodeAffinity))',
  "(has(object.spec.nodeName) || has(object.spec.hostname)) && (has(object.spec.nodeName) ? object.spec.nodeName : object.spec.hostname) != ''",
  'object.spec.containers.all(c, [has(c.securityContext) ? c.securityContext : object.spec.securityContext].all(s, has(s.runAsUser) && s.runAsUser > 0))',
  "object.spec.containers.all(c, c.image != '' && c.imagePullPolicy == 'Always' && has(c.resources.limits))",
  "object.spec.serviceAccountName != 'default' && object.metadata.namespace != request.namespace + request.name",
  "'system:masters' in request.userInfo.groups || namespaceObject.metadata.labels.size() > 1",
  "oldObject == null || oldObject.metadata.name == ''",
  "request.operation == 'CREATE' || oldObject.metadata.name == ''",
  "!(request.operation in ['UPDATE']) || oldObject.metadata.name == ''",
  "!has(oldObject.spec) || oldObject.spec.dnsPolicy == ''",
  "oldObject.?spec.dnsPolicy.orValue('') == ''",
  "type(oldObject) == null_type || oldObject.metadata.name == ''",
];
table(
  test,
  FAMILY,
  guarded.map((check) => [check, { check }]),
);

table(test, FAMILY, [
  [
    "a token's audiences, which the server fills",
    { on: rule('serviceaccounts/token'), check: 'object.spec.audiences.size() == 1' },
  ],
  [
    'ephemeral containers, which no template has',
    { on: rule('apps:deployments'), check: 'object.spec.template.spec.?ephemeralContainers.orValue([]).all(c, c.tty)' },
  ],
  [
    'the guard of another item',
    { check: '[[object.spec.?hostPID, object.spec.?hostIPC]].all(p, !p[0].hasValue() || p[1].value())' },
    'unguarded-field',
  ],
  [
    'a wrong name under a missing guard',
    { check: 'object.spec.affinity.nodeAfinity != null' },
    'unguarded-field',
    'unknown-field',
  ],
  [
    "a certificate's requester, which the server fills",
    { on: rule('certificates.k8s.io:certificatesigningrequests'), check: "object.spec.username != 'a'" },
  ],
  [
    "a volume's size, which the server requires",
    { on: rule('persistentvolumes'), check: "object.spec.capacity.storage != '0'" },
  ],
  ['no guard', { check: 'object.spec.volumes.size() < 3' }, VOLUMES],
  ['a guard the wrong way round', { check: 'has(object.spec.volumes) || object.spec.volumes.size() < 3' }, VOLUMES],
  [
    'a guard in the other branch',
    { check: 'has(object.spec.volumes) ? true : object.spec.volumes.size() < 3' },
    VOLUMES,
  ],
  ['a comparison with null', { check: 'object.spec.volumes == null' }, VOLUMES],
  ['value() of an optional', { check: 'object.spec.?volumes.value().size() < 3' }, VOLUMES],
  ['has() under an absent parent', { check: 'has(object.metadata.labels.team)' }, LABELS],
  ['`in` on an absent map', { check: "'team' in object.metadata.labels" }, LABELS],
  ['one finding for a chain', { check: "object.metadata.labels.team == 'a'" }, LABELS],
  [
    'a key of a map',
    { check: "has(object.metadata.labels) && object.metadata.labels['a/b'] == ''" },
    "unguarded-field: `object.metadata.labels['a/b']` can be absent",
  ],
  [
    'a field of an item',
    { check: 'object.spec.containers.all(c, !has(c.securityContext) || c.securityContext.privileged == false)' },
    'unguarded-field: `object.spec.containers[*].securityContext.privileged`',
  ],
  [
    'a guard on the other object',
    {
      on: rule('pods', ['UPDATE']),
      check: '!has(oldObject.spec.volumes) || object.spec.volumes == oldObject.spec.volumes',
    },
    VOLUMES,
  ],
  [
    'null, which has() lets through',
    { on: roles, check: '!has(object.rules) || object.rules.size() < 3' },
    'unguarded-field: `object.rules` can be null',
  ],
  ['null, tested for', { on: roles, check: 'object.rules == null || object.rules.all(r, r.verbs.size() < 3)' }],
  [
    'a guard in a variable',
    { variables: { has: 'has(object.spec.volumes)' }, check: '!variables.has || object.spec.volumes.size() < 3' },
  ],
  [
    'a lazy variable, guarded where it is used',
    { variables: { v: 'object.spec.volumes' }, check: '!has(object.spec.volumes) || variables.v.size() < 3' },
  ],
  [
    'a variable that two rules use',
    { variables: { v: 'object.spec.volumes' }, check: ['variables.v.size() < 3', 'variables.v.size() > 0'] },
    VOLUMES,
  ],
  ['a guard in a match condition', { when: 'has(object.spec.volumes)', check: 'object.spec.volumes.size() < 3' }],
  ['a guard in another match condition', { when: ['object.spec.volumes.size() > 3', 'has(object.spec.volumes)'] }],
  ['a match condition', { when: 'object.spec.volumes.size() > 3' }, VOLUMES],
  ['a guard in an earlier validation', { check: ['has(object.spec.volumes)', 'object.spec.volumes.size() < 3'] }],
  ['a guard in a later validation', { check: ['object.spec.volumes.size() < 3', 'has(object.spec.volumes)'] }, VOLUMES],
  [
    'a message that runs only where the field is',
    { check: { expression: '!has(object.spec.nodeName)', messageExpression: "'not ' + object.spec.nodeName" } },
  ],
  [
    'a message that runs where the field is not',
    { check: { expression: 'has(object.spec.nodeName)', messageExpression: "'not ' + object.spec.nodeName" } },
    'unguarded-field: `object.spec.nodeName` can be absent on CREATE of pods, and then the user gets the fallback message',
  ],
  [
    'a label that the selector requires',
    { match: { objectSelector: { matchLabels: { team: 'a' } } }, check: "object.metadata.labels.team == 'a'" },
  ],
  [
    'a field that the type beside it implies',
    { on: rule('services'), check: "object.spec.type != 'NodePort' || object.spec.ports.size() < 3" },
  ],
  [
    'the ports of any Service',
    { on: rule('services'), check: 'object.spec.ports.size() < 3' },
    'unguarded-field: `object.spec.ports`',
  ],
  [
    'a subresource that is not there',
    { check: "request.subResource != 'status'" },
    'unguarded-field: `request.subResource`',
  ],
  [
    'the name in a deletion of a collection',
    { on: rule('pods', ['DELETE']), check: "request.name != 'a'" },
    'unguarded-field: `request.name`',
  ],
  [
    'the namespace of anything',
    { on: rule('*:*'), check: "request.namespace != 'a'" },
    'unguarded-field: `request.namespace` can be absent on CREATE of a cluster-scoped object',
  ],
  [
    'the namespace of anything namespaced',
    { on: rule('*:*', ['CREATE'], { scope: 'Namespaced' }), check: "request.namespace != 'a' && object.spec.x == 1" },
  ],

  [
    'a misspelt field',
    { check: '!object.spec.hostNetwrk' },
    'unknown-field: `object.spec` has no field `hostNetwrk` in Pod, so reading it is an error',
  ],
  [
    'a misspelt test',
    { check: '!has(object.spec.hostNetwrk)' },
    'unknown-field: `object.spec` has no field `hostNetwrk` in Pod, so it is never there',
  ],
  [
    'a misspelt optional',
    { check: 'object.spec.containers.all(c, !c.?securityContext.?privilged.orValue(false))' },
    'unknown-field',
  ],
  ['a field of a list', { check: "object.spec.containers.image == ''" }, 'unknown-field'],
  [
    'a field of only one kind',
    { on: workloads, check: 'object.spec.containers.size() < 3' },
    'unknown-field: `object.spec` has no field `containers` in Deployment',
  ],
  [
    'kinds told apart by kind',
    {
      on: workloads,
      check: "['Deployment'].all(k, object.kind != k) || object.spec.template.spec.containers.size() < 3",
    },
  ],
  [
    'kinds told apart by resource',
    { on: workloads, check: "request.resource.resource != 'pods' || object.spec.containers.size() < 3" },
  ],
  [
    'kinds told apart by has()',
    {
      on: workloads,
      variables: { spec: 'has(object.spec.template) ? object.spec.template.spec : object.spec' },
      check: 'variables.spec.containers.size() < 3',
    },
  ],
  [
    'a kind that the binding leaves out',
    {
      on: workloads,
      binding: { matchResources: { resourceRules: [rule('pods')] } },
      check: 'object.spec.containers.size() < 3',
    },
  ],
  ['a CRD that is not given', { on: rule('example.com:widgets'), check: 'object.spec.size < 3' }],
  [
    'the metadata of a CRD that is not given',
    { on: rule('example.com:widgets'), check: 'has(object.metadata.labels.a)' },
    LABELS,
  ],
  [
    'a CRD that is given',
    {
      on: rule('example.com:widgets'),
      objects: [crd({ properties: { a: { type: 'integer', default: 1 }, b: { type: 'integer' } } })],
      check: ['object.spec.a < 3', 'object.spec.b < 3', 'object.spec.c < 3'],
    },
    'unguarded-field: `object.spec.b`',
    'unknown-field: `object.spec` has no field `c`',
  ],

  [
    'oldObject on CREATE',
    { check: "oldObject.metadata.name == ''" },
    'null-object: `oldObject` is null on CREATE, so validation 0 fails with an error',
  ],
  [
    'object on DELETE',
    { on: rule('pods', ALL), check: "object.metadata.name == ''" },
    'null-object: `object` is null on DELETE',
  ],
  [
    'object on every operation',
    { on: rule('pods', ['*']), check: 'has(object.metadata.labels)' },
    'null-object: `object` is null on DELETE',
  ],
  [
    'whichever object there is',
    {
      on: rule('pods', ALL),
      variables: { o: 'object == null ? oldObject : object' },
      check: "variables.o.metadata.name == ''",
    },
  ],
  [
    'an operation that a match condition leaves out',
    { on: rule('pods', ALL), when: "request.operation != 'DELETE'", check: "object.metadata.name == ''" },
  ],
  [
    'the namespace of a node',
    { on: rule('nodes'), check: "namespaceObject.metadata.name == ''" },
    'null-object: `namespaceObject` is null on CREATE of nodes',
  ],
  [
    'the namespace in a match condition',
    { when: "namespaceObject.metadata.name == ''" },
    'null-object: `namespaceObject` is null in a match condition',
  ],
  [
    'params without a paramRef',
    { ...configMap, check: 'has(params.data.max)' },
    'null-object: `params` is null with a binding that has no `paramRef`',
  ],
  ["params, which are the author's to fill", { ...configMap, binding: { paramRef }, check: "params.data.max != ''" }],
  [
    'a key that the given params lack',
    {
      ...configMap,
      binding: { paramRef },
      check: "params.data.max != ''",
      objects: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'limits' }, data: { min: '1' } }],
    },
    'unguarded-field: `params.data.max`',
  ],
]);

test('a finding gives its severity and the way to write it', (t) => {
  const check = ['object.spec.volumes.size() < 3', '!object.spec.hostNetwrk', "oldObject.kind == ''"];
  t.deepEqual(
    findings({ check })
      .filter(({ id }) => FAMILY.test(id))
      .map(({ severity, help }) => [severity, help]),
    [
      [
        'warning',
        'write `(has(object.spec.volumes) && object.spec.volumes.size() < 3)`. Use `!has(object.spec.volumes) || …` only if such a request is meant to pass',
      ],
      ['error', 'did you mean `hostNetwork`?'],
      [
        'error',
        'put `oldObject == null ||` before only the test that needs the old object, so that the others still apply',
      ],
    ],
  );
});

test('variables that double at each step, and loops within loops, are no trouble', (t) => {
  const variables = { v0: 'object.spec.containers' };
  for (let step = 1; step < 60; step++)
    variables[`v${step}`] = `[variables.v${step - 1}, variables.v${step - 1}].size() + 1`;
  const loops = Array.from({ length: 12 }, (_, depth) => `[1, 2, 3, 4, 5].exists(x${depth}, `).join('');
  const check = [
    'variables.v59 > 0',
    `${loops}object.metadata.name == string(x0)${')'.repeat(12)}`,
    'object.spec.volumes.size() < 3',
  ];
  t.true(findings({ variables, check }).some(({ id }) => id === 'unguarded-field'));
});

test('values of every sort can meet in every operation', (t) => {
  const values = [
    '1',
    "'a'",
    '[]',
    "['a']",
    '{}',
    "{'a': 1}",
    'oldObject',
    'object.spec',
    'object.spec.containers',
    'object.?spec',
    'optional.none()',
    "object.kind.split('')",
  ];
  const forms = [
    'A == B',
    'A in B',
    'A < B',
    'A + B == A',
    'A[B]',
    'A[?B].hasValue()',
    'A.all(k, v, v == B)',
    'size(A) == size(B)',
  ];
  const sum = (form) =>
    values.flatMap((a) => values.map((b) => form.replace(/[AB]/g, (name) => `dyn([${name === 'A' ? a : b}][0])`)));
  const check = forms.map(
    (form) =>
      `[${sum(form)
        .map((one) => `dyn(${one})`)
        .join()}].size() > 0`,
  );
  t.deepEqual([...new Set(findings({ on: rule('pods', ['CREATE']), check }).map(({ id }) => id))].sort(), [
    'constant-comparison',
    'lockout-kube-system',
    'null-object',
    'unknown-field',
  ]);
});
