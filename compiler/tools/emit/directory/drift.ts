import { createRequire } from 'node:module';
import type * as Diff from 'diff';
import { join } from 'node:path';
import type { Diagnostic } from '#base';
import { fileFailure, planChanges, type Change, type Files } from './changes.js';
import { asWritten } from './signature.js';

const LONGEST_DIFF = 40;
const HELP = 'run `vapc build`, and commit the result';

/** An error for each file that a build would write or remove. Nothing is written. */
export function findDrift(directory: string, files: Files): Diagnostic[] {
  try {
    const { changes, conflicts } = planChanges(directory, files);
    const otherFormat = otherFormatDrift(changes, directory);
    if (otherFormat) return [...conflicts, otherFormat];
    return [...conflicts, ...changes.flatMap((change) => driftOf(change, directory) ?? [])];
  } catch (error) {
    throw fileFailure(error, 'read', directory);
  }
}

/** In another format nearly every file differs, and a list of them would hide the cause. */
function otherFormatDrift(changes: readonly Change[], directory: string): Diagnostic | undefined {
  const isRemoved = (name: string): boolean => changes.some(({ path, after }) => path === name && after === undefined);
  const [found, wanted] = isRemoved('Chart.yaml') ? ['helm', 'kustomize'] : ['kustomize', 'helm'];
  const isNewChart = changes.some(({ path, before }) => path === 'Chart.yaml' && before === undefined);
  if (!isRemoved('Chart.yaml') && !(isNewChart && isRemoved('kustomization.yaml'))) return undefined;
  return {
    id: 'drift',
    severity: 'error',
    message: `this was built in the format \`${found}\`, and is checked as \`${wanted}\``,
    span: { file: directory },
    help: `check it with \`--format ${found}\`, or set \`format: '${found}'\` in vapc.config.ts; to change the format, ${HELP}`,
  };
}

function driftOf({ path, before, after }: Change, directory: string): Diagnostic | undefined {
  const file = join(directory, path);
  const drift = (message: string, line?: number): Diagnostic => {
    return { id: 'drift', severity: 'error', message, span: { file, line }, help: HELP };
  };
  if (before === undefined) return drift('this file is missing');
  if (after === undefined) return drift('no policy gives this file any more');
  if (asWritten(before) === after) return undefined;

  const { firstLine, lines } = differences(asWritten(before), after);
  const more = lines.length > LONGEST_DIFF ? [`… and ${lines.length - LONGEST_DIFF} more lines`] : [];
  const heading = 'this file is out of date (- is the file, + is what the policies give)';
  return drift([heading, ...lines.slice(0, LONGEST_DIFF), ...more].join('\n'), firstLine);
}

/** The changed lines, each group under the line before it, which is often the comment that names the rule. */
function differences(before: string, after: string): { firstLine?: number; lines: string[] } {
  // The library is 18 modules, and most builds have no drift to show.
  const { diffLines } = createRequire(import.meta.url)('diff') as typeof Diff;
  const parts = diffLines(before, after, { maxEditLength: 2000 }) ?? [];
  const lines = parts.flatMap(({ value, added, removed }, index) => {
    const own = value.replace(/\n$/, '').split('\n');
    if (added || removed) return own.map((line) => `${added ? '+' : '-'} ${line}`);
    return index === parts.length - 1 ? [] : own.slice(-2).map((line) => `  ${line}`);
  });
  const [first] = parts;
  return { firstLine: first && (first.added || first.removed ? 1 : first.count + 1), lines };
}
