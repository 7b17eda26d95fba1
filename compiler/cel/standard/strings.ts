import { jsMethod, type Declared } from '../declare.js';
import type { CostRule, Library } from '../library.js';
import { sizeOf, traversalCost } from '../runtime/cost.js';
import { NO_SUCH_OVERLOAD, type Outcome, type Value } from '../runtime/value.js';
import { BOOL, STRING } from '../types.js';
import { overload } from './signatures.js';

export const readingCost: CostRule = ([text]) => traversalCost(sizeOf(text));

function search(
  name: 'contains' | 'startsWith' | 'endsWith',
  id: string,
  method: 'includes' | 'startsWith' | 'endsWith',
  cost: CostRule,
): Declared<typeof name> {
  return {
    ...jsMethod(name, 'never', overload(id, [STRING, STRING], BOOL, { member: true, cost })),
    javascript: { method },
    run: (text: Value, part: Value): Outcome =>
      typeof text === 'string' && typeof part === 'string' ? text[method](part) : NO_SUCH_OVERLOAD,
  };
}

const searchCost: CostRule = ([text, part]) => traversalCost(sizeOf(text)) * traversalCost(sizeOf(part));

export const STRINGS = {
  functions: [
    search('contains', 'contains_string', 'includes', searchCost),
    search('startsWith', 'starts_with_string', 'startsWith', readingCost),
    search('endsWith', 'ends_with_string', 'endsWith', readingCost),
  ],
} satisfies Library;
