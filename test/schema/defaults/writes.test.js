import test from 'ava';
import fc from 'fast-check';
import { Catalogue, withDefaults } from '#k8s/schema';
import { cases, widget } from './cases.js';

const catalogue = new Catalogue([widget]);
const defaulted = (object, options) => withDefaults(object, { catalogue, ...options });
const example = (name) => cases.find((one) => one.name === name).object;

test('the result is the same each time, and the input is left alone', (t) => {
  const pod = example('pod');
  const before = structuredClone(pod);
  t.deepEqual(defaulted(pod), defaulted(pod));
  t.deepEqual(pod, before);
  t.like(defaulted(pod).metadata, { name: 'web-x7k2p', creationTimestamp: '2025-01-01T00:00:00Z' });
});

test('an update that changes nothing gives the stored object', (t) => {
  for (const { name, object } of cases) {
    const oldObject = defaulted(object, { stored: true });
    t.deepEqual(defaulted(object, { oldObject }), oldObject, name);
    t.deepEqual(defaulted(oldObject, { oldObject }), oldObject, name);
  }
});

test('a stored object keeps the status and deletion timestamp that a new one loses', (t) => {
  const deletionTimestamp = '2025-02-02T00:00:00Z';
  const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'a', deletionTimestamp } };
  t.like(defaulted(namespace, { stored: true }), { metadata: { deletionTimestamp }, status: { phase: 'Terminating' } });
  t.like(defaulted(namespace), { metadata: { deletionTimestamp: undefined }, status: { phase: 'Active' } });
});

test('a subresource changes only its own part', (t) => {
  const oldObject = defaulted(example('guaranteed pod'), { stored: true });
  const spec = { ...oldObject.spec, hostPID: true, ephemeralContainers: [{ name: 'debug', image: 'debug' }] };
  const changed = { ...oldObject, spec, status: { phase: 'Running' } };
  t.like(defaulted(changed, { oldObject, subresource: 'status' }), {
    spec: oldObject.spec,
    status: { phase: 'Running' },
  });
  t.like(defaulted(changed, { oldObject, subresource: 'ephemeralcontainers' }), {
    spec: { hostPID: undefined, ephemeralContainers: [{ imagePullPolicy: 'Always' }] },
    status: { phase: 'Pending' },
  });
});

test('what is never stored gets no identity', (t) => {
  t.deepEqual(defaulted({ apiVersion: 'v1', kind: 'PodExecOptions', tty: false }), {
    apiVersion: 'v1',
    kind: 'PodExecOptions',
    command: null,
  });
});

test('a kind with no schema keeps all that it has', (t) => {
  const object = {
    apiVersion: 'example.org/v1',
    kind: 'Thing',
    metadata: { name: 'a' },
    spec: { a: null },
    status: {},
  };
  t.like(defaulted(object), { ...object, metadata: { name: 'a', generation: 1 } });
});

test('no value in any place makes it throw', (t) => {
  const placesIn = (value, path = []) =>
    typeof value === 'object' && value !== null
      ? Object.keys(value).flatMap((key) => [[...path, key], ...placesIn(value[key], [...path, key])])
      : [];
  const places = cases.flatMap(({ object }) => placesIn(object).map((path) => ({ object, path })));
  const value = fc.oneof(fc.constantFrom(null, undefined, {}, [], [null], [{}], '', 0), fc.jsonValue({ maxDepth: 2 }));
  const property = fc.property(fc.constantFrom(...places), value, ({ object, path }, replacement) => {
    const broken = JSON.parse(JSON.stringify(object));
    path.slice(0, -1).reduce((part, key) => part[key], broken)[path.at(-1)] = replacement;
    const oldObject = defaulted(JSON.parse(JSON.stringify(broken)), { stored: true });
    defaulted(object, { oldObject });
  });
  t.notThrows(() => fc.assert(property, { seed: 1, numRuns: 1500 }));
});
