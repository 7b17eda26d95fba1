import { readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, extname, join, resolve } from 'node:path';
import { ownValue } from '../json.js';
import type { Document } from './document.js';
import { broken, KUSTOMIZATION_NAMES, readKustomization, type Kustomization } from './kustomize/kustomization.js';
import { orSkipped, type ReadOptions } from './options.js';
import { STDIN, unreadable } from './text.js';

export const DOCUMENT_EXTENSIONS: readonly string[] = ['.yaml', '.yml', '.json', '.jsonl', '.ndjson'];

export type { ReadOptions };

export interface ListOptions extends ReadOptions {
  /** Which files of a directory count. A file that is named counts whatever its extension. */
  readonly extensions?: readonly string[];
}

export interface Listing {
  /** Every file of documents, once, those that kustomizations include among them. */
  readonly files: readonly string[];
  /** The files and kustomizations that the paths themselves stand for. */
  readonly roots: readonly (string | Kustomization)[];
  /** The kustomizations' own files and those of their patches. */
  readonly kustomizeFiles: readonly string[];
}

export function listFiles(paths: string | readonly string[], options: ListOptions = {}): string[] {
  return [...resolvePaths(paths, options).files];
}

/**
 * The files that `paths` stand for, each once. A directory stands for the resources that its kustomization lists, or
 * else for all that lies below it, by name, but for hidden entries and `node_modules`.
 */
export function resolvePaths(paths: string | readonly string[], options: ListOptions = {}): Listing {
  const { extensions = DOCUMENT_EXTENSIONS, warn } = options;
  /** By real path. A kustomization is null while what it includes is being read. */
  const known = new Map<string, string | Kustomization | null>();

  const visit = (path: string, walked: Set<string>, entry?: Document): (string | Kustomization)[] => {
    const { isDirectory, identity } = inspect(path);
    if (isDirectory) return walked.size < walked.add(identity).size ? visitDirectory(path, walked, entry) : [];
    if (!KUSTOMIZATION_NAMES.includes(basename(path)) && !known.has(identity)) known.set(identity, path);
    if (entry && known.get(identity) === null) throw broken(entry, [], 'this kustomization includes itself');
    if (!known.has(identity)) visitKustomization(path, identity);
    return [known.get(identity)!];
  };

  const visitKustomization = (file: string, identity: string): void => {
    known.set(identity, null);
    try {
      known.set(
        identity,
        readKustomization(file, (path, entry) => visit(path, new Set(), entry), warn),
      );
    } finally {
      if (known.get(identity) === null) known.delete(identity);
    }
  };

  const visitDirectory = (directory: string, walked: Set<string>, from?: Document): (string | Kustomization)[] => {
    const entries = attempt(directory, () => readdirSync(directory, { withFileTypes: true }));
    const kustomization = entries.find(({ name }) => KUSTOMIZATION_NAMES.includes(name));
    if (kustomization) return visit(join(directory, kustomization.name), walked, from);
    return entries
      .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap((entry) =>
        orSkipped(options, () => {
          const path = join(directory, entry.name);
          const target = entry.isSymbolicLink()
            ? attempt(path, () => statSync(path, { throwIfNoEntry: false }))
            : entry;
          const counts = target?.isDirectory() || extensions.includes(extname(entry.name).toLowerCase());
          return counts ? visit(path, walked, from) : [];
        }),
      );
  };

  const walked = new Set<string>();
  const found = new Set([paths].flat().flatMap((path) => orSkipped(options, () => visit(path, walked))));
  const kustomizations = [...known.values()].filter((each) => each !== null && typeof each !== 'string');
  const patches = kustomizations.flatMap(({ patches, latePatches }) => [...patches, ...latePatches]);
  const kustomizeFiles = [
    ...kustomizations.map(({ document }) => document),
    ...patches.flatMap(({ parts }) => parts),
  ].map(({ file }) => file);
  // A component or a patch means nothing by itself, so it counts only through the kustomization that uses it.
  const parts = new Set<string | Kustomization>([
    ...kustomizations.flatMap(({ components }) => components.filter(isComponent)),
    ...kustomizeFiles,
  ]);
  return {
    files: [...known.values()].filter((each) => typeof each === 'string'),
    roots: [...found].filter((root) => !parts.has(root)),
    kustomizeFiles,
  };
}

function isComponent({ document }: Kustomization): boolean {
  return ownValue(document.value, 'kind') === 'Component';
}

function inspect(path: string): { isDirectory: boolean; identity: string } {
  if (path === STDIN) return { isDirectory: false, identity: path };
  return attempt(path, () => {
    const stats = statSync(path);
    // A pipe, as from the shell's `<(…)`, has no real path.
    const identity = stats.isFile() || stats.isDirectory() ? realpathSync.native(path) : resolve(path);
    return { isDirectory: stats.isDirectory(), identity };
  });
}

function attempt<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw unreadable(path, error);
  }
}
