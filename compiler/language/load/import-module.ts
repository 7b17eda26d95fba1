import { realpathSync } from 'node:fs';
import { causeOf, InputError, type Cache } from '#base';
import { Modules, type Exports } from './modules.js';

/** Runs one TypeScript module, such as the config, and gives its exports. */
export async function importModule(file: string, cache?: Cache): Promise<Exports> {
  return new Modules(cache).import(realPathOf(file));
}

export function realPathOf(file: string): string {
  try {
    return realpathSync(file);
  } catch (thrown) {
    const isMissing = (thrown as NodeJS.ErrnoException).code === 'ENOENT';
    throw new InputError({
      id: 'unreadable',
      message: isMissing ? 'there is no such file' : causeOf(thrown),
      span: { file },
    });
  }
}
