/** Finds one environment's manifests in an emitted directory, whether that has kustomize overlays or is a Helm chart. */
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { InputError, suggestName } from '#base';
import { TARGETS } from '#targets';
import { OVERLAYS } from '#analysis/project';

export function hasEnvironments(directory: string): boolean {
  return existsSync(join(directory, OVERLAYS));
}

/** The directories with what is applied to the environment's cluster. */
export function appliedPathsOf(directory: string, environment: string): string[] {
  const known = hasEnvironments(directory) ? readdirSync(join(directory, OVERLAYS)) : [];
  if (!known.includes(environment)) {
    const help = known.length > 0 ? suggestName(environment, known) : 'name it in vapc.config.ts, and run `vapc build`';
    throw new InputError({ id: 'environment', message: `no environment \`${environment}\` has been emitted`, help });
  }
  // An overlay lists the CRDs itself. Helm installs them from their own directory, whatever the environment.
  const crds = existsSync(join(directory, 'Chart.yaml')) ? [join(directory, 'crds')].filter(existsSync) : [];
  return [...crds, join(directory, OVERLAYS, environment)];
}

/** The directories with the environment's static policies, which its API servers read from their own disks. */
export function staticPathsOf(directory: string, environment: string): string[] {
  return TARGETS.map(({ staticDirectory }) => join(directory, staticDirectory, OVERLAYS, environment)).filter(
    existsSync,
  );
}
