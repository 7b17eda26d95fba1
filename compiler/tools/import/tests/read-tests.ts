/** Finds the tests that lie among the imported policies, and reads their cases. */
import { readdirSync, statSync, type Dirent } from 'node:fs';
import { join, resolve } from 'node:path';
import { InputError, readDocuments, type Document } from '#base';
import { itemsAt, stringAt } from '../cel-forms/cel-policy.js';
import { identityOf } from '../translations.js';
import { Untranslatable } from '../format.js';
import { gatorSuites } from './gator-suite.js';
import { KYVERNO_TEST_FILE, kyvernoTests } from './kyverno-test.js';
import { documentsBeside, pathFrom, testLeftOut, type OriginalCase, type TestContext } from './original-case.js';

const TEST_FORMATS = [kyvernoTests, gatorSuites];

/** Reading a directory skips hidden folders and follows a kustomization, so tests are also looked for by name. */
const isTestFile = (name: string): boolean => KYVERNO_TEST_FILE.test(name) || /^suite\.ya?ml$/.test(name);

export const isOriginalTest = (document: Document): boolean => TEST_FORMATS.some((format) => format.isTest(document));

type Warn = TestContext['warn'];

/** The tests among `documents`, and those in the directories of `paths` that were not read with them. */
export function findOriginalTests(paths: readonly string[], documents: readonly Document[], warn: Warn): Document[] {
  const read = new Set(documents.map(({ file }) => resolve(file)));
  const others = [...new Set(paths.flatMap((path) => testFilesIn(resolve(path))))]
    .filter((file) => !read.has(file))
    .flatMap((file) => orWarning(file, warn, () => readDocuments([file], { allowsRepeatedKeys: true })));
  return [...documents, ...others].filter(isOriginalTest);
}

export function readOriginalCases(tests: readonly Document[], context: TestContext): OriginalCase[] {
  return tests.flatMap((test) =>
    orWarning(test.file, context.warn, () => TEST_FORMATS.find((one) => one.isTest(test))!.casesOf(test, context)),
  );
}

/**
 * Gatekeeper's library has a kustomization that names only templates, and keeps their constraints beside the suites.
 * So a template with no constraint gets those that its suites test.
 */
export function constraintsOfSuites(
  tests: readonly Document[],
  documents: readonly Document[],
  warn: Warn,
): Document[] {
  const read = new Set(documents.map(({ file }) => resolve(file)));
  const kinds = new Set(documents.map((document) => identityOf(document).kind));
  return tests
    .filter((test) => gatorSuites.isTest(test))
    .flatMap((suite) =>
      orWarning(suite.file, warn, () => {
        const entries = itemsAt(suite, 'tests').filter((one) =>
          read.has(pathFrom(suite, stringAt(one, 'template') ?? '')),
        );
        const files = new Set(entries.flatMap((one) => stringAt(one, 'constraint') ?? []));
        return documentsBeside(suite, [...files]).filter((one) => !kinds.has(identityOf(one).kind));
      }),
    );
}

function orWarning<T>(file: string, warn: Warn, read: () => T[]): T[] {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof InputError || error instanceof Untranslatable)) throw error;
    const { message, span } = error instanceof InputError ? error.diagnostics[0]! : error;
    warn(testLeftOut('a test', message, span ?? { file }));
    return [];
  }
}

function testFilesIn(directory: string): string[] {
  if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory()) return [];
  return entriesOf(directory).flatMap((entry) => {
    const path = join(directory, entry.name);
    if (entry.isDirectory()) return ['.git', 'node_modules'].includes(entry.name) ? [] : testFilesIn(path);
    return isTestFile(entry.name) ? path : [];
  });
}

function entriesOf(directory: string): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch {
    // A folder with policies that cannot be listed has been reported by now.
    return [];
  }
}
