import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readDocuments, stringifyYamlDocuments } from '#base';
import { onCores, outputOf, seconds } from '../support/timing.js';

export const needs = ['workload', 'taskset'];

export function measure({ workload, race, scratch }) {
  const manifests = readDocuments(workload.path('policies.yaml')).map(({ value }) => value);
  const pairs = manifests
    .filter(({ kind }) => kind === 'ValidatingAdmissionPolicy')
    .map((policy) => [policy, manifests.find(({ spec }) => spec.policyName === policy.metadata.name)]);
  const matching = pairs.slice(0, 5);
  const others = Array.from({ length: 495 }, (_, index) => forAnotherResource(pairs[index % pairs.length], index));

  const [few, many] = [matching, [...others, ...matching]].map((set) => {
    const policies = join(scratch, `policies-${set.length}.yaml`);
    writeFileSync(policies, stringifyYamlDocuments(set.flat()));
    return onCores(1, workload.replay({ policies }));
  });
  assert.ok(outputOf(few) === outputOf(many), 'policies that do not match change the answers');
  const times = race({ few, many });
  const measured = `${seconds(times.many)}; those 5 alone ${seconds(times.few)}`;
  return [
    {
      work: '`replay`, 500 policies of which 5 match',
      measured,
      figure: times.many / times.few,
      unit: '× the time',
      atMost: 1.5,
    },
  ];
}

/** Its expressions are its own too, so that no work on them is shared with another policy. */
function forAnotherResource(pair, index) {
  const [policy, binding] = structuredClone(pair);
  policy.metadata.name = binding.metadata.name = binding.spec.policyName = `other-${index}`;
  Object.assign(policy.spec.matchConstraints.resourceRules[0], {
    apiGroups: ['example.com'],
    resources: [`things${index}`],
  });
  for (const part of [...(policy.spec.variables ?? []), ...policy.spec.validations]) {
    part.expression = part.expression.replaceAll('object.spec', `object.spec${index}`) + `\n// ${index}`;
  }
  return [policy, binding];
}
