import { PolicyError, readText, type Cache, type Diagnostic } from '#base';
import { isMutation, isPolicy, POLICY_OBSERVER } from '#authoring';
import { Captures, Modules, realPathOf, type Exports } from '#language/load';
import type { AnyDefinition } from '#targets';

/** The policies that some files export, with all that lowering them needs. */
export interface LoadedPolicies {
  readonly policies: readonly AnyDefinition[];
  readonly captures: Captures;
  /** The text of every project file that has run. */
  readonly sources: ReadonlyMap<string, string>;
}

const DECLARATIONS = /\.d\.[cm]?ts$/;
/** The names by which node:test, vitest, jest and ava find tests. */
const TEST_FILE =
  /[-._](test|spec|test-d|bench)\.[cm]?[jt]s$|[\\/]test(-[^\\/]*)?\.[cm]?[jt]s$|[\\/](__tests__|tests?)[\\/][^\\/]+$/;
const DEFAULT_EXPORT = /\bexport\s*(default\b|=|\{[^}]*\bdefault\b|\*\s*as\s+default\b)|\bexports\b/;

/** One for each load that is under way. */
const recording = new Set<Captures>();

function recordCaptures(defined: AnyDefinition): void {
  const own = isMutation(defined) ? [defined.steps] : [defined.rules, defined.auditAnnotations, defined.invariants];
  for (const captures of recording) captures.record([defined.when, ...own]);
}

/** Runs each file. Its default export is a policy or an array of policies, and a file with none is a helper. */
export async function loadPolicies(files: readonly string[], cache?: Cache): Promise<LoadedPolicies> {
  const modules = new Modules(cache);
  const captures = new Captures();
  const policies = new Set<AnyDefinition>();
  const failures = new Set<Diagnostic>();
  Reflect.set(globalThis, POLICY_OBSERVER, recordCaptures);
  recording.add(captures);
  try {
    for (const file of files.map(realPathOf).filter(mayHoldPolicies)) {
      try {
        for (const policy of exportedBy(await modules.import(file), file)) policies.add(policy);
      } catch (thrown) {
        if (!(thrown instanceof PolicyError)) throw thrown;
        for (const diagnostic of thrown.diagnostics) failures.add(diagnostic);
      }
    }
  } finally {
    recording.delete(captures);
  }
  if (failures.size > 0) throw new PolicyError([...failures]);
  return { policies: [...policies], captures, sources: modules.sources };
}

/**
 * Declarations and tests are not run: a test would print, and needs its runner. A file that is only named like a test,
 * such as `pod.spec.ts`, is known by its default export, so no policy is lost.
 */
function mayHoldPolicies(file: string): boolean {
  return !DECLARATIONS.test(file) && (!TEST_FILE.test(file) || DEFAULT_EXPORT.test(readText(file)));
}

function exportedBy(exports: Exports, file: string): AnyDefinition[] {
  if (!Object.hasOwn(exports, 'default')) return [];
  const values = [exports['default']].flat(Infinity);
  if (values.every((value) => isPolicy(value) || isMutation(value))) return values;
  throw new PolicyError({
    id: 'default-export',
    message: 'the default export is neither a policy nor an array of policies',
    span: { file },
    help: 'export the result of `policy({ … })` or `mutation({ … })` as the default, and give a helper a named export',
  });
}
