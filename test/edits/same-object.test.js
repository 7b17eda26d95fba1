import test from 'ava';
import { equal } from 'vapc';
import { Deployment, Ingress } from 'vapc/k8s';
import { compare } from './programs.js';
import { bothWays, Gadget, gadget, patchOf, pod } from './support.js';

for (const [kubernetes, seed] of [
  ['1.34', 20_250],
  ['1.36', 20_251],
]) {
  test(`generated steps make the same object in CEL as in JavaScript, on ${kubernetes}`, (t) => {
    const { changed, differences } = compare({ seed, programs: 25, inputs: 8, kubernetes });
    t.deepEqual(differences, []);
    t.true(changed > 40);
  });
}

const PARTS = [
  {
    name: 'a',
    size: 1,
    ports: [
      { name: 'x', number: 80 },
      { name: 'y', hosts: ['h'] },
    ],
  },
  { name: 'b', labels: { k: 'v' } },
  {
    name: 'a',
    size: 1,
    ports: [
      { name: 'x', number: 80 },
      { name: 'y', hosts: ['h'] },
    ],
  },
];
const FULL = { parts: PARTS, tags: ['t', 'u'], labels: { a: '1', 'b/c~d': '2' }, owner: { team: 'web' }, note: null };

/** The step gets a Gadget's `spec`. `expected` is a part of what it makes of `FULL`. */
const edits = test.macro((t, edit, expected) => {
  const { run } = bothWays({ resources: [Gadget], steps: { step: (context) => edit(context.object.spec, context) } });
  for (const spec of [FULL, { parts: [] }, { parts: [{ name: 'b' }], tags: [], labels: {}, note: 'n' }]) {
    const { inCel, inJavaScript, error } = run(gadget(spec));
    t.deepEqual(inCel, inJavaScript, error);
  }
  const { spec } = run(gadget(FULL)).inCel;
  for (const [key, value] of Object.entries(expected)) t.deepEqual(spec[key], value);
});

test(
  'two names for one part',
  edits,
  (s) => {
    s.backup = s.owner ??= {};
    s.backup.team = 'db';
  },
  { owner: { team: 'db' }, backup: { team: 'db' } },
);

test(
  'a part that was replaced is no longer in the object',
  edits,
  (s) => {
    const old = s.owner ?? {};
    s.owner = { team: 'new' };
    old.team = 'old';
    s.name = old.team + s.owner.team;
  },
  { owner: { team: 'new' }, name: 'oldnew' },
);

test(
  'a spread copies what is there at that moment',
  edits,
  (s) => {
    s.backup = { ...s.owner };
    (s.owner ??= {}).team = 'db';
  },
  { owner: { team: 'db' }, backup: { team: 'web' } },
);

test(
  'a new list is still the same one after it is stored',
  edits,
  (s) => {
    const spares = s.spares ?? [];
    s.spares = spares;
    spares.push({ name: 'n' });
    s.spares[0].size = spares.length;
  },
  { spares: [{ name: 'n', size: 1 }] },
);

test(
  'one new object in each element is one object',
  edits,
  (s) => {
    const owner = { team: 'first' };
    for (const part of s.parts) part.owner = owner;
    owner.team = 'last';
    s.tags = s.parts.map((part) => part.owner.team);
  },
  { tags: ['last', 'last', 'last'] },
);

test(
  'a later loop sees what an earlier one made',
  edits,
  (s) => {
    s.spares = [];
    for (const part of s.parts) s.spares.push({ name: part.name });
    for (const spare of s.spares) if (spare.name === 'b') spare.size = 2;
  },
  { spares: [{ name: 'a' }, { name: 'b', size: 2 }, { name: 'a' }] },
);

test(
  'equal elements are told apart',
  edits,
  (s) => {
    const last = s.parts.findLast(({ name }) => name === 'a');
    if (last) last.size = 9;
    s.tags = s.parts.map(({ size }) => `${size ?? 0}`);
  },
  { tags: ['1', '0', '9'] },
);

test(
  'a loop ends at its `break`',
  edits,
  (s) => {
    for (const part of s.parts) {
      part.name += '!';
      if (part.labels) break;
    }
    s.tags = s.parts.map(({ name }) => name);
  },
  { tags: ['a!', 'b!', 'a'] },
);

test(
  'loops in loops',
  edits,
  (s) => {
    for (const part of s.parts) for (const port of part.ports ?? []) (port.hosts ??= []).push(part.name);
    s.tags = s.parts.flatMap((part) => part.ports ?? []).flatMap((port) => port.hosts);
  },
  { tags: ['a', 'h', 'a', 'a', 'h', 'a'] },
);

test(
  'a callback of `map` that edits',
  edits,
  (s) => {
    s.spares = s.parts.map((part, i) => {
      const copy = { name: part.name };
      copy.size = i;
      part.name = 'seen';
      return copy;
    });
  },
  { spares: ['a', 'b', 'a'].map((name, size) => ({ name, size })) },
);

test(
  'a counter beside an edit',
  edits,
  (s) => {
    let count = 0;
    for (const part of s.parts) if (part.name === 'a') part.size = ++count;
    s.tags = s.parts.map(({ size }) => `${size ?? 0}`);
    s.size = count;
  },
  { tags: ['1', '0', '2'], size: 2 },
);

test(
  'keys with a slash or a tilde',
  edits,
  (s) => {
    for (const key of Object.keys(s.labels ?? {})) if (key.includes('/')) delete s.labels[key];
    (s.labels ??= {})['~/'] = 'x';
  },
  { labels: { a: '1', '~/': 'x' } },
);

test(
  'keys from the request',
  edits,
  (s, { namespaceObject }) => {
    for (const [key, value] of Object.entries(namespaceObject.metadata.labels ?? {}))
      if (!key.includes('.')) (s.labels ??= {})[key] ??= value;
  },
  { labels: { a: '1', 'b/c~d': '2', team: 'web' } },
);

test(
  'the last write to a key wins',
  edits,
  (s) => {
    s.labels = {};
    for (const [i, part] of s.parts.entries()) s.labels[part.name] = `${i}`;
    s.size = Object.keys(s.labels).length;
  },
  { labels: { a: '2', b: '1' }, size: 2 },
);

test(
  '`??=` replaces null, and `undefined` removes',
  edits,
  (s) => {
    s.note ??= 'filled';
    s.owner = undefined;
    delete s.backup?.team;
  },
  { note: 'filled', owner: undefined },
);

test(
  'a rest pattern drops a key',
  edits,
  (s) => {
    const { a, ...others } = s.labels ?? {};
    s.labels = others;
    s.name = a;
  },
  { labels: { 'b/c~d': '2' }, name: '1' },
);

test(
  'replacing an element, or else adding it',
  edits,
  (s) => {
    const tags = (s.tags ??= []);
    const at = tags.findIndex((tag) => tag === 'u');
    if (at >= 0) tags[at] = 'v';
    else tags.push('v');
  },
  { tags: ['t', 'v'] },
);

test(
  '`equal` sees the edits',
  edits,
  (s) => {
    (s.owner ??= {}).team = 'db';
    s.name = equal(s.owner, { team: 'db' }) ? 'same' : 'other';
  },
  { name: 'same' },
);

test(
  'each pass may fill in the same value',
  edits,
  (s) => {
    for (const part of s.parts) (s.labels ??= {})[part.name] ??= 'seen';
  },
  { labels: { a: '1', b: 'seen', 'b/c~d': '2' } },
);

test('passes that would fill in different values are refused', (t) => {
  const step = ({ object: { spec } }) => {
    for (const part of spec.parts) spec.name ??= part.name;
  };
  const [{ message }] = t.throws(() => bothWays({ resources: [Gadget], steps: { step } })).diagnostics;
  t.regex(message, /^one pass of this loop reads what another may have written/);
});

const OWNER = { labels: { tier: 'a' } };

test(
  'a clone of a constant can be edited at any depth',
  edits,
  (s) => {
    s.backup = structuredClone(OWNER);
    s.backup.labels.tier += 'b';
  },
  { backup: { labels: { tier: 'ab' } } },
);

test(
  'a shorter `length` cuts a list',
  edits,
  (s) => {
    if (s.tags && s.tags.length > 1) s.tags.length = 1;
  },
  { tags: ['t'] },
);

test('a step that throws fails, although its patch would be empty', (t) => {
  const step = ({ object }) => {
    if (object.spec.tags.length > 5) object.spec.parts[0].size = 1;
  };
  const { run } = bothWays({ resources: [Gadget], steps: { step } });
  t.is(run(gadget({ parts: [] })).inCel, 'fails');
  t.is(run(gadget({ parts: [], tags: [...'abcdef'] })).inCel, 'fails');
  t.not(run(gadget({ parts: [], tags: [] })).inCel, 'fails');
});

test('a Pod may repeat an env name', (t) => {
  const step = ({ object }) => {
    for (const { env = [] } of object.spec.containers) for (const each of env) each.value += '!';
  };
  const env = ['1', '2'].map((value) => ({ name: 'A', value }));
  const { inCel } = bothWays({ steps: { step } }).run(pod({ containers: [{ name: 'a', image: 'a', env }] }));
  t.deepEqual(
    inCel.spec.containers[0].env.map(({ value }) => value),
    ['1!', '2!'],
  );
});

test("a step sees the last one's edits, and the defaults that followed", (t) => {
  const steps = {
    add: ({ object }) => void object.spec.containers.push({ name: 'b', image: 'b:1' }),
    note: ({ object }) => void (object.metadata.labels = { pull: object.spec.containers.at(-1).imagePullPolicy }),
  };
  const { inCel, agree } = bothWays({ steps }).run(pod({ containers: [{ name: 'a', image: 'a' }] }));
  t.deepEqual([inCel.metadata.labels, agree], [{ pull: 'IfNotPresent' }, true]);
});

test('an object may have no name yet', (t) => {
  const step = ({ object: { metadata } }) => void (metadata.labels = { app: metadata.name ?? metadata.generateName });
  const given = pod({ containers: [] }, { name: undefined, generateName: 'web-' });
  t.deepEqual(bothWays({ steps: { step } }).run(given).inCel.metadata.labels, { app: 'web-' });
});

test('a field that validation requires can be filled', (t) => {
  const parts = ({ object }) => void (object.spec.parts ??= [{ name: 'a' }]);
  t.deepEqual(bothWays({ resources: [Gadget], steps: { parts } }).run(gadget({})).inCel.spec, {
    parts: [{ name: 'a' }],
  });

  const pathType = ({ object }) => {
    for (const rule of object.spec.rules ?? []) for (const path of rule.http?.paths ?? []) path.pathType ??= 'Prefix';
  };
  t.regex(bothWays({ resources: [Ingress], steps: { pathType } }).cel, /pathType == null.*'Prefix'/);
});

test('a step that can change nothing compiles to an empty patch', (t) => {
  const step = ({ object }) => void (object.spec.replicas ??= 3);
  const deployment = { ...pod({ template: { spec: { containers: [] } } }), apiVersion: 'apps/v1', kind: 'Deployment' };
  const outcome = bothWays({ resources: [Deployment], steps: { step } }).run(deployment);
  t.deepEqual([outcome.inCel.spec.replicas, patchOf(outcome)], [1, []]);
});
