/** The leaves of a pattern, such as `"!*:latest"`, `">=2 & <10"` or `false`. */
import { Quantity } from '#k8s/values';
import { Untranslatable } from '../format.js';
import { call, word } from '../translate/code.js';
import { and, atom, ifElse, not, or, type Formula } from './symbolic/logic.js';
import {
  compareNumbers,
  concatenated,
  DURATIONS,
  helperOnTexts,
  textCode,
  isPlain,
  isScalar,
  matchesWildcard,
  numberIn,
  printed,
  QUANTITIES,
  textEquals,
  type Relation,
} from './symbolic/scalars.js';
import { numberTerm, textTerm, type TextTerm, type ValueTerm } from './symbolic/values.js';
import { MARK, type VariableScope } from './variables.js';

export const RANGE = /^([-|+]?\d+(?:\.\d+)?[A-Za-z]*)-([-|+]?\d+(?:\.\d+)?[A-Za-z]*)$/;

/** For a pattern that is null, a boolean or a number. */
export function fitsScalar(value: ValueTerm | null, pattern: ValueTerm | null): Formula {
  if (pattern === null) {
    if (value?.family === 'string') return textEquals(value, textTerm(''));
    return value?.family === 'number'
      ? compareNumbers(value, '==', numberTerm(0))
      : value === null || value.constant === false;
  }
  if (pattern.family === 'boolean') return value?.constant === pattern.constant;
  if (pattern.family !== 'number') throw new Untranslatable('a variable in its pattern can be a list or a map');
  if (value?.family !== 'string') return value?.family === 'number' && compareNumbers(value, '==', pattern);
  const { isNumber, number } = numberIn(value);
  return isNumber !== false && and(isNumber, compareNumbers(number, '==', pattern));
}

/** `scope` is needed if the pattern has marks for variables. */
export function fitsTextPattern(value: ValueTerm | null, pattern: string, scope?: VariableScope): Formula {
  const operand = (text: string): TextTerm => {
    const pieces = scope?.piecesOf(text) ?? [textTerm(text)];
    if (pieces.some((piece) => piece.constant === undefined && !isPlain(piece)))
      throw new Untranslatable(
        'a variable in its pattern can hold any text, and Kyverno would read operators in it',
        'compare it in a `deny` condition',
      );
    return concatenated(pieces);
  };
  const trimmed = (text: string): string => text.replace(/^ +| +$/g, '');
  const byOperators = or(
    ...pattern
      .split('|')
      .map((choice) => and(...choice.split('&').map((one) => fitsCondition(value, trimmed(one), operand)))),
  );
  // Kyverno also takes the very text of the pattern, such as `a | b`.
  const mayBeItself = value?.family === 'string' && !isPlain(value) && !pattern.match(MARK);
  return or(byOperators, mayBeItself && fitsItself(pattern) === false && textEquals(value, textTerm(pattern)));
}

function fitsItself(pattern: string): Formula {
  return fitsTextPattern({ ...textTerm(pattern), form: 'name' }, pattern);
}

function fitsCondition(value: ValueTerm | null, condition: string, operand: (text: string) => TextTerm): Formula {
  const [, operator = '', rest = condition] =
    condition.length < 2 ? [] : (/^(>=|<=|>|<|!)([^]*)$/.exec(condition) ?? []);
  const [, low, isOutside, high] = operator ? [] : (/^(.+?)(!?)-(.+)$/.exec(condition) ?? []);
  const isAmount = (text: string): boolean =>
    RANGE.test(`${text}-0`) || (text.match(MARK)?.[0] === text && QUANTITIES.accepts(operand(text)) === true);
  if (low && high && isAmount(low) && isAmount(high)) {
    const [from, to] = [operand(low), operand(high)];
    return isOutside
      ? or(compare(value, '<', from), compare(value, '>', to))
      : and(compare(value, '>=', from), compare(value, '<=', to));
  }
  return compare(
    value,
    operator === '' ? '==' : operator === '!' ? '!=' : (operator as Relation),
    operand(rest.trim()),
  );
}

/** As durations if both are, else as quantities, else as texts. Null counts as 0, but is no text. */
function compare(value: ValueTerm | null, relation: Relation, pattern: TextTerm): Formula {
  if (value !== null && !isScalar(value)) return false;
  const text = value === null ? textTerm('0') : printed(value);
  const fits = matchesWildcard(text, pattern);
  const asTexts = value !== null && (relation === '==' ? fits : relation === '!=' && not(fits));
  if (value?.family === 'boolean') return asTexts;
  const isSame =
    isPlain(pattern) && ['==', '!='].includes(relation) ? helperOnTexts('isSameValue', text, pattern) : undefined;
  if (isSame !== undefined) return relation === '==' ? isSame : not(isSame);
  if (
    value === null &&
    relation === '==' &&
    QUANTITIES.accepts(pattern) !== true &&
    pattern.constant === undefined &&
    isPlain(pattern)
  )
    return atom(call(word('isSameValue'), text.code, textCode(pattern)));
  const isQuantity = QUANTITIES.accepts(pattern);
  if (value?.family === 'number' && isQuantity === true && (pattern.number ?? pattern.constant) !== undefined)
    return compareNumbers(
      value,
      relation,
      pattern.number ?? numberTerm(Quantity.parse(pattern.constant!).asApproximateFloat()),
    );
  const areQuantities = and(QUANTITIES.accepts(text), isQuantity);
  const result = ifElse(areQuantities, QUANTITIES.compare(text, relation, pattern), asTexts);
  // Two quantities that are also durations are 0 or in `m`, and have the same order either way.
  if (areQuantities === true) return result;
  return ifElse(
    and(DURATIONS.accepts(text), DURATIONS.accepts(pattern)),
    DURATIONS.compare(text, relation, pattern),
    result,
  );
}
