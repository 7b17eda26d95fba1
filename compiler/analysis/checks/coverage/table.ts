import { describeSpan, displayPath, printable, type Paint } from '#base';
import { shortened, type SourceText } from '../source-text.js';
import { columnsOf, describeLack, describeTally, isCovered, talliesOf, type PolicyCoverage } from './coverage.js';

const LONGEST_TEXT = 80;

/** A row for each policy, and below the table each condition that was never true or never false. */
export function coverageTable(policies: readonly PolicyCoverage[], sources: SourceText, paint: Paint): string {
  const columns = columnsOf(policies);
  const row = (name: string, part: readonly PolicyCoverage[]): string[] => [
    name,
    ...columns.map((column) => describeTally(talliesOf(part)[column])),
  ];
  const rows = [['policy', ...columns], ...policies.map((each) => row(each.policy, [each])), row('all', policies)];
  const widths = columns.map((_, column) => Math.max(...rows.map((cells) => cells[column]?.length ?? 0)));
  const table = rows.map((cells) => cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  '));

  const lacking = policies.flatMap(({ policy, expressions }) =>
    expressions.flatMap(({ name, conditions }) =>
      conditions
        .filter((condition) => !isCovered(condition))
        .map((condition) => {
          const place = describeSpan({ ...condition.source, file: displayPath(condition.source.file) });
          const [written, cel] = [sources.at(condition.source), condition.cel].map((text) =>
            printable(shortened(text, LONGEST_TEXT)),
          );
          const { isNegated, whenTrue, whenFalse } = condition;
          const asCel = written === cel ? '' : paint('dim', `\n    ${isNegated ? 'negated ' : ''}as CEL: ${cel}`);
          const lack = describeLack(isNegated ? { whenTrue: whenFalse, whenFalse: whenTrue } : condition);
          return `${printable(place)} ${paint('yellow', lack)} in ${policy}, ${printable(name)}: ${written}${asCel}`;
        }),
    ),
  );
  return [...table, ...(lacking.length > 0 ? ['', ...lacking] : [])].join('\n');
}
