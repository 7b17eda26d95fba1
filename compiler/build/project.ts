import { existsSync } from 'node:fs';
import { locateProblem } from '../admission/field-diagnostics.js';
import { validateBinding, validatePolicy, type FieldProblem } from '../admission/validation/index.js';
import type { BindingManifest, PolicyManifest } from '../api/manifests.js';
import { InputError, PolicyError, type Problem } from '../diagnostics/diagnostic.js';
import { displayPath } from '../diagnostics/paths.js';
import { FixtureFiles } from '../fixtures/read.js';
import { listFiles } from '../input/files.js';
import type { CompiledPolicy } from '../language/compiled.js';
import { compileFiles } from '../language/index.js';
import { loadConfig, type Config } from '../project/config.js';
import { policySetOf, type Loaded, type PolicySet } from '../project/policy-set.js';
import { OLDEST_KUBERNETES, type KubernetesVersion } from '../values/kubernetes-version.js';
import { Cache } from './cache.js';
import { policiesKey } from './keys.js';

/** A project whose policies compile to manifests that the API server would accept. */
export interface Project {
  readonly config: Config;
  readonly kubernetes: KubernetesVersion;
  readonly policies: readonly CompiledPolicy[];
  readonly fixtureFiles: FixtureFiles;
  readonly cache: Cache;
}

export interface ProjectOptions {
  /** The working directory unless given. */
  readonly root?: string;
  readonly kubernetes?: KubernetesVersion;
  /** True unless given. */
  readonly typeCheck?: boolean;
}

export async function loadProject({
  root,
  kubernetes: wanted,
  typeCheck = true,
}: ProjectOptions = {}): Promise<Project> {
  const config = await loadConfig(root);
  if (!existsSync(config.policies)) {
    const help = "run vapc in a project's root, or start a project with `vapc init`";
    throw new InputError({
      id: 'no-project',
      message: `there is no directory \`${displayPath(config.policies)}\``,
      help,
    });
  }
  const kubernetes = wanted ?? config.kubernetes ?? OLDEST_KUBERNETES;
  const files = listFiles(config.policies, { extensions: ['.ts', '.mts'] }).filter((file) => !/\.d\.m?ts$/.test(file));
  const policies = await compileFiles(files, { kubernetes, typeCheck });
  const set = policySetOf(policies);
  const cache = new Cache(config.root);
  const key = policiesKey(policies);
  const problems = cache.get<Problem[]>('validation', key) ?? cache.set('validation', key, refusalsOf(set, kubernetes));
  if (problems.length > 0) throw new PolicyError(problems);
  return {
    config,
    kubernetes,
    policies,
    cache,
    fixtureFiles: new FixtureFiles(config.fixtures, policies, set.objects),
  };
}

function refusalsOf({ policies, bindings }: PolicySet, kubernetes: KubernetesVersion): Problem[] {
  const located = (loaded: Loaded<PolicyManifest | BindingManifest>, found: readonly FieldProblem[]): Problem[] => {
    const subject = `the API server would refuse the ${loaded.manifest.kind} ${loaded.manifest.metadata.name}`;
    return found.map((problem) =>
      locateProblem(problem, { id: 'bad-policy', subject, span: (path) => loaded.span(path) }),
    );
  };
  return [
    ...policies.flatMap((policy) => located(policy, validatePolicy(policy.manifest, kubernetes))),
    ...bindings.flatMap((binding) => located(binding, validateBinding(binding.manifest))),
  ];
}
