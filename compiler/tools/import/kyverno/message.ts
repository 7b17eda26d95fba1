/** A rule's message, with its variables. */
import type { JsonObject } from '#base';
import { Untranslatable } from '../format.js';
import { conditional, type TypeScriptCode } from '../translate/code.js';
import { conditionListsOf, conditionOf } from './conditions.js';
import { objectAt, textAt } from './fields.js';
import { formulaCode } from './symbolic/print.js';
import { computedText, concatenated, textCode } from './symbolic/scalars.js';
import { textTerm, type TextTerm } from './symbolic/values.js';
import type { VariableScope } from './variables.js';

export interface RuleMessage {
  /** Absent if the rule has none. */
  readonly text?: TextTerm;
  /** Set if a variable stays in it as it was written. */
  readonly problem?: string;
}

export function messageOf(validation: JsonObject, scope: VariableScope): RuleMessage {
  let problem: string | undefined;
  const textOf = (written = ''): TextTerm => {
    // Kyverno's rewriting looks for a workload's name in its Pod template, which has none.
    const source = written
      .replace(/\s+/g, ' ')
      .trim()
      .replace(/\.spec(\.jobTemplate\.spec)?\.template(?=\.metadata\.name)/g, '');
    try {
      return concatenated(scope.piecesOf(scope.mark(source).text, ''));
    } catch (error) {
      if (!(error instanceof Untranslatable)) throw error;
      problem = error.message;
      return textTerm(source.replace(/(request\.\w+)\.spec(\.jobTemplate\.spec)?\.template/g, '$1'));
    }
  };
  // A denial also gives the messages of the conditions that led to it.
  const { any = [], all } = conditionListsOf(objectAt(validation, 'deny')?.['conditions']);
  const own = (condition: JsonObject): TextTerm => textOf(textAt(condition, 'message'));
  const ofAny = any.some((condition) => textAt(condition, 'message')) ? firstThatHolds(any, scope, own) : textTerm('');
  const parts = [textOf(textAt(validation, 'message')), ofAny, ...all.map(own)].filter(
    ({ constant }) => constant !== '',
  );
  const text = concatenated(parts.flatMap((part, i) => (i === 0 ? [part] : [textTerm('; '), part])));
  return { text: text.constant === '' ? undefined : text, problem };
}

function firstThatHolds(
  conditions: readonly JsonObject[],
  scope: VariableScope,
  textOf: (condition: JsonObject) => TextTerm,
): TextTerm {
  const code = conditions
    .slice(0, -1)
    .reduceRight<TypeScriptCode>(
      (otherwise, condition) =>
        conditional(formulaCode(conditionOf(condition, scope).holds), textCode(textOf(condition)), otherwise),
      textCode(textOf(conditions.at(-1)!)),
    );
  return conditions.length === 1 ? textOf(conditions[0]!) : computedText(code);
}
