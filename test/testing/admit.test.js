import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { compileFunction } from 'node:vm';
import test from 'ava';
import { transformSync } from 'esbuild';
import * as api from 'vapc';
import { ConfigMap, Pod } from 'vapc/k8s';
import { admit } from 'vapc/testing';
import { stringifyYamlDocuments } from '#base';
import { binding, cart, crd, namespace, object, policy, requestFor, reviewOf, rule } from '../admission/support.js';
import { makeProject } from '../support/project.js';

const POD = object('v1', 'Pod', { name: 'web' }, { spec: { containers: [{ name: 'app', image: 'app:1' }] } });
const onPods = (...validations) => [
  policy({ matchConstraints: { resourceRules: [rule({ apiGroups: [''], resources: ['pods'] })] }, validations }),
  binding(),
];

test("an object stands for its CREATE, with the server's defaults", async (t) => {
  const verdict = await admit(onPods('object.spec.restartPolicy == "Always" && request.namespace == "default"'), POD);
  t.like(verdict, { allowed: true, matched: true, failures: [] });
});

test('every failure is listed, and a request that nothing matches says so', async (t) => {
  const { status, failures } = await admit(onPods('false', 'true', { expression: 'false', message: 'third' }), POD);
  t.is(status.code, 422);
  t.deepEqual(failures[1], { policy: 'p', binding: 'b', rule: 'validations[2]', message: 'third', actions: ['Deny'] });
  t.like(await admit(onPods('false'), namespace('eu')), { allowed: true, matched: false });
});

test('the short form brings who asks, changes and rights', async (t) => {
  const policies = onPods(
    'request.operation == "UPDATE" && "dev" in request.userInfo.groups && object.metadata.labels.a == "b"',
    'authorizer.path("/logs").check("get").allowed()',
  );
  const request = { as: 'user ann in dev', oldObject: POD, set: { 'metadata.labels.a': 'b' } };
  t.like((await admit(policies, request)).failures, [{ rule: 'validations[1]' }]);
  t.true((await admit(policies, { ...request, can: [{ verb: 'get', path: '/logs' }] })).allowed);
});

test('a review, or its request, is taken as written', async (t) => {
  const request = requestFor(POD);
  for (const given of [request, reviewOf(request)]) {
    t.like(await admit(onPods('!has(object.spec.restartPolicy)'), given), { uid: 'u', allowed: true, matched: true });
  }
});

test('policies and the cluster come from paths, URLs and objects, and a changed file is read again', async (t) => {
  const zoneIs = (zone) =>
    stringifyYamlDocuments([policy({ validations: [`namespaceObject.metadata.labels.zone == "${zone}"`] })]);
  const directory = makeProject(t, { 'p.yaml': zoneIs('a'), 'crd.json': JSON.stringify(crd('Cart')) });
  const cluster = [pathToFileURL(join(directory, 'crd.json')), namespace('eu', { zone: 'a' })];
  const ask = () => admit([join(directory, 'p.yaml'), binding()], cart(), { cluster });
  t.like(await ask(), { allowed: true, matched: true });
  writeFileSync(join(directory, 'p.yaml'), zoneIs('other'));
  t.like(await ask(), { allowed: false });
});

test('what would make a test pass by accident is refused', async (t) => {
  await t.throwsAsync(admit(policy(), POD), { message: 'no policy has a binding, so every request would be admitted' });
  await t.throwsAsync(admit([], POD), { message: /^no policy is given/ });
  await t.throwsAsync(admit(onPods('true'), { object: POD, expect: 'allow' }), { message: /`expect`/ });
  await t.throwsAsync(admit(onPods('isIP("::1")'), POD, { kubernetes: '1.30' }), { message: /isIP/ });
  await t.throwsAsync(admit(onPods('true'), POD, { kubernetes: '1.2' }), { message: /from '1.30' up/ });
});

test('a policy that the test itself defines is compiled, with its params and the names of its rules', async (t) => {
  const limited = api.policy({
    name: 'limited',
    resources: [Pod],
    params: ConfigMap,
    paramObjects: [{ metadata: { name: 'limits', namespace: 'ops' }, data: { banned: 'web' } }],
    rules: { notBanned: { check: ({ object, params }) => object.metadata.name !== params.data?.banned } },
    bindings: [{ actions: ['Warn'], paramRef: { name: 'limits', namespace: 'ops' } }],
  });
  t.like(await admit([limited], POD), { allowed: true, failures: [{ rule: 'notBanned', actions: ['Warn'] }] });
});

test('a policy that the runner has transformed itself keeps the types of its hand-written kinds', async (t) => {
  const source = `import { policy, resource, type Int } from 'vapc';
const place = { group: 'shop.dev', version: 'v1', scope: 'Cluster' } as const;
export const Other = resource<{ spec: { n: string } }>({ ...place, kind: 'Other', plural: 'others' });
const Shelf = resource<{ spec: { n: Int } }>({ ...place, kind: 'Shelf', plural: 'shelves' });
export default policy({ name: 'p', resources: [Shelf], rules: { few: { check: ({ object }) => object.spec.n + 1 < 5 } } });`;
  const file = join(makeProject(t, { 'p.ts': source }), 'p.ts');
  const module = {};
  const run = compileFunction(transformSync(source, { loader: 'ts', format: 'cjs' }).code, ['module', 'require'], {
    filename: file,
  });
  run(module, () => api);
  const shelf = (n) => object('shop.dev/v1', 'Shelf', { name: 'a' }, { spec: { n } });
  t.like(await admit(module.exports.default, shelf(3)), { allowed: true, matched: true });
  t.like(await admit(module.exports.default, shelf(4)), { failures: [{ rule: 'few' }] });
});
