import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from '#analysis/project';
import { startProject } from '#tools/emit';
import type { CommandOptions } from './options.js';

export interface InitOptions extends CommandOptions {
  /** The working directory unless given. No file there is overwritten. */
  readonly directory?: string;
}

export interface InitResult {
  readonly root: string;
  readonly created: readonly string[];
  readonly kept: readonly string[];
  /** Whether `npm install` has to run before an editor finds vapc's types. */
  readonly needsInstall: boolean;
}

export async function init({ directory, kubernetes }: InitOptions = {}): Promise<InitResult> {
  const config = await loadConfig(directory);
  const { root } = config;
  const { created, kept } = startProject({ ...config, kubernetes });
  const needsInstall = created.includes(join(root, 'package.json')) && !existsSync(join(root, 'node_modules', 'vapc'));
  return { root, created, kept, needsInstall };
}
