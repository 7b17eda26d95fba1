/** Which project's `defaults` a policy gets when a command is given its file, and not a project. */
import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import type { KubernetesVersion } from '#k8s/api';
import type { CompiledPolicy } from '#targets';
import { CONFIG_FILE, loadConfig, type Config } from './config.js';

const STICKY = 0o1000;

/** The nearest directory above a file that has a config. Anyone can put one into a directory like /tmp, so the search ends there. */
export function projectRootAbove(file: string): string | undefined {
  for (let directory = dirname(resolve(file)); ; directory = dirname(directory)) {
    if ((statSync(directory, { throwIfNoEntry: false })?.mode ?? 0) & STICKY) return undefined;
    if (existsSync(join(directory, CONFIG_FILE))) return directory;
    if (directory === dirname(directory)) return undefined;
  }
}

/** A module belongs to `current` if it is among its policies or in no project at all, and otherwise to the nearest project. */
export function rootOwning(file: string, current: Config): string {
  return resolve(file).startsWith(join(current.policies, sep))
    ? current.root
    : (projectRootAbove(file) ?? current.root);
}

/** Compiles each module with the defaults of its own project, so that it gives the same policy as in that project's build. */
export async function compileInProjects(
  files: readonly string[],
  kubernetes: KubernetesVersion,
  current: Config,
): Promise<CompiledPolicy[]> {
  const { compileFiles } = await import('#targets/compile');
  const roots = files.map((file) => rootOwning(file, current));
  const compiled: CompiledPolicy[] = [];
  for (const root of new Set(roots)) {
    const { defaults } = root === current.root ? current : await loadConfig(root);
    const own = files.filter((_, index) => roots[index] === root);
    compiled.push(...(await compileFiles(own, { kubernetes, defaults })));
  }
  return compiled;
}
