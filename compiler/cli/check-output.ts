/** What `build` and `test` share: their options, and how the results are shown. */
import { allDiagnostics, countOf, printable, type TestCase } from '#base';
import { Option } from './commander.js';
import type { TestResult } from '#commands/test';
import { painterFor, printDiagnostics, printResult } from './terminal.js';

export function noSolverOption(): Option {
  return new Option('--no-solver', 'skip the invariants, and all else that needs the solver');
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${withCommas(count)} ${count === 1 ? one : many}`;
}

/** The diagnostics, warnings first so that the errors stay in view, and then the figures. */
export function printResults(result: TestResult): void {
  const { policies, cases, invariants, generated } = result;
  const all = allDiagnostics({ command: '', ...result });
  const [warnings = [], errors = []] = ['warning', 'error'].map((wanted) =>
    all.filter(({ severity }) => severity === wanted),
  );
  printDiagnostics([...warnings, ...errors]);

  const paint = painterFor(process.stdout);
  for (const { suite, name, status, summary } of invariants) {
    if (status === 'passed') printResult(printable(`${suite}: ${name}: ${summary}`));
  }
  const tally = (part: readonly TestCase[], noun: string, passed: string, unknown = 0): string[] => {
    const [failed, skipped] = [countOf(part, 'failed'), countOf(part, 'skipped') - unknown];
    const rest = [
      failed > 0 && paint('red', `${failed} failed`),
      unknown > 0 && paint('yellow', `${unknown} unknown`),
      skipped > 0 && `${skipped} skipped`,
    ].filter(Boolean);
    return part.length === 0 ? [] : [[`${counted(countOf(part, 'passed'), noun)} ${passed}`, ...rest].join(', ')];
  };
  const figures = [
    ...tally(cases.slice(0, cases.length - invariants.length), 'fixture', 'passed'),
    ...secondOpinionFigures(result),
    ...(generated > 0 ? [`${counted(generated, 'generated request')} tried`] : []),
    ...tally(invariants, 'invariant', 'proved', invariants.filter(({ answer }) => answer === 'unknown').length),
    ...(warnings.length > 0 ? [paint('yellow', counted(warnings.length, 'warning'))] : []),
    ...(errors.length > 0 ? [paint('red', counted(errors.length, 'error'))] : []),
  ];
  printResult([counted(policies.length, 'policy', 'policies'), figures.join('; ')].filter(Boolean).join(': '));
}

function secondOpinionFigures({ secondOpinion }: TestResult): string[] {
  if (!secondOpinion) return [];
  const { agreed, leftOut, disagreed, ranNoCel } = secondOpinion;
  if (agreed + leftOut + disagreed + ranNoCel === 0) return [];
  const figures = [
    `cel-js agreed on ${withCommas(agreed)}`,
    disagreed > 0 && `disagreed on ${disagreed}`,
    `${leftOut} left out as ${leftOut === 1 ? 'a known difference' : 'known differences'}`,
    ranNoCel > 0 && `${ranNoCel} ran no CEL`,
  ];
  return [figures.filter(Boolean).join(', ')];
}

/** `toLocaleString` would first spend some 15 ms on loading its locale. */
function withCommas(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}
