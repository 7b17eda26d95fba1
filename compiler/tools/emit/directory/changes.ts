import { existsSync, readdirSync } from 'node:fs';
import { extname, join } from 'node:path';
import { causeOf, displayPath, InputError, VapcError, type Diagnostic } from '#base';
import { occupantOf } from './signature.js';

export type Files = ReadonlyMap<string, string>;

/** A file to add has no `before`, and one to remove has no `after`. */
export interface Change {
  readonly path: string;
  readonly before?: string;
  readonly after?: string;
}

export interface Plan {
  readonly changes: readonly Change[];
  /** One for each file of someone else's that is in the way. */
  readonly conflicts: readonly Diagnostic[];
}

/** The deepest that vapc writes is `overlays/<environment>/<file>`. */
const DEPTH = 3;

/** The extension of the files that only kustomize should read. It is not `.yaml`, so no tool takes them for manifests. */
export const FOR_KUSTOMIZE = '.kustomize';

export function planChanges(directory: string, files: Files): Plan {
  const changes: Change[] = [];
  const inTheWay = new Set<string>();
  const present = existsSync(directory) ? yamlFiles(directory, DEPTH) : [];
  for (const path of [...new Set([...files.keys(), ...present])].sort()) {
    const occupant = occupantOf(directory, path);
    const [before, after] = [occupant.kind === 'ours' ? occupant.text : undefined, files.get(path)];
    if (before === after) continue;
    if (occupant.kind === 'foreign') inTheWay.add(occupant.path);
    else changes.push({ path, before, after });
  }
  const conflicts = [...inTheWay].map((path): Diagnostic => ({
    id: 'foreign-file',
    severity: 'error',
    message: 'vapc has to write here, but it did not write what is here now',
    span: { file: join(directory, path) },
    help: 'move or delete it; vapc replaces only files that begin with its own first line',
  }));
  return { changes, conflicts };
}

function yamlFiles(directory: string, depth: number): string[] {
  return readdirSync(directory, { withFileTypes: true }).flatMap((entry) => {
    if (entry.name.startsWith('.')) return [];
    if (!entry.isDirectory()) return ['.yaml', FOR_KUSTOMIZE].includes(extname(entry.name)) ? [entry.name] : [];
    return depth > 1 ? yamlFiles(join(directory, entry.name), depth - 1).map((path) => `${entry.name}/${path}`) : [];
  });
}

/** What the file system threw, as an error for the user. */
export function fileFailure(error: unknown, doing: 'read' | 'write', directory: string): VapcError {
  if (error instanceof VapcError) return error;
  return new InputError({
    id: `cannot-${doing}`,
    message: `cannot ${doing} ${displayPath(directory)}: ${causeOf(error)}`,
  });
}
