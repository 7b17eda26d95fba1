import test from 'ava';
import { parseDocuments, stringifyYamlDocuments } from '#base';
import { admissionOf, loadPolicySet } from '#analysis/project';
import { makeProject } from '../support/project.js';
import { binding, cart, namespace, policy, requestFor } from './support.js';

const load = (t, objects, options) =>
  loadPolicySet(makeProject(t, { 'p.yaml': stringifyYamlDocuments(objects) }), options);

test('other objects beside the policies join the cluster, and other data is passed over', async (t) => {
  const validations = ['namespaceObject.metadata.labels.zone == "b"'];
  const set = await load(t, [{ replicas: 2 }, policy({ validations }), binding(), namespace('eu', { zone: 'a' })]);
  t.is(set.objects.length, 1);
  t.like(set.policies[0].span(['spec', 'validations', 0]), { line: 19 });
  t.regex(admissionOf(set).admit(requestFor(cart())).status.message, /failed expression/);
});

test('a later policy replaces an earlier one of its name, with a warning', async (t) => {
  const warnings = [];
  const set = await load(t, [policy(), policy({ validations: ['true'] }), binding()], {
    warn: (w) => warnings.push(w.id),
  });
  t.true(admissionOf(set).admit(requestFor(cart())).allowed);
  t.deepEqual(warnings, ['duplicate-name']);
});

test('all that the server would refuse is reported at once, unless the caller will check', async (t) => {
  const objects = [policy({ failurePolicy: 'Never' }), binding({ validationActions: ['deny'] })];
  const { diagnostics } = await t.throwsAsync(load(t, objects), { name: 'InputError' });
  t.like(diagnostics, [{ id: 'bad-policy' }, { id: 'bad-binding', help: 'did you mean `Deny`?' }]);
  t.is((await load(t, objects, { validate: false })).policies.length, 1);
});

test('a misspelt kind, and a path with no policy, are refused', async (t) => {
  const misspelt = { ...binding(), kind: 'ValidatingAdmissionPolicyBindng' };
  await t.throwsAsync(load(t, [policy(), misspelt]), { message: /has no kind ValidatingAdmissionPolicyBindng$/ });
  await t.throwsAsync(load(t, [namespace('eu')]), {
    message: /^there is no ValidatingAdmissionPolicy or MutatingAdmissionPolicy in /,
  });
});

test('fixtures among the cluster objects are passed over, and anything else that is no object is refused', async (t) => {
  const set = await load(t, [policy(), binding()]);
  const withCluster = (text) => admissionOf(set, parseDocuments(text, 'c.yaml'));
  t.notThrows(() => withCluster('[{kind: AdmissionReview}, {fixtures: []}, {name: short, object: base}]'));
  t.throws(() => withCluster('name: eu'), { message: 'c.yaml:1:1 cluster object: apiVersion: is required' });
});
