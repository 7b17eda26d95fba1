import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './project.js';

/** The fenced blocks of a Markdown page, as `{ language, info, heading, code }`. `page` is a path from the root. */
export function codeBlocks(page) {
  const blocks = [];
  let heading = '';
  const parts = /^#+ (?<title>.*)$|^```(?<language>\w*) ?(?<info>.*)\n(?<code>[^]*?)^```$/gm;
  for (const { groups } of readFileSync(join(ROOT, page), 'utf8').matchAll(parts)) {
    const { title, ...block } = groups;
    if (title === undefined) blocks.push({ ...block, heading });
    else heading = title;
  }
  return blocks;
}

/** The file that a block names in a comment on its first line, if it does. */
export function fileNameOf(code) {
  return /^(?:\/\/|#) (\S+\.(?:ts|yaml))\n/.exec(code)?.[1];
}

/** The blocks of a page that name their file, by that name. */
export function filesOf(page) {
  const named = codeBlocks(page).map(({ code }) => [fileNameOf(code), code]);
  return Object.fromEntries(named.filter(([name]) => name));
}
