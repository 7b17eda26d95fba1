/** Makes random CEL about `SAMPLE`. Most of it type-checks, and `dyn` values of the wrong type make much of it fail. */
import { parseJson } from '#base';

/** Maps that can be iterated have at most one key, because the server's order is random. */
export const SAMPLE = parseJson(`{
  "yes": true, "no": false, "nil": null, "zero": 0, "one": 1, "seven": 7, "minus": -3, "big": 9007199254740993,
  "max": 9223372036854775807, "half": 0.5, "whole": 2.0, "empty": "", "word": "gateway", "digits": "42", "key": "app",
  "long": "registry.example.com/team/image:1.2.3", "wide": "héllo 🐳 wörld, again", "none": [], "ints": [3, 1, 2],
  "words": ["a", "bb", "app"], "mixed": [1, "a", null, 2.5, true], "flags": [true, false], "bare": {},
  "labels": {"app": "web"}, "nested": {"app": {"app": [1, 2]}}, "items": [{"app": "a"}, {"n": 2}, {"app": 3}, {}]
}`);

export const forms = (text) => text.trim().split(/\s*(?:\n|;)\s*/);

const LEAVES = {
  bool: forms('true; false; true; has(object.spec.word); has(object.spec.nope)'),
  int: forms('0; 1; 2; -1; 7; 9223372036854775807; -9223372036854775808; 9007199254740993; 4611686018427387904'),
  uint: forms('0u; 1u; 2u; 18446744073709551615u; 9223372036854775808u'),
  double: forms('0.0; -0.0; 1.0; 2.0; 0.5; -2.5; 1e6; 1e21; 1e-7; 1e308; 9007199254740992.0; 9223372036854775808.0'),
  string: forms(`''; 'a'; 'app'; 'web'; '42'; '-1.5e3'; 'true'; 'é🐳'; 'a string of some twenty-eight'; '1Gi'; 'NaN'`),
  bytes: forms(String.raw`b''; b'a'; b'\xff'; b'more than ten bytes'`),
  list: forms(`[]; [1]; [1, 2, 3]; ['a', 'app']; [1.0, 0.5]; [true]; [[1], [2]]; [1u]; [dyn(1), dyn('a')]`),
  map: forms(`{}; {'app': 'a'}; {'app': 1}; {1: 'a'}; {true: 1}; {1u: 2}; {'app': {'app': 1}}`),
  optional: forms('optional.none(); object.spec.?word; object.spec.?nope; object.spec.?labels; object.spec.?nil'),
  time: forms(`duration('1h'); duration('-90s'); timestamp('2024-02-29T12:00:00Z'); timestamp(0)`),
  other: forms(`null; int; string; quantity('1Gi'); url('https://a.example/b'); type(null)`),
  dyn: [...Object.keys(SAMPLE), 'nope'].map((key) => `object.spec.${key}`),
};

/** `$type` is a hole, `$T` is one of a type drawn once for the form, and `x` and `y` are bound where they appear. */
const BRANCHES = {
  bool: forms(`
    $bool && $bool; $bool || $bool; $bool || $bool || $bool; $bool && $bool && $bool; !$bool; !!$dyn; $T == $T; $T != $T
    $dyn == $any; $any != $dyn; $int < $int; $double >= $int; $uint > $double; $string <= $string; $bytes < $bytes
    $dyn < $dyn; $dyn >= $any; $time < $time; $any in $list; $dyn in $list; $dyn in $map; $string in $dyn; $dyn in $dyn
    has($dyn.app); has($map.app); has($dyn.app.app); has($optional.app); has($dyn.?app.app); $optional.hasValue()
    $range.all(x, $bool); $range.exists(x, $bool); $range.exists_one(x, $bool)
    $range.all(x, y, $bool); $range.exists(x, y, $bool); $range.existsOne(x, y, $bool); bool($string); bool($dyn)
    $string.contains($string); $string.startsWith($string); $string.endsWith($string); $string.matches('^[a-z]+$')
    $string.matches($string); sets.contains($list, $list); isQuantity($string); $list.isSorted(); type($any) == type($any)`),
  int: forms(`
    $int + $int; $int - $int; $int * $int; $int / $int; $int % $int; -$int; size($string); $list.size(); size($map)
    size($dyn); $bytes.size(); int($double); int($string); int($uint); int($dyn); int($time); $string.indexOf($string)
    $list.indexOf($dyn); $dyn.lastIndexOf($dyn); $time.getHours()`),
  uint: forms(
    '$uint + $uint; $uint - $uint; $uint * $uint; $uint / $uint; $uint % $uint; uint($int); uint($double); uint($dyn)',
  ),
  double: forms(`
    $double + $double; $double - $double; $double * $double; $double / $double; -$double; double($int); double($uint)
    double($string); double($dyn)`),
  string: forms(`
    $string + $string; string($int); string($double); string($bytes); string($bool); string($uint); string($dyn)
    $string.lowerAscii(); $string.replace($string, $string); $string.substring($int); $list.join($string)
    '%s'.format([$dyn]); $string.format([]); $string.find('[a-z]+'); string($time)`),
  bytes: forms('$bytes + $bytes; bytes($string); bytes($dyn)'),
  list: forms(`
    $list + $list; [$T]; [$T, $T]; [?$optional]; [?$optional, ?$optional]; $range.map(x, $any); $range.filter(x, $bool)
    $range.map(x, $bool, $any); $range.transformList(x, y, $any); $range.transformList(x, y, $bool, $any)
    $string.split($string); [$optional, $optional].unwrapOpt(); optional.unwrap($dyn); $string.findAll('[a-z]')`),
  map: forms(`
    {$string: $any}; {$int: $any}; {$dyn: $any}; {?$string: $optional}; $map.transformMap(x, y, $any)
    $map.transformMap(x, y, $bool, $any); $map.transformMapEntry(x, y, $map); [1, 2].transformMapEntry(x, y, {'app': $any})`),
  optional: forms(`
    optional.of($any); optional.ofNonZeroValue($any); $dyn.?app; $dyn.?app.app; $map.?app; $dyn[?$dyn]; $list[?$int]
    $map[?$string]; $optional.app; $optional[$dyn]; $optional[?$int]; $optional.or($optional); $optional.optMap(x, $any)
    $optional.optFlatMap(x, $optional); $list.first(); $dyn.last()`),
  time: forms('$time + $time; $time - $time; duration($dyn); timestamp($int)'),
  other: forms('type($any); quantity($string); $optional.value()'),
  dyn: forms(`
    dyn($any); $dyn.app; $dyn[$dyn]; $dyn[$int]; $dyn[$any]; $list[$int]; $map[$dyn]; $map.app; $dyn + $dyn; $dyn - $dyn
    $dyn * $dyn; $dyn / $dyn; $dyn % $dyn; -$dyn; $optional.orValue($dyn); $dyn.orValue($any); $dyn.value(); $dyn.max()`),
};

const TYPES = Object.keys(LEAVES);

/** Gives a function that draws one of some items, always in the same way for a seed. */
export function picker(seed) {
  let state = seed >>> 0 || 1;
  return (items) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return items[Math.floor((state / 2 ** 32) * items.length)];
  };
}

/** Gives a function that makes one expression after another. */
export function randomExpressions(seed) {
  const pick = picker(seed);
  const percent = Array.from({ length: 100 }, (_, i) => i);
  const sometimes = (chance) => pick(percent) < chance;

  function make(wanted, depth, scope) {
    let type = wanted === 'any' ? pick(TYPES) : wanted === 'range' ? pick(['list', 'list', 'map', 'dyn']) : wanted;
    if (scope.length > 0 && sometimes(30)) return pick(scope);
    if (sometimes(15)) type = 'dyn';
    if (depth === 0 || sometimes(20)) return pick(LEAVES[type]);
    const form = sometimes(10) ? `$bool ? $${type} : $${type}` : pick(BRANCHES[type]);
    const shared = pick(TYPES);
    const filled = form.replace(/\$(\w+)/g, (_, hole, at) => {
      const bound = /\((x(?:, y)?),/.exec(form.slice(0, at))?.[1].split(', ') ?? [];
      return make(hole === 'T' ? shared : hole, depth - 1, [...scope, ...bound]);
    });
    return `(${filled})`;
  }
  return () => make(sometimes(40) ? 'bool' : 'any', pick([1, 2, 2, 3, 3, 4]), []);
}
