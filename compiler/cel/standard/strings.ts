import type { CelFunction, CostRule, Library } from '../library.js';
import { sizeOf, traversalCost } from '../runtime/cost.js';
import { NO_SUCH_OVERLOAD, type Outcome, type Value } from '../runtime/value.js';
import { BOOL, STRING } from '../types.js';
import { overload } from './signatures.js';

export const readingCost: CostRule = ([text]) => traversalCost(sizeOf(text));

function search(name: string, id: string, cost: CostRule, run: (text: Value, part: Value) => Outcome): CelFunction {
  return { name, overloads: [overload(id, [STRING, STRING], BOOL, { member: true, cost })], run };
}

export const STRINGS: Library = {
  functions: [
    search(
      'contains',
      'contains_string',
      ([text, part]) => traversalCost(sizeOf(text)) * traversalCost(sizeOf(part)),
      (text, part) => (typeof text === 'string' && typeof part === 'string' ? text.includes(part) : NO_SUCH_OVERLOAD),
    ),
    search('startsWith', 'starts_with_string', readingCost, (text, part) =>
      typeof text === 'string' && typeof part === 'string' ? text.startsWith(part) : NO_SUCH_OVERLOAD,
    ),
    search('endsWith', 'ends_with_string', readingCost, (text, part) =>
      typeof text === 'string' && typeof part === 'string' ? text.endsWith(part) : NO_SUCH_OVERLOAD,
    ),
  ],
};
