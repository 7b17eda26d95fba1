import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** The path of a file in the running copy of vapc, given from the package's root. */
export function installedPath(relative = '.'): string {
  return fileURLToPath(new URL(`../../../${relative}`, import.meta.url));
}

export function installedVersion(): string {
  return (JSON.parse(readFileSync(installedPath('package.json'), 'utf8')) as { version: string }).version;
}
