import type { Document } from './document.js';
import { resolvePaths, type Listing, type ReadOptions } from './files.js';
import { applyPatches } from './kustomization.js';
import { parseDocuments } from './parse.js';
import { nameOf, readText } from './text.js';

export { parseDocuments, type ReadOptions };

/** The documents of files, directories and standard input (`-`), in order. */
export function readDocuments(paths: string | readonly string[], options: ReadOptions = {}): Document[] {
  return readListing(resolvePaths(paths, options));
}

export function readListing({ files, patches }: Listing): Document[] {
  const documents = files.flatMap((path) => parseDocuments(readText(path), nameOf(path)));
  return applyPatches(documents, patches);
}
