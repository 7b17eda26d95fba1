import test from 'ava';
import { Service } from 'vapc/k8s';
import { immutableField, valueAt } from 'vapc/rules';
import { compile, object, refusal } from './support.js';

const policies = await compile(`
import { policy, resource, type JsonValue } from 'vapc';
import { Service } from 'vapc/k8s';
import { gatedField, immutableField, ownedKeys, pinnedValue } from 'vapc/rules';

const Chart = resource<{ spec?: { values?: JsonValue; source?: { url?: string } } }>({
  group: 'example.com', version: 'v1', kind: 'Chart', plural: 'charts', scope: 'Namespaced',
});

// @ts-expect-error A Service has no such field.
immutableField(Service, 'spec.clusterIp');
// @ts-expect-error A path ends at a list.
immutableField(Service, 'spec.ports.port');
// @ts-expect-error The field holds a boolean.
pinnedValue(Service, 'spec.publishNotReadyAddresses', 'false');
// @ts-expect-error The keys are checked too, where the type knows them.
ownedKeys(Chart, { under: 'spec.source', keys: ['uri'], owner: 'us' });

const owned = ownedKeys(Chart, { under: 'spec.values', keys: ['image.tag', "['a.b'].c"], owner: 'us' });
const gated = gatedField(Chart, 'spec.values', { subresource: 'values', verb: 'use' });
export default [
  policy({ name: 'owned', resources: [Chart], rules: { owned } }),
  policy({ name: 'pinned', resources: [Chart], rules: { pin: pinnedValue(Chart, 'spec.source', { url: 'a' }) } }),
  policy({ name: 'immutable', resources: [Chart], rules: { same: immutableField(Chart, 'spec.source.url') } }),
  policy({ name: 'updates', resources: [Chart], operations: ['UPDATE'], rules: { same: immutableField(Chart, 'spec') } }),
  policy({ name: 'gated', resources: [Chart], rules: { gated } }),
];
`);

const chart = (spec) => object('example.com/v1', 'Chart', spec && { spec });

test('ownedKeys names each owned key that is present, dotted keys too', (t) => {
  const check = (values) => refusal(policies, 'owned', { object: chart({ values }) });
  t.is(
    check({ image: { tag: null }, 'a.b': { c: 1 } }),
    "spec.values.image.tag, spec.values['a.b'].c: set by us and cannot be overridden",
  );
  for (const values of [
    { image: { name: 'x' }, a: { b: { c: 1 } } },
    { image: ['tag'] },
    { image: 'tag' },
    [],
    7,
    null,
  ]) {
    t.is(check(values), undefined, JSON.stringify(values));
  }
});

test('pinnedValue compares deeply, and wants the field written out', (t) => {
  t.is(refusal(policies, 'pinned', { object: chart({ source: { url: 'a' } }) }), undefined);
  for (const spec of [{ source: { url: 'b' } }, {}, undefined]) {
    t.is(refusal(policies, 'pinned', { object: chart(spec) }), 'spec.source must be {"url":"a"}');
  }
});

test('immutableField refuses to set, change or remove, but not to create or keep', (t) => {
  const [a, b, none] = [chart({ source: { url: 'a' } }), chart({ source: { url: 'b' } }), chart()];
  const update = (oldObject, object) => refusal(policies, 'immutable', { oldObject, object });
  t.deepEqual([update(null, a), update(a, a), update(none, chart({}))], [undefined, undefined, undefined]);
  t.deepEqual([update(none, a), update(a, b), update(a, none)], Array(3).fill('spec.source.url cannot be changed'));
  t.is(refusal(policies, 'updates', { oldObject: a, object: b }), 'spec cannot be changed');
});

test('gatedField asks about this very object, and only on a change', (t) => {
  const questions = [];
  const authorize = (question) => (questions.push(question), { allowed: false, reason: '' });
  const oldObject = chart({ values: { a: 1 } });
  t.is(
    refusal(policies, 'gated', { oldObject, object: chart({ values: { a: 1 }, source: {} }), authorize }),
    undefined,
  );
  t.deepEqual(questions, []);
  t.is(
    refusal(policies, 'gated', { oldObject, object: chart({ values: { a: 2 } }), authorize }),
    'changing spec.values needs permission to use charts/values',
  );
  t.like(questions, [
    { verb: 'use', group: 'example.com', resource: 'charts', subresource: 'values', namespace: 'shop', name: 'web' },
  ]);
});

test('a path takes keys in either kind of quotes', (t) => {
  t.is(valueAt({ a: { 'b.c': { "d'": 1 } } }, `a['b.c']["d'"]`), 1);
});

test('a broken path is an error that shows how to write one', (t) => {
  for (const path of ['', 'spec.', '.spec', 'spec..type', 'spec.ports[0]', "spec['type"]) {
    t.throws(() => immutableField(Service, path), {
      message: `${JSON.stringify(path)} is no path: write keys as in spec.replicas or metadata.labels['a.io/b'], and no index`,
    });
  }
});
