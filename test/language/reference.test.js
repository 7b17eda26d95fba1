import test from 'ava';
import * as vapc from 'vapc';
import { codeBlocks } from '../support/docs.js';
import { sampleInputs } from './programs.js';
import { bothWays, SPEC } from './support.js';

const CAPTURED = {
  ...vapc,
  PORTS: new Set([80, 443]),
  TIERS: Object.assign(Object.create(null), { gold: 3, silver: 2, bronze: 1 }),
  OWNERS: new Map([['web', 'ada']]),
  Mode: { Strict: 'strict' },
};
const NAMES = ['web', 'WEB', 'gold', 'strict', 'v1', 'a@b', '512Mi', '10.1.2.3', '2.0.0', '90s', 'https://example.com'];
const INPUTS = [...sampleInputs(7, 40), ...[...NAMES, '2020-01-01T00:00:00Z'].map((name) => ({ ...SPEC, name }))];

const examples = codeBlocks('docs/language.md')
  .filter(({ language }) => language === 'ts')
  .flatMap(({ code }) => [...code.matchAll(/^(?<source>.+)\n\/\/ (?:\((?<since>1\.\d+)\) )?(?<cel>.+)$/gm)])
  .map(({ groups }) => groups);

test('the reference has examples', (t) => {
  t.true(examples.length > 70);
});

for (const { source, since, cel } of examples) {
  test(source, (t) => {
    const fn = new Function(...Object.keys(CAPTURED), `return (spec) => ${source};`)(...Object.values(CAPTURED));
    const sides = bothWays(fn, since, 'Fail');
    t.is(sides.cel.replaceAll('object.spec', 'spec'), cel);
    if (since) {
      const error = t.throws(() => bothWays(fn, `1.${Number(since.slice(2)) - 1}`));
      t.like(error.diagnostics, [{ id: 'kubernetes-version' }]);
      t.regex(error.message, new RegExp(`needs Kubernetes ${since}`));
    }
    if (source.startsWith('cel`')) return;
    for (const spec of INPUTS)
      t.is(sides.inCel(spec) === true, sides.inJavaScript(spec) === true, JSON.stringify(spec));
  });
}
