import { readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, extname, join, resolve } from 'node:path';
import type { Diagnostic } from '../diagnostics/diagnostic.js';
import type { Document } from './document.js';
import { KUSTOMIZATION_NAMES, readKustomization } from './kustomization.js';
import { STDIN, unreadable } from './text.js';

export const DOCUMENT_EXTENSIONS: readonly string[] = ['.yaml', '.yml', '.json', '.jsonl', '.ndjson'];

export interface ReadOptions {
  /** Hears of what is read otherwise than its author may expect. */
  readonly warn?: (diagnostic: Diagnostic) => void;
}

export interface ListOptions extends ReadOptions {
  /** Which files of a directory count. A file that is named counts whatever its extension. */
  readonly extensions?: readonly string[];
}

export interface Listing {
  readonly files: readonly string[];
  /** What kustomizations replace and delete among the documents of those files. */
  readonly patches: readonly Document[];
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
  const files: string[] = [];
  const patches: Document[] = [];
  const seen = new Set<string>();

  const visit = (path: string): void => {
    const { isDirectory, identity } = inspect(path);
    if (seen.has(identity)) return;
    seen.add(identity);
    if (isDirectory) visitDirectory(path);
    else if (KUSTOMIZATION_NAMES.includes(basename(path))) visitKustomization(path);
    else files.push(path);
  };

  const visitKustomization = (file: string): void => {
    const kustomization = readKustomization(file, warn);
    kustomization.resources.forEach(visit);
    patches.push(...kustomization.patches);
  };

  const visitDirectory = (directory: string): void => {
    const entries = attempt(directory, () => readdirSync(directory, { withFileTypes: true }));
    const kustomization = entries.find(({ name }) => KUSTOMIZATION_NAMES.includes(name));
    if (kustomization) return visit(join(directory, kustomization.name));
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
      const path = join(directory, entry.name);
      const target = entry.isSymbolicLink() ? attempt(path, () => statSync(path, { throwIfNoEntry: false })) : entry;
      if (target?.isDirectory() || extensions.includes(extname(entry.name).toLowerCase())) visit(path);
    }
  };

  [paths].flat().forEach(visit);
  return { files, patches };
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
