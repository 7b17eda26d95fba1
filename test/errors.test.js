import test from 'ava';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DIAGNOSTIC_TOPICS } from '#base';
import { errorIndex } from '../scripts/error-index.js';
import { ROOT } from './support/project.js';

test('docs/errors.md is what `node scripts/error-index.js` writes', (t) => {
  t.is(readFileSync(join(ROOT, 'docs/errors.md'), 'utf8'), errorIndex());
});

test('no id stands under two topics', (t) => {
  const ids = Object.values(DIAGNOSTIC_TOPICS).flatMap(Object.keys);
  t.deepEqual(ids, [...new Set(ids)]);
});
