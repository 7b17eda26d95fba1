/** The policies that an audit puts objects to: the project's or those of `--policies`, as an environment has them. */
import type { Diagnostic } from '#base';
import type { KubernetesVersion } from '#k8s/api';
import { loadPolicySetToRun, policySetOf, policySetToRun, type LoadOptions, type PolicySet } from '#analysis/project';
import type { Project } from '../build/project.js';
import {
  checkEnvironment,
  pathsInEnvironment,
  policiesInEnvironment,
  sourcesInEnvironment,
  withEnvironmentParams,
} from '../environment.js';
import type { ProjectCommandOptions } from '../options.js';
import { namedRelease } from '../release.js';

/** What decides which form of the policies a cluster is audited with. */
export interface PolicyChoice {
  readonly environment?: string;
  /** The release of the server, if one is asked. */
  readonly kubernetes?: KubernetesVersion;
  readonly hasCluster: boolean;
}

export interface ChosenPolicies {
  readonly set: PolicySet;
  readonly warnings: readonly Diagnostic[];
}

export type PolicyChooser = (choice: PolicyChoice) => Promise<ChosenPolicies>;

/** A misspelt name among `environments` is an error here, before any cluster is asked. */
export async function auditedPolicies(
  options: ProjectCommandOptions & { readonly policies?: readonly string[] },
  environments: readonly (string | undefined)[],
): Promise<PolicyChooser> {
  const { policies: paths } = options;
  if (paths === undefined) {
    const project = await (await import('../build/project.js')).loadProject(options);
    for (const environment of environments) checkEnvironment(project.config, environment);
    return async (choice) => ({ set: await policySetOfProject(project, choice), warnings: [] });
  }

  for (const environment of environments) pathsInEnvironment(paths, environment);
  const loaded = new Map<string, Promise<ChosenPolicies>>();
  return (choice) => {
    const key = JSON.stringify([choice.environment, choice.kubernetes]);
    // Loading may compile, so clusters take turns at it, and those that are alike share the result.
    const load = (): Promise<ChosenPolicies> => policySetOfPaths(paths, choice, options);
    if (!loaded.has(key)) loaded.set(key, Promise.allSettled(loaded.values()).then(load));
    return loaded.get(key)!;
  };
}

/** Where no real cluster is asked, a project brings the cluster objects that all its fixtures share. */
async function policySetOfProject(
  project: Project,
  { environment, kubernetes, hasCluster }: PolicyChoice,
): Promise<PolicySet> {
  const { policies, params } = await policiesInEnvironment(project.policies, project.config, environment);
  const set = policySetOf(policies, [], { kubernetes });
  return { ...set, objects: [...(hasCluster ? set.objects : project.fixtureFiles.sharedCluster()), ...params] };
}

async function policySetOfPaths(
  paths: readonly string[],
  { environment, kubernetes }: PolicyChoice,
  options: ProjectCommandOptions,
): Promise<ChosenPolicies> {
  const warnings: Diagnostic[] = [];
  const loading: LoadOptions = {
    kubernetes: kubernetes ?? namedRelease(options),
    root: options.root,
    warn: (warning) => warnings.push(warning),
  };
  if (environment === undefined) return { set: await loadPolicySetToRun(paths, loading), warnings };

  const sources = await sourcesInEnvironment(paths, environment, loading);
  return { set: withEnvironmentParams(policySetToRun(sources, loading), sources.params), warnings };
}
