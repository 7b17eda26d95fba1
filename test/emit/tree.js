import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { signed } from '#tools/emit';

/** Every file below a directory, as path → text. */
export function readTree(directory) {
  const files = readdirSync(directory, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(paths.map((path) => [relative(directory, path), readFileSync(path, 'utf8')]));
}

/** Files as vapc would write them. */
export function output(bodies) {
  return new Map(Object.entries(bodies).map(([path, body]) => [path, signed(path, `${body}\n`)]));
}

export const OLD = output({
  'a.yaml': 'a: 1',
  'gone/b.yaml': 'b: 1',
  'same.yaml': 's: 1',
  'kustomization.yaml': 'k: 1',
});
export const NEW = output({
  'a.yaml': 'a: 2',
  'new/c.yaml': 'c: 1',
  'same.yaml': 's: 1',
  'kustomization.yaml': 'k: 2',
});
