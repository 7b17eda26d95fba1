/** What schema/ assumes, held against whichever real server is installed. */
import ava from 'ava';
import { setTimeout } from 'node:timers/promises';
import * as k8s from 'vapc/k8s';
import { parseKubernetesVersion } from '#k8s/api';
import { builtinShapeNamed, builtinTypeName, shapeOfResource } from '#k8s/schema';
import { findBinaries, startServer } from '#tools/cluster';
import { ALWAYS_THERE } from '../../scripts/k8s/overlay.js';
import { vapc } from '../support/project.js';
import { cases, defaultedByServer, defaultedLocally, pathOf, widget } from './defaults/cases.js';

const binaries = findBinaries();
const test = (title, run) =>
  binaries ? ava.serial(title, run) : ava.skip(`${title} (needs kube-apiserver and etcd)`, run);

let server;
ava.before(async () => {
  if (binaries) server = await startServer({ binaries, serviceAccounts: true });
});
ava.after.always(() => server?.stop());

test('objects get the defaults that admission sees', async (t) => {
  const { gitVersion } = await server.connection.expect({ path: '/version' });
  t.deepEqual(defaultedLocally(parseKubernetesVersion(gitVersion)), await defaultedByServer(server.connection));
});

test('an object that lacks a field of the overlay is refused, or is given it', async (t) => {
  const untested = new Set(Object.entries(ALWAYS_THERE).flatMap(([type, keys]) => keys.map((key) => `${type}.${key}`)));
  for (const { method, path, object } of writes()) {
    const send = (body) => server.connection.request({ method, path, body, dryRun: true });
    const whole = await send(object);
    t.true(whole.ok, `${path}: ${whole.body.message}`);
    const shape = builtinShapeNamed(builtinTypeName(object.apiVersion, object.kind));
    for (const { name, keys } of overlaid(whole.body, shape, [])) {
      // The one exception, which docs/types.md states.
      if (object.kind === 'StatefulSet' && name === 'PodSpec.containers') continue;
      const lacking = structuredClone(object);
      delete valueAt(lacking, keys.slice(0, -1))?.[keys.at(-1)];
      const { status, body } = await send(lacking);
      t.true(status === 422 || (valueAt(body, keys) ?? null) !== null, `${name} in ${object.kind}`);
      untested.delete(name);
    }
  }
  t.deepEqual([...untested], []);
});

test("`vapc types` reads a cluster's CRDs as it reads their files", async (t) => {
  const live = await vapc(['types', '--kubeconfig', server.kubeconfig, '--only', 'example.com']);
  const filed = await vapc(['types', 'test/schema/defaults/widget.yaml']);
  const declarations = ({ stdout }) => stdout.match(/^(export type| {2}readonly) .*/gm).sort();
  t.deepEqual(declarations(live), declarations(filed));
});

test("a subresource's object has all that its type requires", async (t) => {
  const pod = '/api/v1/namespaces/default/pods/guaranteed';
  const metadata = { name: 'guaranteed' };
  const requests = [
    [k8s.PodEviction, { path: `${pod}/eviction`, body: { apiVersion: 'policy/v1', kind: 'Eviction', metadata } }],
    [k8s.PodBinding, { path: `${pod}/binding`, body: { metadata, target: { name: 'node-1' } } }],
    [k8s.PodExec, { path: `${pod}/exec` }],
    [k8s.PodPortForward, { path: `${pod}/portforward` }],
    [k8s.ServiceAccountToken, { path: '/api/v1/namespaces/default/serviceaccounts/default/token', body: {} }],
    [
      k8s.DeploymentScale,
      {
        method: 'PUT',
        path: '/apis/apps/v1/namespaces/default/deployments/web/scale',
        body: { metadata: { name: 'web' } },
      },
    ],
  ];
  for (const [resource] of requests) await reportRequiredFields(resource);
  for (const [{ kind }, request] of requests) {
    const send = async () =>
      (await server.connection.request({ method: 'POST', ...request, dryRun: request.body !== undefined })).body
        .message ?? '';
    let message = await send();
    for (let tries = 0; tries < 50 && !message.includes('denied request'); tries++)
      message = await setTimeout(200).then(send);
    t.regex(message, /denied request: whole: true$/, kind);
  }
});

/** Installs a policy that denies each request, and says whether the required fields were there. */
async function reportRequiredFields(resource) {
  const { group, plural, subresource } = resource;
  const required = (shape, path) =>
    [...(shape.fields ?? [])].flatMap(([key, field]) =>
      field.required
        ? [
            `has(${path}.${key})`,
            ...(field.nullable ? [] : [`${path}.${key} != null`, ...required(field.shape, `${path}.${key}`)]),
          ]
        : [],
    );
  const rule = { apiGroups: [group], apiVersions: ['v1'], operations: ['*'], resources: [`${plural}/${subresource}`] };
  const messageExpression = `'whole: ' + string(${required(shapeOfResource(resource), 'object').join(' && ')})`;
  const specs = {
    ValidatingAdmissionPolicy: {
      matchConstraints: { resourceRules: [rule] },
      validations: [{ expression: 'false', messageExpression }],
    },
    ValidatingAdmissionPolicyBinding: { policyName: subresource, validationActions: ['Deny'] },
  };
  for (const [kind, spec] of Object.entries(specs)) {
    const body = { apiVersion: 'admissionregistration.k8s.io/v1', kind, metadata: { name: subresource }, spec };
    await server.connection.expect({ method: 'POST', path: pathOf(body), body });
  }
}

function* writes() {
  const isRepeatable = ({ object, since }) =>
    since === '1.30' && !['Widget', 'CustomResourceDefinition'].includes(object.kind);
  for (const { object } of cases.filter(isRepeatable)) {
    const renamed = { ...object, metadata: { ...object.metadata, name: 'again' } };
    yield { method: 'POST', path: pathOf(object), object: renamed };
  }
  const gadget = JSON.parse(JSON.stringify(widget).replace(/([Ww])idget/g, '$1adget'));
  yield { method: 'POST', path: pathOf(gadget), object: gadget };
  const token = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec: {} };
  yield { method: 'POST', path: '/api/v1/namespaces/default/serviceaccounts/default/token', object: token };
  const spec = { ephemeralContainers: [{ name: 'debug', image: 'debug:1' }] };
  const debugged = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'guaranteed' }, spec };
  yield { method: 'PUT', path: '/api/v1/namespaces/default/pods/guaranteed/ephemeralcontainers', object: debugged };
}

/** Each field of the overlay that `value` should have, in the first item of every list. */
function* overlaid(value, shape, keys) {
  if (value === undefined || value === null) return;
  if (shape.kind === 'list') yield* overlaid(value[0], shape.items, [...keys, 0]);
  if (shape.kind !== 'object') return;
  for (const key of ALWAYS_THERE[shape.name] ?? []) yield { name: `${shape.name}.${key}`, keys: [...keys, key] };
  for (const [key, field] of shape.fields) yield* overlaid(value[key], field.shape, [...keys, key]);
}

function valueAt(value, keys) {
  return keys.reduce((part, key) => part?.[key], value);
}
