import test from 'ava';
import { BOTH_SIDES, policyModule, runChecks, SAFE_MODE, suggestionOf, suite } from '../checks/support.js';

const SOLVER = { solver: true };

test('an invariant is proved, fails with a counterexample, or is skipped without the solver', async (t) => {
  const module = policyModule(`${SAFE_MODE}
  invariants: {
    neverWild: { denies: ({ object }) => object.data?.['mode'] === 'wild' },
    bossIsFree: { admits: ({ request }) => request.userInfo.username === 'boss' },
  },`);
  const statuses = ({ invariants }) => invariants.map(({ name, status }) => `${name}: ${status}`);
  const solved = await runChecks(t, module, suite(...BOTH_SIDES), {}, SOLVER);
  t.deepEqual(statuses(solved), ['invariant neverWild: passed', 'invariant bossIsFree: failed']);
  t.deepEqual(
    solved.found.map(({ severity }) => severity),
    ['error'],
  );
  const skipped = await runChecks(t, module, suite(...BOTH_SIDES));
  t.deepEqual(
    [statuses(skipped), skipped.found],
    [['invariant neverWild: skipped', 'invariant bossIsFree: skipped'], []],
  );
});

test('a rule that no request can fail is vacuous', async (t) => {
  const check = `({ object }) => object.metadata.name !== 'a' || object.metadata.name !== 'b'`;
  const { found } = await runChecks(
    t,
    policyModule(`  rules: { named: { check: ${check} } },`),
    suite(BOTH_SIDES[0]),
    {},
    SOLVER,
  );
  t.like(found, [
    {
      id: 'vacuous-rule',
      message: 'maps: no request can make the rule `named` fail',
      help: 'it checks nothing: mend it or remove it',
    },
  ]);
});

test('the solver suggests the fixture that generated requests miss', async (t) => {
  const module = policyModule(
    `  rules: { named: { check: ({ object }) => !/^tmp-[0-9]{3}$/.test(object.metadata.name) } },`,
  );
  const { found } = await runChecks(t, module, suite(BOTH_SIDES[0]), {}, SOLVER);
  t.regex(suggestionOf(found[0]), /name: tmp-\d{3}\n/);
  t.deepEqual(
    (await runChecks(t, module, suite(BOTH_SIDES[0]), { 'fixtures/maps/b.yaml': suggestionOf(found[0]) })).found,
    [],
  );
});

test('the config and the options set the bound, and an invariant that it leaves unknown is a warning', async (t) => {
  const module = policyModule(`${SAFE_MODE}
  invariants: {
    manyPieces: { denies: ({ object }) => (object.data?.['list'] ?? '').split(',').length > 17 },
  },`);
  const answerWith = async (config, options) => {
    const files = { 'vapc.config.ts': `export default ${JSON.stringify(config)};` };
    const { invariants, found } = await runChecks(t, module, suite(...BOTH_SIDES), files, { ...SOLVER, ...options });
    return [invariants[0].answer, ...found.map(({ severity }) => severity)];
  };
  t.deepEqual(await answerWith({}), ['unknown', 'warning']);
  t.deepEqual(await answerWith({ solver: { bound: 18 } }), ['refuted', 'error']);
  t.deepEqual(await answerWith({ solver: { bound: 3 } }, { bound: 18 }), ['refuted', 'error']);
});
