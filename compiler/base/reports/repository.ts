/** CI systems match a report's paths against the repository, wherever in it the command ran. */
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { displayPath } from '../diagnostics/paths.js';

/**
 * A file's path from the root of its repository, which is the nearest directory above it that has a `.git` or is
 * `GITHUB_WORKSPACE`. With no such directory, the path is as messages show it.
 */
export function repositoryPath(file: string): string {
  // GitHub does not follow symbolic links.
  const real = withoutLinks(file);
  const given = process.env['GITHUB_WORKSPACE'];
  const workspace = given && withoutLinks(given);
  for (let directory = dirname(real); ; directory = dirname(directory)) {
    if (directory === workspace || existsSync(join(directory, '.git')))
      return relative(directory, real).replaceAll(sep, '/');
    if (directory === dirname(directory)) return displayPath(resolve(file));
  }
}

function withoutLinks(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return resolve(path);
  }
}
