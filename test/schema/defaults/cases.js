/** The writes of objects.yaml: as vapc defaults them, and as a real server hands them to validating admission. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { readDocuments } from '#base';
import { isAtLeast } from '#k8s/api';
import { Catalogue, withDefaults } from '#k8s/schema';

const read = (name) => readDocuments(fileURLToPath(new URL(name, import.meta.url)))[0].value;
export const widget = read('widget.yaml');
const catalogue = new Catalogue([widget]);

export const RECORDED_RELEASES = ['1.30', '1.34'];

export const cases = Object.entries(read('objects.yaml')).map(([name, { object, update, since = '1.30' }]) => {
  const { scope } = catalogue.byKind(object.apiVersion, object.kind);
  const placed = scope === 'Cluster' ? object : merged({ metadata: { namespace: 'default' } }, object);
  return { name, object: placed, update, since };
});

const casesOn = (kubernetes) => cases.filter(({ since }) => isAtLeast(kubernetes, since));

function merged(base, patch) {
  const isMap = (value) => value?.constructor === Object;
  if (!isMap(base) || !isMap(patch)) return patch;
  return { ...base, ...Object.fromEntries(Object.entries(patch).map(([key, part]) => [key, merged(base[key], part)])) };
}

export function defaultedLocally(kubernetes) {
  const seen = {};
  for (const { name, object, update } of casesOn(kubernetes)) {
    const created = withDefaults(object, { catalogue, kubernetes });
    seen[name] = comparable(created);
    if (update === undefined) continue;
    const oldObject = withDefaults(created, { catalogue, kubernetes, stored: true });
    seen[`${name}, updated`] = comparable(withDefaults(merged(object, update), { catalogue, kubernetes, oldObject }));
  }
  return seen;
}

/** Needs an empty server whose default admission plugins are all on. */
export async function defaultedByServer(connection) {
  const { major, minor } = await connection.expect({ path: '/version' });
  const kubernetes = `${major}.${minor}`;
  const post = (body, dryRun) => connection.expect({ method: 'POST', path: pathOf(body), body, dryRun });
  await post(widget);
  await post({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default', namespace: 'default' } });
  const webhook = await startWebhook();
  try {
    await post(webhook.configuration);
    const probe = cases.at(-1).object;
    while (webhook.latest(probe.kind) === undefined) {
      await setTimeout(200);
      await connection.request({ method: 'POST', path: pathOf(probe), body: probe, dryRun: true });
    }
    const seen = {};
    for (const { name, object, update } of casesOn(kubernetes)) {
      const stored = await post(object);
      // No webhook sees a webhook configuration, so there the stored object stands in.
      seen[name] = comparable(object.webhooks ? withoutVersion(stored) : webhook.latest(object.kind));
      if (update === undefined) continue;
      const path = `${pathOf(object)}/${stored.metadata.name}`;
      await connection.expect({ method: 'PATCH', path, body: update, contentType: 'application/merge-patch+json' });
      seen[`${name}, updated`] = comparable(webhook.latest(object.kind));
    }
    return seen;
  } finally {
    webhook.close();
  }
}

export function pathOf({ apiVersion, kind, metadata }) {
  const place = metadata.namespace === undefined ? '' : `/namespaces/${metadata.namespace}`;
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${place}/${catalogue.byKind(apiVersion, kind).plural}`;
}

/** A validating webhook sees the very object that a policy does, and can hand it back whole. */
async function startWebhook() {
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=webhook -addext subjectAltName=IP:127.0.0.1 -keyout -';
  const pem = execFileSync('openssl', request.split(' '), { encoding: 'utf8', stdio: 'pipe' });
  const objects = new Map();
  const server = createServer({ key: pem, cert: pem }, async (incoming, outgoing) => {
    const { apiVersion, kind, request } = await json(incoming);
    objects.set(request.kind.kind, request.object);
    outgoing.end(JSON.stringify({ apiVersion, kind, response: { uid: request.uid, allowed: true } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const webhook = {
    name: 'observer.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    failurePolicy: 'Ignore',
    clientConfig: { url: `https://127.0.0.1:${server.address().port}`, caBundle: btoa(pem) },
    rules: [{ apiGroups: ['*'], apiVersions: ['*'], resources: ['*'], operations: ['CREATE', 'UPDATE'] }],
  };
  return {
    configuration: {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingWebhookConfiguration',
      metadata: { name: 'observer' },
      webhooks: [webhook],
    },
    latest: (kind) => objects.get(kind),
    close: () => server.close().closeAllConnections(),
  };
}

/** Blanks out what the server draws at random, allocates or reads from the clock. */
function comparable(object) {
  const text = JSON.stringify(object, (key, value) => (key === 'managedFields' ? undefined : value))
    .replace(/"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"/g, '"UID"')
    .replace(/"\d{4}-\d\d-\d\dT[\d:]{8}Z"/g, '"TIME"')
    .replace(/"10\.\d+\.\d+\.\d+"/g, '"IP"')
    .replace(/"(web|kube-api-access)-\w{5}"/g, '"$1-RANDOM"')
    .replace(/("resourceVersion"|odePort"):"?\d+"?/g, '$1:"NUMBER"');
  return JSON.parse(text);
}

function withoutVersion(object) {
  return { ...object, metadata: { ...object.metadata, resourceVersion: undefined } };
}
