/** commander is CommonJS. `require` loads it about 10 ms sooner than `import`, which first scans it for exports. */
import { createRequire } from 'node:module';
import type * as Commander from 'commander';

export const { Command, CommanderError, InvalidArgumentError, Option } = createRequire(import.meta.url)(
  'commander',
) as typeof Commander;

export type Command = Commander.Command;
export type Option = Commander.Option;
