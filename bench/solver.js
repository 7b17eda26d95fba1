// How often and how fast the solver gives a definite answer: each policy against itself, and against one of its mutants.
//
//   node bench/solver.js [--kubescape CLONE] [--server] [--cpu] [--verbose]
//
// CLONE is a working tree of github.com/kubescape/cel-admission-library. `--cpu` measures CPU time in place of wall
// time, for a busy machine. `--server` also sends each printed request to a real API server, which needs
// KUBEBUILDER_ASSETS. The mutant is chosen by a hash of the policy's name, so every run measures the same work.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { loadPolicySet } from '#analysis/project';
import { mutantsOf } from '#analysis/checks';
import { compare } from '#analysis/solve';
import { reproduce } from '../test/solve/reproduce.js';

const MOST_MEDIAN_SECONDS = 2;
const LEAST_REPRODUCED = 0.95;

const { values: flags } = parseArgs({
  options: {
    kubescape: { type: 'string' },
    server: { type: 'boolean' },
    cpu: { type: 'boolean' },
    verbose: { type: 'boolean' },
  },
});

/** On a busy machine, the time limit would end questions that need little CPU time. */
const options = flags.cpu ? { timeout: 300 } : {};
const changes = [];

function seconds() {
  const { user, system } = process.cpuUsage();
  return flags.cpu ? (user + system) / 1e6 : performance.now() / 1e3;
}

/** Kubescape's policies come with no bindings. */
function subjectOf({ manifest, compiled }) {
  const { name } = manifest.metadata;
  const paramRef = manifest.spec.paramKind && { name: 'settings', parameterNotFoundAction: 'Deny' };
  const binding = { metadata: { name }, spec: { policyName: name, validationActions: ['Deny'], paramRef } };
  return compiled ?? { manifest, bindings: [binding] };
}

async function measure(policy) {
  const { name } = policy.manifest.metadata;
  const mutants = mutantsOf(policy.manifest, policy.bindings);
  const { manifest, bindings, description } =
    mutants[createHash('sha256').update(name).digest().readUInt32BE() % mutants.length];
  const start = seconds();
  const after = { ...policy, manifest, bindings };
  const [itself, mutant] = [await compare(policy, policy, options), await compare(policy, after, options)];
  changes.push({ title: name, before: policy, after, comparison: mutant });
  const time = seconds() - start;
  const isDefinite = itself.relation === 'equivalent' && mutant.relation !== 'unknown';
  if (flags.verbose || !isDefinite) {
    console.error(
      `${name}: ${time.toFixed(2)} s, ${itself.relation}, ${mutant.reason ?? mutant.relation} (${description})`,
    );
  }
  return { time, isDefinite };
}

async function report(title, path, share) {
  const results = [];
  for (const loaded of (await loadPolicySet(path)).policies) results.push(await measure(subjectOf(loaded)));
  const definite = results.filter(({ isDefinite }) => isDefinite).length;
  const times = results.map(({ time }) => time).sort((a, b) => a - b);
  const median = times[times.length >> 1];
  const isMet = definite >= share * results.length && median < MOST_MEDIAN_SECONDS;
  if (!isMet) process.exitCode = 1;
  const figures = [`${definite} of ${results.length}`, `${median.toFixed(2)} s`, `${times.at(-1).toFixed(1)} s`];
  const target = `${100 * share}%, median under ${MOST_MEDIAN_SECONDS} s`;
  console.log(`| ${[title, ...figures, target, isMet ? 'met' : 'MISSED'].join(' | ')} |`);
}

console.log(
  `| Policies | Definite | Median ${flags.cpu ? 'CPU' : 'wall'} time | Longest | Target | |\n|---|---|---|---|---|---|`,
);
await report('shipped', fileURLToPath(new URL('../policies', import.meta.url)), 0.9);
if (flags.kubescape) await report("Kubescape's", join(flags.kubescape, 'controls'), 0.9);
else console.log("| Kubescape's | needs --kubescape CLONE | | | | skipped |");

if (flags.server) {
  const requests = await reproduce(changes);
  const faulty = requests.filter(({ fault }) => fault !== undefined);
  for (const { title, fault } of faulty) console.error(`${title}: ${fault}`);
  const reproduced = requests.length - faulty.length;
  console.log(
    `\n${reproduced} of ${requests.length} printed requests reach admission on a server and reproduce there.`,
  );
  if (reproduced < LEAST_REPRODUCED * requests.length) process.exitCode = 1;
}
