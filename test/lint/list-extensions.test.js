import test from 'ava';
import { stringifyYamlDocuments } from '#base';
import { lintText, manifests } from './support.js';

const idsOf = (check) =>
  lintText(stringifyYamlDocuments(manifests({ check })), { kubernetes: '1.35' })
    .map(({ id }) => id)
    .filter((id) => !/^(lockout|bypass)/.test(id));

test('a field is still checked on the items that a list function hands on', (t) => {
  const plain = idsOf('object.spec.containers.all(c, c.securityContext.privileged == false)');
  t.not(plain.length, 0);
  for (const call of ['reverse()', 'slice(0, 1)', 'sortBy(x, x.name)', 'map(x, [x]).flatten()']) {
    t.deepEqual(idsOf(`object.spec.containers.${call}.all(c, c.securityContext.privileged == false)`), plain, call);
    t.deepEqual(idsOf(`object.spec.containers.${call}.all(c, c.name != 'a')`), [], call);
  }
});

test('`distinct` and `sortBy` cost by the square of the list', (t) => {
  const keys = 'object.spec.?tolerations.orValue([])';
  t.deepEqual(idsOf(`size(${keys}.distinct()) < 5`), ['cost-limit']);
  t.deepEqual(idsOf(`size(${keys}.sortBy(x, string(x.?key.orValue('')))) < 5`), ['cost-limit']);
});
