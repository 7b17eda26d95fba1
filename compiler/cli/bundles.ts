import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { installedPath } from '../base/installation.js';

/**
 * Where to load a module of cli/ from: its one-file twin, which scripts/bundle.js makes and which starts sooner, or
 * the module itself where there is no twin or tsc has run since.
 */
export function quickest(module: string): URL {
  const bundle = new URL(module.replace(/\.js$/, '.bundle.js'), import.meta.url);
  const bundledAt = statSync(bundle, { throwIfNoEntry: false })?.mtimeMs;
  return bundledAt !== undefined && bundledAt >= lastCompiledAt() ? bundle : new URL(module, import.meta.url);
}

/** An installed package has no record of its build, and cannot go stale. */
function lastCompiledAt(): number {
  const dist = installedPath('dist');
  const records = readdirSync(dist).filter((name) => name.endsWith('.tsbuildinfo'));
  return Math.max(0, ...records.map((name) => statSync(join(dist, name)).mtimeMs));
}
