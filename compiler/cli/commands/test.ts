import type { Command } from '../commander.js';
import { tuneForBuilding } from '../engine.js';
import { noSolverOption } from '../check-output.js';
import { reportOption } from '../report.js';
import { boundOption, timeoutOption } from '../solver-options.js';
import { runTests, type TestRun } from '../test-run.js';
import { watchTests } from '../watch.js';

interface Options extends TestRun {
  readonly watch?: boolean;
}

export function define(command: Command): void {
  command
    .argument('[policy...]', 'only the policies with one of these in their name')
    .option('-t, --name <text>', 'only the fixtures with this in their name, and nothing that concerns a whole policy')
    .option('-w, --watch', 'run again whenever a file of the project changes')
    .option('--coverage', 'show which conditions the fixtures reach, and write lcov.info and index.html')
    .option('--coverage-dir <directory>', 'where these two files go', 'coverage')
    .option('--mutate', 'change the policies in small ways, and report the changes that no fixture notices')
    .addOption(noSolverOption())
    .addOption(boundOption())
    .addOption(timeoutOption())
    .addOption(reportOption())
    .action(async (policies: string[], { watch, ...options }: Options) => {
      tuneForBuilding();
      const run = { ...options, policies };
      await (watch ? watchTests(run) : runTests(run));
    });
}
