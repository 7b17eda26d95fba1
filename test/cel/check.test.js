import test from 'ava';
import {
  admissionEnvironment,
  BOOL,
  check,
  CompileError,
  describeType,
  INT,
  listOf,
  NULL,
  objectType,
  optionalOf,
  parse,
  STRING,
  variableType,
} from '#cel';
import { programOf, rowsOf } from './support/evaluate.js';

const refusalOf = (t, text, options) => t.throws(() => programOf(text, options), { instanceOf: CompileError }, text);

test('infers types', (t) => {
  const table = `
    o.one => dyn
    o.one + 1 => int
    o.one + o.one => dyn
    [] + [1] => list(int)
    {} => map(dyn, dyn)
    true ? o.one : 1 => dyn
    request.userInfo.?groups[0] => optional_type(string)
    request.userInfo.extra.map(k, size(k)) => list(int)
    ['a'].transformMap(i, v, v) => map(int, string)
    optional.of(1).optMap(n, string(n)) => optional_type(string)
    authorizer.requestResource => kubernetes.authorization.ResourceCheck
    .object => dyn`;
  for (const [text, type] of rowsOf(table)) t.is(describeType(programOf(text).type), type, text);
});

test("refuses in the server's words", (t) => {
  const table = `
    1 + 1.0 => found no matching overload for '_+_' applied to '(int, double)'
    'a'.size(1) => found no matching overload for 'size' applied to 'string.(int)'
    [1] == null => found no matching overload for '_==_' applied to '(list(int), null)'
    nope => undeclared reference to 'nope' (in container '')
    params.a => undeclared reference to 'params' (in container '')
    [1].sort() => undeclared reference to 'sort' (in container '')
    request.nope => undefined field 'nope'
    'a'.b => type 'string' does not support field selection
    1 || true => expected type 'bool' but found 'int'
    [1].all(x, x) => expected type 'bool' but found 'int'
    [1].filter(x, x) => found no matching overload for '_?_:_' applied to '(int, list(int), list(int))'
    1.all(x, true) => expression of type 'int' cannot be range of a comprehension (must be list, map, or dynamic)
    [1, 'a'] => expected type 'int' but found 'string'
    {'a': o.one, 'b': 1} => expected type 'dyn' but found 'int'
    [?1] => expected type 'optional_type(int)' but found 'int'
    'a'.matches('(') => invalid matches argument
    duration('1d') => invalid duration argument`;
  for (const [text, message] of rowsOf(table)) t.is(refusalOf(t, text).issues[0].message, message, text);
});

test('the arguments of format may mix types', (t) => {
  t.is(programOf(`'%s %d'.format(['a', 1])`).type, STRING);
});

test('a constant that fails is refused, even where it would never run', (t) => {
  t.is(refusalOf(t, 'true || uint(-1) == 0u').message, 'program instantiation failed: unsigned integer overflow');
  t.is(refusalOf(t, '[int].all(t, t == int)').message, 'program instantiation failed: reference to undefined type: t');
});

test('points at each fault, in order', (t) => {
  const { message, issues } = refusalOf(t, `true &&\n  ('é' + 1).b(c)`);
  const source = ` |   ('é' + 1).b(c)`;
  t.deepEqual(message.split('\n'), [
    "compilation failed: ERROR: <input>:2:8: found no matching overload for '_+_' applied to '(string, int)'",
    source,
    ' | ....．..^',
    "ERROR: <input>:2:14: undeclared reference to 'b' (in container '')",
    source,
    ' | ....．........^',
    "ERROR: <input>:2:15: undeclared reference to 'c' (in container '')",
    source,
    ' | ....．.........^',
  ]);
  t.like(issues[0], { start: 11, end: 18 });
});

test('the result must have exactly the wanted type', (t) => {
  t.is(refusalOf(t, 'o.yes', { resultTypes: [BOOL] }).message, 'must evaluate to bool but got dyn');
  const { message } = refusalOf(t, '1', { resultTypes: [STRING, NULL] });
  t.is(message, 'must evaluate to one of [string null_type] but got int');
});

test('a refusal names the first version that accepts', (t) => {
  const table = `
    isIP('::1') => 1.31
    type(1) == optional_type => 1.31
    format.uuid().validate('') => 1.32
    o.?labels[?'app'].optMap(v, v) => 1.32
    o.?one.optMap(v, v).optMap(v, v) => 1.32
    [1].all(i, v, i < v) => 1.33
    [1].first() => 1.33
    isSemver('1') => 1.34`;
  for (const [text, since] of rowsOf(table)) {
    const { issues, message } = refusalOf(t, text, { kubernetes: '1.30' });
    t.is(issues[0].since, since, text);
    t.is(message.split('\n').at(-1), `Kubernetes 1.30 does not accept this; ${since} is the first version that does`);
    t.notThrows(() => programOf(text, { kubernetes: since }));
  }
  t.is(refusalOf(t, 'nope()', { kubernetes: '1.30' }).issues[0].since, undefined);
});

test('variables keep scalar, list and map types, and lose the others', (t) => {
  const variables = new Map([
    ['counts', variableType(listOf(INT))],
    ['maybes', variableType(listOf(optionalOf(INT)))],
  ]);
  t.is(describeType(programOf('variables.counts[0]', { variables }).type), 'int');
  t.is(describeType(programOf('variables.maybes', { variables }).type), 'list(dyn)');
  t.is(refusalOf(t, 'variables.later', { variables }).issues[0].message, "undefined field 'later'");
});

test("checks against an object's declared fields, and tells each node's type and overloads", (t) => {
  const environment = admissionEnvironment({ kubernetes: '1.30', types: { object: objectType('Pod', { n: INT }) } });
  const expr = parse('object.n + 1');
  const { typeOf, callOf } = check(expr, environment);
  t.is(typeOf(expr.left), INT);
  t.like(callOf(expr), { name: '_+_', overloads: [{ id: 'add_int64' }] });
  t.throws(() => check(parse('object.m'), environment), { message: /undefined field 'm'/ });
});

test('a type that doubles at each step is refused before it is large', (t) => {
  const { message } = refusalOf(t, `[1]${'.map(x, {x: x})'.repeat(60)}`);
  t.is(message, 'a type of more than 2000 parts is too large for vapc');
});
