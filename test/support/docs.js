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
