import { asDecoded, Catalogue } from '#k8s/schema';
import { Admission } from '#targets';
import { clusterOf, namespace, requestFor } from '../admission/support.js';
import { pod } from './migration.js';

const SERVER = { kubernetes: '1.34', catalogue: new Catalogue() };
const CONFIG = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'config', namespace: 'shop' },
  data: { team: 'web' },
};
const cluster = clusterOf([namespace('shop', { tier: 'gold' }), CONFIG], '1.34');

export const decoded = (object) => JSON.parse(JSON.stringify(asDecoded(object, SERVER)));

/** The object after some MutatingAdmissionPolicies and their bindings, or `'fails'`. */
export function mutated(manifests, object) {
  const ofKind = (ending) => manifests.filter(({ kind }) => kind.endsWith(ending));
  const mutating = { policies: ofKind('Policy'), bindings: ofKind('Binding') };
  const admission = new Admission({ policies: [], bindings: [], mutating, cluster, kubernetes: '1.34' });
  const { response, after = object } = admission.mutate(requestFor(decoded(object)));
  return response.allowed ? withoutLateFields(decoded(after)) : 'fails';
}

export function withoutLateFields({ metadata: { name, labels, annotations, finalizers }, spec }) {
  return { name, labels, annotations, finalizers, spec };
}

/** The manifests that the original `name` became, in a result of `imported`. */
export function manifestsOf({ originals, compiled }, name) {
  const names = originals
    .find((one) => one.name === name)
    .imported.flatMap(({ became }) => became.map(({ policy }) => policy));
  return compiled
    .filter(({ definition }) => names.includes(definition.name))
    .flatMap(({ manifest, bindings }) => [manifest, ...bindings]);
}

export const SAMPLE_PODS = {
  bare: pod(),
  full: pod(
    {
      initContainers: [
        { name: 'wait', image: 'busybox:1' },
        { name: 'seed', image: 'old.example.com/seed:2' },
      ],
      containers: [
        {
          name: 'app',
          image: 'old.example.com/web:1',
          env: [
            { name: 'A', value: '1' },
            { name: 'MODE', value: 'dev' },
          ],
          securityContext: { runAsUser: 5 },
        },
        { name: 'log', image: 'log:3', args: ['-v'], volumeMounts: [{ name: 'cache', mountPath: '/cache' }] },
      ],
      volumes: [
        { name: 'cache', emptyDir: {} },
        { name: 'host', hostPath: { path: '/tmp' } },
      ],
      tolerations: [{ key: 'a', operator: 'Exists' }],
    },
    { labels: { team: 'db', debug: 'true' }, annotations: { note: 'x' }, finalizers: ['example.com/a'] },
  ),
  late: pod(
    {
      containers: [
        { name: 'log', image: 'log:3' },
        { name: 'app', image: 'web:1', securityContext: { runAsUser: 7 } },
      ],
    },
    { labels: { app: 'web' } },
  ),
};
