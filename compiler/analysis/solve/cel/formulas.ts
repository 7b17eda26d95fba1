/**
 * What has no encoding of its own is a formula: CEL text with holes for scalars. To Z3 it is an uninterpreted function,
 * which keeps "equivalent" and "proved" sound. Once the holes are filled, the evaluator gives its true value.
 */
import { NEWEST_KUBERNETES } from '#k8s/api';
import type { Quantity } from '#k8s/values';
import {
  admissionEnvironment,
  BOOL,
  CelError,
  compile,
  CompileError,
  double,
  DYN,
  int,
  INT,
  isDouble,
  isInt,
  isOptionalType,
  numberOf,
  type CelResult,
  type CelType,
  type CelValue as Concrete,
  type Program,
} from '#cel';
import { atMost, equal, less } from '../logic/arithmetic.js';
import { application, constant, FALSE, isConstant, TRUE, Unsupported } from '../logic/term.js';
import type { Constant, Operator, Sort, Term } from '../logic/term.js';
import { always, choose, ERROR, only, optional, scalar, type Form, type Formula, type SymbolicValue } from './value.js';

export type Parts = Formula['parts'];
export type Comparison = '==' | '<' | '<=';

const SORTS: Partial<Record<CelType['kind'], Sort>> = { bool: 'Bool', int: 'Int', double: 'Real', string: 'Text' };
const FALLBACKS: Record<Sort, Constant> = { Bool: false, Int: 0n, Real: 0, Text: '' };

/** Texts that the libraries' parsers accept, by a part of the function's name. */
const EXAMPLES: readonly (readonly [RegExp, readonly string[]])[] = [
  [/quantity\(/, ['1', '100m', '1Ti', '1Ki', '1024']],
  [/duration\(/, ['1h', '0s', '-1s']],
  [/timestamp\(/, ['2024-01-01T00:00:00Z']],
  [/\b(int|uint|double)\(/, ['1', '0', '-1']],
  [/\bdouble\(/, ['NaN', 'Inf']],
  [/\bbool\(/, ['true', 'false']],
  [
    /ip\(|IP\(|ip\.isCanonical/,
    ['10.0.0.1', '192.168.0.1', '172.16.0.1', '203.0.113.1', '127.0.0.1', '0.0.0.0', '::1'],
  ],
  [/cidr\(|CIDR\(/, ['10.0.0.0/24', '10.0.0.0/8', '192.168.0.0/16', '0.0.0.0/0', '203.0.113.1/32', 'fd00::/8']],
  [/url\(|URL\(/, ['https://example.com/a', 'http://example.com:8080/?a=b']],
  [/[sS]emver\(/, ['1.0.0', '0.0.1', '99.0.0']],
  [/trim\(/, [' ', ' a ']],
];

/** How a type whose values are ordered like integers is measured, and how a measure is written. */
const SCALES: Readonly<Record<string, { read(value: never): bigint; write(measure: bigint): string }>> = {
  'kubernetes.Quantity': {
    read: ({ amount }: { amount: Quantity }) => nanoUnitsOf(amount),
    write: (nanos) => (nanos % 10n ** 9n === 0n ? `${nanos / 10n ** 9n}` : `${nanos}n`),
  },
  'google.protobuf.Duration': { read: nanosecondsOf, write: (nanos) => `${nanos}ns` },
  'google.protobuf.Timestamp': {
    read: nanosecondsOf,
    write: (nanos) => new Date(Number(nanos / 10n ** 6n)).toJSON() ?? '',
  },
};

function nanosecondsOf({ value }: { value: { nanoseconds: bigint } }): bigint {
  return value.nanoseconds;
}

function nanoUnitsOf({ units, scale }: Quantity): bigint {
  if (scale > 1000) throw new Unsupported('a quantity is too large');
  return scale >= -9 ? units * 10n ** BigInt(scale + 9) : units / 10n ** BigInt(-scale - 9);
}

const programs = new Map<string, Program>();

function run(text: string, values: readonly Constant[]): CelResult {
  const names = values.map((_, i) => `x${i}`);
  if (!programs.has(text)) {
    const environment = admissionEnvironment({ kubernetes: NEWEST_KUBERNETES });
    try {
      programs.set(text, compile(text, { ...environment, variables: new Map(names.map((name) => [name, DYN])) }));
    } catch (error) {
      if (!(error instanceof CompileError)) throw error;
      throw new Unsupported(`the encoding does not cover \`${text}\``);
    }
  }
  const concrete = (value: Constant): Concrete =>
    typeof value === 'bigint' ? int(value) : typeof value === 'number' ? double(value) : value;
  return programs.get(text)!.evaluate(Object.fromEntries(values.map((value, i) => [names[i]!, concrete(value)]))).value;
}

interface Reading {
  readonly name: (text: string) => string;
  readonly read: (outcome: CelResult) => Constant;
  readonly write?: (result: Constant) => string;
}

export function termOf(parts: Parts, sort: Sort, { name, read, write }: Reading): Term {
  const holes: Term[] = [];
  const text = parts.map((part) => (typeof part === 'string' ? part : `x${holes.push(part) - 1}`)).join('');
  const operator: Operator = {
    name: name(text),
    build: (args) =>
      args.every(isConstant)
        ? constant(
            read(
              run(
                text,
                args.map(({ value }) => value!),
              ),
            ),
          )
        : application(operator, sort, args),
    suggest: (result) => [
      ...(write && result !== undefined ? [write(result)] : []),
      ...EXAMPLES.flatMap(([pattern, examples]) => (pattern.test(text) ? examples : [])),
    ],
  };
  return operator.build(holes);
}

export function succeeds(parts: Parts): Term {
  return termOf(parts, 'Bool', { name: (text) => `${text} succeeds`, read: (result) => !(result instanceof CelError) });
}

/** The value of a formula of a scalar type, where it is no error. */
export function scalarOf(parts: Parts, type: CelType): Term {
  const sort = SORTS[type.kind]!;
  const read = (result: CelResult): Constant => {
    if (isInt(result)) return BigInt(result);
    if (!isDouble(result)) return typeof result === 'object' ? FALLBACKS[sort] : result;
    return Number.isFinite(numberOf(result)) ? numberOf(result) : 0;
  };
  return termOf(parts, sort, { name: (text) => text, read, write: sort === 'Bool' ? undefined : String });
}

/** The integer that a quantity, duration or timestamp is ordered by. */
export function measureOf(form: Form): Term | undefined {
  const scale = form.kind === 'formula' ? SCALES[form.type.name] : undefined;
  if (form.kind !== 'formula' || scale === undefined) return undefined;
  return termOf(form.parts, 'Int', {
    name: (text) => text,
    read: (result) => (result instanceof CelError ? 0n : scale.read(result as never)),
    write: (measure) => scale.write(measure as bigint),
  });
}

/** The value of a formula that is known to be no error. `listOf` makes one of a list type. */
export function valueOf(
  parts: Parts,
  type: CelType,
  listOf?: (parts: Parts, element: CelType) => SymbolicValue,
): SymbolicValue {
  if (type.kind === 'double') return doubleOf(parts, type);
  if (SORTS[type.kind]) return scalar(scalarOf(parts, type));
  if (type.kind === 'list' && listOf) return listOf(parts, type.parameters[0]!);
  if (isOptionalType(type)) {
    const content = valueOf([...parts, '.value()'], type.parameters[0]!, listOf);
    return optional(only(scalarOf([...parts, '.hasValue()'], BOOL), content));
  }
  if (['dyn', 'parameter', 'list', 'map', 'type'].includes(type.kind)) {
    throw new Unsupported(
      `the encoding does not cover \`${parts.map((p) => (typeof p === 'string' ? p : 'x')).join('')}\``,
    );
  }
  return always({ kind: 'formula', type, parts });
}

/** A computed double may be one of the three that are no real number. Each of them stays a formula. */
function doubleOf(parts: Parts, type: CelType): SymbolicValue {
  return [NaN, Infinity, -Infinity].reduce(
    (otherwise, special) => {
      const read = (result: CelResult): boolean => isDouble(result) && Object.is(numberOf(result), special);
      const isSpecial = termOf(parts, 'Bool', { name: (text) => `${text} is ${special}`, read });
      return choose(isSpecial, always({ kind: 'formula', type, parts: [`double('${special}')`] }), otherwise);
    },
    scalar(scalarOf(parts, type)),
  );
}

export function sizeOfFormula(parts: Parts): Term {
  return scalarOf([...parts, '.size()'], INT);
}

/** Undefined for a form that cannot be written with holes alone. */
export function partsOf(form: Form): Parts | undefined {
  if (form.kind === 'null') return ['null'];
  return form.kind === 'formula' ? form.parts : 'term' in form ? [form.term] : undefined;
}

/** A comparison in which at least one side is a formula. */
export function compareOpaque(operator: Comparison, a: Form, b: Form): SymbolicValue {
  const [x, y] = [measureOf(a), measureOf(b)];
  if (x && y && a.kind === 'formula' && b.kind === 'formula' && a.type.name === b.type.name) {
    // The server cannot test a quantity for equality with one that was computed.
    const isComputed = b.parts.some((part) => typeof part === 'string' && /\.(add|sub)\(/.test(part));
    if (!isComputed) return scalar({ '==': equal, '<': less, '<=': atMost }[operator](x, y));
  }
  const [left, right] = [partsOf(a), partsOf(b)];
  if (left === undefined) return operator === '==' ? scalar(FALSE) : ERROR;
  const parts = ['(dyn(', ...left, `) ${operator} dyn(`, ...(right ?? ['[]']), '))'];
  const isTotal = operator === '==' && (a.kind !== 'formula' || !['opaque', 'object'].includes(a.type.kind));
  return only(isTotal ? TRUE : succeeds(parts), scalar(scalarOf(parts, BOOL)));
}
