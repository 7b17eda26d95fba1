import test from 'ava';
import { Admission } from '#targets';
import { policySetOf } from '#analysis/project';
import { explain } from '#analysis/checks';
import { load, policyModule, suite } from './support.js';

const flat = (steps) => steps.flatMap((step) => [step, ...flat(step.steps)]);

/** For each of `objects`, the object as the policy saw it and every step of its explanation. */
async function explained(t, rule, objects) {
  const fixtures = objects.map((changes, index) => `name: f${index}, set: { ${changes} }, expect: allow`);
  const { policy, read } = await load(t, policyModule(`  rules: { it: ${rule} },`), suite(...fixtures));
  const admission = new Admission({ policies: [policy.manifest], bindings: policy.bindings });
  return read().fixtures.map(({ request }) => {
    const [{ expressions }] = explain(policySetOf([policy]), admission, request).policies[0].bindings[0].runs;
    return { object: request.object, steps: flat(expressions.flatMap(({ steps }) => steps)) };
  });
}

const OBJECTS = ['data: {}', 'data.mode: a/b', 'data.mode: a, data.size: b', 'metadata.labels.a: b, immutable: true'];

for (const body of [
  `return (object.data?.mode ?? '').split('/').length > 1 && object.metadata.name !== 'x';`,
  `if (object.data?.mode === 'a') return false; return !object.metadata.name.startsWith('x');`,
  `if (object.data?.mode?.includes('/') || object.immutable) return false; return object.metadata.name.length < 3;`,
  `return !(object.data?.size?.endsWith('b') && object.metadata.name.length > 3) && !object.metadata.labels?.a;`,
  `return !object.metadata.name.includes('t') ? object.data?.mode === 'a' : object.data?.size !== undefined;`,
  `if (!Object.keys(object.data ?? {}).every((key) => key.length > 4)) return object.immutable === true; return true;`,
]) {
  test(`each test is shown with the value that it has as JavaScript: ${body}`, async (t) => {
    for (const { object, steps } of await explained(t, `{ check: ({ object }) => { ${body} } }`, OBJECTS)) {
      for (const { text, span, values } of steps) {
        if (!span || !text.includes('object') || !['true', 'false'].includes(values[0])) continue;
        const value = new Function('object', `return ${text}`)(object);
        t.is(values[0], String(Boolean(typeof value === 'function' ? value({ object }) : value)), text);
      }
    }
  });
}

test('a guard is shown as a guard', async (t) => {
  const check = `({ object }) => object.metadata.name !== 'x' && (object.metadata.generateName ?? '').split('/').length > 1`;
  const [{ steps }] = await explained(t, `{ check: ${check} }`, ['metadata.generateName: a']);
  t.deepEqual(
    steps
      .filter(({ text }) => /^has|> 1$/.test(text) && !text.includes('&&'))
      .map(({ text, isGuard, values }) => [text, isGuard, values]),
    [
      ['has(object.metadata.generateName)', true, ['true']],
      [`(object.metadata.generateName ?? '').split('/').length > 1`, undefined, ['false']],
    ],
  );
});
