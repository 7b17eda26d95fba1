import test from 'ava';
import { makeProject } from '../support/project.js';
import { compareWithKyverno, hasKyverno } from './kyverno-random.js';

const title = "random ClusterPolicies give the verdicts of Kyverno's CLI";

if (hasKyverno()) {
  test(title, async (t) => {
    const { differences, refused, compared, flagged } = await compareWithKyverno({
      seed: 7,
      policyCount: 40,
      objectCount: 20,
      directory: makeProject(t),
    });
    t.deepEqual(differences.slice(0, 3), []);
    t.true(refused.length <= 4, refused.join('\n'));
    t.true(compared >= 600 && flagged > compared / 10 && flagged < compared / 2);
  });
} else {
  test.skip(`${title} (needs \`kyverno\` on the PATH)`, (t) => t.fail());
}
