import test from 'ava';
import { quantity } from 'vapc';
import { functionFrom, REFUSED, SAME } from './awkward.js';
import { narrowInputs } from './loose-programs.js';
import { bothWays, compiled, SPEC } from './support.js';

const INPUTS = narrowInputs(3, 120);

for (const source of SAME) {
  test(`same: ${source}`, (t) => {
    const { inCel, inJavaScript, cel } = bothWays(functionFrom(source), '1.34');
    const countsText = /length|slice|padStart/.test(source);
    const inputs = INPUTS.filter((spec) => !countsText || !/\p{Emoji_Presentation}/u.test(JSON.stringify(spec)));
    const differing = inputs.find((spec) => inCel(spec) !== inJavaScript(spec));
    t.is(differing && `${JSON.stringify(differing)} gives ${inCel(differing)} in ${cel}`, undefined);
  });
}

for (const source of REFUSED) {
  test(`refused: ${source}`, (t) => {
    const error = t.throws(() => bothWays(functionFrom(source), '1.34'));
    t.regex(
      error.diagnostics[0].id,
      /^(unsupported|mutation|undeclared|conversion|regex|identity|not-constant|no-value|no-fold)$/,
    );
  });
}

/** Runs `run` while a property of one of JavaScript's own objects is replaced. */
function whilePatched(holder, key, value, run) {
  const before = Object.getOwnPropertyDescriptor(holder, key);
  Object.defineProperty(holder, key, { value, configurable: true, writable: true });
  try {
    return run();
  } finally {
    if (before) Object.defineProperty(holder, key, before);
    else delete holder[key];
  }
}

test('a method or function that was replaced is inlined, and not taken for the standard one', (t) => {
  const verdict = (fn) => () => bothWays(fn).inCel(SPEC);
  const always = () => true;
  t.true(
    whilePatched(
      String.prototype,
      'padEnd',
      always,
      verdict((s) => s.name.padEnd(2) === true),
    ),
  );
  t.true(
    whilePatched(
      Array.prototype,
      'isFine',
      always,
      verdict((s) => s.tags.isFine()),
    ),
  );
  t.true(
    whilePatched(
      Math,
      'sign',
      always,
      verdict((s) => Math.sign(s.count) === true),
    ),
  );
});

test('a change to what JavaScript uses unasked refuses every function', (t) => {
  for (const [holder, key] of [
    [Object.prototype, 'tier'],
    [Boolean.prototype, 'toString'],
  ]) {
    const error = t.throws(() =>
      whilePatched(
        holder,
        key,
        () => 'a',
        () => bothWays((s) => s.on),
      ),
    );
    t.regex(error.message, new RegExp(`has changed \`\\w+\\.prototype\\.${key}\``));
  }
});

test('helpers that are nested too deeply are refused', (t) => {
  const helpers = Array.from({ length: 600 }, (_, i) => `const f${i + 1} = (n) => f${i}(n);`);
  const fn = new Function(`const f0 = (n) => n > 1; ${helpers.join('')} return (s) => f600(s.count);`)();
  t.like(t.throws(() => bothWays(fn)).diagnostics, [{ id: 'too-large' }]);
});

test('a rule is written on one line where its error has to arrive as a warning', (t) => {
  const check = ({ object }) =>
    Object.entries(object.spec.labels).every(
      ([key, value]) => !key.startsWith('memory-limit-') || quantity(value).isLessThan(quantity('1Gi')),
    );
  const hasLineBreak = (spec) => compiled({ ...spec, rules: { small: { check } } }).rules[0].cel.includes('\n');
  t.false(hasLineBreak({ bindings: [{ actions: ['Warn'] }] }));
  t.true(hasLineBreak({ bindings: [{ actions: ['Warn'] }], failurePolicy: 'Ignore' }));
  t.true(hasLineBreak({ bindings: [{ actions: ['Deny'] }] }));
});

test('helpers that multiply each other are refused', (t) => {
  const helpers = Array.from({ length: 12 }, (_, i) => `const f${i + 1} = (n) => f${i}(n + 1) && f${i}(n * 2);`);
  const fn = new Function(`const f0 = (n) => n > 1; ${helpers.join('')} return (s) => f12(s.count);`)();
  t.like(t.throws(() => bothWays(fn)).diagnostics, [{ id: 'too-large' }]);
});
