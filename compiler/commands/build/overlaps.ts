import type { Diagnostic } from '#base';
import type { Overlap } from '#analysis/checks';

const MOST_POLICIES_NAMED = 5;

/** One strict policy can deny the fixtures of hundreds. It then gets one warning, which shows the first and counts all. */
export function overlapWarnings(overlaps: readonly Overlap[]): Diagnostic[] {
  const byDenier = new Map<string, Overlap[]>();
  for (const overlap of overlaps)
    if (!byDenier.get(overlap.deniedBy)?.push(overlap)) byDenier.set(overlap.deniedBy, [overlap]);

  return [...byDenier].flatMap(([deniedBy, all]) => {
    const count = all.reduce((sum, overlap) => sum + overlap.count, 0);
    const warnings = all.flatMap((overlap) => overlap.warnings);
    if (count <= 2) return warnings;
    const named = all.slice(0, MOST_POLICIES_NAMED).map(({ policy, count }) => `${count} of ${policy}`);
    const unnamed = all.length - named.length;
    const list = [...named, ...(unnamed > 0 ? [`and some of ${unnamed} more`] : [])].join(', ');
    const [first] = warnings as [Diagnostic];
    return {
      ...first,
      notes: [...(first.notes ?? []), { message: `${deniedBy} denies ${count} such fixtures: ${list}` }],
      help: `if that is intended, add \`alsoDeniedBy: ${deniedBy}\` to these fixtures`,
    };
  });
}
