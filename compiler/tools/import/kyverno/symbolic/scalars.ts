/** Tests on texts and numbers. Each gives a constant where the policy and the schema decide it. */
import { Duration, Quantity, Semver, succeeds } from '#k8s/values';
import { Untranslatable } from '../../format.js';
import {
  binary,
  call,
  conditional,
  data,
  logical,
  method,
  oneLine,
  prefixed,
  suffixed,
  template,
  word,
  type TypeScriptCode,
} from '../../translate/code.js';
import { and, atom, not, or, type Formula } from './logic.js';
import { formulaCode, orElse } from './print.js';
import { comparison } from './references.js';
import {
  computed,
  constantOf,
  numberTerm,
  soleTermOf,
  textTerm,
  type BooleanTerm,
  type NumberTerm,
  type SymbolicValue,
  type TextTerm,
  type ValueTerm,
} from './values.js';

export type Relation = '==' | '!=' | '<' | '<=' | '>' | '>=';

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$/;
const MIRRORED: Readonly<Record<Relation, Relation>> = {
  '==': '==',
  '!=': '!=',
  '<': '>',
  '<=': '>=',
  '>': '<',
  '>=': '<=',
};

export const hasWildcard = (text: string): boolean => /[*?]/.test(text);
export const textCode = (text: TextTerm): TypeScriptCode => orElse(text, '');
export const numberCode = (number: NumberTerm): TypeScriptCode => orElse(number, 0);
export const computedText = (code: TypeScriptCode, form?: TextTerm['form']): TextTerm => ({
  family: 'string',
  ...computed(code),
  form,
});

/** Whether a text is sure to have none of `*`, `?` and the operators of patterns. */
export const isPlain = ({ form, choices, number }: TextTerm): boolean =>
  form !== undefined || number !== undefined || (choices?.every((choice) => /^[\w./]*$/.test(choice)) ?? false);

/** `relation`, given the tests for less, equal and greater. */
function related(relation: Relation, less: () => Formula, same: () => Formula, greater: () => Formula): Formula {
  const holds = { '==': same, '!=': same, '<': less, '>=': less, '>': greater, '<=': greater }[relation]();
  return ['!=', '>=', '<='].includes(relation) ? not(holds) : holds;
}

const bySign = (relation: Relation, sign: number): Formula =>
  related(
    relation,
    () => sign < 0,
    () => sign === 0,
    () => sign > 0,
  );

export function textEquals(text: TextTerm, other: TextTerm): Formula {
  if (text.constant !== undefined)
    return other.constant === undefined ? textEquals(other, text) : text.constant === other.constant;
  const { constant } = other;
  if (constant === undefined) return comparison(text.unnarrowed ?? text.code, other.unnarrowed ?? other.code);
  if (text.choices && !text.choices.includes(constant)) return false;
  if (text.number)
    return (
      String(Number(constant)) === constant &&
      DECIMAL.test(constant) &&
      compareNumbers(text.number, '==', numberTerm(Number(constant)))
    );
  const code = text.unnarrowed ?? text.code;
  const among = constant === '' && text.isLoose ? undefined : { text: textCode(text), constant };
  return comparison(code, data(constant), { implies: text.implies, subject: oneLine(code), among });
}

export function isNonEmpty(text: TextTerm): Formula {
  if (text.number || text.form === 'quantity') return true;
  if (text.constant !== undefined || !text.isLoose) return not(textEquals(text, textTerm('')));
  return atom(call(word('Boolean'), text.code), { implies: text.implies, negation: prefixed('!', text.code) });
}

export function textMethod(text: TextTerm, name: 'startsWith' | 'endsWith' | 'includes', part: TextTerm): Formula {
  if (part.constant === '') return true;
  if (text.constant !== undefined && part.constant !== undefined) return text.constant[name](part.constant);
  return atom(call(suffixed(text.code, text.isLoose ? '?.' : '.', name), textCode(part)), { implies: text.implies });
}

/** `literal` is the source of a JavaScript regular expression, with its slashes and flags. */
export function matchesRegex(text: TextTerm, literal: string, matchesEmpty: boolean): Formula {
  return atom(method(word(literal), 'test', textCode(text)), { implies: matchesEmpty ? [] : text.implies });
}

const wildcardSource = (pattern: string): string =>
  `^${pattern
    .replace(/[^\w *?:@=,-]/gu, (one) =>
      /[$()+./[\\\]^{|}]/.test(one) ? `\\${one}` : `\\u{${one.codePointAt(0)!.toString(16)}}`,
    )
    .replaceAll('?', '.')
    .replace(/\*+/g, '.*')}$`;

/** Whether a constant text fits a pattern in which `*` is any text and `?` one character. */
export function fitsWildcard(text: string, pattern: string): boolean {
  const [characters, places] = [[...text], [...pattern]];
  // `reached[i]` says whether the pattern so far can stand for the first `i` characters.
  let reached = [true, ...characters.map(() => false)];
  for (const place of places) {
    const [before, first] = [reached, reached.indexOf(true)];
    reached = before.map((_, i) =>
      place === '*'
        ? first >= 0 && i >= first
        : i > 0 && before[i - 1]! && (place === '?' || place === characters[i - 1]),
    );
  }
  return reached.at(-1)!;
}

export function matchesWildcard(text: TextTerm, patternTerm: TextTerm): Formula {
  const pattern = patternTerm.constant;
  if (pattern === undefined)
    return isPlain(patternTerm)
      ? textEquals(text, patternTerm)
      : atom(call(word('fits'), textCode(text), textCode(patternTerm)));
  if (text.constant !== undefined) return fitsWildcard(text.constant, pattern);
  if (!hasWildcard(pattern)) return textEquals(text, patternTerm);
  if (/^\*+$/.test(pattern)) return true;
  if (/^(\*+\?\**|\?\*+)$/.test(pattern)) return isNonEmpty(text);
  if (text.number && /[^\d*?.-]/.test(pattern)) return false;
  const [, before, middle, after] = /^(\**)([^*?]+)(\**)$/.exec(pattern) ?? [];
  if (middle)
    return textMethod(text, before && after ? 'includes' : before ? 'endsWith' : 'startsWith', textTerm(middle));
  return matchesRegex(text, `/${wildcardSource(pattern)}/su`, false);
}

/** A test of `kyverno/helpers.ts`, if neither text is known and both can be anything. Its cases would be long to spell out. */
export function helperOnTexts(name: string, a: TextTerm, b: TextTerm): Formula | undefined {
  const isOpen = (text: TextTerm): boolean =>
    text.constant === undefined && typeof QUANTITIES.accepts(text) !== 'boolean';
  return isOpen(a) && isOpen(b) ? atom(call(word(name), textCode(a), textCode(b))) : undefined;
}

export function compareNumbers(a: NumberTerm, relation: Relation, b: NumberTerm): Formula {
  if (a.constant !== undefined)
    return b.constant === undefined
      ? compareNumbers(b, MIRRORED[relation], a)
      : bySign(relation, a.constant - b.constant);
  const { constant } = b;
  if (a.isPositive !== undefined && constant !== undefined) {
    const [ifNone, ifOne, ifMany] = [0, 1, Infinity].map((count) => bySign(relation, count - constant));
    if (constant <= 1 && ifOne === ifMany) return or(and(ifNone!, not(a.isPositive)), and(ifOne!, a.isPositive));
  }
  const ordered = (operator: '<' | '>', opposite: '>=' | '<='): Formula =>
    atom(binary(numberCode(a), operator, numberCode(b)), {
      negation: binary(numberCode(a), opposite, numberCode(b)),
      implies: constant !== undefined && !bySign(operator, -constant) ? a.implies : [],
    });
  const code = a.unnarrowed ?? a.code;
  const traits = constant === undefined ? {} : { implies: a.implies, subject: oneLine(code) };
  return related(
    relation,
    () => ordered('<', '>='),
    () => comparison(code, b.unnarrowed ?? b.code, traits),
    () => ordered('>', '<='),
  );
}

/** A way to read a text as something that has an order. */
export interface TextReading {
  accepts(text: TextTerm): Formula;
  /** Throws unless both are accepted. */
  compare(a: TextTerm, relation: Relation, b: TextTerm): Formula;
}

function reading<T>(
  names: { test: string; parse: string; zero: string },
  parse: (text: string) => T,
  sign: (a: T, b: T) => number,
): TextReading {
  const parsed = (text: TextTerm): TypeScriptCode => call(word(names.parse), orElse(text, names.zero));
  return {
    accepts(text) {
      const choices = text.constant === undefined ? text.choices : [text.constant];
      if (choices?.every((choice) => !succeeds(() => parse(choice))) || text.form === 'word') return false;
      if (text.constant !== undefined || (names.parse === 'quantity' && (text.form === 'quantity' || text.number)))
        return true;
      return atom(call(word(names.test), textCode(text)), { implies: text.implies, isGuard: true });
    },
    compare(a, relation, b) {
      if (this.accepts(a) === false || this.accepts(b) === false) return false;
      if (a.constant !== undefined && b.constant !== undefined)
        return bySign(relation, sign(parse(a.constant), parse(b.constant)));
      const [less, greater] = ['isLessThan', 'isGreaterThan'].map((name) => atom(method(parsed(a), name, parsed(b))));
      const same =
        names.parse === 'duration'
          ? and(not(less!), not(greater!))
          : comparison(method(parsed(a), 'compareTo', parsed(b)), data(0));
      return related(
        relation,
        () => less!,
        () => same,
        () => greater!,
      );
    },
  };
}

export const QUANTITIES = reading(
  { test: 'isQuantity', parse: 'quantity', zero: '0' },
  (text) => Quantity.parse(text),
  (a, b) => a.compareTo(b),
);
export const DURATIONS = reading(
  { test: 'isDuration', parse: 'duration', zero: '0' },
  (text) => Duration.parse(text),
  (a, b) => Number(a.nanoseconds - b.nanoseconds),
);
export const VERSIONS = reading(
  { test: 'isSemver', parse: 'semver', zero: '0.0.0' },
  (text) => Semver.parse(text),
  (a, b) => a.compareTo(b),
);

/** The number that a text spells, and whether it spells one. */
export function numberIn(text: TextTerm): { readonly isNumber: Formula; readonly number: NumberTerm } {
  const { constant, number } = text;
  if (number) return { isNumber: true, number };
  if (constant !== undefined || text.form === 'word')
    return { isNumber: DECIMAL.test(constant ?? ''), number: numberTerm(Number(constant)) };
  const isNumber = atom(call(word('isNumeric'), textCode(text)), { implies: text.implies, isGuard: true });
  return { isNumber, number: { family: 'number', ...computed(call(word('parseFloat'), textCode(text))) } };
}

/** A scalar as Go prints it. */
export function printed(term: BooleanTerm | NumberTerm | TextTerm): TextTerm {
  if (term.family === 'string') return term;
  if (term.family === 'boolean' || term.constant !== undefined) return textTerm(String(term.constant));
  return { ...computedText(call(word('String'), numberCode(term))), number: term };
}

export const isScalar = (term: ValueTerm): term is BooleanTerm | NumberTerm | TextTerm =>
  term.family !== 'list' && term.family !== 'map';

/** A value as Kyverno writes it into a text: a string as it is, and all else as JSON. */
export function asText(value: SymbolicValue, ifNull = 'null'): TextTerm {
  const constant = constantOf(value);
  if (constant !== undefined)
    return textTerm(typeof constant === 'string' ? constant : constant === null ? ifNull : JSON.stringify(constant));
  const sole = soleTermOf(value);
  if (sole && isScalar(sole)) return printed(sole);
  const scalars = value.cases.flatMap(({ when, term }) => (isScalar(term) ? { when, text: printed(term) } : []));
  const isFreeForm = value.whole !== undefined && value.cases.length > 2;
  if (isFreeForm) return computedText(call(word('textOf'), value.whole.code));
  if (scalars.length < value.cases.length) throw new Untranslatable('it writes a list or a map into a text');
  const form = scalars.every(({ text }) => isPlain(text) || /^[\w.%-]*$/.test(text.constant ?? '*'))
    ? 'name'
    : undefined;
  if (value.whole && scalars.length === 1 && value.cases[0]!.term.family === 'string')
    return computedText(logical('??', [value.whole.code, data(ifNull)]), form);
  const last = value.isNull === false ? scalars.pop()!.text : textTerm(ifNull);
  const code = scalars.reduceRight(
    (rest, { when, text }) => conditional(formulaCode(when), textCode(text), rest),
    textCode(last),
  );
  const choices = [...scalars.map(({ text }) => text.constant), last.constant];
  return {
    ...computedText(code, form),
    choices: choices.every((choice) => choice !== undefined) ? choices : undefined,
  };
}

export function concatenated(given: readonly TextTerm[]): TextTerm {
  const parts = given.filter(({ constant }) => constant !== '');
  if (parts.every(({ constant }) => constant !== undefined))
    return textTerm(parts.map(({ constant }) => constant).join(''));
  if (parts.length === 1) return parts[0]!;
  const isName = parts.every((part) =>
    part.constant === undefined ? isPlain(part) : !/[*?|&!<>]/.test(part.constant),
  );
  return computedText(
    template(parts.map((part) => part.constant ?? (part.number ? numberCode(part.number) : textCode(part)))),
    isName ? 'name' : undefined,
  );
}
