import { createRequire } from 'node:module';
import type * as Levenshtein from 'fastest-levenshtein';

/** How many characters have to change to turn one text into the other. The library loads at the first mistake. */
export function editDistance(a: string, b: string): number {
  return (levenshtein ??= createRequire(import.meta.url)('fastest-levenshtein') as typeof Levenshtein).distance(a, b);
}

let levenshtein: typeof Levenshtein | undefined;

/** The known name that `name` is most likely a misspelling of, if any is near enough. */
export function nearestName(name: string, known: Iterable<string>): string | undefined {
  let nearest: string | undefined;
  let shortest = Math.max(2, Math.floor(name.length / 3)) + 1;
  for (const candidate of known) {
    const edits = editDistance(name.toLowerCase(), candidate.toLowerCase());
    if (edits < shortest) [nearest, shortest] = [candidate, edits];
  }
  return nearest;
}

/** Help for an unknown name: the nearest known one, or else the choices. */
export function suggestName(name: string, known: readonly string[]): string {
  const nearest = nearestName(name, known);
  return nearest === undefined ? `use one of: ${known.join(', ')}` : `did you mean \`${nearest}\`?`;
}
