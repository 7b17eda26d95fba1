/**
 * Compares the CEL engine with a throwaway kube-apiserver, from KUBEBUILDER_ASSETS or PATH:
 *
 *     node scripts/cel/compare-with-server.js [--count 2000] [--seed 1] [--from FILE] [--stored]
 *
 * The expressions are random, or the lines of FILE. Values and costs must agree, and from 1.34 error texts too.
 * A server runs stored policies with the libraries that the next release accepts. `--stored` writes the policies
 * straight to its etcd, and so asks it about those.
 */
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { isAtLeast, KUBERNETES_VERSIONS } from '#k8s/api';
import {
  admissionEnvironment,
  BOOL,
  CelError,
  compile,
  CompileError,
  DEFAULT_COST_GATE,
  describeValue,
  nodesOf,
  typeOf,
} from '#cel';
import { startServer } from '#tools/cluster';
import { randomExpressions, SAMPLE } from '../../test/cel/support/random-expressions.js';
import { EXPRESSIONS_PER_POLICY, ServerOracle } from './server-oracle.js';

const LONGEST_EXPRESSION = 600;

const option = (value) => ({ type: 'string', ...(value && { default: value }) });
const { values: flags } = parseArgs({
  options: { count: option('2000'), seed: option('1'), from: option(), stored: { type: 'boolean' } },
});
const throwaway = await startServer();
const server = new ServerOracle(throwaway.connection, flags.stored && throwaway.etcd);
const release = await server.prepare();
const kubernetes = flags.stored ? KUBERNETES_VERSIONS[KUBERNETES_VERSIONS.indexOf(release) + 1] : release;
const isExact = isAtLeast(release, '1.34');
const environment = admissionEnvironment({ kubernetes, authorizer: true });

function answerOf(text, types) {
  try {
    const { type, expr, evaluate } = compile(text, environment, types);
    return { text, type, expr, ...evaluate({ object: { spec: SAMPLE }, oldObject: null, [DEFAULT_COST_GATE]: true }) };
  } catch (error) {
    if (error instanceof CompileError) return { text, refusal: error.message };
    throw error;
  }
}

/** A boolean expression that holds if `text` has the value that it has here. */
function asValidation(text) {
  const { refusal, type, value } = answerOf(text);
  if (type?.kind === 'bool' && (typeof value === 'boolean' || value instanceof CelError)) return text;
  if (refusal || value instanceof CelError) return `dyn(${text}) == null`;
  const exact = `dyn(${text}) == dyn(${describeValue(value)})`;
  if (answerOf(exact).value !== true) return `type(${text}) == type(${text})`;
  return ['int', 'uint', 'double'].includes(typeOf(value).kind)
    ? `${exact} && type(${text}) == ${typeOf(value).name}`
    : exact;
}

const chunks = (items, size) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));
const firstLine = (message) => message?.split('\n')[0];
/** The Go type that this message names depends on where the value came from, which vapc does not track. */
const withoutGoType = (answer) => String(answer).replace(/^(invalid qualifier type).*/, '$1');
const isOverLimit = (answer) => /cost limit exceeded/.test(answer);

/** The limit shows a cost's peak, which is not its end where `has` on a conditional takes 1 off. */
const canRefund = (expr) =>
  nodesOf(expr).some(
    (node) =>
      node.kind === 'has' && nodesOf(node).some(({ kind, macro }) => kind === 'conditional' || /^opt/.test(macro)),
  );

let disagreements = 0;
function disagree(text, here, there) {
  disagreements++;
  console.log(`${text}\n    vapc:   ${here}\n    server: ${there}`);
}

async function compareRefusals(answers) {
  if (flags.stored) return answers.filter(({ refusal }) => !refusal);
  const refusals = await server.refusals(answers.map(({ text }) => text));
  return answers.filter(({ text, refusal }, i) => {
    const isSame =
      isExact && refusals[i] !== 'panic' ? firstLine(refusal) === firstLine(refusals[i]) : !refusal === !refusals[i];
    if (!isSame) disagree(text, firstLine(refusal) ?? 'accepted', firstLine(refusals[i]) ?? 'accepted');
    return !refusal && !refusals[i];
  });
}

async function compareRuns(name, group) {
  const run = (allowance) => server.run(name, SAMPLE, group.map(allowance));
  const values = await run(() => 500_000);
  const atCost = await run(({ cost }) => cost);
  const belowCost = await run(({ cost }) => cost - 1);
  for (const [i, { text, expr, value, cost }] of group.entries()) {
    const here = value.message ?? value;
    const isSame =
      withoutGoType(here) === withoutGoType(values[i]) ||
      (!isExact && typeof here === 'string' && typeof values[i] === 'string');
    if (!isSame) disagree(text, here, values[i]);
    else if (String(here).startsWith('internal error') || canRefund(expr)) continue;
    else if (isOverLimit(atCost[i])) disagree(text, `costs ${cost}`, 'costs more');
    else if (!isOverLimit(belowCost[i])) disagree(text, `costs ${cost}`, 'costs less');
  }
}

const texts = flags.from
  ? readFileSync(flags.from, 'utf8').split('\n').filter(Boolean)
  : Array.from({ length: Number(flags.count) }, randomExpressions(Number(flags.seed)));
const validations = [...new Set(texts)].map(asValidation).filter((text) => text.length <= LONGEST_EXPRESSION);
const accepted = [];
for (const batch of chunks(validations, 50)) {
  accepted.push(...(await compareRefusals(batch.map((text) => answerOf(text, [BOOL])))));
}
for (const groups of chunks(chunks(accepted, EXPRESSIONS_PER_POLICY), 200)) {
  const names = await server.install(groups.map((group) => group.map(({ text }) => text)));
  for (const [i, group] of groups.entries()) await compareRuns(names[i], group);
}
await throwaway.stop();
console.log(
  `Kubernetes ${kubernetes}: ${validations.length} expressions, ${accepted.length} run, ${disagreements} disagreements`,
);
process.exitCode = disagreements > 0 ? 1 : 0;
