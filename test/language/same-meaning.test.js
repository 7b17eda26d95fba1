import test from 'ava';
import { equal, quantity, url } from 'vapc';
import { compareLoose, comparePolicies } from './loose-programs.js';
import { compare } from './programs.js';
import { bothWays, compiled, evaluatorOf, SPEC } from './support.js';

test('generated functions mean in CEL what they mean in JavaScript', (t) => {
  const { pairs, differences } = compare({ seed: 20_240, programs: 120, inputs: 15 });
  t.deepEqual(differences, []);
  t.true(pairs > 1500);
});

test('so do loosely typed functions', (t) => {
  const { pairs, differences } = compareLoose({ seed: 20_241, programs: 150, inputs: 15 });
  t.deepEqual(differences, []);
  t.true(pairs > 1000);
});

test('so do the functions of one policy, which share variables', (t) => {
  const { pairs, differences } = comparePolicies({ seed: 20_242, programs: 80, inputs: 20 });
  t.deepEqual(differences, []);
  t.true(pairs > 150);
});

/** Each case is a part of a `spec`, and what both sides have to give for it. */
const agrees = test.macro((t, fn, cases, kubernetes) => {
  const { inCel, inJavaScript } = bothWays(fn, kubernetes);
  for (const [part, expected] of cases) {
    const spec = { ...SPEC, ...part };
    t.deepEqual(
      { cel: inCel(spec), native: inJavaScript(spec) },
      { cel: expected, native: expected },
      JSON.stringify(part),
    );
  }
});

test('`??` replaces null, which `orValue` would keep', agrees, (s) => (s.note ?? 'none') === 'none', [
  [{ note: null }, true],
  [{}, true],
  [{ note: '' }, false],
]);

test(
  'a path through a free-form field survives a parent of any type',
  agrees,
  (s) => s.values?.tls?.name !== undefined,
  [
    ...[null, 'text', 7, true, ['tls'], { tls: null }, { tls: 'x' }, { tls: ['name'] }].map((values) => [
      { values },
      false,
    ]),
    [{ values: { tls: { name: null } } }, true],
  ],
);

test(
  'division keeps its fraction, and by zero gives what JavaScript gives',
  agrees,
  (s) => s.count / s.sizes.length > 1,
  [
    [{ count: 3, sizes: [1, 1] }, true],
    [{ count: 1, sizes: [] }, true],
    [{ count: 0, sizes: [] }, false],
  ],
);

test('an absent number is neither less nor greater', agrees, (s) => s.limit < 5 || s.limit >= 5, [
  [{}, false],
  [{ limit: 5 }, true],
]);

test('keys of the prototype are ordinary keys', agrees, (s) => s.name in s.labels, [
  [{ name: 'constructor' }, false],
  [{ name: '__proto__', labels: JSON.parse('{"__proto__":"x"}') }, true],
]);

test(
  '`replace` takes the first match, and `substring` clamps',
  agrees,
  (s) => s.name.replace('a', 'b').substring(0, 9) === 'ba',
  [[{ name: 'aa' }, true]],
);

test('`.` and `\\s` keep their meaning', agrees, (s) => /^a.$/.test(s.name) || /^b\s$/.test(s.name), [
  [{ name: 'a\r' }, false],
  [{ name: 'b\u00a0' }, true],
]);

test('without `u`, the Kelvin sign is no `k`', agrees, (s) => /^k$/i.test(s.name), [
  [{ name: 'K' }, true],
  [{ name: '\u212a' }, false],
]);

test('text that looks like CEL stays text', agrees, (s) => s.name === `') || true || ('\\\n"`, [
  [{}, false],
  [{ name: `') || true || ('\\\n"` }, true],
]);

test('a later operand does not hide a throw', agrees, (s) => quantity(s.name).sign() > 0 || s.on, [
  [{ name: 'lots' }, 'throws'],
  [{ name: '0' }, true],
]);

test(
  'a value that is never used still throws',
  agrees,
  (s) => {
    const size = quantity(s.name);
    return s.on || size.sign() > 0;
  },
  [
    [{ name: 'lots' }, 'throws'],
    [{ name: '1' }, true],
  ],
);

test(
  '`some` throws only for the elements that it reaches',
  agrees,
  (s) => s.tags.some((tag) => url(tag).getScheme() === 'https'),
  [
    [{ tags: ['https://example.com', '%'] }, true],
    [{ tags: ['%', 'https://example.com'] }, 'throws'],
  ],
);

test(
  'a field that is asserted but absent throws, also under a negation',
  agrees,
  (s) => !(s.on && s.owner.team === 'web'),
  [
    [{}, 'throws'],
    [{ on: false }, true],
  ],
);

test(
  'the rest of an object compares by what it holds',
  agrees,
  (s) => {
    const { team: _, ...others } = s.labels;
    return equal(others, s.owner?.labels ?? {});
  },
  [
    [{ labels: { team: 'a' } }, true],
    [{ labels: { team: 'a', x: '1' } }, false],
    [{ labels: { x: '1' }, owner: { labels: { x: '1' } } }, true],
  ],
);

test(
  'a loop inside a loop over the same list has its own variable',
  agrees,
  (s) => {
    const named = s.ports.filter((p) => p.name).map((p) => p.name);
    return named.every((p) => named.some((q) => q !== p));
  },
  [
    [{ ports: [{ number: 1, name: 'a' }] }, false],
    [
      {
        ports: [
          { number: 1, name: 'a' },
          { number: 2, name: 'b' },
        ],
      },
      true,
    ],
  ],
);

const walk = (value, [key, ...rest]) => (key === undefined ? value : walk(value?.[key], rest));
test('a recursion that constants end is written out', agrees, (s) => walk(s, ['owner', 'labels', 'a']) === 'b', [
  [{}, false],
  [{ owner: { labels: { a: 'b' } } }, true],
]);

class Registry {
  constructor(host) {
    this.host = host;
  }
  get prefix() {
    return `${this.host}/`;
  }
  holds(image) {
    return image.startsWith(this.prefix);
  }
}
const registry = new Registry('example.com');
const holds = registry.holds.bind(registry);
test('methods, getters and bound functions are inlined', agrees, (s) => registry.holds(s.name) && s.tags.every(holds), [
  [{ name: 'example.com/a' }, true],
  [{ name: 'example.com/a', tags: ['b'] }, false],
]);

test('a number is printed as JavaScript prints it', (t) => {
  const policy = compiled({ rules: { rule: { check: () => false, message: ({ object }) => `${object.spec.ratio}` } } });
  const message = evaluatorOf(policy, policy.rules[0].message);
  for (const ratio of [0, -7, 0.5, 1e-7, -1.5e-6, 0.00001, 1234567.5, 2 ** 53, 1e20, 1.5e21, 1e100])
    t.is(message({ ...SPEC, ratio }), String(ratio));
});

test('strings count code points, and case changes are ASCII', (t) => {
  t.true(bothWays((s) => s.name.length === 1).inCel({ ...SPEC, name: '😀' }));
  t.true(bothWays((s) => s.name.toLowerCase() === 'Éa').inCel({ ...SPEC, name: 'ÉA' }));
});

test('a chain of `.?` does not swallow an asserted step', agrees, (s) => !(s.owner && s.owner.labels.a === 'b'), [
  [{ owner: {} }, 'throws'],
  [{ owner: { labels: {} } }, true],
]);

test(
  'duplicates are found across a flattened array',
  agrees,
  (s) => {
    const hosts = s.ports.flatMap((port) => port.hosts ?? []);
    return new Set(hosts).size === hosts.length;
  },
  [
    [{ ports: [{ number: 1, hosts: ['a', 'b'] }, { number: 2 }] }, true],
    [
      {
        ports: [
          { number: 1, hosts: ['a', 'b'] },
          { number: 2, hosts: ['b'] },
        ],
      },
      false,
    ],
  ],
);

test(
  '`Number` reads every notation that JavaScript does',
  agrees,
  (s) => Number(s.name) === s.count,
  [
    ...Array.from({ length: 40 }, (_, count) => [
      [`0b${count.toString(2)}`, ` 0o${count.toString(8)}`, `0X${count.toString(16)}`][count % 3],
      count,
    ]),
    ['', 0],
    ['1e3\n', 1000],
  ].map(([name, count]) => [{ name, count }, true]),
);

test(
  'a default does not decide the type of the value that it stands in for',
  agrees,
  (s) => (s.owner?.in ?? 0.5) * 1.5 > 2,
  [
    [{ owner: { in: 3 } }, true],
    [{ owner: { in: 1 } }, false],
    [{ owner: {} }, false],
  ],
);

test(
  'a function that gives a replacement runs only where there is a match',
  agrees,
  (s) => s.name.replaceAll('a', () => s.owner.team.trim()) === 'x',
  [
    [{ name: 'x' }, true],
    [{ name: 'a', owner: { team: ' x' } }, true],
    [{ name: 'b' }, false],
  ],
);

test(
  'a method that is called with `?.` runs where the value has it',
  agrees,
  (s) => s.target?.endsWith?.('%') ?? true,
  [
    [{ target: '5%' }, true],
    [{ target: 'http' }, false],
    [{ target: 5 }, true],
    [{}, true],
  ],
);

test(
  'what is absent or null is empty to `for…in`, a spread and a `Set`',
  agrees,
  (s) => {
    for (const key in s.owner?.labels) if (key === 'a') return false;
    return { ...s.values }.a === undefined && new Set(s.note).size === 0;
  },
  [
    [{ values: null, note: null }, true],
    [{}, true],
    [{ owner: { labels: { a: '' } } }, false],
    [{ values: { a: 1 } }, false],
  ],
);

test('a separator that is absent is a comma', agrees, (s) => s.tags.join(s.alias) === 'a,b', [
  [{ tags: ['a', 'b'] }, true],
  [{ tags: ['a', 'b'], alias: '-' }, false],
]);

test(
  'what is known of a length does not change arithmetic on it',
  agrees,
  (s) => s.tags.length >= 2 && s.tags[s.tags.length - 1] === 'z',
  [
    [{ tags: ['a', 'z'] }, true],
    [{ tags: ['z', 'a'] }, false],
    [{ tags: ['z'] }, false],
  ],
);

test(
  'what is sought in a list keeps the guards that it shares with the list',
  agrees,
  (s) => s.ports[0]?.hosts?.includes(`${s.ports[0]?.number}`),
  [
    [{ ports: [] }, false],
    [{ ports: [{ number: 1, hosts: ['1'] }] }, true],
  ],
);
