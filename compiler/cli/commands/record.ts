import { displayPath } from '#base';
import type { Command } from '../commander.js';
import { record, type RecordOptions } from '#commands/record';
import { addSourceOptions, auditIdOption } from '../cluster-options.js';
import { collect } from '../options.js';
import { withProgressAndWarnings } from '../progress.js';
import { printResult, printStatus } from '../terminal.js';

export function define(command: Command): void {
  command
    .argument('[sources...]', 'manifests (- is stdin), audit logs, or live objects such as deployment/web')
    .option('--policy <name>', 'record for this policy alone (repeatable; default: each that matches)', collect)
    .option('--stdout', 'print the fixtures, and write no file');
  addSourceOptions(command)
    .addOption(auditIdOption())
    .action(async (sources: string[], flags: RecordOptions) => {
      const recordings = await withProgressAndWarnings((listeners) => record({ ...flags, ...listeners, sources }));
      recordings.forEach(({ policy, text, file }, at) =>
        printResult(file ? displayPath(file) : `${at > 0 ? '---\n' : ''}# policy: ${policy}\n${text}`),
      );
      printStatus('Each fixture expects what its policy does now. Check that this is what you mean.');
      if (recordings.some(({ complete }) => !complete)) process.exitCode = 2;
    });
}
