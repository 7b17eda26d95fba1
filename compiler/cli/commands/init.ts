import type { Command } from 'commander';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { displayPath } from '../../base/diagnostics/paths.js';
import { startProject } from '../../tools/emit/starter.js';
import { loadConfig } from '../../analysis/project/config.js';
import type { CommonOptions } from '../options.js';
import { printResult, printStatus } from '../terminal.js';

export function define(command: Command): void {
  command.argument('[directory]', 'where to start it; no file there is overwritten', '.').action(init);
}

async function init(directory: string, { kubernetes }: CommonOptions): Promise<void> {
  const config = await loadConfig(directory);
  const { created, kept } = startProject({ ...config, kubernetes });
  const lines = (verb: string, files: readonly string[]): string[] =>
    files.map((file) => `${verb} ${displayPath(file)}`);
  printResult([...lines('created', created), ...lines('kept   ', kept)].join('\n'));

  const place = config.root === process.cwd() ? '' : ` in ${displayPath(config.root)}`;
  printStatus(`\nNext, run \`vapc build\`${place}.`);
  if (created.includes(join(config.root, 'package.json')) && !existsSync(join(config.root, 'node_modules', 'vapc'))) {
    printStatus('`npm install` gives your editor the types.');
  }
}
