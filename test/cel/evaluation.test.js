import test from 'ava';
import { evaluate, rowsOf } from './support/evaluate.js';

const TABLES = {
  'integers are exact in 64 bits': `
    o.big + 1 => 9007199254740994
    9007199254740991 + 2 => 9007199254740993
    4611686018427387904 * -2 => -9223372036854775808
    o.max + 1 => error: integer overflow
    -9223372036854775808 / o.minus => 3074457345618258602
    -9223372036854775808 / -o.one => error: integer overflow
    -9223372036854775808 % -o.one => error: integer overflow
    -7 / 2 => -3
    -7 % 2 => -1
    0 * -1 => 0
    1 / o.zero => error: division by zero
    1 % o.zero => error: modulus by zero
    18446744073709551614u + 1u => 18446744073709551615u
    0u - 1u => error: unsigned integer overflow`,
  'doubles stay apart from ints': `
    o.half + o.half => 1.0
    type(o.whole) => double
    o.whole + o.one => error: no such overload
    o.whole == o.one + o.one => true
    1.0 / 0.0 => double('Infinity')
    0.0 / 0.0 == 0.0 / 0.0 => false
    0.0 / 0.0 < 1.0 => error: NaN values cannot be ordered
    o.half < 1 && 1u > o.minus => true
    o.big == dyn(9007199254740992.0) => true
    o.big in [9007199254740992.0] => false`,
  'strings go by code point': String.raw`
    size('a🐳') => 2
    '\uffff' < '🐳' => true
    o.wide.contains('🐳') && o.wide.startsWith('hé') && o.wide.endsWith('again') => true
    o.one.contains('a') => error: no such overload
    size(bytes('é')) => 2
    b'a' + b'\xff' => b'a\xff'
    string(b'\xff' + bytes(o.empty)) => error: invalid UTF-8 in bytes, cannot convert to string`,
  'conversions read and write as Go does': `
    int(-1.9) => -1
    int(o.digits) => 42
    int(o.word) => error: type conversion error from 'string' to 'int'
    int(1e19 * o.half * 2.0) => error: integer overflow
    uint(o.minus) => error: unsigned integer overflow
    [string(100000.0), string(1e6), string(0.00001), string(-0.0)] => ['100000', '1e+06', '1e-05', '-0']
    [double('.5'), double('1_0'), double('0x1p-2'), double('-inf')] => [0.5, 10.0, 0.25, double('-Infinity')]
    [bool('T'), bool('0')] => [true, false]
    string(o.nil) => error: no such overload: string(null_type)
    [type(o.nil), type(o.ints), type(o.bare)] => [null_type, list, map]`,
  'lists and maps': `
    o.ints + [4] => [3, 1, 2, 4]
    o.ints[dyn(1.0)] => 1
    o.ints[3] => error: index out of bounds: 3
    o.ints[dyn(0.5)] => error: unsupported index value 0.5 in list
    o.labels[o.key] => 'web'
    o.labels.nope => error: no such key: nope
    o.word.length => error: no such key: length
    {1: 'a'}[dyn(1u)] => 'a'
    {'a': 1, 'a': 2} => {'a': 2}
    o.labels == {'app': 'web'} && o.ints != [1, 2, 3] => true
    [dyn(1), dyn('a')] == [dyn(1.0), dyn('a')] => true
    'app' in o.labels && !('web' in o.labels) && null in o.mixed => true
    1 in o.one => error: no such overload
    o.labels + o.labels => error: no such overload: _+_`,
  'keys that JavaScript inherits are plain data': `
    has(o.constructor) || has(o.__proto__) || 'toString' in o.labels => false
    o.labels.constructor => error: no such key: constructor
    {'__proto__': {'a': 1}}.__proto__.a => 1
    {'constructor': 1, 'a': 2}.a => 2
    has({'__proto__': {'a': 1}}.a) => false`,
  'has tests the last field alone': `
    has(o.nil) => true
    has(o.nope.app) => error: no such key: nope
    has(o.?nope.app) => false
    has(o.word.app) || has(oldObject.spec) => false
    has(o.ints.app) => error: unsupported index type 'string' in list`,
  'a deciding operand absorbs errors': `
    o.nope || true => true
    o.nope && false => false
    o.nope && o.other => error: no such key: nope
    o.word || false => error: no such overload
    o.nope ? true : true => error: no such key: nope
    [0, 1].all(x, 1 / x == 0) => false
    [0, 1].exists(x, 1 / x == 1) => true
    [0, 1].exists_one(x, 1 / x == 1) => error: division by zero
    [0, 1].map(x, x == 0 ? 1 / x : o.nope) => error: division by zero
    [0, 1].filter(x, x == 0 ? 1 / x == 1 : o.nope) => error: no such key: nope
    dyn(b'a') in ['a'] || true => error: internal error: runtime error: hash of unhashable type types.Bytes`,
  macros: `
    o.ints.filter(n, n > 1).map(n, n * 2) => [6, 4]
    o.ints.map(n, n > 1, -n) => [-3, -2]
    o.labels.map(k, k) => ['app']
    o.ints.exists_one(n, n == 1) && o.none.all(n, false) => true
    [[1]].all(x, x.all(x, x == 1)) => true
    o.one.all(x, true) => error: got 'types.Int', expected iterable type
    o.ints.exists(i, n, i == n) && o.labels.all(k, v, k != v) && o.ints.existsOne(i, n, i == 0) => true
    o.ints.transformList(i, n, i > 0, i + n) => [2, 4]
    o.labels.transformMap(k, v, v + k) => {'app': 'webapp'}
    o.words.transformMapEntry(i, w, {w: i}) => {'a': 0, 'bb': 1, 'app': 2}
    o.ints.transformMapEntry(i, n, {'k': n}) => error: insert failed: key k already exists`,
  optionals: `
    o.?labels.app => optional.of('web')
    o.?nope.app.deeper => optional.none()
    o.?nil.orValue(1) => null
    o.ints[?7].or(o.ints[?0]) => optional.of(3)
    o.?word.orValue(o.nope) => 'gateway'
    o.?nope.value() => error: optional.none() dereference
    [?o.?one, ?o.?nope] => [1]
    {?'a': o.?nope, ?'b': o.?one} => {'b': 1}
    o.?one.optMap(n, n + 1).optFlatMap(n, o.ints[?n]) => optional.of(2)
    [optional.ofNonZeroValue(o.empty), optional.ofNonZeroValue(o.one)].unwrapOpt() => [1]
    [o.ints.first(), o.none.last()] => [optional.of(3), optional.none()]`,
  'some values do not survive inside an optional': `
    optional.of('1Gi').optMap(v, quantity(v)).hasValue() => true
    optional.of('1Gi').optMap(v, quantity(v)).value() => error: unsupported conversion to ref.Val: (*resource.Quantity)1Gi
    o.?one.optMap(v, o.?nope) => optional.of(null)`,
};

for (const [title, table] of Object.entries(TABLES)) {
  test(title, (t) => {
    for (const [text, expected] of rowsOf(table)) t.is(evaluate(text).shown, expected, text);
  });
}
