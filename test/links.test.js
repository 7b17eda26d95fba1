import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import test from 'ava';
import { listFiles } from '#base';
import { ROOT } from './support/project.js';

const PAGES = [
  ...['README.md', 'CONTRIBUTING.md', 'examples/README.md'].map((page) => join(ROOT, page)),
  ...listFiles(join(ROOT, 'docs'), { extensions: ['.md'] }),
];

const proseOf = (page) => readFileSync(page, 'utf8').replace(/^```[^]*?^```$/gm, '');

/** As GitHub makes them from the headings. */
function anchorsOf(page) {
  return [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function linksOf(page) {
  const withoutCode = proseOf(page).replace(/`[^`\n]*`/g, '');
  return [...withoutCode.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([link, path, anchor]) => ({
    shown: `${relative(ROOT, page)}: ${link}`,
    target: path ? join(dirname(page), path) : page,
    anchor,
  }));
}

test('every link in the docs leads to a page, and to one of its headings', (t) => {
  const broken = PAGES.flatMap(linksOf).filter(
    ({ target, anchor }) => !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  t.deepEqual(
    broken.map(({ shown }) => shown),
    [],
  );
});

test('the README links to every page', (t) => {
  const [readme, ...others] = PAGES;
  const linked = linksOf(readme).map(({ target }) => target);
  t.deepEqual(
    others.filter((page) => !linked.includes(page) && !linked.includes(dirname(page))),
    [],
  );
});
