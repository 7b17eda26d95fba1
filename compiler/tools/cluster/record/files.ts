import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { causeOf, displayPath, InputError } from '#base';

/** Writes `text` to a file that did not exist, named after `title`, and returns its path. */
export function writeNewFile(directory: string, title: string, text: string): string {
  const stem = `recorded ${title}`
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, 80)
    .replace(/-$/, '');
  for (let number = 1; ; number++) {
    const file = join(directory, `${stem}${number > 1 ? `-${number}` : ''}.yaml`);
    try {
      mkdirSync(directory, { recursive: true });
      writeFileSync(file, text, { flag: 'wx' });
      return file;
    } catch (error) {
      const { code, syscall } = error as NodeJS.ErrnoException;
      if (code === 'EEXIST' && syscall === 'open') continue;
      throw new InputError({ id: 'unwritable', message: `cannot write ${displayPath(file)}: ${causeOf(error)}` });
    }
  }
}
