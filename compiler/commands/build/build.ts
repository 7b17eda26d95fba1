import type { EmitFormat } from '../../authoring/config.js';
import type { Diagnostic } from '../../base/diagnostics/diagnostic.js';
import { findDrift, renderFiles, writeFiles, type Written } from '../../tools/emit/index.js';
import { isSuccess } from '../../base/reports/index.js';
import { Catalogue } from '../../k8s/schema/catalogue.js';
import { keyOf } from '../../base/cache.js';
import { policiesKey } from './keys.js';
import type { Project } from './project.js';
import { testProject, type TestResult } from './test.js';

export interface BuildOptions {
  readonly solver: boolean;
  /** Compare with what is emitted, and write nothing. */
  readonly check?: boolean;
  readonly format?: EmitFormat;
}

export interface BuildResult extends TestResult {
  /** Absent unless the build got as far as writing. */
  readonly files?: Written;
}

/** Nothing is written unless everything holds. */
export async function buildProject(project: Project, { solver, check, format }: BuildOptions): Promise<BuildResult> {
  const { policies, config } = project;
  const tested = await testProject(project, { solver });
  const result = { ...tested, diagnostics: [...(await findingsOf(project)), ...tested.diagnostics] };
  if (!isSuccess({ command: 'build', ...result })) return result;

  const files = renderFiles(policies, { ...config, format: format ?? config.format });
  if (check) return { ...result, diagnostics: [...result.diagnostics, ...findDrift(config.emitted, files)] };
  return { ...result, files: await writeFiles(config.emitted, files) };
}

async function findingsOf({ policies, fixtureFiles, cache }: Project): Promise<Diagnostic[]> {
  const crds = fixtureFiles.crds();
  const key = keyOf(policiesKey(policies), ...crds.sources);
  const known = cache.get<Diagnostic[]>('lint', key);
  if (known) return known;
  const { lintCompiled } = await import('../../analysis/lint/index.js');
  return cache.set('lint', key, lintCompiled(policies, new Catalogue(crds.read())));
}
