import { displayPath, type Span } from '#base';
import type { PolicyCoverage, TruthCounts } from './coverage.js';

interface FileRecord {
  readonly functions: { line: number; name: string; hits: number }[];
  readonly branches: (TruthCounts & { line: number })[];
  readonly lines: Map<number, number>;
}

/** lcov's tracefile. A rule, `when` or variable is a function, and each condition is a pair of branches. */
export function lcovOf(policies: readonly PolicyCoverage[]): string {
  const files = new Map<string, FileRecord>();
  const hit = ({ file, line = 1 }: Span, hits: number): [FileRecord, number] => {
    const record = files.get(file) ?? { functions: [], branches: [], lines: new Map<number, number>() };
    files.set(file, record);
    record.lines.set(line, Math.max(hits, record.lines.get(line) ?? 0));
    return [record, line];
  };
  for (const { policy, expressions } of policies) {
    for (const { role, name, source, visits, conditions } of expressions) {
      const [{ functions }, line] = hit(source, visits.length);
      functions.push({ line, name: `${policy}/${role}/${name}`.replace(/[,\p{Cc}]/gu, '_'), hits: visits.length });
      for (const { source: place, whenTrue, whenFalse } of conditions) {
        const [{ branches }, at] = hit(place, Math.min(visits.length, whenTrue + whenFalse));
        branches.push({ line: at, whenTrue, whenFalse });
      }
    }
  }
  return [...files]
    .flatMap(([file, record]) => recordLines(file, record))
    .map((line) => `${line}\n`)
    .join('');
}

function recordLines(file: string, { functions, branches, lines }: FileRecord): string[] {
  const totals = (prefix: string, counts: readonly number[]): string[] => [
    `${prefix}F:${counts.length}`,
    `${prefix}H:${counts.filter((count) => count > 0).length}`,
  ];
  return [
    'TN:',
    `SF:${displayPath(file).replace(/\p{Cc}/gu, '_')}`,
    ...functions.map(({ line, name }) => `FN:${line},${name}`),
    ...functions.map(({ hits, name }) => `FNDA:${hits},${name}`),
    ...totals(
      'FN',
      functions.map(({ hits }) => hits),
    ),
    ...branches.flatMap(({ line, whenTrue, whenFalse }, block) =>
      [whenTrue, whenFalse].map(
        (taken, branch) => `BRDA:${line},${block},${branch},${whenTrue + whenFalse === 0 ? '-' : taken}`,
      ),
    ),
    ...totals(
      'BR',
      branches.flatMap(({ whenTrue, whenFalse }) => [whenTrue, whenFalse]),
    ),
    ...[...lines].sort(([a], [b]) => a - b).map(([line, hits]) => `DA:${line},${hits}`),
    ...totals('L', [...lines.values()]),
    'end_of_record',
  ];
}
