import { printable } from '#base';
import type { ImportResult } from '#commands/import';

/** A row for each policy that was imported, and then one for each rule that has to stay where it is. */
export function importTable(originals: ImportResult['originals']): string {
  const nameOf = ({ kind, namespace, name }: (typeof originals)[number]): string =>
    `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
  const imported = originals.flatMap((original) => {
    const files = new Set(original.imported.flatMap(({ became }) => became.map(({ file }) => file)));
    const [done, left] = [original.imported.length, original.leftOut.length];
    return done === 0
      ? []
      : [[nameOf(original), left === 0 ? 'all' : `${done} of ${done + left}`, [...files].join(', ')]];
  });
  const staying = originals.flatMap((original) =>
    original.leftOut.map(({ rule, reason }) => [nameOf(original), rule ?? 'all', reason]),
  );
  return columns(['Imported', 'Rules', 'Into'], imported) + columns(['Has to stay', 'Rule', 'Why'], staying);
}

function columns(heading: readonly string[], body: readonly string[][]): string {
  if (body.length === 0) return '';
  const rows = [heading, ...body].map((row) => row.map((cell) => printable(cell.replace(/\s+/g, ' '))));
  const widths = heading.map((_, i) => rows.reduce((widest, row) => Math.max(widest, row[i]!.length), 0));
  return `${rows.map((row) => `\n${row.map((cell, i) => cell.padEnd(widths[i]!)).join('  ')}`.trimEnd()).join('')}\n`;
}
