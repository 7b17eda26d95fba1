import test from 'ava';
import { print } from '#cel';
import { extractVariables, identifier, method, noted } from '#language';

// In cel-go, `variables.tags[?1]` finds nothing if the variable holds an optional, even one of a list that is long enough.
test('a chain of optional steps is never split across variables', (t) => {
  const step = (operand, field) => ({ kind: 'select', operand, field, optional: true });
  const tags = noted(['spec', 'mainPart', 'tags'].reduce(step, identifier('object')), { label: 'tags' });
  const second = { kind: 'index', operand: tags, index: { kind: 'literal', type: 'int', value: 1n }, optional: true };
  const { roots } = extractVariables([tags, tags, tags, second].map((optional) => method(optional, 'hasValue')));
  t.deepEqual(
    roots.slice(2).map((root) => print(root)),
    ['variables.tags.hasValue()', 'object.?spec.?mainPart.?tags[?1].hasValue()'],
  );
});
