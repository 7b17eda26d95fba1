/**
 * Two fuzzers that go wider than programs.js. One writes loosely typed code, in which any value can stand anywhere.
 * The other puts several such functions into one policy, where they share variables and what `when` has established.
 */
import fc from 'fast-check';
import { CAPTURES, functionFrom } from './awkward.js';
import { asData, bothWays, compiled, evaluatorOf } from './support.js';

/** `<>` is any expression, and `<list>`, `<text>` and so on are mostly, but not always, of that kind. `@` binds a variable. */
const FORMS = {
  test: [
    ...[
      '!<>',
      '(<> && <>)',
      '(<> || <>)',
      '(<> === <>)',
      '(<text> !== <text>)',
      '(<> == null)',
      '(<number> < <number>)',
    ],
    ...[
      '(<number> >= <>)',
      '(<number> === <number>)',
      "(typeof <> === 'string')",
      'Array.isArray(<>)',
      '(<text> in <map>)',
    ],
    ...[
      '<list>.some((@) => <>)',
      '<list>.every((@) => <test>)',
      '<list>.some((@, @) => <test>)',
      '<list>.includes(<>)',
    ],
    ...['<list>.every(<callback>)', 'new Set(<list>).has(<>)', '<set>.has(<>)', 'Object.hasOwn(<map>, <text>)'],
    ...[
      '<regex>.test(<text>)',
      '<text>.startsWith(<text>)',
      '<text>?.includes?.(<>)',
      'isNaN(<>)',
      'isQuantity(<text>)',
    ],
    ...['(quantity(<text>).sign() > 0)', 'OWNER.is(<>)', '(<test> && <test>)', '(<test> || <test>)'],
  ],
  number: [
    ...[
      '(<number> + <number>)',
      '(<number> - <>)',
      '(<number> / <number>)',
      '(<number> * 2)',
      '(<list>.length % 2)',
      '(- <>)',
    ],
    ...['Number(<>)', 'parseInt(<text>)', 'Math.max(<number>, <>)', 'Math.floor(<number>)', 'Math.min(...<list>)'],
    ...[
      '<list>.length',
      '<list>.indexOf(<>)',
      '<list>.findIndex((@) => <test>)',
      '<list>.findLastIndex((@) => <test>)',
    ],
    ...['<list>.reduce((sum, @) => sum + <number>, 0)', '<list>.reduce((sum, @) => Math.ceil(sum) + <number>, 0)'],
    'new Set(<list>).size',
  ],
  text: [
    ...[
      '(<text> + <>)',
      '`${<>}`',
      '(typeof <>)',
      '<list>.join(<text>)',
      '<text>.trim()',
      '<text>.match(<regex>)?.[0]',
    ],
    ...[
      "<text>.replace(<regex>, '-')",
      "<text>.replaceAll(<text>, '')",
      '<map>[<text>]',
      '<port>.name',
      '(<text> ?? <text>)',
    ],
  ],
  list: [
    ...[
      '[<>, <>]',
      '[...<list>, <>]',
      '<list>.map((@) => <>)',
      '<list>.map(<callback>)',
      '<list>.filter((@) => <test>)',
    ],
    ...['<list>.flatMap((@) => <>)', '<list>.concat(<>)', '<list>.slice(1)', '<text>.split(<text>)', '<port>.hosts'],
    ...[
      'Object.values(<map>)',
      'Array.from(<>)',
      '[...new Set(<list>)]',
      '(<text>.match(<regex>) ?? [])',
      '(<list> ?? [])',
    ],
  ],
  map: ['({ a: <>, b: <> })', '({ ...<map>, a: <> })', '(({ a, ...rest }) => rest)(<map>)'],
  port: [
    '<list>.find((@) => <test>)',
    '<list>.findLast((@) => <test>)',
    '<list>.find((@, @) => <test>)',
    '<list>[0]',
    '<list>.at(-1)',
  ],
  other: [
    ...[
      '(<test> ? <> : <>)',
      '(<> ?? <>)',
      '(void <>)',
      '(<>, <>)',
      '((run) => run(<>))((@) => <>)',
      '((a = <>) => a)(<>)',
    ],
    '(() => { try { return <>; } catch { return <>; } })()',
    '((all) => { for (const @ of all) { if (<test>) return <>; if (<test>) break; } return s.on; })(<list>)',
    '(() => { switch (<>) { case <>: case <>: return <>; default: return <>; } })()',
    '(() => { var v = <>; if (<test>) { var v = <>; return v; } return v; })()',
    '(() => { if (<test>) throw new Error(); return <>; })()',
  ],
};

const LEAVES = {
  test: ['s.on', 's.paused', 'true'],
  number: ['s.count', 's.ratio', 's.limit', 's.target', '0', '1', '0.5', 'NaN', 'LIMITS.small'],
  text: ['s.name', 's.name', 's.alias', 's.note', 's.owner.team', 's.owner?.team', "'a'", "'1'", "'/'"],
  list: ['s.tags', 's.tags', 's.sizes', 's.ports', 's.extras', "['a', '1']", '[1, NaN]', '[]'],
  map: ['s.labels', 's.owner?.labels', 'INHERITING', 'HIDDEN', 'GETTER', 'LIMITS', 'PROXY'],
  port: ['s.ports[0]'],
  other: ['s.values', 's.values?.a', 'null', 'undefined'],
  set: ['NAMES', 'WITH_NAN', 'BY_NUMBER', 'CASELESS'],
  callback: ['Boolean', 'Number', 'String', 'parseFloat', 'parseInt', 'Math.abs', 'IS_FIRST', 'isNaN'],
  regex: [
    '/a/',
    '/^a*/',
    '/b?$/',
    '/[ab]/g',
    '/a*/g',
    '/[\\u0080-\\uffff]+/',
    '/^[^/]+$/',
    '/😀/',
    '/\\ud83d/',
    '/^.$/u',
    '/\\ba/',
  ],
};
const KINDS = Object.keys(FORMS);

/** @param pool Parts that earlier functions of the policy used. Using them again is what makes shared variables. */
function sourceFrom(choices, pool = []) {
  let [next, variables] = [0, 0];
  const pick = (options) => options[(choices[next++] ?? 0) % options.length];
  const oneIn = (n) => pick([...Array(n).keys()]) === 0;
  const expression = (wanted, depth, names) => {
    if (wanted && !FORMS[wanted]) return pick(LEAVES[wanted]);
    const kind = !wanted || oneIn(8) ? pick(KINDS) : wanted;
    const earlier = pool.filter((each) => each.kind === kind);
    if (depth < 3 && earlier.length > 0 && oneIn(2)) return pick(earlier).source;
    if (depth === 0 || (depth < 3 && oneIn(3)))
      return names.length > 0 && oneIn(2) ? pick(names) : `(${pick(LEAVES[kind])})`;
    const inner = [...names];
    const source = pick(FORMS[kind]).replace(/@|<([a-z]*)>(\))?/g, (mark, part, closing = '', at, form) => {
      if (mark === '@') return inner[inner.push(`x${variables++}`) - 1];
      // The argument of `((all) => { … })(<list>)` is outside the loop.
      return expression(part, depth - 1, form.startsWith('((all)') && part === 'list' ? names : inner) + closing;
    });
    if (names.length === 0) pool.push({ kind, source: `(${source})` });
    return `(${source})`;
  };
  return expression('test', 3, []);
}

/** Inputs from so few values that functions often meet the ones that they test for. */
export function narrowInputs(seed, count, texts = ['', 'a', 'a', 'b', '1', '1', 'a/b', 'small', 'é', '😀', '😀😀']) {
  const text = fc.constantFrom(...texts);
  const int = fc.constantFrom(0, 1, 1, 2, 3, -1);
  const few = (items) => fc.array(items, { maxLength: 3, size: 'max' });
  const labels = fc.record({ a: text, b: text }, { requiredKeys: [] });
  const port = fc.record(
    { number: int, name: text, open: fc.boolean(), hosts: few(text) },
    { requiredKeys: ['number'] },
  );
  const required = {
    name: text,
    count: int,
    ratio: fc.constantFrom(0, 0.5, 2, -1.5),
    on: fc.boolean(),
    tags: few(text),
    sizes: few(int),
    ports: few(port),
    labels,
  };
  const optional = {
    alias: text,
    limit: int,
    paused: fc.boolean(),
    extras: few(text),
    note: fc.option(text, { freq: 2 }),
    owner: fc.record({ team: text, labels }, { requiredKeys: [] }),
    target: fc.oneof(int, text),
    values: fc.oneof(fc.constant(null), fc.boolean(), int, text, few(text), labels),
  };
  return fc.sample(fc.record({ ...required, ...optional }, { requiredKeys: Object.keys(required) }), {
    seed,
    numRuns: count,
    unbiased: true,
  });
}

/** Leaves out the inputs on which `source` could show a difference that docs/language.md lists as deliberate. */
function inputsFor(source, seed, count) {
  const countsText = /length|[iI]ndexOf|slice|\.at\(|\[0\]|split|replaceAll| < | >= /.test(source);
  return narrowInputs(seed, count, countsText ? ['', 'a', 'a', 'b', '1', '1', 'a/b', 'small', 'é'] : undefined);
}

/** The order of a map's keys, `-0`, and a computed key of a free-form value that is no map are deliberate differences too. */
function isDeliberate(source) {
  return (
    /Object\.values.*(join|find|indexOf|\[0\]|\.at\(|slice|\+|\$\{)|\/ .*(\(- |Math\.|\* 2|\/)|s\.values.*\[\(/.test(
      source,
    ) || /\$\{.*Object\.values|\+ .*Object\.values/.test(source)
  );
}

function choiceStreams(seed, count) {
  return fc.sample(fc.array(fc.nat(10_000), { minLength: 200, maxLength: 200 }), {
    seed,
    numRuns: count,
    unbiased: true,
  });
}

/** Runs `compile`, and notes in `found` why it was refused, or that it crashed. */
function attempt(found, source, compile) {
  try {
    return compile();
  } catch (error) {
    const [{ id, message } = { id: 'crash', message: error.stack }] = error.diagnostics ?? [];
    if (id === 'crash') found.differences.push({ source, message });
    else found.refused.set(message, (found.refused.get(message) ?? 0) + 1);
    return undefined;
  }
}

/** Under `Fail` an error refuses the request as `false` does, and the CEL may give either for a throw. */
function agree(inJavaScript, inCel, failurePolicy) {
  return inJavaScript === inCel || (failurePolicy === 'Fail' && inJavaScript === 'throws' && inCel === false);
}

export function compareLoose({ seed, programs, inputs }) {
  const found = { pairs: 0, refused: new Map(), differences: [] };
  for (const [i, choices] of choiceStreams(seed, programs).entries()) {
    const source = sourceFrom(choices);
    const failurePolicy = i % 2 === 0 ? 'Ignore' : 'Fail';
    const sides =
      !isDeliberate(source) &&
      attempt(found, source, () => bothWays(functionFrom(source, CAPTURES), '1.34', failurePolicy));
    for (const spec of sides ? inputsFor(source, seed + i, inputs) : []) {
      const [inJavaScript, inCel] = [sides.inJavaScript(spec), sides.inCel(spec)];
      found.pairs++;
      if (agree(inJavaScript, inCel, failurePolicy)) continue;
      found.differences.push({ source, cel: sides.cel, spec: JSON.stringify(spec), inJavaScript, inCel });
      break;
    }
  }
  return found;
}

const FUNCTIONS_IN_A_POLICY = 4;

export function comparePolicies({ seed, programs, inputs }) {
  const found = { pairs: 0, refused: new Map(), differences: [] };
  const streams = choiceStreams(seed, programs);
  for (let i = 0; streams.length > 0; i++) {
    const [pool, sources] = [[], []];
    while (sources.length < FUNCTIONS_IN_A_POLICY && streams.length > 0) {
      const parts = [...pool];
      const source = sourceFrom(streams.pop(), parts);
      if (isDeliberate(source) || !attempt(found, source, () => bothWays(functionFrom(source), '1.34'))) continue;
      sources.push(source);
      pool.push(...parts.slice(pool.length));
    }
    if (sources.length > 1)
      comparePolicy(found, sources, i % 2 === 0 ? 'Ignore' : 'Fail', inputsFor(sources.join(), seed + i, inputs));
  }
  return found;
}

/** The first function is the policy's `when`. Each of the others is a rule, with a message that repeats its result. */
function comparePolicy(found, sources, failurePolicy, specs) {
  const [when, ...checks] = sources.map((source) => functionFrom(source));
  const ruleOf = (fn) => ({
    check: ({ object }) => fn(object.spec),
    message: ({ object }) => (fn(object.spec) ? 'yes' : 'no'),
  });
  const rules = Object.fromEntries(checks.map((fn, i) => [`rule-${i}`, ruleOf(fn)]));
  const policy = attempt(found, sources, () =>
    compiled({ failurePolicy, when: { applies: ({ object }) => when(object.spec) }, rules }, '1.34'),
  );
  if (!policy) return;
  const { matchConditions, validations } = policy.manifest.spec;
  const inCel = (cel) => {
    const evaluate = evaluatorOf(policy, { cel });
    return (spec) => ((value) => (value instanceof Error ? 'throws' : value))(evaluate(spec));
  };
  const natively = (fn, spec) => {
    try {
      return Boolean(fn(asData(spec)));
    } catch {
      return 'throws';
    }
  };
  const applies = inCel(matchConditions[0].expression);
  const compiledRules = validations.map(({ expression, message, messageExpression }) => ({
    check: inCel(expression),
    message: messageExpression ? inCel(messageExpression) : () => message,
  }));
  const faultOn = (spec) => {
    if (natively(when, spec) !== applies(spec)) return 'when';
    if (applies(spec) !== true) return undefined;
    const faulty = compiledRules.findIndex(({ check, message }, i) => {
      const expected = natively(checks[i], spec);
      return (
        !agree(expected, check(spec), failurePolicy) ||
        (expected !== 'throws' && message(spec) !== (expected ? 'yes' : 'no'))
      );
    });
    return faulty < 0 ? undefined : `rule-${faulty}`;
  };
  found.pairs += specs.length;
  const spec = specs.find(faultOn);
  if (spec) found.differences.push({ sources, failurePolicy, at: faultOn(spec), spec: JSON.stringify(spec) });
}
