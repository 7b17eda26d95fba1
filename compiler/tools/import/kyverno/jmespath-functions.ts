/** JMESPath's functions, and those that Kyverno adds. */
import { isDeepStrictEqual } from 'node:util';
import { compileLinear, succeeds } from '#k8s/values';
import type { Shape } from '#k8s/schema';
import { Untranslatable } from '../format.js';
import { binary, call, data, method, suffixed, word, type TypeScriptCode } from '../translate/code.js';
import { regexLiteral } from '../translate/regex.js';
import { arrayCode, derivedList, every, hasItems, lengthOf, some, sumOf } from './symbolic/lists.js';
import { and, atom, not, or, type Formula } from './symbolic/logic.js';
import { orElse } from './symbolic/print.js';
import { computedValue, TEXT_SHAPE } from './symbolic/references.js';
import {
  asText,
  compareNumbers,
  computedText,
  concatenated,
  isNonEmpty,
  isPlain,
  isScalar,
  matchesRegex,
  matchesWildcard,
  numberCode,
  numberIn,
  printed,
  textCode,
  textEquals,
  textMethod,
} from './symbolic/scalars.js';
import {
  booleanValue,
  computed,
  constantValue,
  either,
  fixedList,
  fixedMap,
  holdsOf,
  mapCases,
  memberOf,
  NULL_VALUE,
  numberTerm,
  soleTermOf,
  textTerm,
  usedAs,
  valueOf,
  type ListTerm,
  type MapTerm,
  type NumberTerm,
  type SymbolicValue,
  type TextTerm,
  type ValueTerm,
} from './symbolic/values.js';

interface CallResult {
  readonly value: SymbolicValue;
  readonly fails: Formula;
}

/** Gets one case of each argument, and gives nothing where Kyverno refuses their types. */
type Implementation = (...args: (ValueTerm | null)[]) => SymbolicValue | CallResult | undefined;

export const TEXTS_SHAPE: Shape = { kind: 'list', items: TEXT_SHAPE };

export function isTruthy(value: SymbolicValue): Formula {
  return holdsOf(value, (term) => {
    if (term?.family === 'string') return isNonEmpty(term);
    if (term?.family === 'list') return hasItems(term);
    if (term?.family === 'map') return hasItems(term.keys());
    return term !== null && term.constant !== false;
  });
}

export function areEqual(a: SymbolicValue, b: SymbolicValue): Formula {
  if (a.whole && b.whole && a.cases.length > 2 && b.cases.length > 2)
    return or(and(a.isNull, b.isNull), atom(call(word('equal'), a.whole.code, b.whole.code)));
  return holdsOf(a, (left) => holdsOf(b, (right) => areTermsEqual(left, right)));
}

export function areTermsEqual(a: ValueTerm | null, b: ValueTerm | null): Formula {
  if (a === null || b === null || a.family !== b.family) return a === b;
  if (a.constant !== undefined && b.constant !== undefined) return isDeepStrictEqual(a.constant, b.constant);
  if (a.family === 'string') return textEquals(a, b as TextTerm);
  if (a.family === 'number') return compareNumbers(a, '==', b as NumberTerm);
  const [left, right] = (a.constant === undefined ? [a, b] : [b, a]) as [ListTerm | MapTerm, ListTerm | MapTerm];
  if (right.constant !== undefined && Object.keys(right.constant as object).length === 0)
    return not(hasItems(left.family === 'list' ? left : left.keys()));
  if (left.family === 'list' && right.family === 'list' && right.items?.length === 1)
    return and(
      compareNumbers(lengthOf(left), '==', numberTerm(1)),
      some(left, (item) => areEqual(item, right.items![0]!)),
    );
  const [first, second] = [left, right].map((term): TypeScriptCode => {
    if (term.constant !== undefined && !JSON.stringify(term.constant).includes('null')) return data(term.constant);
    if (!term.source || ('isUnordered' in term.source && term.source.isUnordered))
      throw new Untranslatable('it compares a computed list or map with another');
    return term.source.code;
  });
  return atom(call(word('equal'), first!, second!));
}

const isText = (term: ValueTerm | null | undefined): term is TextTerm => term?.family === 'string';
const asValue = (term: ValueTerm | null): SymbolicValue => (term ? valueOf(term) : NULL_VALUE);

const onTexts =
  (implementation: (...texts: TextTerm[]) => SymbolicValue | CallResult): Implementation =>
  (...args) =>
    args.every(isText) ? implementation(...args) : undefined;

function constantIn({ constant }: TextTerm, what: string): string {
  if (constant === undefined) throw new Untranslatable(`${what} depends on the request`);
  return constant;
}

function inCase(text: TextTerm, name: 'toLowerCase' | 'toUpperCase'): TextTerm {
  if (text.constant !== undefined) return textTerm(text.constant[name]());
  return computedText(method(textCode(text), name), isPlain(text) ? 'name' : undefined);
}

function arithmetic(operator: '+' | '-' | '*' | '/'): Implementation {
  return (a, b) => {
    if (isText(a) || isText(b)) throw new Untranslatable('it calculates with quantities or durations');
    if (a?.family !== 'number' || b?.family !== 'number') return undefined;
    const value = valueOf({ family: 'number', ...computed(binary(numberCode(a), operator, numberCode(b))) });
    return { value, fails: operator === '/' && compareNumbers(b, '==', numberTerm(0)) };
  };
}

const allAre = (list: ListTerm, family: ValueTerm['family']): Formula =>
  every(list, (item) => holdsOf(item, (term) => term?.family === family));

function regexMatch(pattern: TextTerm, text: TextTerm): Formula {
  const source = constantIn(pattern, 'its regular expression');
  const literal = succeeds(() => compileLinear(source)) ? regexLiteral(source) : undefined;
  if (!literal) throw new Untranslatable(`the regular expression ${source} has no equal in JavaScript`);
  const matches = (constant: string): boolean => compileLinear(source).test(constant);
  return text.constant === undefined ? matchesRegex(text, literal, matches('')) : matches(text.constant);
}

function joined(separator: TextTerm, list: ListTerm): CallResult {
  const fails = not(allAre(list, 'string'));
  if (list.items)
    return {
      value: valueOf(concatenated(list.items.flatMap((item, i) => [...(i > 0 ? [separator] : []), asText(item)]))),
      fails,
    };
  const items =
    list.source && !list.source.isUnordered
      ? orElse(list.source, [])
      : arrayCode(list, (item) => textCode(asText(item)));
  return { value: valueOf(computedText(method(items, 'join', textCode(separator)))), fails };
}

/** Go reads `$1x` as the group named `1x`, and after a match it passes over an empty one, which JavaScript does not. */
function regexReplaced(pattern: TextTerm, text: TextTerm, to: TextTerm, expands: boolean): SymbolicValue {
  const [source, given] = [constantIn(pattern, 'its regular expression'), constantIn(to, 'its replacement')];
  const isAnchored =
    source.startsWith('^') &&
    !source
      .replace(/\\.|\[[^\]]*\]/g, '')
      .replace(/\((?:[^()]|\([^()]*\))*\)/g, '')
      .includes('|');
  const literal = succeeds(() => compileLinear(source)) ? regexLiteral(source, isAnchored ? '' : 'g') : undefined;
  if (
    !literal ||
    (!isAnchored && compileLinear(source).test('')) ||
    (expands && /\$(?!\{[1-9]\}(?!\d)|[1-9](?!\w))/.test(given))
  )
    throw new Untranslatable(`replacing ${source} with ${given} has no equal in JavaScript`);
  const replacement = expands ? given.replace(/\$\{(\d)\}/g, '$$$1') : given.replaceAll('$', '$$$$');
  return valueOf(computedText(method(textCode(text), 'replace', word(literal), data(replacement))));
}

/** Each with the number of its arguments. */
const FUNCTIONS: Readonly<Record<string, readonly [number, Implementation]>> = {
  length: [
    1,
    (term) => {
      if (isText(term))
        return valueOf(
          term.constant === undefined
            ? { family: 'number', ...computed(suffixed(textCode(term), '.length')) }
            : numberTerm([...term.constant].length),
        );
      return term && !isScalar(term) ? valueOf(lengthOf(term.family === 'list' ? term : term.keys())) : undefined;
    },
  ],
  contains: [
    2,
    (whole, part) => {
      if (isText(whole)) return booleanValue(isText(part) && textMethod(whole, 'includes', part));
      if (whole?.family !== 'list') return undefined;
      if (whole.includes && typeof part?.constant === 'string') return booleanValue(whole.includes(part.constant));
      return booleanValue(
        (!part || isScalar(part)) && some(whole, (item) => holdsOf(item, (term) => areTermsEqual(term, part ?? null))),
      );
    },
  ],
  keys: [1, (term) => (term?.family === 'map' ? valueOf(term.keys()) : undefined)],
  values: [1, (term) => (term?.family === 'map' ? valueOf(term.values()) : undefined)],
  items: [
    3,
    (map, keyName, valueName) => {
      if (map?.family === 'list') throw new Untranslatable('it calls `items` on a list');
      if (map?.family !== 'map' || !isText(keyName) || !isText(valueName)) return undefined;
      const entry = (key: SymbolicValue): SymbolicValue => {
        const name = soleTermOf(key) as TextTerm;
        const member = { ...memberOf(valueOf(map), name.constant ?? name), isAbsent: false };
        return valueOf(
          fixedMap(
            new Map([
              [constantIn(keyName, 'a name in `items`'), key],
              [constantIn(valueName, 'a name in `items`'), member],
            ]),
          ),
        );
      };
      return valueOf(derivedList(map.keys(), entry));
    },
  ],
  label_match: [
    2,
    (wanted, labels) => {
      if (wanted?.family !== 'map' || labels?.family !== 'map') return undefined;
      return booleanValue(
        every(wanted.keys(), (key) => {
          const name = soleTermOf(key) as TextTerm;
          const [a, b] = [wanted, labels].map((map) => memberOf(valueOf(map), name.constant ?? name));
          return and(not(b!.isAbsent ?? false), areEqual(a!, b!));
        }),
      );
    },
  ],
  to_array: [1, (term) => valueOf(term?.family === 'list' ? term : fixedList([asValue(term ?? null)]))],
  to_number: [
    1,
    (term) => {
      if (!isText(term)) return term?.family === 'number' ? valueOf(term) : NULL_VALUE;
      const { isNumber, number } = numberIn(term);
      return either(isNumber, valueOf(number), NULL_VALUE);
    },
  ],
  to_boolean: [
    1,
    onTexts((text) => {
      const [isTrue, isFalse] = ['true', 'false'].map((name) =>
        textEquals(inCase(text, 'toLowerCase'), textTerm(name)),
      );
      return { value: booleanValue(isTrue!), fails: not(or(isTrue!, isFalse!)) };
    }),
  ],
  type: [
    1,
    (term) =>
      constantValue(
        term
          ? { list: 'array', map: 'object', string: 'string', number: 'number', boolean: 'boolean' }[term.family]
          : 'null',
      ),
  ],
  starts_with: [2, onTexts((text, part) => booleanValue(textMethod(text, 'startsWith', part)))],
  ends_with: [2, onTexts((text, part) => booleanValue(textMethod(text, 'endsWith', part)))],
  to_lower: [1, onTexts((text) => valueOf(inCase(text, 'toLowerCase')))],
  to_upper: [1, onTexts((text) => valueOf(inCase(text, 'toUpperCase')))],
  equal_fold: [2, onTexts((a, b) => booleanValue(textEquals(inCase(a, 'toLowerCase'), inCase(b, 'toLowerCase'))))],
  split: [
    2,
    onTexts((text, separator) =>
      computedValue(method(textCode(text), 'split', textCode(separator)), TEXTS_SHAPE, 'pieces'),
    ),
  ],
  replace_all: [
    3,
    onTexts((text, from, to) => {
      const replacement = constantIn(to, 'the replacement of `replace_all`').replaceAll('$', '$$$$');
      return valueOf(computedText(method(textCode(text), 'replaceAll', textCode(from), data(replacement))));
    }),
  ],
  regex_replace_all: [3, onTexts((pattern, text, to) => regexReplaced(pattern, text, to, true))],
  regex_replace_all_literal: [3, onTexts((pattern, text, to) => regexReplaced(pattern, text, to, false))],
  trim_prefix: [
    2,
    onTexts((text, prefix) => {
      const rest = computedText(method(textCode(text), 'replace', textCode(prefix), data('')));
      return either(textMethod(text, 'startsWith', prefix), valueOf(rest), valueOf(text));
    }),
  ],
  truncate: [
    2,
    (text, length) =>
      isText(text) && length?.family === 'number'
        ? valueOf(computedText(method(textCode(text), 'substring', data(0), numberCode(length))))
        : undefined,
  ],
  join: [2, (separator, list) => (isText(separator) && list?.family === 'list' ? joined(separator, list) : undefined)],
  regex_match: [
    2,
    (pattern, text) =>
      isText(pattern) && (isText(text) || text?.family === 'number')
        ? booleanValue(regexMatch(pattern, printed(text)))
        : undefined,
  ],
  pattern_match: [
    2,
    (pattern, text) =>
      isText(pattern) && (isText(text) || text?.family === 'number')
        ? booleanValue(matchesWildcard(printed(text), pattern))
        : undefined,
  ],
  add: [2, arithmetic('+')],
  subtract: [2, arithmetic('-')],
  multiply: [2, arithmetic('*')],
  divide: [2, arithmetic('/')],
  sum: [
    1,
    (list) => {
      if (list?.family !== 'list') return undefined;
      const total = sumOf(list, ({ cases }) =>
        cases.flatMap(({ when, term }) => {
          if (isText(term)) throw new Untranslatable('it calculates with quantities or durations');
          return term.family === 'number' ? { when, amount: numberCode(term) } : [];
        }),
      );
      return { value: valueOf(total), fails: or(not(hasItems(list)), not(allAre(list, 'number'))) };
    },
  ],
};

export function callFunction(name: string, args: readonly SymbolicValue[]): CallResult {
  if (name === 'not_null' && args.length > 0)
    return { value: args.reduceRight((rest, one) => either(one.isNull, rest, one)), fails: false };
  if (name === 'to_string' && args.length === 1) return { value: valueOf(asText(args[0]!)), fails: false };
  if (name.startsWith('time_') || name === 'random')
    throw new Untranslatable(
      `it calls \`${name}\`, and a native policy has no clock and no chance`,
      'keep it in Kyverno',
    );
  const [count, implementation] = Object.hasOwn(FUNCTIONS, name) ? FUNCTIONS[name]! : [];
  if (!implementation) throw new Untranslatable(`vapc has no translation for the function \`${name}\``);
  if (args.length !== count)
    throw new Untranslatable(`\`${name}\` takes ${count} arguments`, 'correct it, and import it again');
  const typed = ['keys', 'values', 'items'].includes(name) ? args.with(0, usedAs(args[0]!, 'map')) : args;
  return overCases(typed, [], implementation);
}

function overCases(
  [next, ...rest]: readonly SymbolicValue[],
  chosen: readonly (ValueTerm | null)[],
  implementation: Implementation,
): CallResult {
  if (!next) {
    const result = implementation(...chosen);
    return result === undefined
      ? { value: NULL_VALUE, fails: true }
      : 'cases' in result
        ? { value: result, fails: false }
        : result;
  }
  const results = new Map<ValueTerm | null, CallResult>();
  const resultFor = (term: ValueTerm | null): CallResult => {
    if (!results.has(term)) results.set(term, overCases(rest, [...chosen, term], implementation));
    return results.get(term)!;
  };
  return {
    value: mapCases(next, (term) => resultFor(term).value),
    fails: holdsOf(next, (term) => resultFor(term).fails),
  };
}
