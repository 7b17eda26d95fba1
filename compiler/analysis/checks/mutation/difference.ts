import { changesBetween, describeChanges, type JsonObject, type Note } from '#base';
import { shortened } from '../source-text.js';

const MOST_LINES = 12;
const LONGEST_LINE = 200;

/** A note with a `-` line for what only `from` has, and a `+` line for what only `to` has. */
export function differenceNote(title: string, from: JsonObject, to: JsonObject): Note {
  const lines = describeChanges(changesBetween(from, to));
  const shown = lines.slice(0, MOST_LINES).map((line) => shortened(line, LONGEST_LINE));
  if (lines.length > shown.length) shown.push(`… and ${lines.length - shown.length} more`);
  return { message: [`${title}:`, ...shown].join('\n') };
}
