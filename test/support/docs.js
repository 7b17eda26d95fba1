import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './project.js';

/** The fenced blocks of a Markdown page, as `{ language, heading, code }`. `page` is a path from the root. */
export function codeBlocks(page) {
  const blocks = [];
  let heading = '';
  const parts = /^#+ (?<title>.*)$|^```(?<language>\w*).*\n(?<code>[^]*?)^```$/gm;
  for (const { groups } of readFileSync(join(ROOT, page), 'utf8').matchAll(parts)) {
    if (groups.title === undefined) blocks.push({ language: groups.language, heading, code: groups.code });
    else heading = groups.title;
  }
  return blocks;
}

/** The blocks of a page that begin with a comment naming their file. */
export function filesOf(page) {
  const named = codeBlocks(page).map(({ code }) => [/^(?:\/\/|#) (\S+\.(?:ts|yaml))\n/.exec(code)?.[1], code]);
  return Object.fromEntries(named.filter(([name]) => name));
}
