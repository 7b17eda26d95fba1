import test from 'ava';
import { functionFrom, REFUSED, SAME } from './awkward.js';
import { narrowInputs } from './loose-programs.js';
import { bothWays, SPEC } from './support.js';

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
    t.regex(error.diagnostics[0].id, /^(unsupported|mutation|undeclared|conversion|regex|identity|not-constant|no-value)$/);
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
  t.true(whilePatched(String.prototype, 'padEnd', always, verdict((s) => s.name.padEnd(2) === true)));
  t.true(whilePatched(Array.prototype, 'isFine', always, verdict((s) => s.tags.isFine())));
  t.true(whilePatched(Math, 'sign', always, verdict((s) => Math.sign(s.count) === true)));
});

test('a change to what JavaScript uses unasked refuses every function', (t) => {
  for (const [holder, key] of [
    [Object.prototype, 'tier'],
    [Boolean.prototype, 'toString'],
  ]) {
    const error = t.throws(() => whilePatched(holder, key, () => 'a', () => bothWays((s) => s.on)));
    t.regex(error.message, new RegExp(`has changed \`\\w+\\.prototype\\.${key}\``));
  }
});
