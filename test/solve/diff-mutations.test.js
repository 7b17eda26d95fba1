import { join } from 'node:path';
import test from 'ava';
import { diff } from '#commands/diff';
import { makeProject } from '../support/project.js';

const API = 'admissionregistration.k8s.io/v1beta1';

/** A hand-written mutation that sets the replicas of the Deployments that `test` is true of, in labelled namespaces. */
function manifests(test, replicas = '3') {
  const rule = { apiGroups: ['apps'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['deployments'] };
  const expression = `${test} ? Object{spec: Object.spec{replicas: ${replicas}}} : Object{}`;
  const spec = {
    matchConstraints: { resourceRules: [rule], namespaceSelector: { matchLabels: { tier: 'live' } } },
    failurePolicy: 'Fail',
    reinvocationPolicy: 'Never',
    mutations: [{ patchType: 'ApplyConfiguration', applyConfiguration: { expression } }],
  };
  return JSON.stringify([
    { apiVersion: API, kind: 'MutatingAdmissionPolicy', metadata: { name: 'cap' }, spec },
    { apiVersion: API, kind: 'MutatingAdmissionPolicyBinding', metadata: { name: 'cap' }, spec: { policyName: 'cap' } },
  ]);
}

async function compared(t, old, next) {
  const root = makeProject(t, { 'old.json': old, 'new.json': next });
  const [entry] = await diff({ old: join(root, 'old.json'), new: join(root, 'new.json') });
  return entry;
}

const ABOVE_FIVE = manifests('object.spec.replicas > 5');

test('a mutation that has not changed is equivalent', async (t) => {
  t.like(await compared(t, ABOVE_FIVE, ABOVE_FIVE), {
    policy: 'cap',
    kind: 'MutatingAdmissionPolicy',
    relation: 'equivalent',
  });
});

test('a request that is mutated otherwise is shown, with the Namespace that it needs', async (t) => {
  const { relation, mutatedOtherwise, cluster } = await compared(t, ABOVE_FIVE, manifests('object.spec.replicas >= 5'));
  t.is(relation, 'different');
  t.is(mutatedOtherwise.request.object.spec.replicas, 5);
  t.deepEqual(JSON.parse(atob(mutatedOtherwise.response.patch)), [{ op: 'replace', path: '/spec/replicas', value: 3 }]);
  t.like(cluster.mutatedOtherwise[0], { kind: 'Namespace', metadata: { labels: { tier: 'live' } } });
});

test('a step that newly fails is shown as a denial', async (t) => {
  const entry = await compared(t, ABOVE_FIVE, manifests('object.spec.replicas > 5', 'object.spec.nothing'));
  t.like(entry, { relation: 'different', newlyDenied: { response: { allowed: false } } });
});

test('an added mutation is different, and one that is only written otherwise is unknown', async (t) => {
  t.like(await compared(t, '[]', ABOVE_FIVE), { relation: 'different', change: 'added' });
  const { relation, reason } = await compared(t, ABOVE_FIVE, manifests('5 < object.spec.replicas'));
  t.is(relation, 'unknown');
  t.regex(reason, /^\d+ generated requests show no difference/);
});
