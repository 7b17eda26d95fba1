/** Generates functions that are written with `let`, loops and `push`, and compares their CEL with the JavaScript. */
import fc from 'fast-check';
import * as vapc from 'vapc';
import { narrowInputs } from './loose-programs.js';
import { bothWays } from './support.js';

/** The variables that a function may have: how each starts, what can be done to it, and how it can be read. */
const VARIABLES = {
  flag: {
    starts: ['let flag = false', 'let flag = true', 'let flag = s.on', 'var flag = false'],
    writes: [
      'flag = true',
      'flag = false',
      'flag ||= <bool>',
      'flag &&= <bool>',
      'flag = flag && <bool>',
      'flag = <bool>',
    ],
    bool: ['flag', '!flag'],
  },
  n: {
    starts: ['let n = 0', 'let n = 1', 'let n = s.count'],
    writes: ['n++', '++n', 'n--', 'n += <int>', 'n -= <int>', 'n = <int> + n', 'n = <int>', 'n += <int> / 2'],
    bool: ['n > 1', 'n === 2', 'n >= s.count', 'n++ > 0'],
  },
  most: {
    starts: ['let most = 0', 'let most = -Infinity', 'let most = Infinity', 'let most = s.count'],
    writes: [
      'most = Math.max(most, <int>)',
      'most = Math.min(<int>, most)',
      '{ const v = <int>; if (v > most) most = v; }',
    ],
    bool: ['most > 1', 'most === 1'],
  },
  text: {
    starts: ["let text = ''", 'let text = s.name'],
    writes: ['text += <text>', 'text = `${text}${<text>},`', 'text = <text>', "text += (text ? ',' : '') + <text>"],
    bool: ["text === 'a'", 'text.includes(<text>)', "text !== ''", 'text.length > 2'],
  },
  found: {
    starts: ['let found', 'let found = null'],
    writes: ['found = <text>', 'found ??= <text>', 'found = undefined', 'if (found == null) found = <text>'],
    bool: ["found === 'a'", 'found == null', 'found === <text>'],
  },
  list: {
    starts: ['let list = []', 'let list = [...s.tags]', "let list = ['a']", "let list = s.name.split('/')"],
    writes: [
      ...['list.push(<text>)', 'list.push(<text>, <text>)', 'list.push(...<texts>)', 'list = [...list, <text>]'],
      ...['list = list.concat(<texts>)', '{ const v = <text>; if (!list.includes(v)) list.push(v); }'],
      ...['list.pop()', 'list.shift()', 'list.unshift(<text>)', 'list.sort()', 'list.reverse()'],
      ...['list[0] = <text>', 'if (list.length > 1) list[1] = <text>', '[, ...list] = list'],
    ],
    bool: [
      'list.length === 0',
      'list.length > 1',
      'list.includes(<text>)',
      "list.join('') === 'ab'",
      "list[0] === 'a'",
    ],
  },
  pair: {
    starts: ["let first = 'a', second = s.name", 'let first, second'],
    writes: [
      ...['[first, second] = [second, first]', '[first, second] = [<text>, <text>]', "[first, second = 'b'] = <texts>"],
      ...["[, second] = <text>.split('/')", '({ name: first, alias: second = first } = s)'],
      ...['({ first, second = <text> } = { first: second })', '({ owner: { team: first }, tags: [second] } = s)'],
    ],
    bool: ["first === 'a'", 'second === <text>', 'first === second', 'second === undefined'],
  },
  slots: {
    starts: ['const slots = [0, 1]', 'const slots = [s.count, 1, ...s.sizes]'],
    writes: [
      ...['slots[0] = <int>', 'slots[1] += <int>', 'slots[0]++', 'slots[2] = <int>', 'slots.push(<int>)'],
      '[slots[0], slots[1]] = [slots[1], slots[0]]',
    ],
    bool: ['slots[0] > slots[1]', 'slots.includes(2)', 'slots.length > 2', 'slots.at(-1) === 1'],
  },
  errors: {
    starts: ['const errors = []'],
    writes: ['errors.push(<text>)', 'report(errors, <text>)'],
    bool: ['errors.length === 0', "errors.at(-1) === 'a'", "errors.join() === 'a,b'"],
  },
  seen: {
    starts: ['const seen = new Set()', 'const seen = new Set(s.extras)'],
    writes: [
      ...['seen.add(<text>)', '{ const v = <text>; if (!seen.has(v)) seen.add(v); }', 'seen.delete(<text>)'],
      ...['{ const v = <text>; if (seen.has(v)) return <bool>; seen.add(v); }'],
      ...['{ const v = <text>; if (seen.has(v)) { <write>; } else seen.add(v); }'],
    ],
    bool: ['seen.has(<text>)', 'seen.size > 1', "[...seen].some((v) => v === 'a')"],
  },
  map: {
    starts: ['const map = new Map()', 'const map = new Map(s.ports.map((p) => [p.name, p.number]))'],
    writes: [
      'map.set(<text>, <int>)',
      'map.delete(<text>)',
      '{ const v = <text>; map.set(v, (map.get(v) ?? 0) + <int>); }',
    ],
    bool: ['map.has(<text>)', 'map.get(<text>) === 1', 'map.size > 1', '[...map.values()].some((v) => v > 1)'],
  },
  table: {
    starts: [
      'const table = {}',
      'const table = { a: 1 }',
      'const table = Object.fromEntries(s.tags.map((t) => [t, t.length]))',
    ],
    writes: [
      'table[<text>] = <int>',
      'table.b = <int>',
      '{ const v = <text>; table[v] = (table[v] || 0) + 1; }',
      'delete table.a',
    ],
    bool: [
      '<text> in table',
      'table[<text>] === 1',
      'Object.values(table).every((v) => v < 2)',
      'Object.keys(table).length > 1',
    ],
  },
  stats: {
    starts: ['const stats = { n: 0, names: [] }'],
    writes: ['stats.n++', 'stats.n = <int>', 'stats.names.push(<text>)'],
    bool: ['stats.n > 1', 'stats.names.includes(<text>)', 'Object.values(stats)[0] === 1'],
  },
  total: {
    starts: ["let total = quantity('0')", "let total = quantity('500m')"],
    writes: [
      ...['total = total.add(quantity(<amount>))', 'total = total.sub(quantity(<amount>))', 'total = total.add(<int>)'],
      '{ const q = quantity(<amount>); if (q.isGreaterThan(total)) total = q; }',
    ],
    bool: ["total.isGreaterThan(quantity('1'))", "total.compareTo(quantity('1')) === 0"],
  },
};

/** `<x:type>` binds a variable for the rest of the form. */
const FORMS = {
  bool: [
    's.on',
    '!s.paused',
    '<int> > <int>',
    '<int> === <int>',
    '<text> === <text>',
    "<text>.startsWith('a')",
    '(<bool> && <bool>)',
    '(<bool> || <bool>)',
  ],
  int: ['1', '2', 's.count', '(s.limit ?? 0)'],
  text: ["'a'", "'b'", 's.name', "(s.alias ?? 'b')", 's.owner.team.concat()'],
  amount: ["'700m'", "'1Gi'", '`${<int>}00m`', '<text>'],
  texts: ['s.tags', '(s.extras ?? [])', "['a', 'b']", "s.tags.filter((t) => t !== 'b')", '[...s.tags, s.name]'],
  fold: [
    ...['s.sizes.reduce((a, <x:int>) => a && <bool>, true)', 's.tags.reduce((a, <x:text>) => a || <bool>, false)'],
    ...[
      's.sizes.reduce((a, b) => Math.max(a, b)) > 1',
      's.sizes.reduce((a, <x:int>) => (<bool> ? a + <int> : a), 0) > 1',
    ],
    ...[
      "s.tags.reduce((a, <x:text>) => a + <text>, '') === 'ab'",
      's.ports.reduce((a, <x:port>) => a.concat(<texts>), []).includes(<text>)',
    ],
    's.tags.reduce((a, <x:text>) => { if (<bool>) a.push(<text>); return a; }, []).length > 1',
    's.tags.reduce((a, <x:text>) => ({ ...a, [<text>]: <int> }), {})[<text>] === 1',
    "s.sizes.reduce((a, <x:int>) => a.add(quantity(<amount>)), quantity('0')).isLessThan(quantity('1'))",
    ...[
      "[...<texts>].sort()[0] === 'a'",
      "[...<texts>].reverse().join() === 'b,a'",
      's.sizes.toSorted((a, b) => b - a).at(-1) === 1',
    ],
    "s.ports.toSorted((a, b) => a.number - b.number).map((p) => p.name).join() === 'a,b'",
    's.tags.some((t, i) => s.tags.indexOf(t) !== i)',
    ...[
      's.tags.some((<x:text>) => { <statements> return <bool>; })',
      's.ports.filter((<x:port>) => { <write>; return <bool>; }).length > 1',
    ],
  ],
  statement: [
    ...[
      '<write>;',
      '<write>;',
      '<write>;',
      'if (<bool>) { <statements> }',
      'if (<bool>) { <write>; }',
      'if (<bool>) { <write>; } else { <statements> }',
    ],
    ...[
      'if (<bool>) return <bool>;',
      'if (<read>) return <bool>;',
      'if (<read>) { <write>; }',
      'if (<bool>) { <write>; <jump>; }',
      'if (<bool>) <jump>;',
    ],
    ...[
      'try { <statements> } catch { <statements> }',
      "switch (<text>) { case 'a': <write>; case 'b': <write>; break; default: <write>; }",
    ],
  ],
  loop: [
    ...[
      'for (const <x:text> of <^texts>) { <body> }',
      'for (const <x:port> of s.ports) { <body> }',
      'for (const <x:int> of s.sizes) { <body> }',
    ],
    ...[
      'for (const <x:text> of s.tags) { <body> }',
      's.ports.forEach((<x:port>) => { <callback> });',
      's.tags.forEach((<x:text>, <i:int>) => { <callback> });',
    ],
    'for (let i = 0; i < s.tags.length; i++) { const <x:text> = s.tags[i]; <body> }',
    'for (let i = 1; i < s.sizes.length; i += 2) { const <x:int> = s.sizes[i - 1]; <body> }',
    'for (let i = 0; i < s.tags.length; i++) for (let j = i + 1; j < s.tags.length; j++) if (s.tags[i] === s.tags[j]) { <body> }',
    'for (let i = s.tags.length - 1; i >= 0; i--) { const <x:text> = s.tags[i]; <body> }',
    '{ let i = 0; while (i < s.tags.length) { const <x:text> = s.tags[i]; <callback> i++; } }',
    'for (let i = 0; i < s.tags.length && (<read>); i++) { const <x:text> = s.tags[i]; <body> }',
    'for (let <i:int> = 0; <i> < 2; <i>++) { <body> }',
  ],
};

const MEMBERS = {
  port: {
    int: ['.number'],
    text: [".name?.concat('') ?? 'a'", '.name.concat()'],
    bool: ['.open'],
    texts: ['.hosts ?? []'],
  },
};

function programFrom(choices, among) {
  let [next, names] = [0, 0];
  const pick = (options) => options[choices[next++ % choices.length] % options.length];
  const variables = [...new Set([0, 1].slice(pick([0, 1])).map(() => pick(among)))];
  const variable = () => VARIABLES[pick(variables)];

  function fill(form, at) {
    const [bound, own] = [[...at.bound], {}];
    return form.replace(/<(?:(\w):)?(\^?)(\w+)>/g, (_, name, isOutside, type) => {
      if (own[type]) return own[type];
      if (!name) return make(type, { ...at, bound: isOutside ? at.bound : bound, depth: at.depth + 1 });
      bound.push([(own[name] = `x${names++}`), type]);
      return own[name];
    });
  }

  function make(type, at) {
    const several = (inner) => Array.from({ length: pick([1, 1, 2]) }, () => make('statement', inner)).join(' ');
    if (type === 'statements') return several(at);
    if (type === 'callback') return several({ ...at, jumps: [], loops: at.loops + 1 });
    if (type === 'body') return several({ ...at, jumps: [...at.jumps, 'break', 'continue'], loops: at.loops + 1 });
    if (type === 'jump') return at.jumps.length > 0 ? pick(at.jumps) : 'return false';
    if (type === 'write') return fill(pick(variable().writes), { ...at, depth: at.depth + 2 });
    if (type === 'read') return fill(pick(variable().bool), at);
    if (type === 'statement' && at.loops < 2 && pick([0, 1, 2, 3]) < (at.loops === 0 && at.depth < 2 ? 3 : 1)) {
      const form = pick(FORMS.loop);
      const label = form.startsWith('for') && `loop${names++}`;
      return label
        ? `${label}: ${fill(form, { ...at, jumps: [...at.jumps, `break ${label}`, `continue ${label}`] })}`
        : fill(form, at);
    }
    if (type === 'statement' && at.depth > 3) return fill('<write>;', at);
    const inScope = at.bound.flatMap(([name, its]) =>
      its === type ? [name] : (MEMBERS[its]?.[type] ?? []).map((member) => `(${name}${member})`),
    );
    if (inScope.length > 0 && pick([0, 1, 2]) > 0) return pick(inScope);
    return fill(pick(at.depth > 4 && type === 'bool' ? FORMS.bool.slice(0, 6) : FORMS[type]), at);
  }

  const top = { bound: [], jumps: [], loops: 0, depth: 0 };
  const starts = variables.map((name) => `${pick(VARIABLES[name].starts)};`).join(' ');
  const result = pick(['<read>', '<read>', '(<read>) === (<read>)', '(<fold>) === (<read>)']);
  return `{ ${starts} ${fill(`<statements> return ${result};`, top)} }`;
}

const CAPTURED = { quantity: vapc.quantity, report: (errors, text) => void errors.push(text) };

/** `variables` are the keys of `VARIABLES` to choose from. */
export function compareStateful({ seed, programs, inputs, variables = Object.keys(VARIABLES) }) {
  const found = { pairs: 0, refused: new Map(), differences: [] };
  const streams = fc.sample(fc.array(fc.nat(10_000), { minLength: 150, maxLength: 150 }), {
    seed,
    numRuns: programs,
    unbiased: true,
  });
  for (const [i, choices] of streams.entries()) {
    const source = programFrom(choices, variables);
    const failurePolicy = i % 2 === 0 ? 'Ignore' : 'Fail';
    const kubernetes = ['1.35', '1.30', '1.34'][i % 3];
    const fn = new Function(...Object.keys(CAPTURED), `return (s) => ${source};`)(...Object.values(CAPTURED));
    let sides;
    try {
      sides = bothWays(fn, kubernetes, failurePolicy);
    } catch (error) {
      const [{ id, message } = { id: 'crash', message: error.stack }] = error.diagnostics ?? [];
      if (id === 'crash' || id === 'invalid') found.differences.push({ source, kubernetes, message });
      else found.refused.set(message, (found.refused.get(message) ?? 0) + 1);
      continue;
    }
    for (const spec of narrowInputs(seed + i, inputs, ['a', 'a', 'b', 'b', '', '1', 'a/b', '300m'])) {
      const [inJavaScript, inCel] = [sides.inJavaScript(spec), sides.inCel(spec)];
      found.pairs++;
      if (inJavaScript === inCel || (failurePolicy === 'Fail' && inJavaScript === 'throws' && inCel === false))
        continue;
      found.differences.push({ source, kubernetes, cel: sides.cel, spec: JSON.stringify(spec), inJavaScript, inCel });
      break;
    }
  }
  return found;
}
