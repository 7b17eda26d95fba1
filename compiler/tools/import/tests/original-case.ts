/** A test of another engine's, in terms that do not depend on the engine. */
import { dirname, resolve } from 'node:path';
import { readDocuments, type Diagnostic, type Document, type JsonObject, type Span } from '#base';
import type { OriginalPolicy } from '../format.js';

/** One request to one policy, with all that the test says of it. */
export interface OriginalCase {
  readonly original: OriginalPolicy;
  readonly name: string;
  /** The name of the fixture file that it goes into. */
  readonly fixtureFile: string;
  /** The keys of a short fixture that describe the request, such as `object` and `as`. */
  readonly request: JsonObject;
  readonly results: readonly RuleResult[];
  /** What the test makes up and a fixture cannot, such as the answer to a look-up. */
  readonly mocks: readonly string[];
  span(): Span;
}

export interface RuleResult {
  /** Its name in the original. Absent for the whole policy. */
  readonly rule?: string;
  readonly verdict: 'pass' | 'fail' | 'skip';
  /** What a mutation makes of the object. */
  readonly patched?: JsonObject;
}

export interface TestFormat {
  isTest(document: Document): boolean;
  /** Throws for a test that cannot be read. */
  casesOf(test: Document, context: TestContext): OriginalCase[];
}

export interface TestContext {
  readonly originals: readonly OriginalPolicy[];
  /** The files that the policies and their exceptions were read from. */
  readonly inputFiles: ReadonlySet<string>;
  readonly warn: (warning: Diagnostic) => void;
}

/** A test names other files by their path from its own. */
export const pathFrom = (test: Document, path: string): string => resolve(dirname(test.file), path);

export function documentsBeside(test: Document, paths: readonly string[]): Document[] {
  return paths.flatMap((path) => readDocuments([pathFrom(test, path)], { allowsRepeatedKeys: true }));
}

export function testLeftOut(what: string, why: string, span: Span, help?: string): Diagnostic {
  return { id: 'not-imported', severity: 'warning', message: `${what} is left out: ${why}`, span, help };
}
