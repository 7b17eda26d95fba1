/**
 * Compares the CEL libraries with a real API server on generated texts: value, error and cost.
 *
 *     node scripts/libraries/compare.js [--runs 100] [--seed 1] [--only TEXT]
 *
 * It needs kube-apiserver and etcd in KUBEBUILDER_ASSETS or on PATH, and exits with 1 if anything differs.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import fc from 'fast-check';
import { parseKubernetesVersion } from '#k8s/api';
import { admissionEnvironment, compile, EXPRESSION_COST_LIMIT } from '#cel';
import { startServer } from '#tools/cluster';
import { CASES } from './cases.js';

const { values: flags } = parseArgs({
  options: {
    runs: { type: 'string', default: '100' },
    seed: { type: 'string', default: '1' },
    only: { type: 'string', default: '' },
  },
});

/** The server shows no value but in an error, so the value is made a key that a map lacks. */
const showing = (expression) => `{'': true}['=' + '%s'.format([[${expression}]])]`;

/** Nor does it show a cost, so the rest of the limit is spent: that must pass, and one unit more must fail. */
const spending = (expression) =>
  `(size([${expression}]) == 0 || true) && [object.data.wide.contains(object.data.thousands), object.data.units.startsWith('')].size() == 2`;

function padding(cost) {
  const costing = (count) => 'x'.repeat(Math.max(0, count * 10 - 5));
  return { wide: costing(1000), thousands: costing(Math.floor(cost / 1000)), units: costing(cost % 1000) };
}

// Before 1.32 the libraries' costs are behind this gate, and vapc always counts them.
const { connection, stop } = await startServer({ flags: ['--feature-gates=StrictCostEnforcementForVAP=true'] });
const kubernetes = parseKubernetesVersion((await connection.get('/version')).gitVersion);
const environment = admissionEnvironment({ kubernetes });

/** Installs a policy, and returns a function that gives the error of its one validation. */
async function install(name, expression) {
  const create = (plural, spec) =>
    connection.expect({
      method: 'POST',
      path: `/apis/admissionregistration.k8s.io/v1/${plural}`,
      body: { metadata: { name }, spec },
    });
  const rule = {
    apiGroups: [''],
    apiVersions: ['v1'],
    operations: ['CREATE'],
    resources: ['configmaps'],
    resourceNames: [name],
  };
  await create('validatingadmissionpolicies', {
    matchConstraints: { resourceRules: [rule] },
    validations: [{ expression }],
  });
  await create('validatingadmissionpolicybindings', { policyName: name, validationActions: ['Deny'] });
  return async (data) => {
    const path = '/api/v1/namespaces/default/configmaps';
    const { ok, body } = await connection.request({
      method: 'POST',
      path,
      dryRun: true,
      body: { metadata: { name }, data },
    });
    return ok ? undefined : body.message.replace(/^.*?resulted in error: /s, '');
  };
}

async function prepare([written, ...texts], at) {
  const expression = written.replace(/\b[AB]\b/g, (name) => `object.data.${name}`);
  const [show, spend] = [showing(expression), spending(expression)];
  try {
    const local = { show: compile(show, environment), spend: compile(spend, environment) };
    return [
      { written, texts, local, show: await install(`show-${at}`, show), spend: await install(`spend-${at}`, spend) },
    ];
  } catch (error) {
    if (!error.issues?.some(({ since }) => since)) throw error;
    return [];
  }
}

async function differenceOn({ local, show, spend }, data) {
  const [ours, theirs] = [local.show.evaluate({ object: { data } }).value.message, await show(data)];
  if (ours !== theirs) return `vapc:   ${ours}\n  server: ${theirs}`;
  const rest = EXPRESSION_COST_LIMIT - local.spend.evaluate({ object: { data: { ...data, ...padding(0) } } }).cost;
  if (await spend({ ...data, ...padding(rest) })) return 'it costs more on the server';
  return (await spend({ ...data, ...padding(rest + 1) })) ? undefined : 'it costs less on the server';
}

const cases = (await Promise.all(CASES.filter(([written]) => written.includes(flags.only)).map(prepare))).flat();
const barrier = await install('barrier', 'false');
while ((await barrier({})) === undefined) await sleep(100);

let [tried, differing] = [0, 0];
for (const prepared of cases) {
  const samples = fc.sample(fc.tuple(...prepared.texts), { numRuns: Number(flags.runs), seed: Number(flags.seed) });
  for (const [A, B = ''] of samples) {
    const difference = await differenceOn(prepared, { A, B });
    tried++;
    if (difference === undefined) continue;
    differing++;
    console.log(`${prepared.written}\n  on ${JSON.stringify({ A, B })}\n  ${difference}`);
  }
}
await stop();
console.log(`Kubernetes ${kubernetes}: ${differing} of ${tried} differ`);
process.exitCode = differing > 0 ? 1 : 0;
