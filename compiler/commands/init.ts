import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from '#analysis/project';
import { startProject } from '#tools/emit';
import type { CommandOptions } from './options.js';
import { namedRelease } from './release.js';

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

export async function init(options: InitOptions = {}): Promise<InitResult> {
  const config = await loadConfig(options.directory);
  const { root } = config;
  const { created, kept } = startProject({ ...config, kubernetes: namedRelease(options) });
  const needsInstall = created.includes(join(root, 'package.json')) && !existsSync(join(root, 'node_modules', 'vapc'));
  return { root, created, kept, needsInstall };
}
