/**
 * Functions that are easy to compile wrongly, each an expression or a block over a Widget's spec `s`.
 * Those in SAME have to compile and mean what they mean in JavaScript. Those in REFUSED have to be refused.
 */
import * as vapc from 'vapc';

class Limits {
  large = 9;
  get small() {
    return 3;
  }
}
class Caseless extends Set {
  has(name) {
    return super.has(name.toLowerCase());
  }
}
class Names extends Set {
  allows(name) {
    return this.has(name);
  }
}
class Longer extends Array {
  includes() {
    return true;
  }
}
class Owner {
  team = 'a';
  owns = (name) => this?.team === name;
  is(name) {
    return this.team === name;
  }
  tag(strings) {
    return this.team + strings[0];
  }
  static get least() {
    return 1;
  }
}
const isAt = (limit, value, position) => position < limit;
const QUEUE = ['a', 'b'];
let ticks = 0;

export const CAPTURES = {
  ...vapc,
  INHERITING: Object.assign(Object.create({ a: 3 }), { b: 9 }),
  HIDDEN: Object.defineProperty({ b: 1 }, 'a', { value: 2 }),
  GETTER: {
    get a() {
      return 2;
    },
    b: 1,
  },
  TICKING: {
    get a() {
      return ticks++;
    },
  },
  CLOCK: { toString: () => String(Date.now()), toJSON: () => Date.now() },
  LIMITS: new Limits(),
  CASELESS: new Caseless(['a']),
  NAMES: new Names(['a', 'b']),
  LONGER: Longer.from(['a']),
  OVERRIDDEN: Object.assign(['a'], { includes: () => true }),
  SPARSE: Object.assign([], { 0: 'a', 2: 'b' }),
  PROXY: new Proxy({}, { get: () => 1, has: () => true }),
  BEHIND_PROXY: Object.create(new Proxy({}, { get: () => 1 })),
  PROXIED_FUNCTION: new Proxy(() => false, { apply: () => true }),
  ITERATOR: ['a', 'b'].values(),
  ITERABLE: {
    *[Symbol.iterator]() {
      yield ticks++;
    },
  },
  WITH_NAN: new Set([NaN, 1]),
  BY_NUMBER: new Map([
    [NaN, 'a'],
    [1, 'b'],
  ]),
  GLOBALS: [/a/g],
  STICKY: /a/y,
  ODD_REGEX: Object.assign(/a/, { exec: () => null }),
  DATE: new Date(0),
  BOXED: new Number(1),
  BIG: 1n,
  SYMBOL: Symbol('a'),
  BYTES: new Uint8Array([1, 2]),
  SITE: new URL('https://example.com/a'),
  OWNER: new Owner(),
  Owner,
  IS_FIRST: isAt.bind(null, 1),
  STORE: { values: () => QUEUE, hasOwnProperty: () => true },
  ANYTHING: { [Symbol.hasInstance]: () => true },
};

const lines = (text) =>
  text.raw[0]
    .replaceAll('´', '`')
    .replaceAll('§', '$')
    .trim()
    .split(/\s*\n\s*/);

export const SAME = lines`
  (INHERITING[s.name] ?? 99) < 5
  s.name in INHERITING
  Object.hasOwn(INHERITING, s.name)
  ({ ...INHERITING })[s.name] === undefined
  HIDDEN[s.name] === 2
  Object.hasOwn(HIDDEN, s.name)
  (({ b, ...rest }) => s.name in rest)(HIDDEN)
  Object.keys(HIDDEN).includes(s.name)
  (s.on ? HIDDEN : s.labels).a === 2
  GETTER[s.name] === 2
  Object.values(GETTER).includes(s.count)
  (LIMITS[s.name] ?? 99) < 5
  s.name in LIMITS
  s.count < LIMITS.small
  NAMES.has(s.name)
  NAMES.allows(s.name)
  NAMES.size === s.count
  'has' in NAMES === s.on
  'map' in s.tags
  [...BYTES].includes(s.count)
  BYTES.length === s.count
  s.name === SITE.pathname.slice(1)
  s.name === ´§{SITE}´
  ´§{BIG}´ === s.name
  OWNER.is(s.name)
  (OWNER.is)(s.name)
  OWNER['is'](s.name)
  OWNER.is.call({ team: 'b' }, s.name)
  OWNER.is.apply(OWNER, [s.name])
  (() => s.on).apply(null, null)
  OWNER.tag´/b´ === s.name
  Owner.least === s.count
  OWNER instanceof Owner === s.on
  STORE.hasOwnProperty(s.name)
  ({ hasOwnProperty: () => s.on }).hasOwnProperty('a')
  ({ toString: () => s.name }).toString() === 'a'
  ({ __proto__: null, a: 1 })[s.name] === 1
  Object.prototype.hasOwnProperty.call(s.labels, s.name)
  Array.prototype.includes.call(s.tags, s.name)
  String.prototype.includes.call(s.name, 'a')
  ((x) => x).call?.(null, s.on)

  { var most = 1; return s.count > most; }
  { var unset; return unset === s.alias; }
  { var n = s.count; var n = n + 1; return n > 1; }
  { var n = s.count; var n; return n > 1; }
  { if (s.on) { var n = 1; return s.count > n; } else { var n = 2; return s.count > n; } }
  { var n = 9; if (s.on) { var n = 1; return s.count > n; } return s.count > n; }
  { for (var tag of s.tags) if (tag === 'a') return true; for (var tag of s.extras ?? []) if (tag === 'b') return true; return false; }
  { var most = 9; if (s.on) { var most = 1; } return s.count <= most; }
  { if (s.on) var most = 1; return most === 1; }
  { if (s.on) { var NAMES = 1; } return NAMES === undefined; }
  { const early = NAMES; var NAMES = 1; return early === undefined; }
  ((n) => { if (s.on) { var n = 1; } return n === 1; })(s.count)
  { var n = 1; const all = s.sizes.map((x) => x + n); var n = 2; return all.includes(2); }
  { var tag = 'a'; for (var tag of s.tags); return tag === 'a'; }
  { var seen; for (const tag of s.tags) { if (seen) return true; var seen = tag; } return false; }
  { let n = 0; void (n = 1); return n === s.count; }
  s.sizes.reduce((sum, n) => { if (sum > 1) throw 0; return sum + n; }, 0) > 1
  ((n) => { var n; return n > 1; })(s.count)
  { const n = 1; { const n = 2; if (s.count === n) return true; } return s.count === n; }
  { return later(); function later() { return s.on; } }
  { const f = () => most; const most = 1; return s.count > f(); }
  { switch (s.name) { case 'b': function f() { return s.on; } break; case 'a': return f(); } return false; }
  (function f(f) { return f; })(s.on)
  ((a, b = a + 1) => b > 1)(s.count, s.limit)
  ((a = s.owner.team) => a === 'a')(s.alias)
  ((a = 'a') => a === 'a')(s.note)
  ((...all) => all.length === 2 && all[1])(1, s.on)
  (({ ...rest }) => true)(s.owner)
  (({}) => true)(s.note)
  (([a = 'a', ...rest]) => a === 'a' && rest.length < 2)(s.tags)
  void s.owner.team === undefined
  (s.owner.team, s.on)

  s.tags.map(Number).some((n) => n > 0)
  s.tags.map(parseFloat).some((n) => n > 0)
  s.tags.filter(Boolean).length > 1
  s.sizes.map(String).includes(s.name)
  s.sizes.map(Math.abs).includes(1)
  s.tags.every(isQuantity)
  ['1', '1', '1'].map(parseInt).includes(s.count)
  [4, 9].map(Math.sqrt).includes(s.count)
  s.tags.every(IS_FIRST)
  s.tags.some(s.on ? (tag, i) => i > 0 : (tag) => tag === 'a')
  s.tags.some((...all) => all[1] > 0)
  s.tags.some((tag, i, all) => all.length > 1)
  Array.from(s.tags, (tag, i, none) => none).includes(undefined)
  Array.from(s.count).length === 0
  s.tags.every(undefined)
  s.tags.every(s.on ? Boolean : null)

  s.ports.find((p) => p.hosts.includes('a'))?.number > 0
  s.ports.findLast((p) => p.hosts.includes('a'))?.number > 0
  s.ports.findIndex((p) => p.hosts.includes('a')) === 0
  s.ports.findLastIndex((p) => p.hosts.includes('a')) > 0
  s.ports.find((p, i) => p.hosts.length > i)?.number > 0
  s.ports.some((p, i) => p.hosts.length > i)
  s.ports.every((p, i) => p.hosts.length > i)
  s.tags.find((tag) => quantity(tag).sign() > 0) === '1'
  s.tags.findLast((tag) => quantity(tag).sign() > 0) === '1'
  [s.name, s.alias].findLast((text) => text.length > 0) === 'a'
  [s.name, s.alias].some((text, i) => text.length > i)
  [s.alias, ...s.tags, s.note].findLast((text) => text.length > 0) === 'a'
  s.ports.flatMap((p) => p.hosts ?? []).findLast((host) => quantity(host).sign() > 0) === '1'
  { try { return s.ports.find((p) => p.hosts.some((h) => h === 'a'))?.number > 0; } catch { return false; } }
  { try { return (s.alias ?? '').split(',').find((x) => quantity(x).sign() > 0) !== '1Gi'; } catch { return false; } }
  (s.alias ?? '').split(',').some((x) => quantity(x).sign() > 0)
  { try { return quantity('lots').sign() > 0; } catch { return s.on; } }
  { try { return JSON.parse('{'); } catch { return s.on; } }
  s.on || decodeURIComponent('%') === ''
  ['1', 'lots'].some((x) => quantity(x).sign() === s.count)
  { for (const p of s.ports) if (p.hosts.length > 0) return p.number > 0; return false; }
  { for (const p of s.ports) { if (p.open) break; if (p.name.length > 0) return p.number > 0; } return true; }
  { for (const tag of s.tags) { if (tag === 'a') return s.on; if (tag === 'b') throw new Error('no'); } return false; }
  { switch (s.name) { case 'a': case s.owner.team: return true; default: return false; } }
  { switch (s.name) { default: return s.on; case 'a': return true; case s.owner.team: return false; } }
  s.ports.map((p) => p.name.length).length > 0

  s.tags.map(Number).includes(NaN)
  s.tags.map(Number).indexOf(NaN) === -1
  [NaN, 1].includes(Number(s.name))
  [Number(s.name)].includes(s.count / s.count)
  WITH_NAN.has(Number(s.name))
  BY_NUMBER.get(Number(s.name)) === 'a'
  new Set(s.tags.map(Number)).has(NaN)
  new Set(s.tags.map(Number)).size === s.tags.length
  new Set(s.tags.map(Number)).size > 1
  new Set([Number(s.name), NaN]).size === 1
  Number(s.name) === 0
  { switch (Number(s.name)) { case NaN: return true; case 0: return s.on; default: return false; } }
  isQuantity(s.count / s.count)
  s.sizes.reduce((sum, n) => sum + n / 2, 0) > 1
  s.sizes.reduce((sum, n) => sum + n, 0.5) > 1
  s.sizes.reduce((sum, n) => sum + (Number.isInteger(sum) ? n : 0), 0.5) > 1
  s.sizes.reduce((sum, n) => Math.ceil(sum) + n, 0) > 1
  s.sizes.reduce((sum, n) => sum + n / 2, 0) + 0.5 > 1
  s.ports.reduce((sum, p) => sum + (p.hosts ?? []).reduce((all, host) => all + host.length, 0), 0) > 1
  s.ports.reduce((sum, p) => sum + p.name.length, 0) > 1
  Math.max(...s.sizes, s.ratio) > 1
  [[s.name], [[s.name]]].flat(1.5).includes('a')
  s.on + s.count > 1
  s.limit + 1 > 1
  s.paused * 2 === 2
  null + s.count === 1
  s.tags + '' === 'a'
  [] + s.count === '1'
  '1' < s.count
  [1] < s.count

  s.name.padStart(3, undefined) === '  a'
  s.name.split('/', Infinity).length === 0
  s.name.split('/', -1).length === 2
  s.name.slice(-2, -0.5) === ''
  s.on || s.name.includes(/a/)
  s.on || s.name.replaceAll(/a/, '') === ''
  s.name.replace(s.on ? /a/ : 'b', '') === ''
  s.name.replace('', '-') === '-a'
  s.name.replace(/a*/, '-') === '-b'
  s.name.replace(/(a*)?b/, '-') === '-'
  s.name.replace(/^a*/g, '-') === '-b'
  s.name.match(/a*/)?.[0] === ''
  s.name.match(/(a)|(b)/)?.length === 3
  s.name.match(/^(a)/m)?.length === 2
  s.name.match(/[ab]/g)?.length === 2
  s.on || s.name.match('(') === null
  s.name.match(/^a/gm) !== null
  s.name.match(/a*\b/g) ? s.on : !s.on
  s.name.replace(/\\$|b/, '-') === '-'
  s.name.replace(/(a)(b)?/, (m, a, b, at) => (at === undefined ? '' : '-')) === ''
  /a/g.test(s.name)
  new RegExp('a', 'g').test(s.name)
  /^a{01}$/.test(s.name)
  /[\u0080-\uffff]/.test(s.name)
  /^[\u0000-\uffff]*$/.test(s.name)
  /[^\u0000-\uffff]/.test(s.name)
  /[\ud800-\udfff]/.test(s.name)
  /[-\ud800-\udbff\udc00-\udfff]/.test(s.name)
  /[^\x00-\x7f]/.test(s.name)
  /[\u0080-\uffff]/u.test(s.name)
  /[\u0080-\uffff]/i.test(s.name)
  /^[^/]+$/.test(s.name)
  /^(?:😀)+$/.test(s.name)
  /^😀+$/u.test(s.name)
  /\ud83d\ude00/.test(s.name)
  /^.$/u.test(s.name)

  [...s.tags.values()].includes('a')
  Array.from(BY_NUMBER.values()).includes(s.name)
  new Set(BY_NUMBER.values()).has(s.name)
  Object.fromEntries(BY_NUMBER.entries())[s.name] === 'b'
  { const all = s.tags.entries(); for (const [i, tag] of all) if (i > 0 && tag === 'a') return true; return false; }
  (([first]) => first === 'a')(s.tags.values())
  s.tags.some((tag) => [...NAMES.keys()].includes(tag))
  s.name.split('/').pop() === 'b'
`;

export const REFUSED = lines`
  CASELESS.has(s.name)
  LONGER.includes(s.name)
  OVERRIDDEN.includes(s.name)
  SPARSE.every((x) => x === s.name)
  [s.name, , 'a'].every((x) => x)
  PROXY[s.name] === 1
  s.name in PROXY
  BEHIND_PROXY[s.name] === 1
  PROXIED_FUNCTION(s.name)
  ({ inner: [PROXY] }).inner[0][s.name] === 1
  [...ITERATOR].includes(s.name)
  new Set(ITERATOR).has(s.name)
  Array.from(ITERABLE).includes(s.count)
  TICKING.a === s.count
  Object.values(TICKING).includes(s.count)
  String(CLOCK) === s.name
  [CLOCK].join() === s.name
  JSON.stringify({ a: CLOCK }) === s.name
  CLOCK == '1' || s.on
  s.labels[CLOCK] === 'a'
  ´§{DATE}´ === s.name
  BOXED + s.count === 2
  BIG + s.count === 2
  ´§{SYMBOL}´ === s.name
  BYTES[s.count] === 1
  Owner[s.name] === 1
  s.name in BY_NUMBER && 'size' in new Set(s.tags)
  OWNER.owns(s.name)
  (OWNER?.is)(s.name)
  OWNER instanceof ANYTHING
  STORE.values().pop() === s.name
  ({ __proto__: { a: 1 } })[s.name] === 1
  { for (const key in INHERITING) if (key === s.name) return true; return false; }
  Object.prototype.toString.call(s.name) === '[object String]'
  Array.prototype.includes.call(s.name, 'a/b')
  String.prototype.includes.call(s.tags, 'a')
  s.labels.toString() === 'a'

  { const n = 1; { const m = n; const n = 2; return m === s.count; } }
  { const n = 1; { ((x) => x)(n); const n = 2; return s.on; } }
  { const tag = ['a']; for (const tag of tag) return s.on; }
  { const n = 1; switch (s.name) { case 'a': const n = 2; break; default: return n === 1; } }
  ((a = NAMES, NAMES) => a.has(s.name))()
  { const f = () => false; return (() => { if (s.on) { function f() { return true; } } return f(); })(); }
  { const message = 'a'; try { return s.owner.team; } catch ({ message }) { return message === 'a'; } }
  (function () { return arguments.length > 0; })(s.on)
  (function () { return this === undefined; })()

  s.tags.map(parseInt).every((n) => n < 2)
  s.sizes.map(Math.max).includes(1)
  s.tags.map(String.fromCharCode).includes('a')
  s.tags.some(Object.is)
  Array.from(s.values).length === 0
  s.sizes.reduce((sum, n) => Math.ceil(sum) + n / 2, 0) > 1
  s.sizes.reduce((a, n) => a + s.sizes.reduce((b, m) => a + m, 0), 0) > 1
  s.tags.lastIndexOf('a', undefined) > 0
  [...new Set(s.ports)].length === 1
  [...new Set(s.tags.map(Number))].length === 1
  Math.max(new Set(s.sizes)) > 1
  ['10'] < '9' === s.on
  s.tags.values().length === undefined
  { const all = s.tags.values(); return [...all].length === [...all].length; }
  { const all = NAMES.values(); return s.tags.every((tag) => [...all].includes(tag)); }

  ((pattern) => pattern.test(s.name) && pattern.test(s.name))(/a/g)
  GLOBALS.some((pattern) => pattern.test(s.name))
  STICKY.test('a') === s.on
  ODD_REGEX.test(s.name)
  /\uD83D[\uDE00-\uDE4F]/.test(s.name)
  /[\ud800-\udbff]/.test(s.name)
  /^😀+$/.test(s.name)
  /[😀]/.test(s.name)
  s.name.split(/[😀]/).length > 1
  /\bk/iu.test(s.name)
  /\P{Lu}/iu.test(s.name)
  s.name.match(/a*\b/g)?.length === 2
  s.name.match(/^a/gm)?.length === 1
  s.name.match(/(?:|a)*/)?.[0] === ''
  s.name.replace(/a*\b$/g, '-') === '-'
  s.name.replace('a', (...all) => all.length) === '3'
  'index' in (s.name.match(/a/) ?? {})
`;

/** The function that an expression or a block over `s` stands for. */
export function functionFrom(source, captures = CAPTURES) {
  return new Function(...Object.keys(captures), `return (s) => ${source};`)(...Object.values(captures));
}
