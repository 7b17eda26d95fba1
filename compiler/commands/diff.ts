/** `vapc diff` as a function. */
import { isJsonObject, readDocuments } from '#base';
import { DEFAULT_KUBERNETES, isAtLeast, type KubernetesVersion } from '#k8s/api';
import { Catalogue } from '#k8s/schema';
import type { SolverLimits } from '#authoring';
import { FieldCheck, loadConfig } from '#analysis/project';
import { diffEntryOf, diffSets, type DiffEntry, type Difference, type Relation } from '#analysis/solve';
import { sidesToCompare } from './diff-sides.js';
import type { ProjectCommandOptions } from './options.js';
import { namedRelease } from './release.js';

export type { DiffEntry, Relation };

export interface DiffOptions extends ProjectCommandOptions, SolverLimits {
  /** Manifests or TypeScript policies: a file, a directory, a git `REVISION` or `REVISION:PATH`. */
  readonly old: string;
  /** The same, after the change. */
  readonly new: string;
  /** Files and folders with CRDs and params. */
  readonly cluster?: readonly string[];
  /** Compares both as this environment has them, with its exceptions, actions and params. */
  readonly environment?: string;
}

/** The relations that fail each `--fail-on`. What is unknown may be anything, so it fails them all. */
export const DIFF_GATES = {
  looser: ['looser', 'both', 'different', 'unknown'],
  stricter: ['stricter', 'both', 'different', 'unknown'],
  change: ['looser', 'stricter', 'both', 'different', 'unknown'],
} satisfies Record<string, Relation[]>;

/** One entry for each policy, as `vapc diff --output json` prints them. Throws an `InputError` for bad input. */
export async function diff(options: DiffOptions): Promise<DiffEntry[]> {
  return (await differencesOf(options)).map(diffEntryOf);
}

/** The same, with the wording of each denial, which the text and Markdown formats show. */
export async function differencesOf(options: DiffOptions): Promise<Difference[]> {
  const { bound, timeout, root, onWarning: warn } = options;
  const kubernetes = namedRelease(options) ?? (await laterReleaseOfProject(options));
  const documents = readDocuments(options.cluster ?? [], { warn });
  const cluster = documents.flatMap(({ value }) => (isJsonObject(value) ? [value] : []));
  const sets = await sidesToCompare(options.old, options.new, options.environment, { kubernetes, root, warn });
  const differences = await diffSets(...sets, { kubernetes, bound, timeout, cluster });

  // The solver may use the fields of any known release, so a difference may not exist in this one.
  const fields = new FieldCheck(kubernetes ?? DEFAULT_KUBERNETES, new Catalogue());
  for (const example of differences.flatMap((each) => [each.newlyAllowed, each.newlyDenied, each.mutatedOtherwise])) {
    for (const object of [example?.request.object, example?.request.oldObject])
      fields.checkServed(object, () => undefined);
  }
  for (const warning of fields.warnings)
    warn?.({ ...warning, message: `in a request that is shown, ${warning.message}` });
  return differences;
}

/** The config's release, if it is after the default one, which could not read all that the project has emitted. */
async function laterReleaseOfProject(options: DiffOptions): Promise<KubernetesVersion | undefined> {
  const release = namedRelease(options, await loadConfig(options.root));
  return release && !isAtLeast(DEFAULT_KUBERNETES, release) ? release : undefined;
}
