import test from 'ava';
import { testWithServer } from './cluster/real-server.js';
import { filesOf } from './support/docs.js';
import { makeProject, vapc } from './support/project.js';

const RECIPES = filesOf('docs/recipes.md');

test('the recipes build with no warning', async (t) => {
  const { code, stdout, stderr } = await vapc(['build'], { cwd: makeProject(t, RECIPES) });
  t.is(code, 0, stderr);
  t.notRegex(stderr, /warning/);
  const policies = Object.keys(RECIPES).filter((name) => name.startsWith('policies/'));
  t.regex(stdout + stderr, new RegExp(`^${policies.length} policies: `, 'm'));
});

testWithServer('a real server does what the fixtures of the recipes say', async (t) => {
  const { code, stderr } = await vapc(['verify', '--fail-on-skip'], { cwd: makeProject(t, RECIPES) });
  t.is(code, 0, stderr);
});
