import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { nameOf, readDocuments, STDIN, type Diagnostic, type Document, type ReadOptions } from '#base';
import { constraintsOfSuites, findOriginalTests } from './tests/read-tests.js';

/** A line such as `kind: ClusterPolicy`, in YAML or JSON. */
const POLICY_KIND = /\bkind"?: *["']?(\w*Policy(Binding|Exception)?|ConstraintTemplate)\b/;

/**
 * The documents of `paths`. A repository also holds templates and other files that are no manifests, so what cannot be
 * read in a directory is passed over. If such a file seems to hold a policy, it is one of the `errors`.
 */
export function readImportInput(
  paths: readonly string[],
  options: ReadOptions,
): { documents: Document[]; tests: Document[]; errors: Diagnostic[] } {
  const named = new Set(paths.map((path) => resolve(path === STDIN ? nameOf(path) : path)));
  const errors: Diagnostic[] = [];
  const passedOver = new Set<string>();
  const documents = readDocuments(paths, {
    ...options,
    allowsRepeatedKeys: true,
    onUnreadable(error) {
      const file = error.diagnostics[0]?.span?.file;
      if (file === undefined || named.has(resolve(file))) throw error;
      if (mayHoldPolicy(file)) errors.push(...error.diagnostics);
      else passedOver.add(file);
    },
  });
  for (const file of passedOver) {
    const message = 'this file is passed over: it cannot be read as manifests, and names no kind of policy';
    options.warn?.({ id: 'not-imported', severity: 'warning', message, span: { file } });
  }
  const warn = (warning: Diagnostic): void => options.warn?.(warning);
  const tests = findOriginalTests(paths, documents, warn);
  const samples = constraintsOfSuites(tests, documents, warn);
  if (samples[0]) {
    const message = `the input has templates with no constraints, so the ${samples.length} that their suites test are imported`;
    const help = 'these may be only samples: check their parameters, and what they match';
    warn({ id: 'sample-constraints', severity: 'warning', message, help, span: { file: samples[0].file } });
  }
  return { documents: [...documents, ...samples], tests, errors };
}

function mayHoldPolicy(file: string): boolean {
  try {
    // Dropping the zero bytes is enough to search UTF-16.
    const text = readFileSync(file, 'latin1').replaceAll('\0', '');
    return POLICY_KIND.test(text) || /kustomization/i.test(file);
  } catch {
    return true;
  }
}
