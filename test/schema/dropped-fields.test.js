import test from 'ava';
import { builtinShapeNamed, droppedFields } from '#k8s/schema';

const dropped = (spec, kubernetes = '1.34') =>
  droppedFields({ spec }, builtinShapeNamed('Pod'), kubernetes).map(({ path, cause }) => `${path.join('.')} ${cause}`);

test('what is found does not depend on the objects that were checked before, or on the order of keys', (t) => {
  const [name, image] = ['app', 'nginx'];
  for (let round = 0; round < 2; round++) {
    t.deepEqual(dropped({ containers: [{ name, image }] }), []);
    t.deepEqual(dropped({ containers: [{ name, imag: image }] }), ['spec.containers.0.imag unknown']);
    t.deepEqual(dropped({ containers: [{ image, name }] }), []);
    t.deepEqual(dropped({ volumes: [{ name, image: {} }] }), []);
    t.deepEqual(dropped({ volumes: [{ name, image: { tag: '1' } }] }), ['spec.volumes.0.image.tag unknown']);
    t.deepEqual(dropped({ volumes: [{ name, image: {} }] }, '1.30'), ['spec.volumes.0.image release']);
  }
});
