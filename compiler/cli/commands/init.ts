import { displayPath } from '#base';
import type { Command } from '../commander.js';
import { init } from '#commands/init';
import type { CommonOptions } from '../options.js';
import { printResult, printStatus } from '../terminal.js';

export function define(command: Command): void {
  command.argument('[directory]', 'where to start it; no file there is overwritten', '.').action(run);
}

async function run(directory: string, options: CommonOptions): Promise<void> {
  const { root, created, kept, needsInstall } = await init({ ...options, directory });
  const lines = (verb: string, files: readonly string[]): string[] =>
    files.map((file) => `${verb} ${displayPath(file)}`);
  printResult([...lines('created', created), ...lines('kept   ', kept)].join('\n'));

  const place = root === process.cwd() ? '' : ` in ${displayPath(root)}`;
  printStatus(`\nNext, run \`vapc build\`${place}.`);
  if (needsInstall) printStatus('`npm install` gives your editor the types.');
}
