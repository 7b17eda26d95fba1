import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { readDocuments } from '#base';
import { requestOf } from '#k8s/admission';
import { admissionOf, loadPolicySet } from '#analysis/project';

export const needs = ['workload'];

const REVIEWS = 2000;

/** The server's runtime cost of each compiled rule, beside that of the hand-written one. */
export async function measure({ workload }) {
  const requests = readDocuments(workload.reviews(REVIEWS)).map(requestOf);
  const byHand = costsOf(await loadPolicySet(workload.path('policies.yaml')), requests);
  const set = await loadPolicySet(fileURLToPath(new URL('../support/pod-rules.ts', import.meta.url)));
  const compiled = costsOf(set, requests);
  return set.policies.map(({ manifest: { metadata } }) => {
    const [mine, theirs] = [compiled.get(metadata.name), byHand.get(metadata.name)];
    assert.deepEqual(mine.outcomes, theirs.outcomes);
    return {
      work: `cost of \`${metadata.name}\`, less \`dyn()\``,
      measured: `${mean(mine.cost - mine.ofDyn)} (with it ${mean(mine.cost)}); by hand ${mean(theirs.cost)}`,
      figure: (mine.cost - mine.ofDyn) / theirs.cost,
      unit: '× the cost',
      atMost: 1,
    };
  });
}

const mean = (total) => (total / REVIEWS).toFixed(1);

function costsOf(set, requests) {
  const admission = admissionOf(set);
  const costs = new Map(
    set.policies.map(({ manifest }) => [manifest.metadata.name, { cost: 0, ofDyn: 0, outcomes: [] }]),
  );
  // Each call of `dyn()` costs 1.
  const observe =
    ({ policy }) =>
    (node) => {
      if (node.kind === 'call' && node.name === 'dyn') costs.get(policy.metadata.name).ofDyn++;
    };
  for (const request of requests) {
    for (const { policy, bindings } of admission.trace(request, { observe }).policies) {
      const [{ cost, outcome }] = bindings[0].evaluations;
      costs.get(policy.metadata.name).cost += cost;
      costs.get(policy.metadata.name).outcomes.push(outcome);
    }
  }
  return costs;
}
