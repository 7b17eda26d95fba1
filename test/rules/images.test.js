import test from 'ava';
import { policy, only, subresource } from 'vapc';
import * as kinds from 'vapc/k8s';
import { parseImage } from 'vapc/rules';
import { usualOperationsOf } from '#k8s/api';
import { builtinData } from '#k8s/schema';
import { compile, object, refusal } from './support.js';

const policies = await compile(`
import { only, policy, resource } from 'vapc';
import { DeploymentScale, Node, Pod, PodExec } from 'vapc/k8s';
import { parseImage, requiredLabels } from 'vapc/rules';
const Box = resource<{ size: number }>({ group: 'a.io', version: 'v1', kind: 'Box', plural: 'boxes', scope: 'Namespaced' });
export default [
  policy({ name: 'parts', resources: [Pod], rules: { show: { check: () => false, message: ({ object }) => {
    const { registry, repository, tag, digest } = parseImage(object.spec.containers[0]!.image);
    return \`\${registry} \${repository} \${tag ?? '-'} \${digest ?? '-'}\`;
  } } } }),
  policy({ name: 'namespaced', resources: [Pod, only(Box, { names: ['a'] })], rules: {
    labelled: requiredLabels(['a']),
    named: { check: ({ namespaceObject }) => namespaceObject?.metadata.name !== 'x', message: ({ namespaceObject }) => namespaceObject.metadata.name },
  } }),
  policy({ name: 'mixed', resources: [Pod, Node], rules: {
    // @ts-expect-error A Node has no namespace.
    named: { check: ({ namespaceObject }) => namespaceObject.metadata.name !== 'x' },
  } }),
  policy({ name: 'exec', resources: [PodExec], rules: {
    named: { check: ({ request, namespaceObject }) => request.operation === 'CONNECT' && namespaceObject.metadata.name !== 'x' },
  } }),
  policy({ name: 'scale', resources: [DeploymentScale], rules: {
    grows: { check: ({ object, oldObject, request }) => request.operation === 'CREATE' || (object.spec.replicas ?? 0) >= (oldObject.spec.replicas ?? 0) },
  } }),
];`);
const specOf = (name) => policies.find(({ definition }) => definition.name === name).manifest.spec;

const IMAGES = {
  nginx: 'docker.io library/nginx latest -',
  'nginx:1.27': 'docker.io library/nginx 1.27 -',
  'example.com:5000': 'docker.io library/example.com 5000 -',
  'docker.io/nginx': 'docker.io library/nginx latest -',
  'index.docker.io/nginx@sha256:1f': 'docker.io library/nginx - sha256:1f',
  'index.docker.io/bitnami/redis:7': 'docker.io bitnami/redis 7 -',
  'bitnami/redis': 'docker.io bitnami/redis latest -',
  localhost: 'docker.io library/localhost latest -',
  'localhost/web': 'localhost web latest -',
  'localhosts/web': 'docker.io localhosts/web latest -',
  'localhost:5000/web': 'localhost:5000 web latest -',
  'Mirror/web:1': 'Mirror web 1 -',
  '[::1]:5000/a/b/c:1': '[::1]:5000 a/b/c 1 -',
  'example.com:443/shop/web@sha256:1f': 'example.com:443 shop/web - sha256:1f',
  'example.com/web:2@sha256:1f': 'example.com web 2 sha256:1f',
};

test('an image is split as a container runtime splits it, in JavaScript and in CEL', (t) => {
  for (const [image, expected] of Object.entries(IMAGES)) {
    const { registry, repository, tag = '-', digest = '-' } = parseImage(image);
    t.is([registry, repository, tag, digest].join(' '), expected);
    const pod = object('v1', 'Pod', { spec: { containers: [{ name: 'a', image }] } });
    t.is(refusal(policies, 'parts', { object: pod }), expected);
  }
});

test('`namespaceObject` needs no guard where all kinds are namespaced', (t) => {
  t.is(specOf('namespaced').validations[1].expression, "namespaceObject.metadata.name != 'x'");
});

test('a policy matches a subresource on the operation that it has', (t) => {
  const operationsOf = (spec) => spec.matchConstraints.resourceRules.map(({ operations }) => operations);
  t.deepEqual(operationsOf(specOf('exec')), [['CONNECT']]);
  const defined = (...resources) => policy({ name: 'a', resources, rules: {} });
  t.deepEqual(defined(only(kinds.PodExec, { names: ['a'] })).operations, ['CONNECT']);
  t.deepEqual(defined(kinds.Pod, subresource(kinds.Pod, 'status')).operations, ['CREATE', 'UPDATE']);
  t.deepEqual(
    defined({ resources: ['nodes/*'] }, kinds.PodExec).resources.map(({ operations }) => operations),
    [['CREATE', 'UPDATE'], ['CONNECT']],
  );
  for (const served of builtinData().resources.filter((each) => each.subresource && each.operations.length > 0))
    t.deepEqual(
      usualOperationsOf(served),
      served.operations.includes('UPDATE') ? ['CREATE', 'UPDATE'] : served.operations,
      `${served.plural}/${served.subresource}`,
    );
});
