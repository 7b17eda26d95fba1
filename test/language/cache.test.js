import test from 'ava';
import { join } from 'node:path';
import { Cache } from '#base';
import { compileFiles } from '#targets/compile';
import { makeProject, writeFiles } from '../support/project.js';
import { byRole } from './support.js';

const FILES = {
  'limit.txt': '3',
  'shape.ts': 'export interface Spec { size: number; name: string }',
  'lib.ts': `export const below = (n: number, limit: number) => n < limit; export const NAMES = { a: 'x', b: 'y' };`,
  'p.ts': `import { readFileSync } from 'node:fs';
import { policy, resource } from 'vapc';
import * as lib from './lib.js';
import type { Spec } from './shape.js';
const Thing = resource<{ spec: Spec }>({ group: 'example.com', version: 'v1', kind: 'Thing', plural: 'things', scope: 'Cluster' });
const settings = { limits: new Map([['size', Number(readFileSync(new URL('limit.txt', import.meta.url), 'utf8'))]]) };
export default policy({ name: 'p', resources: [Thing], rules: {
  size: { check: ({ object }) => lib.below(object.spec.size, settings.limits.get('size')!) },
  name: { check: ({ object }) => Object.values(lib.NAMES).includes(object.spec.name ?? '') },
} });`,
};

test('a call that runs at build time is run again when something that it reads has changed', async (t) => {
  const directory = makeProject(t, {
    'p.ts': `import { readFileSync } from 'node:fs'; import { policy } from 'vapc'; import { ConfigMap } from 'vapc/k8s';
class Names { static list = [readFileSync(new URL('name.txt', import.meta.url), 'utf8')]; *all() { yield* Names.list; } }
const first = () => new Names().all().next().value;
export default policy({ name: 'p', resources: [ConfigMap], rules: { r: { check: ({ object }) => object.metadata.name === first() } } });`,
  });
  for (const name of ['a', 'b']) {
    writeFiles(directory, { 'name.txt': name });
    const options = { kubernetes: '1.30', typeCheck: false, cache: new Cache(directory) };
    const [policy] = await compileFiles([join(directory, 'p.ts')], options);
    t.is(byRole(policy).rules[0].cel, `object.metadata.name == '${name}'`);
  }
});

test('whatever a policy is made from, a change to it is never answered from the cache', async (t) => {
  const directory = makeProject(t, FILES);
  const after = async (changes) => {
    writeFiles(directory, changes);
    const [policy] = await compileFiles([join(directory, 'p.ts')], {
      kubernetes: '1.30',
      cache: new Cache(directory),
    });
    const { rules, fingerprint } = byRole(policy);
    return { cel: rules.map(({ cel }) => cel), line: rules[0].source.line, fingerprint };
  };

  const first = await after({});
  t.like(first, { cel: ['object.spec.size < 3', `object.spec.name in ['x', 'y']`], line: 8 });
  t.deepEqual(await after({}), first);
  t.like(await after({ 'limit.txt': '4' }), { cel: ['object.spec.size < 4'] });
  t.like(await after({ 'lib.ts': FILES['lib.ts'].replace('n < limit', 'n <= limit').replace("'y'", "'z'") }), {
    cel: ['object.spec.size <= 4', `object.spec.name in ['x', 'z']`],
  });
  t.like(await after({ 'p.ts': `type Unused = 1;\n${FILES['p.ts']}` }), { line: 9 });
  t.regex(
    (await after({ 'shape.ts': FILES['shape.ts'].replace('name', 'name?') })).cel[1],
    /has\(object\.spec\.name\)/,
  );
  await t.throwsAsync(after({ 'shape.ts': FILES['shape.ts'].replace('size', 'size?') }), { message: /TS2345/ });
  const late = {
    ...FILES,
    'p.ts': `${FILES['p.ts']}\nif (settings.limits.get('size') !== 3) settings.limits.set('size', 3);`,
  };
  t.like(await after(late), { cel: ['object.spec.size < 3'] });
  await t.throwsAsync(after({ 'limit.txt': '5' }), { message: /was changed after/ });
});

test("a change to nothing but a kind's schema is seen", async (t) => {
  const directory = makeProject(t, {
    'p.ts': `import { policy } from 'vapc'; import { Box } from './kinds.js';
export default policy({ name: 'p', resources: [Box], rules: { r: { check: ({ object }) => object.size === 1 } } });`,
  });
  const celWith = async (required) => {
    writeFiles(directory, {
      'kinds.ts': `import { resource } from 'vapc';
export const Box = resource({ group: 'example.com', version: 'v1', kind: 'Box', plural: 'boxes', scope: 'Cluster',
  schema: { type: 'object', required: [${required}], properties: { size: { type: 'integer' } } } });`,
    });
    const options = { kubernetes: '1.30', typeCheck: false, cache: new Cache(directory) };
    return byRole((await compileFiles([join(directory, 'p.ts')], options))[0]).rules[0].cel;
  };
  t.is(await celWith(`'size'`), 'object.size == 1');
  t.regex(await celWith(''), /has\(object\.size\)|object\.\?size/);
});
