import test from 'ava';
import { load, policyModule, SAFE_MODE } from './support.js';

const A_TEST = `throw new Error('a test file was run');`;

test('test files beside the policies are not run, but a policy that is named like one is kept', async (t) => {
  const { project } = await load(t, policyModule(SAFE_MODE), undefined, {
    'policies/maps.test.ts': A_TEST,
    'policies/maps.spec.mts': A_TEST,
    'policies/__tests__/maps.ts': A_TEST,
    'policies/pod.spec.ts': policyModule(SAFE_MODE).replace(`'maps'`, `'pod-spec'`),
  });
  t.deepEqual(
    project.policies.map(({ definition }) => definition.name),
    ['maps', 'pod-spec'],
  );
});
