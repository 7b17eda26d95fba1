import test from 'ava';
import { sampleInputs } from './programs.js';
import { bothWays } from './support.js';

const INPUTS = sampleInputs(11, 150);

// A function, and the CEL function that it uses from 1.35.
const CASES = [
  [(s) => s.sizes.slice(1).every((n) => n > 0), 'slice'],
  [(s) => s.sizes.slice(s.count, -1).length === 1, 'slice'],
  [(s) => s.sizes.slice(-20, s.count).includes(1), 'slice'],
  [(s) => s.ports.slice(1).some((port) => port.open), 'slice'],
  [(s) => s.ports.flatMap((port) => port.hosts ?? []).slice(1).length > 0, 'flatten'],
  [(s) => s.ports.flatMap((port) => [port.number, ...s.sizes]).some((n, i) => n === i), 'flatten'],
  [(s) => new Set(s.tags).size === 2, 'distinct'],
  [(s) => [...new Set(s.sizes)].some((n, i) => n === i), 'distinct'],
  [(s) => new Set(s.ports.flatMap((port) => port.hosts ?? [])).size > 1, 'distinct'],
];

for (const [fn, name] of CASES) {
  test(`${fn} uses ${name}`, (t) => {
    const { cel, inCel, inJavaScript } = bothWays(fn, '1.35');
    t.true(cel.includes(`.${name}(`), cel);
    for (const spec of INPUTS) t.is(inCel(spec), inJavaScript(spec), `${cel} on ${JSON.stringify(spec)}`);
    t.true(INPUTS.some((spec) => inCel(spec) === true) && INPUTS.some((spec) => inCel(spec) === false));
  });
}

test('an older target gets loops, or is told which release it needs', (t) => {
  t.notRegex(bothWays((s) => new Set(s.tags.slice(1)).size === 2, '1.34').cel, /slice|distinct/);
  const withPositions = (s) => s.ports.flatMap((port) => port.hosts ?? []).some((host, i) => host.length === i);
  t.throws(() => bothWays(withPositions, '1.34'), { message: /needs Kubernetes 1\.35/ });
});
