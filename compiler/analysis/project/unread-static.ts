import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { displayPath, type Diagnostic } from '#base';
import { TARGETS } from '#targets';
import { OVERLAYS } from './layout.js';

/** No kustomization lists the static policies that are emitted beside it, so reading through one would miss them. */
export function unreadStaticWarnings(paths: readonly string[]): Diagnostic[] {
  const given = paths.map((path) => resolve(path));
  const places = given.flatMap((path) => TARGETS.map(({ staticDirectory }) => ({ path, staticDirectory })));
  return places.flatMap(({ path, staticDirectory }): Diagnostic[] => {
    const emitted = basename(dirname(path)) === OVERLAYS ? dirname(dirname(path)) : path;
    const directory = join(emitted, staticDirectory);
    const isUnread =
      existsSync(directory) &&
      existsSync(join(path, 'kustomization.yaml')) &&
      !given.some((other) => join(other, sep).startsWith(join(directory, sep)));
    if (!isUnread) return [];
    const message = `the static policies in ${displayPath(directory)} are left out, since no kustomization lists them`;
    return [{ id: 'static-unread', severity: 'warning', message, help: 'give their directory too' }];
  });
}
