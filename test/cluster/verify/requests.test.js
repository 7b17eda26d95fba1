import test from 'ava';
import { Admission } from '#targets';
import {
  asSeenBy,
  differences,
  grantsFor,
  httpRequestFor,
  instrument,
  markedUser,
  refuseRealConnection,
  serverAnswerOf,
} from '#tools/cluster';

const RBAC = 'rbac.authorization.k8s.io';
const ALICE = { username: 'alice', groups: [] };
const WEB = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'web', namespace: 'shop', uid: 'made-up' } };

const request = (operation, more = {}) => ({
  operation,
  kind: { group: '', version: 'v1', kind: 'Pod' },
  resource: { group: '', version: 'v1', resource: 'pods' },
  name: 'web',
  namespace: 'shop',
  userInfo: ALICE,
  object: WEB,
  ...more,
});

function rightsOf(asked, allowed = false) {
  const [role] = grantsFor(asked, ALICE, () => ({ allowed }), 'grant');
  const rules = role?.rules.map((rule) => [rule.verbs, rule.resources, rule.resourceNames ?? []].flat().join(' '));
  return role && [role.kind, ...rules];
}

test('a user is granted one verb on one object, and only if they lack it', (t) => {
  t.deepEqual(rightsOf(request('UPDATE', { subResource: 'status' })), ['Role', 'update pods/status web']);
  t.deepEqual(rightsOf(request('CREATE')), ['Role', 'create pods']);
  t.deepEqual(rightsOf(request('DELETE', { name: undefined })), ['Role', 'deletecollection pods']);
  t.is(rightsOf(request('CREATE'), true), undefined);
});

test('writing RBAC needs escalate or bind too', (t) => {
  const of = (resource, more) => request('UPDATE', { resource: { group: RBAC, version: 'v1', resource }, ...more });
  const binding = { roleRef: { kind: 'ClusterRole', name: 'edit' } };
  t.deepEqual(rightsOf(of('clusterroles', { namespace: undefined })), [
    'ClusterRole',
    'update clusterroles web',
    'escalate clusterroles web',
  ]);
  t.deepEqual(rightsOf(of('rolebindings', { object: binding })), [
    'Role',
    'update rolebindings web',
    'bind clusterroles edit',
  ]);
});

test('every write is a dry run', (t) => {
  const sent = ['CREATE', 'UPDATE', 'DELETE'].map((operation) => httpRequestFor(request(operation), WEB));
  t.like(sent, [
    { method: 'POST', path: '/api/v1/namespaces/shop/pods', dryRun: true, as: ALICE },
    { method: 'PUT', path: '/api/v1/namespaces/shop/pods/web', dryRun: true },
    { method: 'DELETE', path: '/api/v1/namespaces/shop/pods/web', dryRun: true },
  ]);
  t.false('uid' in sent[0].body.metadata);
});

test('a connection is sent only where it cannot succeed', (t) => {
  const connection = (subResource) => request('CONNECT', { subResource });
  t.notThrows(() => refuseRealConnection(connection('exec'), true));
  t.throws(() => refuseRealConnection(connection('exec'), false));
  t.throws(() => refuseRealConnection(connection('proxy'), true), {
    message: '`proxy` has no dry run, and the server might really connect',
  });
});

test('a server before 1.33 resets procMount and annotates AppArmor profiles', (t) => {
  const securityContext = { procMount: 'Unmasked', appArmorProfile: { type: 'Localhost', localhostProfile: 'p' } };
  const asked = request('CREATE', {
    object: { ...WEB, spec: { hostUsers: false, containers: [{ name: 'a', securityContext }] } },
  });
  const { metadata, spec } = asSeenBy('1.32', asked).object;
  t.deepEqual(spec, { containers: [{ name: 'a', securityContext: { ...securityContext, procMount: 'Default' } }] });
  t.deepEqual(metadata.annotations, { 'container.apparmor.security.beta.kubernetes.io/a': 'localhost/p' });
  t.is(asSeenBy('1.33', asked).object.spec.containers[0].securityContext.procMount, 'Unmasked');
});

const POLICY = instrument(
  {
    manifest: {
      kind: 'ValidatingAdmissionPolicy',
      metadata: { name: 'p' },
      spec: {
        matchConstraints: {
          resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['*'] }],
        },
        validations: ['first', 'second'].map((message) => ({ expression: 'false', message })),
        auditAnnotations: [{ key: 'pod', valueExpression: 'string(object.metadata.name)' }],
      },
    },
    bindings: [{ metadata: { name: 'b' }, spec: { policyName: 'p', validationActions: ['Deny'] } }],
  },
  'run',
  false,
);
const marked = request('CREATE', { userInfo: markedUser(request('CREATE'), POLICY.mark) });
const trace = new Admission(POLICY).trace(marked);
const { status, warnings } = trace.response;

const answerOf = (message, said = warnings) =>
  serverAnswerOf({ status: 422, body: { reason: 'Invalid', message }, warnings: said }, false, POLICY);

test('an installed policy leaves unmarked requests alone, and reports all of a marked one', (t) => {
  t.deepEqual(new Admission(POLICY).admit(request('CREATE')), { uid: '', allowed: true });
  t.deepEqual(
    warnings.map((text) => text.split(': ').at(-1)),
    ['first', 'second', 'the policy matched', 'audit annotation pod=web'],
  );
});

test("another stage's refusal is no answer", (t) => {
  t.is(answerOf('Pod "web" is invalid: spec.containers: Required value'), undefined);
  t.is(
    answerOf(`pods "web" is forbidden: ValidatingAdmissionPolicy 'other' with binding 'b' denied request: first`),
    undefined,
  );
});

test('the verdict, the message and each failed rule have to agree', (t) => {
  const refusal = `pods "web" is forbidden: ${status.message}`;
  const denial = "denies (422 Invalid): ValidatingAdmissionPolicy 'p' with binding 'b' denied request: first";
  t.deepEqual(differences(answerOf(refusal), trace), []);
  t.deepEqual(differences({ warnings }, trace), ['the server admits', `vapc ${denial}`]);
  t.deepEqual(differences(answerOf(`${refusal}!`), trace), [`the server ${denial}!`, `vapc ${denial}`]);
  t.deepEqual(differences(answerOf(refusal, warnings.toSpliced(1, 1)), trace), ['only vapc reports: second']);
});
