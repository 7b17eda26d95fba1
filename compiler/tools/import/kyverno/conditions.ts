/** The conditions of `preconditions` and `deny`. Each operator first decides by the types of its key and its value. */
import { isJsonObject, type Json, type JsonObject } from '#base';
import { Untranslatable } from '../format.js';
import { malformed, objectsAt, requireKnownKeys, textAt } from './fields.js';
import { areTermsEqual } from './jmespath-functions.js';
import { isMember, isMemberOperator } from './membership.js';
import { and, ifElse, keyOfFormula, not, or, type Formula } from './symbolic/logic.js';
import {
  compareNumbers,
  concatenated,
  DURATIONS,
  helperOnTexts,
  matchesWildcard,
  numberIn,
  printed,
  QUANTITIES,
  textEquals,
  VERSIONS,
  type Relation,
} from './symbolic/scalars.js';
import {
  constantOf,
  holdsOf,
  textTerm,
  type NumberTerm,
  type SymbolicValue,
  type TextTerm,
  type ValueTerm,
} from './symbolic/values.js';
import { readsImage, type VariableScope } from './variables.js';
import { oneLine } from '../translate/code.js';

/** Where `fails` holds, Kyverno reports an error, and `holds` means nothing. */
export interface Verdict {
  readonly holds: Formula;
  readonly fails: Formula;
}

const ORDERINGS: Readonly<Record<string, Relation>> = {
  GreaterThan: '>',
  GreaterThanOrEquals: '>=',
  LessThan: '<',
  LessThanOrEquals: '<=',
};

/** The lists `any` and `all` of a block. The old form, a bare list, is `all`. */
export function conditionListsOf(block: Json | undefined): { any?: JsonObject[]; all: JsonObject[] } {
  if (block == null || Array.isArray(block)) return { all: objectsAt({ conditions: block ?? null }, 'conditions') };
  if (!isJsonObject(block)) throw malformed('its conditions are neither a list nor `any` or `all`');
  requireKnownKeys(block, 'conditions', 'any all');
  return { any: block['any'] == null ? undefined : objectsAt(block, 'any'), all: objectsAt(block, 'all') };
}

/** Each list stops at the condition that decides it, so that a later error does not count. */
export function conditionsOf(block: Json | undefined, scope: VariableScope): Verdict {
  const { any, all } = conditionListsOf(block);
  const list = (conditions: readonly JsonObject[], decider: boolean): Verdict => {
    const verdicts: Verdict[] = [];
    for (const condition of conditions) {
      verdicts.push(conditionOf(condition, scope));
      if (verdicts.at(-1)!.holds === decider) break;
    }
    return {
      holds: (decider ? or : and)(...verdicts.map(({ holds }) => holds)),
      fails: verdicts.reduceRight<Formula>(
        (later, { holds, fails }) => or(fails, and(decider ? not(holds) : holds, later)),
        false,
      ),
    };
  };
  const [some, each] = [any ? list(any, true) : { holds: true, fails: false }, list(all, false)];
  return { holds: and(some.holds, each.holds), fails: or(some.fails, each.fails) };
}

export function conditionOf(condition: JsonObject, scope: VariableScope): Verdict {
  requireKnownKeys(condition, 'a condition', 'key operator value message');
  const [key, value] = [scope.substitute(condition['key'] ?? null), scope.substitute(condition['value'] ?? null)];
  const operator = textAt(condition, 'operator') ?? '';
  const holds = operate(operator, key.value, value.value);
  if (isMemberOperator(operator)) scope.noteReadAsPattern(value.value);
  // `Equals` takes wildcards in its value, and `AnyIn` and its kin also in their key.
  const takesWildcards =
    isMemberOperator(operator) || (/Equals?$/.test(operator) && constantOf(value.value) === undefined);
  if (takesWildcards && readsImage(keyOfFormula(holds))) scope.records.differences.add('image-as-pattern');
  return { holds, fails: or(key.fails, value.fails) };
}

function operate(operator: string, key: SymbolicValue, value: SymbolicValue): Formula {
  if (isMemberOperator(operator)) return isMember(operator, key, value);
  const [, isOfDurations, ordering = ''] = /^(Duration)?(.*)$/s.exec(operator)!;
  const byTerms = (test: (a: ValueTerm, b: ValueTerm | null) => Formula): Formula =>
    holdsOf(key, (a) => a !== null && holdsOf(value, (b) => test(a, b)));
  if (/^(Not)?Equals?$/.test(operator)) return byTerms((a, b) => equals(a, b, operator.startsWith('Not')));
  if (!Object.hasOwn(ORDERINGS, ordering)) throw new Untranslatable(`vapc does not know the operator \`${operator}\``);
  return byTerms(
    (a, b) => isAmount(a) && isAmount(b) && (isOfDurations ? orderDurations : order)(a, ORDERINGS[ordering]!, b),
  );
}

type Amount = NumberTerm | TextTerm;

const isAmount = (term: ValueTerm | null): term is Amount => term?.family === 'number' || term?.family === 'string';

/** A number counts as seconds. */
const asDuration = (amount: Amount): TextTerm =>
  amount.family === 'string' ? amount : concatenated([printed(amount), textTerm('s')]);

/** Whether Kyverno compares the two as durations: each is one or is a number, and `0` alone is none. */
function areDurations(a: Amount, b: Amount): Formula {
  const texts = [a, b].filter((amount) => amount.family === 'string');
  return (
    texts.length > 0 && and(...texts.map((text) => and(DURATIONS.accepts(text), not(textEquals(text, textTerm('0'))))))
  );
}

function equals(key: ValueTerm, value: ValueTerm | null, isNegated: boolean): Formula {
  const relation = isNegated ? '!=' : '==';
  const signed = (formula: Formula): Formula => (isNegated ? not(formula) : formula);
  if (!isAmount(key) || !isAmount(value)) return signed(areTermsEqual(key, value));
  if (key.family === 'number') {
    if (value.family === 'number') return compareNumbers(key, relation, value);
    const { isNumber, number } = numberIn(value);
    return signed(isNumber !== false && and(isNumber, compareNumbers(key, '==', number)));
  }
  const asDurations = DURATIONS.compare(key, relation, asDuration(value));
  if (value.family === 'number') return ifElse(areDurations(key, value), asDurations, isNegated);
  // On a DELETE, a rule that compares `object` with `oldObject` compares a text with itself.
  if (key.constant === undefined && oneLine(key.code) === oneLine(value.code)) return signed(true);
  const byHelper = helperOnTexts(isNegated ? 'differsFromText' : 'equalsText', key, value);
  if (byHelper !== undefined) return byHelper;
  // A key that is a quantity neither equals nor differs from a value that is none, except for the empty text.
  const asQuantities = or(
    and(QUANTITIES.accepts(value), QUANTITIES.compare(key, relation, value)),
    isNegated && textEquals(value, textTerm('')),
  );
  const asTexts = signed(matchesWildcard(key, value));
  const needsNoTest =
    QUANTITIES.accepts(value) === false &&
    (isNegated ? value.constant === '' : /^[^*?]*$|[^\d.*?+eEinumkKMGTP-]/.test(value.constant ?? '*'));
  return ifElse(
    areDurations(key, value),
    asDurations,
    needsNoTest ? asTexts : ifElse(QUANTITIES.accepts(key), asQuantities, asTexts),
  );
}

function order(key: Amount, relation: Relation, value: Amount): Formula {
  const [a, b] = [key, value].map((amount) =>
    amount.family === 'number' ? { isNumber: true, number: amount } : numberIn(amount),
  );
  const areNumbers = and(a!.isNumber, b!.isNumber);
  let result = areNumbers !== false && and(areNumbers, compareNumbers(a!.number, relation, b!.number));
  if (key.family === 'string' && value.family === 'string') {
    const mayBeVersions =
      [key, value].every(({ form }) => form !== 'quantity') && and(VERSIONS.accepts(key), VERSIONS.accepts(value));
    // Every text that spells a number is a quantity too.
    result = ifElse(
      and(QUANTITIES.accepts(key), QUANTITIES.accepts(value)),
      QUANTITIES.compare(key, relation, value),
      and(mayBeVersions, VERSIONS.compare(key, relation, value)),
    );
    // Two quantities that are also durations are both in `m`, and have the same order either way.
    if ([key, value].every((text) => QUANTITIES.accepts(text) === true)) return result;
  }
  return ifElse(areDurations(key, value), DURATIONS.compare(asDuration(key), relation, asDuration(value)), result);
}

function orderDurations(key: Amount, relation: Relation, value: Amount): Formula {
  const valid = [key, value].map((amount) => amount.family === 'number' || DURATIONS.accepts(amount));
  return and(...valid, DURATIONS.compare(asDuration(key), relation, asDuration(value)));
}
