/** commander is CommonJS. `import` would first scan it for exports, and go round the cache of compiled code. */
import type * as Commander from 'commander';
import { requireCached } from '#base';

export const { Command, CommanderError, InvalidArgumentError, Option } = requireCached(
  'commander',
  import.meta.url,
) as typeof Commander;

export type Command = Commander.Command;
export type Option = Commander.Option;
