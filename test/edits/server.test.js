import { execFileSync } from 'node:child_process';
import test from 'ava';
import { findBinaries, startServer } from '#tools/cluster';
import { compareOnServer, MUTATION_FLAGS } from './on-server.js';

const binaries = findBinaries();
const version = binaries ? execFileSync(binaries.apiServer, ['--version'], { encoding: 'utf8' }) : '';
const testWithMutation = /v1\.3[45]\./.test(version) ? test : test.skip;

testWithMutation('a real 1.34 or 1.35 makes of generated steps what JavaScript does', async (t) => {
  t.timeout(300_000);
  const server = await startServer({ flags: MUTATION_FLAGS });
  t.teardown(server.stop);
  const { compared, differences } = await compareOnServer(server.connection, { seed: 20_252, programs: 30, inputs: 5 });
  t.deepEqual(differences, []);
  t.true(compared > 60);
});
