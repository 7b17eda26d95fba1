import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringifyYamlDocuments } from '#base';
import { kyverno, onCores, outputOf, seconds, vapc } from '../support/timing.js';

export const needs = ['workload', 'kyverno', 'taskset'];

const PODS = 1000;

/** Both programs exit with 1 when a Pod breaks a rule, as some of these do. */
const findingFaults = (command) => ['bash', '-c', '"$@"; [ $? = 1 ]', 'bash', ...command];

export function measure({ workload, scratch, race }) {
  const reviews = readFileSync(workload.reviews(PODS), 'utf8').trim().split('\n');
  const pods = join(scratch, 'pods.yaml');
  writeFileSync(pods, stringifyYamlDocuments(reviews.map((line) => JSON.parse(line).request.object)));
  const policies = workload.path('policies.yaml');
  const ours = (...flags) => findingFaults(vapc('audit', '--policies', policies, pods, ...flags));
  const theirs = findingFaults(kyverno('apply', policies, '--resource', pods));
  checkVerdicts(JSON.parse(outputOf(ours('--output', 'json'))), outputOf(theirs));

  // Kyverno takes about a minute a round.
  const times = race({ vapc: onCores(1, ours()), kyverno: onCores(1, theirs) }, { rounds: 3 });
  return [
    {
      work: '`audit`, 1,000 Pod manifests, ten policies, one core',
      measured: `${seconds(times.vapc)}; \`kyverno apply\` ${seconds(times.kyverno)}`,
      figure: times.kyverno / times.vapc,
      unit: "× Kyverno's rate",
      atLeast: 10,
    },
  ];
}

/** Fails unless both judged every Pod, and found the same Pods to break the same policies. */
function checkVerdicts({ checked, unjudged, findings }, printed) {
  const failures = [...printed.matchAll(/^policy (\S+) -> resource (\S+)\/Pod\/(\S+) failed:$/gm)];
  assert.deepEqual(
    findings.map(({ policy, object }) => `${policy} ${object}`).sort(),
    failures.map(([, policy, namespace, name]) => `${policy} Pod ${namespace}/${name}`).sort(),
  );
  assert.deepEqual({ checked, unjudged }, { checked: PODS, unjudged: 0 });
  assert.match(
    printed,
    new RegExp(`pass: ${10 * PODS - findings.length}, fail: ${findings.length}, warn: 0, error: 0`),
  );
}
