import test from 'ava';
import * as k8s from 'vapc/k8s';
import { builtinShape, builtinShapeNamed, Catalogue, mismatches, shapeOfResource, shapeOfSchema } from '#k8s/schema';
import { widget } from './defaults/cases.js';

/** `!` if it is always there, and `?` if not; then `|null` if it can be. */
function presence(shape, path) {
  const { required, nullable } = path
    .split('.')
    .reduce(({ shape }, key) => (shape.items ?? shape).fields.get(key), { shape });
  return `${required ? '!' : '?'}${nullable ? '|null' : ''}`;
}

const fields = [
  ['Pod', 'metadata.namespace', '!'],
  ['Pod', 'spec.containers', '!'],
  ['Pod', 'spec.containers.resources', '!'],
  ['Pod', 'spec.containers.image', '?'],
  ['Pod', 'spec.hostNetwork', '?'],
  ['Node', 'metadata.namespace', '?'],
  ['Deployment', 'spec.replicas', '!'],
  ['Deployment', 'spec.template.metadata.name', '?'],
  ['Deployment', 'spec.template.metadata.creationTimestamp', '?|null'],
  ['StatefulSet', 'spec.volumeClaimTemplates.kind', '?'],
  ['CronJob', 'spec.jobTemplate.spec.backoffLimit', '?'],
  ['ClusterRole', 'rules', '!|null'],
  ['EndpointSlice', 'endpoints', '!|null'],
  ['IPAddress', 'spec.parentRef', '?'],
  ['Job', 'spec.podFailurePolicy.rules.onExitCodes', '?|null'],
  ['DeploymentScale', 'spec.replicas', '?'],
  ['PodExec', 'command', '!|null'],
];
for (const [name, path, expected] of fields) {
  test(`${name}.${path} is ${expected}`, (t) => t.is(presence(shapeOfResource(k8s[name]), path), expected));
}

test('each resource of vapc/k8s has a shape, and is in the catalogue', (t) => {
  const catalogue = new Catalogue();
  for (const resource of Object.values(k8s).filter(({ plural }) => plural)) {
    t.deepEqual(shapeOfResource(resource).fields.get('kind').shape.enum, [resource.kind]);
    t.like(catalogue.byResource({ ...resource, resource: resource.plural }, resource.subresource), resource);
  }
});

test('one type has one shape, even where it holds itself', (t) => {
  const pod = builtinShape({ group: '', version: 'v1', kind: 'Pod' });
  t.is(pod.fields.get('spec').shape, builtinShapeNamed('PodSpec'));
  t.is(builtinShapeNamed('JSONSchemaProps').fields.get('not').shape, builtinShapeNamed('JSONSchemaProps'));
  t.is(builtinShape({ group: 'apps', version: 'v1', kind: 'Pod' }), undefined);
  t.is(builtinShapeNamed('constructor'), undefined);
});

test('the catalogue knows subresources, equivalents and first releases', (t) => {
  const catalogue = new Catalogue([widget, null, { spec: { group: 1 } }]);
  const subresources = (...kind) =>
    catalogue.subresourcesOf(catalogue.byKind(...kind)).map(({ subresource }) => subresource);
  const equivalents = (...kind) =>
    catalogue.equivalentsOf(catalogue.byKind(...kind)).map(({ group, version }) => `${group}/${version}`);
  t.deepEqual(subresources('apps/v1', 'Deployment'), ['scale', 'status']);
  t.deepEqual(subresources('example.com/v1', 'Widget'), ['status']);
  t.deepEqual(equivalents('v1', 'Event'), ['events.k8s.io/v1']);
  t.deepEqual(equivalents('autoscaling/v2', 'HorizontalPodAutoscaler'), ['autoscaling/v1']);
  t.like(catalogue.byKind('policy/v1', 'Eviction'), {
    plural: 'pods',
    subresource: 'eviction',
    operations: ['CREATE'],
  });
  t.is(catalogue.byKind('v1', 'Binding').subresource, undefined);
  t.is(catalogue.byResource({ group: '', version: 'v1', resource: 'pods' }, 'resize').since, '1.33');
});

test("a CRD's defaults make fields required, but not its status", (t) => {
  const shape = shapeOfSchema(widget.spec.versions[0].schema.openAPIV3Schema, 'Namespaced');
  const paths = [
    'metadata.namespace',
    'spec',
    'spec.size',
    'spec.colour',
    'spec.owner',
    'spec.manifest.kind',
    'status',
  ];
  t.deepEqual(
    paths.map((path) => presence(shape, path)),
    ['!', '?', '!', '?', '!|null', '!', '?'],
  );
});

test("a schema's bounds are kept", (t) => {
  const names = { type: 'array', maxItems: 3, items: { type: 'string', maxLength: 9, nullable: true } };
  t.deepEqual(shapeOfSchema({ type: 'object', properties: { names } }).fields.get('names').shape, {
    kind: 'list',
    maxItems: 3,
    nullableItems: true,
    items: { kind: 'string', maxLength: 9 },
  });
});

test('unknown fields and wrong types are found, each with its path', (t) => {
  const spec = { hostPID: 'yes', containers: [{ imag: 'a', resources: { limits: { cpu: 1 } } }], volumes: null };
  const found = mismatches({ metadata: { labels: { a: true } }, spec }, builtinShapeNamed('Pod'));
  t.deepEqual(
    found.map(({ path, problem, expected }) => [path.join('.'), expected ?? problem]),
    [
      ['metadata.labels.a', 'a string'],
      ['spec.hostPID', 'true or false'],
      ['spec.containers.0.imag', 'unknown'],
    ],
  );
});
