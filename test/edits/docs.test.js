import { readFileSync } from 'node:fs';
import test from 'ava';
import { compile } from '../rules/support.js';
import { codeBlocks } from '../support/docs.js';
import { bothWays, patchOf, pod } from './support.js';

const PAGE = 'docs/mutations.md';

for (const [i, { heading, code }] of codeBlocks(PAGE)
  .filter(({ language }) => language === 'ts')
  .entries()) {
  test(`example ${i + 1}, under "${heading}", compiles`, async (t) => {
    t.not((await compile(code, '1.34')).length, 0);
  });
}

/** The code spans in each cell of the table whose first column is `title`. */
function rowsOf(title) {
  const [, table] = new RegExp(String.raw`^\| ${title} \|.*\n.*\n((?:\|.*\n)+)`, 'm').exec(readFileSync(PAGE, 'utf8'));
  const spansIn = (cell) => [...cell.matchAll(/`([^`]+)`/g)].map(([, code]) => code);
  return table
    .trim()
    .split('\n')
    .map((row) => row.split(' | ').map(spansIn));
}

function stepOf(code) {
  const names = { names: '(object.metadata.finalizers ??= [])', labels: '(object.metadata.labels ??= {})' };
  const used = Object.entries(names).filter(([name]) => new RegExp(String.raw`[ (]${name}\b|^${name}`).test(code));
  const body = `const { spec } = object; ${used.map(([name, value]) => `const ${name} = ${value};`).join('')} ${code}`;
  return new Function('DEFAULTS', `'use strict'; return ({ object, namespaceObject }) => { ${body} };`)({
    disk: 'ssd',
  });
}

const containers = ['app', 'debug'].map((name) => ({ name, image: 'a' }));

for (const [[code], operations] of rowsOf('Step')) {
  test(`the patch of ${code}`, (t) => {
    const outcome = bothWays({ steps: { step: stepOf(code) } }).run(pod({ containers, hostname: 'web' }));
    t.true(outcome.agree);
    t.deepEqual(patchOf(outcome), operations);
  });
}

for (const [[refused], , [instead]] of rowsOf('Refused')) {
  test(`${refused} is refused, and what to write works`, (t) => {
    const { diagnostics } = t.throws(() => bothWays({ steps: { step: stepOf(refused) } }));
    t.true(['edit', 'mutation'].includes(diagnostics[0].id), diagnostics[0].message);
    const given = pod({ containers, volumes: [{ name: 'app' }], os: { name: 'windows' } }, { labels: { app: 'a' } });
    const { inCel, inJavaScript, before } = bothWays({ steps: { step: stepOf(instead) } }).run(given);
    t.deepEqual(inCel, inJavaScript);
    t.notDeepEqual(inCel, before);
    t.not(inCel, 'fails');
  });
}
