/** The operators `AnyIn`, `AllIn`, `AnyNotIn` and `AllNotIn`, and the older `In` and `NotIn`. They compare texts. */
import { call, data, word } from '../translate/code.js';
import { TEXTS_SHAPE } from './jmespath-functions.js';
import { fitsTextPattern, RANGE } from './scalar-pattern.js';
import { every, lengthOf, some } from './symbolic/lists.js';
import { and, atom, ifElse, not, or, type Formula } from './symbolic/logic.js';
import { computedValue } from './symbolic/references.js';
import {
  compareNumbers,
  hasWildcard,
  isPlain,
  isScalar,
  matchesRegex,
  matchesWildcard,
  printed,
  textCode,
  textEquals,
} from './symbolic/scalars.js';
import {
  constantValue,
  fixedList,
  holdsOf,
  numberTerm,
  soleTermOf,
  textTerm,
  valueOf,
  type ListTerm,
  type SymbolicValue,
  type TextTerm,
  type ValueTerm,
} from './symbolic/values.js';

const OPERATORS = ['AnyIn', 'AllIn', 'AnyNotIn', 'AllNotIn', 'In', 'NotIn'] as const;
type MemberOperator = (typeof OPERATORS)[number];

export const isMemberOperator = (name: string): name is MemberOperator => OPERATORS.some((one) => one === name);

/** An item as Go prints it. A list or a map is in brackets, and so equals nothing that a policy would list. */
const itemText = (term: ValueTerm | null): TextTerm =>
  term === null ? textTerm('<nil>') : isScalar(term) ? printed(term) : textTerm('[…]');

const ofItem =
  (test: (text: TextTerm) => Formula) =>
  (item: SymbolicValue): Formula =>
    holdsOf(item, (term) => test(itemText(term)));

/** Wildcards count on both sides, so the verb `*` is among `[get]`. */
function isAmong(key: TextTerm, values: ListTerm): Formula {
  const constants = values.items
    ?.map((item) => (item.isNull === true ? itemText(null) : soleTermOf(item)))
    .map((term) => (term ? itemText(term).constant : undefined));
  if (constants?.every((text) => text !== undefined) && key.constant === undefined && !isPlain(key)) {
    const asPattern =
      constants.length > 0 &&
      atom(call(word('isAmong'), textCode(key), data(constants)), {
        implies: constants.includes('') ? [] : key.implies,
      });
    return or(...constants.filter(hasWildcard).map((pattern) => matchesWildcard(key, textTerm(pattern))), asPattern);
  }
  return some(
    values,
    ofItem((value) =>
      or(
        matchesWildcard(key, value),
        !(isPlain(key) || !hasWildcard(key.constant ?? '*')) && matchesWildcard(value, key),
      ),
    ),
  );
}

const isListed = (key: TextTerm, values: ListTerm): Formula =>
  some(
    values,
    ofItem((value) => textEquals(key, value)),
  );

/** A value that is a text is read as a JSON array of strings. Other JSON is refused, and what is no JSON is one item. */
function listIn(text: TextTerm): { readonly isList: Formula; readonly isOtherJson: Formula; readonly list: ListTerm } {
  const { constant } = text;
  if (constant === undefined) {
    const isOtherJson =
      text.form !== 'word' && matchesRegex(text, String.raw`/^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$/`, false);
    const list = soleTermOf(computedValue(call(word('itemsIn'), textCode(text)), TEXTS_SHAPE, 'values')) as ListTerm;
    return { isList: !isPlain(text) && atom(call(word('isJsonList'), textCode(text))), isOtherJson, list };
  }
  const json = parsedOrUndefined(constant);
  const items = json === null ? [] : json;
  const isList = Array.isArray(items) && items.every((item) => typeof item === 'string');
  return {
    isList,
    isOtherJson: json !== undefined && !isList,
    list: fixedList(isList ? items.map(constantValue) : []),
  };
}

function parsedOrUndefined(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isMember(operator: MemberOperator, key: SymbolicValue, value: SymbolicValue): Formula {
  return holdsOf(key, (a) =>
    holdsOf(value, (b) => {
      if (a === null || b === null || a.family === 'map' || b.family === 'map') return false;
      return a.family === 'list' ? areMembers(operator, a, b) : isOneMember(operator, printed(a), b);
    }),
  );
}

function isOneMember(operator: MemberOperator, key: TextTerm, value: ValueTerm): Formula {
  const signed = (formula: Formula): Formula => (operator.includes('Not') ? not(formula) : formula);
  if (value.family === 'list') return signed(isAmong(key, value));
  if (value.family !== 'string') return false;
  const isOld = operator === 'In' || operator === 'NotIn';
  if (!isOld && RANGE.test(value.constant ?? '')) return signed(fitsTextPattern(key, value.constant!));
  const { isList, isOtherJson, list } = listIn(value);
  const otherwise = ifElse(isList, signed(isListed(key, list)), !isOld && and(not(isOtherJson), signed(false)));
  return ifElse(matchesWildcard(key, value), signed(true), otherwise);
}

function areMembers(operator: MemberOperator, keys: ListTerm, value: ValueTerm): Formula {
  const isOld = operator === 'In' || operator === 'NotIn';
  const quantified = (isIn: (key: TextTerm) => Formula): Formula => {
    const quantifier = operator === 'In' || operator.startsWith('All') ? every : some;
    return quantifier(
      keys,
      ofItem((key) => (operator.includes('Not') ? not(isIn(key)) : isIn(key))),
    );
  };
  const among = (values: ListTerm): Formula => quantified((key) => (isOld ? isListed : isAmong)(key, values));
  if (value.family === 'list')
    return and(!isOld || every(value, (item) => holdsOf(item, (term) => term?.family === 'string')), among(value));
  if (value.family === 'map') return false;
  if (value.family !== 'string')
    return (operator === 'AnyIn' || operator === 'AnyNotIn') && among(fixedList([valueOf(value)]));
  const { constant } = value;
  if (!isOld && constant !== undefined && RANGE.test(constant)) {
    const outside = constant.replace('-', '!-');
    return quantified((key) =>
      operator === 'AnyNotIn' ? not(fitsTextPattern(key, outside)) : fitsTextPattern(key, constant),
    );
  }
  const { isList, isOtherJson, list } = listIn(value);
  // One key that is the very text of the value is found before the value is read.
  const isTheText =
    (isOld || !operator.includes('Not')) &&
    and(
      compareNumbers(lengthOf(keys), '==', numberTerm(1)),
      some(
        keys,
        ofItem((key) => textEquals(key, value)),
      ),
    );
  return ifElse(isList, among(list), ifElse(or(isOld, isOtherJson), isTheText, among(fixedList([valueOf(value)]))));
}
