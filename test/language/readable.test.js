import test from 'ava';
import fc from 'fast-check';
import { readdirSync, readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { decimal, isDecimal } from 'vapc';
import { expressionsIn } from '#targets';
import { lintCompiled } from '#analysis/lint';
import { bothWays, compiled, oneLine, SPEC } from './support.js';

const times = (text, part) => text.split(part).length - 1;
const pieces = (...parts) => fc.array(fc.constantFrom(...parts), { maxLength: 6 }).map((all) => all.join(''));

function agrees(t, sides, specs) {
  for (const spec of fc.sample(specs, { seed: 1, numRuns: 200 }))
    t.is(sides.inCel({ ...SPEC, ...spec }), sides.inJavaScript({ ...SPEC, ...spec }), JSON.stringify(spec));
}

test('no policy of the examples passes 2,500 characters of CEL', (t) => {
  const policies = readdirSync('examples/emitted/base')
    .flatMap((file) => parseAllDocuments(readFileSync(`examples/emitted/base/${file}`, 'utf8')))
    .map((document) => document.toJS())
    .filter(({ kind }) => kind === 'ValidatingAdmissionPolicy');
  t.true(policies.length > 15);
  for (const policy of policies) {
    const length = expressionsIn(policy).reduce((total, { cel }) => total + cel.length, 0);
    t.true(length <= 2500, `${policy.metadata.name} has ${length}`);
  }
});

test('a value that is named inside a loop is written once, and constants fold', (t) => {
  const sides = bothWays((spec) =>
    spec.tags.every((image) => {
      const parts = image.split('@')[0].split('/');
      const last = parts[parts.length - 1];
      return parts.length > 1 && parts[0].includes('.') && last.includes(':') && !last.endsWith(':latest');
    }),
  );
  t.is(
    sides.cel,
    "object.spec.tags.all(image, [image.split('@')[0].split('/')].all(parts, size(parts) > 1 && parts[0].contains('.') && " +
      "[parts[size(parts) - 1]].all(last, last.contains(':') && !last.endsWith(':latest'))))",
  );
  agrees(t, sides, fc.record({ tags: fc.array(pieces('a.io/', 'b', '/', ':1', ':latest', '@'), { maxLength: 2 }) }));
});

test('a binding does not compute a value before its guard', (t) => {
  const hosts = fc.option(fc.array(pieces('a', '.', 'b'), { maxLength: 2 }), { nil: undefined });
  const port = fc.record({ number: fc.nat(2), name: fc.option(pieces('a', '-', 'b'), { nil: undefined }), hosts });
  for (const holds of [
    (port) => {
      const second = port.name?.split('-')[1];
      return (port.number === 1 && second?.startsWith('a')) || (port.number === 2 && second?.endsWith('b'));
    },
    (port) => {
      if (port.number === 0) return true;
      const labels = port.hosts[0].split('.');
      return labels.length > 1 && labels[1] !== labels[0];
    },
    (port) =>
      (port.number > 0 && port.hosts?.[0]?.split('.').includes('a')) || port.hosts?.[0]?.split('.').includes('b'),
  ]) {
    const sides = bothWays((spec) => spec.ports.every(holds));
    agrees(t, sides, fc.record({ ports: fc.array(port, { maxLength: 3 }) }));
  }
});

const numbers = pieces('0', '1', '7', '9', '.', '-', '+', ' ', '0x', '0o', '0b', 'f', 'e1', 'Infinity', 'NaN', '_');

test('`Number`, `parseInt` and `decimal` read what JavaScript reads', (t) => {
  const texts = fc.oneof(numbers, fc.constantFrom(`0o${'7'.repeat(30)}`, `0b1${'0'.repeat(52)}11`, '0B0', '0O17'));
  for (const fn of [
    (spec) => Number(spec.name) === spec.ratio,
    (spec) => Number(spec.name) > 1,
    (spec) => parseInt(spec.name, 8) > 7,
    (spec) => parseInt(spec.name, 8) < 0,
    (spec) => decimal(spec.name) > 1 || spec.on,
    (spec) => isDecimal(spec.name) && decimal(spec.name) === spec.ratio,
  ]) {
    const specs = texts
      .filter((name) => !/e\d{3}/.test(name))
      .map((name) => ({ name, ratio: Number.isFinite(Number(name)) ? Number(name) : 0 }));
    agrees(t, bothWays(fn), specs);
  }
});

test('the pieces of a version are read in one loop', (t) => {
  const sides = bothWays((spec) => {
    const [major, minor] = spec.name.split('.').map(Number);
    return major > 1 || (major === 1 && minor >= 7);
  });
  t.is(times(sides.cel, "double('NaN')"), 1);
  t.true(sides.cel.length < 1000);
  agrees(t, sides, fc.record({ name: pieces('1', '1.', '0x1', '.', '7', '0o7', ' ', 'v') }));
});

test('a rule asks whether the list of its message is empty', (t) => {
  const isFine = (port) => port.number > 1023 && port.number < 30000 && port.name !== undefined && port.name !== 'ssh';
  const names = ({ spec }) => spec.ports.filter((port) => !isFine(port));
  const { rules, variables } = compiled({
    rules: {
      ports: {
        check: ({ object }) => object.spec.ports.every(isFine),
        message: ({ object }) =>
          `${names(object)
            .map((port) => port.number)
            .join()} are reserved`,
      },
    },
  });
  t.is(oneLine(rules[0].cel), `size(variables.${variables[0].name}) == 0`);
});

test('lint warns of long CEL, and names the short spelling', (t) => {
  const findings = (check, accept) =>
    lintCompiled([compiled({ rules: { rule: { check } }, accept })]).filter(({ id }) => id === 'long-cel');
  const [number, ...others] = findings(({ object }) => Number(object.spec.name) > 1);
  t.like(number, { severity: 'warning' });
  t.regex(number.help, /`decimal\(text\)`/);
  t.deepEqual(others, []);
  t.regex(findings(({ object }) => `${object.spec.ratio}` !== object.spec.name)[0].help, /`Int`/);
  t.deepEqual(
    findings(({ object }) => decimal(object.spec.name) > 1),
    [],
  );

  const KEYS = Array.from({ length: 40 }, (_, i) => `example.com/key-${i}`);
  const long = ({ object }) => KEYS.reduce((ok, key, i) => ok && object.spec.labels[key]?.length === i, true);
  t.regex(findings(long)[0].message, /^rule `rule` becomes [\d,]+ characters of CEL/);
  t.deepEqual(findings(long, { 'long-cel:rule': 'generated' }), []);
});
