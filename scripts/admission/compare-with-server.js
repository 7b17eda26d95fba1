// Sends random requests through random policies and RBAC, to a real kube-apiserver and to vapc, and lists where they differ.
//
//   npm run prepare && node scripts/admission/compare-with-server.js [SEED] [POLICIES]
//
// kube-apiserver and etcd come from KUBEBUILDER_ASSETS or PATH.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { parseKubernetesVersion } from '#k8s/api';
import { startServer } from '#tools/cluster';
import { admissionWith, binding, cart, policy, requestFor, rule } from '../../test/admission/support.js';
import * as cases from './random-cases.js';

const [seed = 1, count = 150] = process.argv.slice(2).map(Number);
const sample = (arbitrary, numRuns) => fc.sample(arbitrary, { seed, numRuns, unbiased: true });

const directory = mkdtempSync(join(tmpdir(), 'vapc-compare-'));
const [auditPolicy, auditLog] = ['audit-policy.json', 'audit.log'].map((name) => join(directory, name));
const rules = [{ level: 'Metadata', verbs: ['create', 'patch', 'delete'], omitStages: ['RequestReceived'] }];
writeFileSync(auditPolicy, JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules }));
const server = await startServer({ flags: [`--audit-policy-file=${auditPolicy}`, `--audit-log-path=${auditLog}`] });
const { connection } = server;
const kubernetes = parseKubernetesVersion((await connection.get('/version')).gitVersion.replace(/[-+].*/, ''));

const suites = sample(cases.suite, count).flatMap((make, index) => make(`s${index}`));
const matchers = sample(cases.matcher, count).flatMap((make, index) => make(`m${index}`));
const world = [...cases.WORLD, ...sample(cases.rbacObjects, 1)[0]];
let [compared, differing] = [0, 0];

try {
  for (const object of world) await create(object);
  await compareAccess(sample(cases.accessQuery, 10 * count));
  const carts = suites
    .filter(({ spec }) => spec.matchConstraints)
    .flatMap(({ metadata: { name } }, index) =>
      fc.sample(cases.cartOf, { seed: seed + index, numRuns: 4, unbiased: true }).map((make) => requestFor(make(name))),
    );
  await compareAdmission(suites, carts);
  await compareAdmission(matchers, cases.MATCHING_REQUESTS);
} finally {
  await server.stop();
  rmSync(directory, { recursive: true });
}
console.log(`Kubernetes ${kubernetes}, seed ${seed}: ${differing} of ${compared} answers differ`);
process.exitCode = differing === 0 ? 0 : 1;

function pathOf({ resource: { group, version, resource }, namespace }) {
  const place = namespace && resource !== 'namespaces' ? `/namespaces/${namespace}` : '';
  return `${group ? `/apis/${group}` : '/api'}/${version}${place}/${resource}`;
}

/** A new CRD takes a moment to be served. */
async function create(body) {
  const request = { method: 'POST', path: pathOf(requestFor(body)), body };
  for (let tries = 0; ; tries++) {
    const response = await connection.request(request);
    if (response.status !== 404 || tries > 50) return connection.objectOf(request, response);
    await sleep(200);
  }
}

function send(request, query) {
  const method = { CREATE: 'POST', UPDATE: 'PATCH', DELETE: 'DELETE' }[request.operation];
  const path = [pathOf(request), method !== 'POST' && request.name, request.subResource].filter(Boolean).join('/');
  const contentType = method === 'PATCH' ? 'application/merge-patch+json' : undefined;
  const as = { username: 'ann', groups: ['system:authenticated'] };
  return connection.request({ method, path, query, body: request.object ?? undefined, contentType, as, dryRun: true });
}

function compare(subject, real, local) {
  compared++;
  if (isDeepStrictEqual(real, local)) return;
  const show = (value) =>
    JSON.stringify(value, (_, part) => (part?.length > 300 ? `${part.slice(0, 120)}… (${part.length})` : part));
  if (++differing <= 10) console.log(`${show(subject)}\n  server ${show(real)}\n  vapc   ${show(local)}\n`);
}

async function compareAccess(queries) {
  const { authorize } = admissionWith(world, kubernetes).cluster;
  for (const query of queries) {
    const { user, ...attributes } = query;
    const asked = { ['path' in query ? 'nonResourceAttributes' : 'resourceAttributes']: attributes };
    const spec = { user: user.username, groups: user.groups, ...asked };
    const { status } = await create({ apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview', spec });
    // Where several bindings allow it, the server names any one of them.
    const local = authorize(query);
    const bindingOf = (reason = '') => /allowed by \w+ "[^"]*"/.exec(reason)?.[0];
    const isSameBinding = bindingOf(status.reason) === bindingOf(local.reason);
    compare(
      query,
      [status.allowed, isSameBinding && (status.reason ?? '')],
      [local.allowed, isSameBinding && local.reason],
    );
  }
}

/** The server takes up policies every second, so one more that denies shows when it has them all. */
async function install(manifests) {
  const name = `last-${compared}`;
  const last = policy({ name, matchConstraints: { resourceRules: [rule({ resourceNames: [name] })] } });
  for (const manifest of [...manifests, last, binding({ name, policyName: name })]) await create(manifest);
  while ((await send(requestFor(cart({}, { name })))).ok) await sleep(200);
  await sleep(3000);
}

async function compareAdmission(manifests, requests) {
  await install(manifests);
  const answers = [];
  for (const [index, request] of requests.entries())
    answers.push(await send(request, { case: `${compared}-${index}.` }));
  await sleep(500);
  const events = readFileSync(auditLog, 'utf8').trim().split('\n').map(JSON.parse);
  const admission = admissionWith([...world, ...manifests], kubernetes);
  const round = compared;
  requests.forEach((request, index) => {
    const { ok, body, warnings } = answers[index];
    const { annotations } = events.findLast(({ requestURI }) => requestURI.includes(`case=${round}-${index}.`));
    const ours = Object.entries(annotations).filter(([key]) => /^(?:[sm]\d+|validation\.policy\..*)\//.test(key));
    const message = body.message?.replace(/^.*? is forbidden: /, '');
    const real = [
      ok ? undefined : { code: body.code, reason: body.reason, message },
      warnings,
      Object.fromEntries(ours),
    ];
    const local = admission.admit(request);
    const involved = manifests.filter(({ metadata }) => metadata.name === request.name).map(({ spec }) => spec);
    compare([involved, request], real, [local.status, local.warnings ?? [], local.auditAnnotations ?? {}]);
  });
}
