import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { applyJsonPatch, documentOf, parseDocuments } from '#base';
import { asDecoded } from '#k8s/schema';
import { Cluster } from '#k8s/admission';
import { kyverno, onCores, outputOf, seconds } from '../support/timing.js';

export const needs = ['workload', 'kyverno', 'taskset'];

const PODS = 2000;

const support = (name) => fileURLToPath(new URL(`../support/${name}`, import.meta.url));

export function measure({ workload, race, scratch }) {
  const linesOf = (text) => text.trim().split('\n');
  const pods = linesOf(readFileSync(workload.reviews(PODS), 'utf8')).map((line) => JSON.parse(line).request.object);
  const manifests = join(scratch, 'pods-to-mutate.yaml');
  writeFileSync(manifests, pods.map((pod) => `---\n${JSON.stringify(pod)}\n`).join(''));
  const ours = onCores(1, workload.replay({ count: PODS, policies: support('pod-mutations.yaml') }));
  const theirs = onCores(1, kyverno('apply', support('pod-mutations.kyverno.yaml'), '--resource', manifests));

  const patched = linesOf(outputOf(ours)).map((line, index) => withPatch(pods[index], JSON.parse(line).response));
  checkSame(patched, podsPrintedIn(outputOf(theirs)));

  const times = race({ ours, theirs });
  return [
    {
      work: `\`replay\`, five mutations of ${PODS.toLocaleString('en')} Pods, one core`,
      measured: `${seconds(times.ours)}; \`kyverno apply\` ${seconds(times.theirs)}`,
      figure: times.theirs / times.ours,
      unit: "× Kyverno's rate",
      atLeast: 10,
    },
  ];
}

function withPatch(pod, { patch }) {
  const operations = JSON.parse(Buffer.from(patch, 'base64').toString());
  return applyJsonPatch(
    pod,
    operations.map((operation) => documentOf(operation, { file: 'patch' })),
  );
}

function podsPrintedIn(output) {
  const printed = output.matchAll(/^policy \S+ applied to \S+:\n([^]*?)^---$/gm);
  return [...printed].map(([, text]) => parseDocuments(text, 'kyverno.yaml')[0].value);
}

/** Kyverno leaves the defaults of a new container to the server, so its Pods are given those here. */
function checkSame(ours, theirs) {
  const cluster = new Cluster();
  const byName = new Map(theirs.map((pod) => [pod.metadata.name, asDecoded(pod, cluster)]));
  assert.deepEqual([ours.length, byName.size], [PODS, PODS]);
  for (const pod of ours) assert.deepEqual(pod, byName.get(pod.metadata.name));
}
