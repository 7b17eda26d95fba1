import { keyOf, stringifyJson, type Diagnostic } from '#base';
import { Catalogue } from '#k8s/schema';
import { policySetOf } from '#analysis/project';
import type { LintMemory } from '#analysis/lint';
import { policiesKey, policyKey } from './keys.js';
import type { Project } from './project.js';

/** Lints a project. After an edit, only the checks that compare policies run again on those that have not changed. */
export async function findingsOf({ policies, fixtureFiles, cache, namedRelease }: Project): Promise<Diagnostic[]> {
  const crds = fixtureFiles.crds();
  const setting = keyOf(namedRelease ?? '', ...crds.sources);
  const entry = ['lint', keyOf(policiesKey(policies), setting)] as const;
  const known = cache.get<Diagnostic[]>(...entry);
  if (known) return known;

  // A policy can refer to the param objects that another one brings.
  const shared = keyOf(setting, stringifyJson(policySetOf(policies).objects.map(({ value }) => value)));
  const memory: LintMemory = (policy, find) => {
    const own = [`lint ${policy.manifest.metadata.name}`, keyOf(policyKey(policy), shared)] as const;
    return cache.get(...own) ?? cache.set(...own, find());
  };
  const { lintCompiled } = await import('#analysis/lint');
  return cache.set(...entry, lintCompiled(policies, new Catalogue(crds.read()), namedRelease !== undefined, memory));
}
