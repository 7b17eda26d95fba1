import test from 'ava';
import { survivorsOf } from '#analysis/checks';
import { compile } from '../rules/support.js';

const [library, negated] = await compile(`
import { policy } from 'vapc';
import { Deployment, Pod } from 'vapc/k8s';
import { allowedRegistries, isLabelKey, notOnlyCleaningUp, parseImage } from 'vapc/rules';
export default [
  policy({ name: 'library', resources: [Pod], when: { notOnlyCleaningUp }, rules: {
    registry: allowedRegistries(['example.com']),
    own: { check: ({ object }) => isLabelKey(object.metadata.name) && object.spec.containers.every((c) => parseImage(c.image).registry !== 'evil.io') },
  } }),
  policy({ name: 'negated', resources: [Deployment], rules: {
    few: { check: ({ object }) => {
      if (object.spec.replicas > 5) return false;
      return !object.spec.template.spec.containers.some((c) => c.name.length > 9);
    } },
  } }),
];`);

/** With no fixtures, every mutant survives. */
const changesOf = (policy) =>
  survivorsOf(policy, { fixtures: [] })
    .survivors.filter(({ cel }) => cel !== undefined)
    .map(({ cel, mutant }) => `${cel}: ${mutant.description}`);

test("mutants change the author's code, and not that of `vapc/rules`", (t) => {
  const changes = changesOf(library);
  t.true(changes.includes("'evil.io': 'evil.io' is 'evil.iox'"), changes.join('\n'));
  t.deepEqual(
    changes.filter((change) => /finalizers|ownerReferences|example\.com|^'[\^/]|^r'|^253|^'index/.test(change)),
    [],
  );
});

test('a mutant of a negated test is described as the TypeScript reads', (t) => {
  const changes = changesOf(negated);
  t.true(changes.includes('object.spec.replicas <= 5: this condition is always false'));
  t.true(changes.includes('object.spec.replicas <= 5: `>` is `>=`'));
  t.true(changes.includes('size(c.name) <= 9: `>` is `>=`'), changes.join('\n'));
});
