/** Generates well-typed functions of a Widget's `spec`, and inputs for them, and compares CEL with JavaScript. */
import fc from 'fast-check';
import * as vapc from 'vapc';
import { bothWays } from './support.js';

/**
 * The forms of each type. `<type>` is a part of that type, `<x:type>` binds a variable for the rest of the form,
 * and `<x>` is that variable. A type that ends in `?` may be undefined or null.
 */
const GRAMMAR = {
  bool: {
    leaves: ['true', 'false', 's.on'],
    forms: [
      ...[
        '!<any>',
        '!!<any>',
        'Boolean(<any>)',
        '(<bool> && <bool>)',
        '(<bool> || <bool>)',
        '(<any> ? <bool> : <bool>)',
      ],
      ...['(<bool?> ?? <bool>)', '(<bool?> === <bool?>)', '(<text?> === <text?>)', '(<text?> !== <text>)'],
      ...[
        '(<int?> === <number?>)',
        '(<number?> < <number>)',
        '(<number> >= <number?>)',
        '(<int> > <int>)',
        '(<int> <= <int>)',
      ],
      ...[
        '(<any> == null)',
        '(<any> === undefined)',
        '(<any> !== null)',
        '(<json> === <text>)',
        '(<json> !== <number>)',
      ],
      ...[
        "(typeof <any> === 'string')",
        "(typeof <json> !== 'object')",
        "(typeof <json> === 'number')",
        'Array.isArray(<json>)',
      ],
      ...['<text>.startsWith(<text>)', '<text>.endsWith(<text>)', '<text>.includes(<text>)', '<regex>.test(<text>)'],
      "matchesRe2(<text>, s.on ? '^a' : '(?i)B$')",
      ...['(<text> < <text>)', '<texts>.includes(<text?>)', '<ints>.includes(<number>)', '(<text> in <map>)'],
      ...[
        '<texts>.some((<x:text>) => <any>)',
        '<texts>.every((<x:text>) => <any>)',
        '<ints>.every((<x:int>) => <bool>)',
      ],
      ...[
        '<ports>.some((<x:port>) => <any>)',
        '<ports>.every((<x:port>) => <bool>)',
        '<texts>.some((<x:text>, <i:int>) => <bool>)',
      ],
      ...[
        'Object.hasOwn(<map>, <text>)',
        'Object.entries(<map>).every(([<k:text>, <v:text>]) => <bool>)',
        '(<texts>.length === 0)',
      ],
      ...[
        'equal(<json>, <json>)',
        'equal(<texts>, <texts>)',
        'equal(<map>, <map>)',
        'equal(<text?>, <text?>)',
        'equal(<port>, <port>)',
      ],
      ...[
        'new Set(<texts>).has(<text>)',
        '((run) => run(<texts>))((<x:texts>) => new Set(<x>).size !== <x>.length)',
        '(new Set(s.ports.map((x) => x.name)).size === s.ports.length)',
        '((<x:texts>) => new Set(<x>).size === <x>.length)(s.tags)',
        'NAMES.has(<text?>)',
      ],
      ...['Number.isInteger(<json>)', 'Number.isInteger(<number>)', 'Number.isNaN(<number>)', 'isQuantity(<text>)'],
      ...[
        'quantity(<text>).isLessThan(quantity(<text>))',
        '(() => { try { return <bool>; } catch { return <bool>; } })()',
      ],
      '(() => { for (const <x:text> of s.tags) { if (<any>) return <bool>; } return s.on; })()',
      '(() => { for (const <x:port> of s.ports) { if (<bool>) continue; if (<bool>) break; if (<bool>) return true; } return false; })()',
      '(() => { for (const <x:text> in s.owner?.labels) { if (<x> === s.name) return true; } return s.on; })()',
      '(() => { if (<bool>) { if (<bool>) return <bool>; } else if (<bool>) return false; return <bool>; })()',
      "(() => { switch (<text?>) { case 'a': case 'b': return <bool>; case '': if (<bool>) break; default: return <bool>; } return <bool>; })()",
      ...['bool', 'text', 'text?', 'int', 'texts', 'json'].map(
        (type) => `((run) => run(<${type}>))((<x:${type}>) => <bool>)`,
      ),
    ],
  },
  'bool?': {
    leaves: ['s.paused', "s.owner?.['on-call']"],
    forms: [
      '<bool>',
      '<port>.open',
      '<text?>?.startsWith(<text>)',
      '<json>?.includes?.(<text>)',
      's.extras?.some((<x:text>) => <bool>)',
    ],
  },
  int: {
    leaves: ['0', '1', '2', '-1', '3', 's.count'],
    forms: [
      ...[
        '(<int> + <int>)',
        '(<int> - <int>)',
        '(- <int>)',
        '(<int?> ?? <int>)',
        '(<int?> || <int>)',
        '(<any> ? <int> : <int>)',
        '(<int> % 3)',
      ],
      ...[
        '<text>.length',
        '<texts>.length',
        '<ports>.length',
        '<port>.number',
        'Object.keys(<map>).length',
        'new Set(<texts>).size',
        'new Set(<bool> ? <texts> : s.note && null).size',
      ],
      ...[
        '<text>.indexOf(<text>)',
        '<text>.lastIndexOf(<text>)',
        '<text>.indexOf(<text>, <int>)',
        '<texts>.indexOf(<text>)',
      ],
      ...[
        '<texts>.indexOf?.(<text>)',
        '<texts>.findIndex((<x:text>) => <bool>)',
        '<ints>.reduce((sum, <x:int>) => sum + <int>, 1)',
        'Math.abs(<int>)',
      ],
      ...[
        '<ports>.reduce((sum, <x:port>) => (<bool> ? sum + <int> : sum), 0)',
        'Math.min(<int>, <int>)',
        'Math.sign(<int>)',
        ...['&', '|', '^', '<<', '>>', '>>>'].map((operator) => `(<int?> ${operator} <mask>)`),
        '(<mask> & <int>)',
        '(~<int>)',
        '<text>.search(<regex>)',
      ],
    ],
  },
  'int?': {
    leaves: ['s.limit', 's.owner?.in'],
    forms: ['<int>', '<ints>[<int>]', '<ints>.at(<int>)', '<text?>?.length', 'LIMITS[<text>]', 'SIZES.get(<text>)'],
  },
  number: {
    leaves: ['0.5', '-2.5', '1e21', 's.ratio'],
    forms: [
      ...[
        '<int>',
        '(<number> + <number>)',
        '(<number> - <number?>)',
        '(<number> * 1.5)',
        '(<number> / 4)',
        '(<number> / s.count)',
        '(<int> % <int>)',
      ],
      ...[
        'Math.floor(<number>)',
        'Math.floor(<int> / 3)',
        'Math.ceil(<int> / 4)',
        'Math.trunc(<int> / 2)',
        'Math.ceil(<number>)',
        'Math.round(<number>)',
        'Math.trunc(<number>)',
        'Math.abs(<number>)',
        '(<number?> ?? <number>)',
      ],
      ...[
        'Math.max(<number>, <number>)',
        'Math.max(...<ints>)',
        'Number(<text?>)',
        'parseInt(<text>)',
        'parseInt(<text>, 10)',
        'parseFloat(<text>)',
      ],
    ],
  },
  'number?': { leaves: ['s.weight'], forms: ['<number>', '<int?>'] },
  text: {
    leaves: ["''", "'a'", "'b'", "'/'", "'a/b'", "'1'", "'\\''", 's.name'],
    forms: [
      ...[
        '(<text> + <text?>)',
        '(<text> + <int>)',
        '`${<number?>}`',
        '`${<bool?>}-${<text?>}`',
        'String(s.target)',
        '(typeof <any>)',
      ],
      ...[
        '(<text?> ?? <text>)',
        '(<text?> || <text>)',
        '(<text> && <text>)',
        '(<any> ? <text> : <text>)',
        '<texts>.join(<text>)',
        '<ints>.join()',
        '<texts>.join(<text?>)',
      ],
      ...[
        '<text>.slice(<int>)',
        '<text>.slice(<int>, <int>)',
        '<text>.substring(<int>, <int>)',
        '<text>.charAt(<int>)',
        '<text>.substr(<int>, <int>)',
        "<text>.replace(/(a)|\\s/, '$1$&')",
        "<text>.padStart(3, 'xy')",
      ],
      ...['<text>.trim()', '<text>.trimStart()', '<text>.trimEnd()', '<text>.toLowerCase()', '<text>.toUpperCase()'],
      ...[
        "<text>.replace(<text>, 'b')",
        "<text>.replace('a', <text>)",
        '<text>.replace(/[ab]+/g, (<x:text>) => <text>)',
        '<text>.replaceAll(<text>, () => <text>)',
        "<text>.replace(<regex>, '-')",
        "<text>.replace(/[ab]/g, '-')",
      ],
      ...[
        "((x) => (typeof x === 'string' ? x : <text>))(<json>)",
        '(({ name = <text> }) => name)(<port>)',
        '(([, x = <text>]) => x)(<texts>)',
        's.owner.team.trim()',
      ],
    ],
  },
  'text?': {
    leaves: ['s.alias', 's.note', 's.owner?.team', 'undefined', 'null'],
    forms: [
      ...[
        '<text>',
        '<map>[<text>]',
        '<map>.a',
        '<port>.name',
        '<texts>[<int>]',
        '<texts>.at(<int>)',
        '<text>[<int>]',
        '<text>.at(<int>)',
      ],
      ...[
        '<texts>.find((<x:text>) => <any>)',
        '<texts>.findLast((<x:text>) => <bool>)',
        '<ports>.find((<x:port>) => <bool>)?.name',
      ],
      ...[
        '(<text?> ?? <text?>)',
        '(<text?> && <text?>)',
        '(<bool> ? <text?> : <text?>)',
        '<text?>?.trim()',
        '<text>.match(<regex>)?.[0]',
        '<text>.match(/^(?!b)([^/]*)(?:\\/(.+))?/u)?.[<int>]',
        '/(?<d1>\\d+)/.exec(<text?>)?.groups.d1',
        's.owner?.labels?.[<text>]',
      ],
    ],
  },
  texts: {
    leaves: ['s.tags', '[]', "['a', 'b']", "['a', 'b', '', 'a/b', '1']"],
    forms: [
      ...[
        '[<text>, <text>]',
        '[...<texts>, <text>]',
        '<texts>.concat(<texts>)',
        '(s.extras ?? <texts>)',
        '(<port>.hosts ?? [])',
        '(<any> ? <texts> : <texts>)',
      ],
      ...[
        '<texts>.filter((<x:text>) => <any>)',
        '<texts>.map((<x:text>) => <text>)',
        '<ports>.map((<x:port>) => <text>)',
        '<texts>.map((<x:text>, <i:int>) => <text>)',
      ],
      ...[
        '<ports>.flatMap((<x:port>) => <texts>)',
        '<ports>.map((x) => x.name).filter((x) => x !== undefined)',
        '<text>.split(<text?>)',
        '<text>.split(/[/ ]/)',
        '<text>.split(/\\s+/)',
        '<text>.split(/a?\\//, 2)',
      ],
      ...['<texts>.slice(<int>)', '<texts>.slice(<int>, <int>)', '[...new Set(<texts>)]', '(([, ...x]) => x)(<texts>)'],
    ],
  },
  ints: {
    leaves: ['s.sizes', '[1, 2]'],
    forms: ['<texts>.map((<x:text>) => <int>)', '<ints>.filter((<x:int>) => <bool>)', '[...<ints>, <int>]'],
  },
  ports: { leaves: ['s.ports'], forms: ['<ports>.filter((<x:port>) => <any>)', '[...<ports>, <port>]'] },
  port: {
    leaves: ['(s.ports[0] ?? { number: 0 })'],
    forms: ['({ number: <int>, name: <text?> })', '({ ...<port>, number: <int> })', '(<bool> ? <port> : <port>)'],
  },
  map: {
    leaves: ['s.labels', '(s.owner?.labels ?? {})', "({ a: 'b' })"],
    forms: [
      '({ ...<map>, ...<map> })',
      '({ ...<map>, a: <text> })',
      '({ ...s.owner?.labels, ...(s.note && null) })',
      '(({ a, ...rest }) => rest)(<map>)',
    ],
  },
  json: {
    leaves: ['s.values', 's.target'],
    forms: [
      '<json>?.a',
      '<json>?.b',
      '<json>?.[0]',
      '<json>?.length',
      '(<json> ?? <json>)',
      '(<json> || <json>)',
      '(<json> ?? {})',
    ],
  },
  any: {
    leaves: ['s.alias', 's.on'],
    forms: ['<bool>', '<bool>', '<bool?>', '<text?>', '<number?>', '<json>', '(<any> && <any>)', '(<any> || <any>)'],
  },
  mask: {
    leaves: ['0', '1', '2', '0o077', '0o022', '31', '33', '-1', '~0o644', '0x80000000', '0xffffffff'],
    forms: [],
  },
  regex: {
    leaves: [
      '/^a/',
      '/b$/',
      '/a+/',
      '/\\s/',
      '/^\\S+$/u',
      '/^.*$/u',
      '/^b$/m',
      '/[^a-z]k?/iu',
      '/K/i',
      '/\\d|\\//',
      '/^[\\w-]*$/',
    ],
    forms: [],
  },
};

const CAPTURED = {
  ...vapc,
  NAMES: new Set(['a', 'b', '1']),
  SIZES: new Map([
    ['a', 1],
    ['b', 2],
    ['', 3],
  ]),
  LIMITS: Object.assign(Object.create(null), { a: 1, 'a/b': 2 }),
};

/** Builds source text from a stream of choices, so that shrinking the stream shrinks the program. */
/** Tests from which the compiler draws conclusions. `@` is a comparison. */
const GUARDS = [
  ...['0', '1', '2'].flatMap((n) => [`(<texts>.length @ ${n})`, `(<text>.length @ ${n})`, `(<int> @ ${n})`]),
  ...['(<texts>.length - 1 @ <int>)', '(<text>.length * 2 @ <int>)', '(<number> @ <number>)', '(<int?> @ 1)'],
  ...["(<text?> === 'a')", "(<text?> !== '')", "['a', 'b'].includes(<text?>)", "<text>.startsWith('a')", '!<text?>'],
  ...["(typeof <json> === 'string')", '(<json> == null)', 'Array.isArray(<json>)', '(<text> in <map>)', '<bool>'],
];

function programFrom(choices) {
  let [next, variables] = [0, 0];
  const pick = (options) => options[(choices[next++] ?? 0) % options.length];
  // What the compiler has learnt from one test matters only where a later one is about the same thing.
  const [made, repeats] = [new Map(), pick([true, false])];
  const expression = (type, depth, scope) => {
    const earlier = made.get(type) ?? [];
    if (repeats && type !== 'bool' && earlier.length > 0 && pick([true, true, false])) return pick(earlier);
    const source = freshExpression(type, depth, scope);
    if (scope.length === 0 && source.includes('s.')) made.set(type, [...earlier, source]);
    return source;
  };
  const freshExpression = (type, depth, scope) => {
    const { leaves, forms } = GRAMMAR[type];
    const names = scope.filter((each) => each.type === type).map(({ name }) => name);
    if (depth === 0 || forms.length === 0 || pick([true, false, false, false]))
      return pick([...names, ...names, ...names, ...leaves]);
    return filled(pick(forms), depth, scope);
  };
  const filled = (form, depth, scope) => {
    const inner = [...scope];
    return form.replace(/<(?:(\w):)?([a-z]+\??)>/g, (_, letter, part) => {
      if (letter) return inner[inner.push({ letter, name: `${letter}${variables++}`, type: part }) - 1].name;
      return part in GRAMMAR ? expression(part, depth - 1, inner) : inner.findLast((each) => each.letter === part).name;
    });
  };
  const guarded = (count) => {
    if (count === 0) return expression('bool', 2, []);
    const guard = filled(pick(GUARDS), 2, []).replace('@', pick(['===', '!==', '<', '<=', '>', '>=']));
    return pick([
      () => `(${guard} && ${guarded(count - 1)})`,
      () => `(${guard} || ${guarded(count - 1)})`,
      () => `(${guard} ? ${guarded(count - 1)} : ${guarded(0)})`,
    ])();
  };
  if (repeats) return guarded(pick([1, 2, 3]));
  const compared = pick(['bool', 'bool', 'text', 'number', 'text?', 'texts']);
  const source = expression(compared, 3, []);
  // A value is seen whole through a comparison with its own text, which each input gives as `s.expected`.
  return compared === 'bool' ? source : `(\`\${${source}}\` === s.labels.expected)`;
}

const PLAIN = [
  '',
  'a',
  'b',
  'a/b',
  '/',
  'A k',
  ' a\n',
  '\nb\r',
  '1',
  '-2.5e3x',
  '0x1f',
  '0b101',
  ' 0o17 ',
  '1Gi',
  '\ufeffa\u0085',
  '\u212a',
  "'",
  '$&',
  'constructor',
  '__proto__',
];
const TEXTS = [...PLAIN, '😀', 'a😀b', '\uffff'];

function inputsOf(texts) {
  const text = fc.constantFrom(...texts);
  const int = fc.oneof(fc.integer({ min: -3, max: 4 }), fc.constantFrom(2 ** 31, -(2 ** 40)));
  const number = fc.oneof(
    int,
    fc.constantFrom(0.5, -0.5, 2.5, -1.5, 1e-7, 0.00001, 1234567.5, 1e21, 1e100, 2 ** 53 - 1),
  );
  const few = (items) => fc.array(items, { maxLength: 3 });
  const entries = (values) => few(fc.tuple(text, values)).map(Object.fromEntries);
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 2 },
      fc.oneof(fc.constant(null), fc.boolean(), number, text),
      few(tie('json')),
      fc.record({ a: tie('json'), b: tie('json') }, { requiredKeys: [] }),
    ),
  }));
  const port = fc.record(
    { number: int, name: text, open: fc.boolean(), hosts: few(text) },
    { requiredKeys: ['number'] },
  );
  const required = {
    name: text,
    count: int,
    ratio: number,
    on: fc.boolean(),
    tags: few(text),
    sizes: few(int),
    ports: few(port),
    labels: entries(text),
  };
  const owner = fc.record(
    { team: text, 'on-call': fc.boolean(), in: int, labels: entries(text) },
    { requiredKeys: [] },
  );
  const optional = {
    alias: text,
    limit: int,
    weight: number,
    paused: fc.boolean(),
    extras: few(text),
    note: fc.option(text),
    owner,
    target: fc.oneof(int, text),
    values: json,
  };
  return fc.record({ ...required, ...optional }, { requiredKeys: Object.keys(required) });
}

/** The deliberate differences: code that shows one, and the inputs on which it does. */
const DIFFERENCES = [
  [/length|[iI]ndexOf|slice|substring|charAt|padStart|\.at\(|[\])\w'.]\[|split| < |replaceAll/, /[\uffff-\u{10ffff}]/u],
  [/to(Lower|Upper)Case/, /\u212a/],
  [/\{ (\.\.\.|a[,:])|\{\}/, /constructor|__proto__/],
];

/** Compares `programs` functions on `inputs` inputs each, and returns what it found. */
export function compare({ seed, programs, inputs }) {
  const found = { pairs: 0, refused: new Map(), differences: [] };
  const streams = fc.sample(fc.array(fc.nat(10_000), { minLength: 120, maxLength: 120 }), {
    seed,
    numRuns: programs,
    unbiased: true,
  });
  for (const [i, choices] of streams.entries()) {
    const source = programFrom(choices);
    const functionOf = (body) =>
      new Function(...Object.keys(CAPTURED), `return (s) => ${body};`)(...Object.values(CAPTURED));
    const needsPositions = /findIndex|slice|Set|, i\d|\.\.\.x/.test(source);
    const failurePolicy = i % 2 === 0 ? 'Ignore' : 'Fail';
    let sides;
    try {
      sides = bothWays(functionOf(source), needsPositions || i % 3 > 0 ? '1.34' : '1.30', failurePolicy);
    } catch (error) {
      const [{ id, message } = { id: 'crash', message: error.stack }] = error.diagnostics ?? [];
      if (id === 'crash' || id === 'invalid') found.differences.push({ source, message });
      else found.refused.set(message, (found.refused.get(message) ?? 0) + 1);
      continue;
    }
    const texts = TEXTS.filter((text) => !DIFFERENCES.some(([code, input]) => code.test(source) && input.test(text)));
    const shown = /^\((.*) === s\.labels\.expected\)$/s.exec(source)?.[1];
    const expectedOf = shown && functionOf(shown);
    for (const spec of fc.sample(inputsOf(texts), { seed: seed + i, numRuns: inputs })) {
      if (expectedOf) spec.labels = withExpected(spec, expectedOf);
      const [inJavaScript, inCel] = [sides.inJavaScript(spec), sides.inCel(spec)];
      found.pairs++;
      // Under `Fail` an error refuses the request as `false` does, and the CEL may give either for a throw.
      if (inJavaScript === inCel || (failurePolicy === 'Fail' && inJavaScript === 'throws' && inCel === false))
        continue;
      found.differences.push({ source, cel: sides.cel, spec: JSON.stringify(spec), inJavaScript, inCel });
      break;
    }
  }
  return found;
}

function withExpected(spec, expectedOf) {
  const labels = { ...spec.labels, expected: '' };
  try {
    return { ...labels, expected: expectedOf({ ...spec, labels }) };
  } catch {
    return labels;
  }
}

/** Inputs on which no function can tell CEL from JavaScript. */
export function sampleInputs(seed, count) {
  return fc.sample(inputsOf(PLAIN.filter((text) => text !== '\u212a')), { seed, numRuns: count });
}
