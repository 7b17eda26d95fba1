import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

export function writeTexts(directory: string, files: ReadonlyMap<string, string>): void {
  for (const [file, text] of files) {
    mkdirSync(dirname(join(directory, file)), { recursive: true });
    writeFileSync(join(directory, file), text);
  }
}

/** Writes `files`, which are texts by path, into a new directory that lasts as long as `use` runs. */
export async function inTemporaryDirectory<T>(
  files: ReadonlyMap<string, string>,
  use: (directory: string) => T | Promise<T>,
): Promise<T> {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'vapc-import-')));
  try {
    writeTexts(directory, files);
    return await use(directory);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}
