import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { causeOf, InputError } from '#base';
import { coveragePage, lcovOf, SourceText, type PolicyCoverage } from '#analysis/checks';

/** Returns the paths of the files. */
export function writeCoverage(directory: string, coverage: readonly PolicyCoverage[]): string[] {
  const files = { 'lcov.info': lcovOf(coverage), 'index.html': coveragePage(coverage, new SourceText()) };
  try {
    mkdirSync(directory, { recursive: true });
    for (const [name, text] of Object.entries(files)) writeFileSync(join(directory, name), text);
  } catch (error) {
    throw new InputError({
      id: 'unwritable',
      message: `cannot write the coverage: ${causeOf(error)}`,
      span: { file: directory },
    });
  }
  return Object.keys(files).map((name) => join(directory, name));
}
