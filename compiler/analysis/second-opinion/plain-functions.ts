/** Registers with cel-js the functions on strings, lists and optionals that Kubernetes has and cel-js lacks. */
import type * as CelJs from '@marcbachmann/cel-js';
import { Duration, formats, Regex, SECOND, Timestamp, type FormatName } from '#k8s/values';
import { registerCall, type CelJsHandler } from './register.js';
import { entriesOf } from './values.js';

type Functions = Readonly<Record<string, CelJsHandler>>;

/** A function of `a` and `b` that cel-js evaluates, so that `==`, `<` and `+` are its own here too. */
type InCel = <Result>(text: string) => (a: unknown, b?: unknown) => Result;

interface CelJsDuration {
  readonly seconds: bigint;
  readonly nanos: number;
}

export function registerPlainFunctions(environment: CelJs.Environment, { Optional }: typeof CelJs): void {
  const inCel: InCel = (text) => {
    let evaluate: CelJs.ParseResult | undefined;
    return (a, b) => (evaluate ??= environment.parse(text))({ a, b }) as never;
  };
  environment.registerType('NamedFormat', NamedFormat);
  environment.registerOperator('NamedFormat == NamedFormat', (a: NamedFormat, b: NamedFormat) => a.name === b.name);
  environment.registerOperator(
    'optional == optional',
    inCel('a.hasValue() && b.hasValue() ? dyn(a.value()) == dyn(b.value()) : a.hasValue() == b.hasValue()'),
  );
  for (const type of ['optional', 'google.protobuf.Duration', 'google.protobuf.Timestamp']) {
    environment.registerOperator(`${type} == null`, () => false);
  }
  const all = {
    ...STRINGS,
    ...TIMES,
    ...listFunctions(inCel),
    ...optionalFunctions(Optional),
    ...formatFunctions(Optional),
  };
  for (const [signature, handler] of Object.entries(all)) registerCall(environment, signature, handler);
}

function fail(message: string): never {
  throw new Error(message);
}

function replace(text: string, old: string, replacement: string, limit = -1n): string {
  let left = limit;
  const next = (found: string): string => (left-- === 0n ? ((left = 0n), found) : replacement);
  return old === '' ? [...text, ''].map((character) => next('') + character).join('') : text.replaceAll(old, next);
}

const findAll = (text: string, pattern: string, limit = -1n): string[] =>
  Regex.compile(pattern).findAll(text, Number(limit));

const STRINGS: Functions = {
  'string.charAt(int): string': (text: string, at: bigint) => [...text, ''][Number(at)] ?? fail('index out of range'),
  'string.replace(string, string): string': replace,
  'string.replace(string, string, int): string': replace,
  'matches(string, string): bool': (text: string, pattern: string) => Regex.compile(pattern).test(text),
  'string.find(string): string': (text: string, pattern: string) => Regex.compile(pattern).find(text),
  'string.findAll(string): list<string>': findAll,
  'string.findAll(string, int): list<string>': findAll,
};

const durationOf = ({ seconds, nanos }: CelJsDuration): Duration => new Duration(seconds * SECOND + BigInt(nanos));
const timestampOf = (date: Date): Timestamp => Timestamp.parse(date.toISOString());

const TIMES: Functions = {
  'string(google.protobuf.Duration): string': (span: CelJsDuration) => durationOf(span).toString(),
  'int(google.protobuf.Duration): int': (span: CelJsDuration) => durationOf(span).nanoseconds,
  'string(google.protobuf.Timestamp): string': (date: Date) => timestampOf(date).toString(),
  'int(google.protobuf.Timestamp): int': (date: Date) => BigInt(timestampOf(date).seconds()),
};

function listFunctions(inCel: InCel): Functions {
  const [equals, less, plus] = [inCel<boolean>('a == b'), inCel<boolean>('a < b'), inCel('a + b')];
  return {
    ...listExtensions(equals, less),
    'list.isSorted(): bool': (list: unknown[]) => list.every((item, i) => i === 0 || !less(item, list[i - 1])),
    'list.sum(): dyn': (list: unknown[]) => (list.length === 0 ? 0n : list.reduce((total, item) => plus(total, item))),
    'list.min(): dyn': (list: unknown[]) => list.reduce((best, item) => (less(item, best) ? item : best)),
    'list.max(): dyn': (list: unknown[]) => list.reduce((best, item) => (less(best, item) ? item : best)),
    'list.indexOf(dyn): int': (list: unknown[], sought: unknown) =>
      BigInt(list.findIndex((item) => equals(item, sought))),
    'list.lastIndexOf(dyn): int': (list: unknown[], sought: unknown) =>
      BigInt(list.findLastIndex((item) => equals(item, sought))),
    'sets.contains(list, list): bool': inCel('b.all(x, a.exists(y, x == y))'),
    'sets.intersects(list, list): bool': inCel('b.exists(x, a.exists(y, x == y))'),
    'sets.equivalent(list, list): bool': inCel('sets.contains(a, b) && sets.contains(b, a)'),
  };
}

type Comparison = (a: unknown, b: unknown) => boolean;

function listExtensions(equals: Comparison, less: Comparison): Functions {
  const flatten = (list: unknown[], depth = 1n): unknown[] =>
    depth < 0 ? fail('negative depth') : list.flat(Number(depth));
  return {
    'list.slice(int, int): list': (list: unknown[], start: bigint, end: bigint) =>
      start >= 0 && start <= end && end <= list.length ? list.slice(Number(start), Number(end)) : fail('out of range'),
    'list.flatten(): list': flatten,
    'list.flatten(int): list': flatten,
    'list.sort(): list': (list: unknown[]) => list.toSorted((a, b) => Number(less(b, a)) - Number(less(a, b))),
    'list.reverse(): list': (list: unknown[]) => list.toReversed(),
    'list.distinct(): list': (list: unknown[]) =>
      list.filter((item, i) => !list.slice(0, i).some((other) => equals(item, other))),
    'lists.range(int): list<int>': (size: bigint) => Array.from({ length: Number(size) }, (_, i) => BigInt(i)),
  };
}

function optionalFunctions(Optional: typeof CelJs.Optional): Functions {
  const isZero = (value: unknown): boolean =>
    !value ||
    (typeof value === 'object' && 'nanos' in value && Number(value) === 0) ||
    (Array.isArray(value) ? value : entriesOf(value))?.length === 0;
  const unwrap = (list: CelJs.Optional[]): unknown[] =>
    list.filter((each) => each.hasValue()).map((each) => each.value());
  return {
    'optional.ofNonZeroValue(dyn): optional<dyn>': (value: unknown) => Optional.of(isZero(value) ? undefined : value),
    'optional.unwrap(list): list': unwrap,
    'list.unwrapOpt(): list': unwrap,
    'list.first(): optional<dyn>': (list: unknown[]) => Optional.of(list[0]),
    'list.last(): optional<dyn>': (list: unknown[]) => Optional.of(list.at(-1)),
  };
}

class NamedFormat {
  constructor(readonly name: FormatName) {}
}

function formatFunctions(Optional: typeof CelJs.Optional): Functions {
  const byName = new Map(Object.keys(formats).map((name) => [name, new NamedFormat(name as FormatName)]));
  return {
    ...Object.fromEntries([...byName].map(([name, format]) => [`format.${name}(): NamedFormat`, () => format])),
    'format.named(string): optional<NamedFormat>': (name: string) => Optional.of(byName.get(name)),
    'NamedFormat.validate(string): optional<list<string>>': ({ name }: NamedFormat, text: string) => {
      const faults = formats[name](text);
      return Optional.of(faults.length === 0 ? undefined : faults);
    },
  };
}
