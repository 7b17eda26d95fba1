import { hasErrors, listFiles, PolicyError, type Diagnostic } from '#base';
import { OLDEST_KUBERNETES } from '#k8s/api';
import { compileInProjects, loadConfig, narrowedTo } from '#analysis/project';
import { checkRollout, releaseOf, releaseYaml } from '#tools/emit';
import { checkEnvironment } from './environment.js';
import type { ProjectCommandOptions } from './options.js';
import { namedRelease } from './release.js';

export interface CompileOptions extends ProjectCommandOptions {
  /** Policy modules, or directories of them. */
  readonly paths: readonly string[];
  readonly environment?: string;
}

export interface CompileResult {
  /** The manifests, in the order in which to apply them. */
  readonly yaml: string;
  readonly warnings: readonly Diagnostic[];
}

export async function compile(options: CompileOptions): Promise<CompileResult> {
  const { paths, root, environment } = options;
  const whole = await loadConfig(root);
  checkEnvironment(whole, environment);
  const files = listFiles(paths, { extensions: ['.ts'] }).filter((file) => !file.endsWith('.d.ts'));
  const policies = await compileInProjects(files, namedRelease(options, whole) ?? OLDEST_KUBERNETES, whole);
  if (policies.length === 0) {
    const help = 'write `export default policy({ … })`';
    throw new PolicyError({ id: 'no-policy', message: `there is no policy in ${paths.join(', ')}`, help });
  }

  const config = narrowedTo(
    whole,
    policies.map(({ definition }) => definition.name),
  );
  const diagnostics = checkRollout(policies, config);
  if (hasErrors(diagnostics)) throw new PolicyError(diagnostics);
  return { yaml: releaseYaml(releaseOf(policies, config, environment)), warnings: diagnostics };
}
