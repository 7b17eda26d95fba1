/** Writes users' text into Markdown so that it stays text: no link, image, HTML, heading or table cell comes of it. */
import { printable } from '#base';

/** For the inside of a line, or the start of one. */
export function text(written: string): string {
  return oneLine(written)
    .replace(/[\\`*_[\]<>#|~&${}@]|:(?=\/\/|\w+:)|(?<=www)\./gi, '\\$&')
    .replace(/^[-+=:]/, '\\$&')
    .replace(/^(\d+)([.)])/, '$1\\$2');
}

/** Not for a table's cell, where a `|` would end it. */
export function code(written: string): string {
  const line = oneLine(written) || '""';
  const ticks = moreTicksThan(line, 1);
  return line.includes('`') ? `${ticks} ${line} ${ticks}` : `${ticks}${line}${ticks}`;
}

export function codeBlock(language: string, written: string): string {
  const fence = moreTicksThan(written, 3);
  return `${fence}${language}\n${printable(written).trimEnd()}\n${fence}`;
}

/** `url` is one of http or https. Parsing it encodes any `<` and `>`. */
export function link(url: string): string {
  return `<${new URL(url).href}>`;
}

/** A link to the heading with this text, by the anchor that GitHub and GitLab give it. */
export function headingLink(heading: string): string {
  const anchor = heading.toLowerCase().replace(/[^\w -]/g, '');
  return `[${text(heading)}](#${anchor.replaceAll(' ', '-')})`;
}

/** `a, b or c` */
export function listed(items: readonly string[], word: 'and' | 'or'): string {
  return items.length < 2 ? items.join('') : `${items.slice(0, -1).join(', ')} ${word} ${items.at(-1)}`;
}

function oneLine(written: string): string {
  return printable(written.replace(/\s+/g, ' ').trim());
}

function moreTicksThan(written: string, least: number): string {
  const longest = (written.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(least, longest + 1));
}
