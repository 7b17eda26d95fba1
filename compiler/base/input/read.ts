import type { Document } from './document.js';
import { resolvePaths, type Listing } from './files.js';
import { render } from './kustomize/render.js';
import { orSkipped, type ReadOptions } from './options.js';
import { parseDocuments } from './parse.js';
import { nameOf, readText } from './text.js';

export { parseDocuments, type ReadOptions };

/** The documents of one file, or all that one kustomization makes. */
export interface DocumentGroup {
  /** The path of the kustomization, if it is one. */
  readonly kustomization?: string;
  readonly documents: readonly Document[];
}

/** The documents of files, directories and standard input (`-`), in order. */
export function readDocuments(paths: string | readonly string[], options: ReadOptions = {}): Document[] {
  return readListing(resolvePaths(paths, options), options);
}

/** A document that several kustomizations include unchanged comes once. */
export function readListing(listing: Listing, options: ReadOptions = {}): Document[] {
  return [...new Set(readGroups(listing, options).flatMap(({ documents }) => documents))];
}

/** A file that the caller has taken out of `files` is not read, wherever it is named. */
export function readGroups({ files, roots }: Listing, options: ReadOptions = {}): DocumentGroup[] {
  const parsed = new Map(
    files.map((path) => [path, orSkipped(options, () => parseDocuments(readText(path), nameOf(path), options))]),
  );
  const read = (file: string): Document[] => parsed.get(file) ?? [];
  return roots.map((root) =>
    typeof root === 'string'
      ? { documents: read(root) }
      : { kustomization: root.document.file, documents: orSkipped(options, () => render(root, { ...options, read })) },
  );
}
