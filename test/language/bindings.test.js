import test from 'ava';
import fc from 'fast-check';
import { decimal } from 'vapc';
import { parseImage } from 'vapc/rules';
import { bothWays, SPEC } from './support.js';

/** Values of a port `p`. Some can be absent, and some throw. */
const value = fc.constantFrom(
  `p.name?.split('-')[1]`,
  `p.name.split('-')[0]`,
  `(p.name ?? '').toLowerCase()`,
  `p.hosts?.[0]?.split('.')[1]`,
  `p.hosts[0].split('.').at(-1)`,
  `p.hosts?.find((h) => h.includes('a'))`,
  `(p.name ?? 'a-b').split('-')[p.number]`,
  `spec.labels[p.name ?? 'a']?.toUpperCase()`,
  `(typeof spec.target === 'string' ? spec.target + p.name : undefined)`,
  `parseImage(p.name).tag`,
);
const simple = fc
  .tuple(
    fc.constantFrom(
      `$ === 'a'`,
      `$?.startsWith('a')`,
      `$.endsWith('b')`,
      `$ === undefined`,
      `($ ?? '').length - 1 > 0`,
      `decimal($ ?? 0) > 0`,
      `p.hosts?.some((h) => h === $)`,
      `p.number === 1`,
      `p.name`,
    ),
    fc.constantFrom('v', 'v', 'w'),
  )
  .map(([code, name]) => `(${code.replace('$', name)})`);
const joined = (part) =>
  fc.tuple(part, fc.constantFrom('&&', '||', '&& !', '? p.open :'), part).map((all) => `(${all.join(' ')})`);
const program = fc
  .tuple(fc.constantFrom('every', 'some'), value, value, joined(joined(simple)))
  .map(([method, v, w, result]) => `spec.ports.${method}((p) => { const v = ${v}, w = ${w}; return ${result}; })`);

const text = fc.array(fc.constantFrom('a', 'b', '-', '.', '1', ':'), { maxLength: 4 }).map((all) => all.join(''));
const port = fc.record(
  { number: fc.nat(2), name: text, open: fc.boolean(), hosts: fc.array(text, { maxLength: 2 }) },
  { requiredKeys: ['number'] },
);
const spec = fc.record({
  ports: fc.array(port, { minLength: 1, maxLength: 2 }),
  labels: fc.constantFrom({}, { a: 'b' }),
  target: fc.constantFrom(1, 'a'),
});

test('a value that is bound in a loop fails only where the JavaScript throws', (t) => {
  const specs = fc.sample(spec, { seed: 1, numRuns: 40 }).map((part) => ({ ...SPEC, ...part }));
  let withBinding = 0;
  for (const source of fc.sample(program, { seed: 1, numRuns: 20 })) {
    const sides = bothWays(new Function('parseImage', 'decimal', `return (spec) => ${source}`)(parseImage, decimal));
    if (/[ (!]\[[^'].*\]\.(all|exists|map)\(/.test(sides.cel)) withBinding++;
    t.deepEqual(specs.map(sides.inCel), specs.map(sides.inJavaScript), `${source}\n${sides.cel}`);
  }
  t.true(withBinding >= 5);
});
