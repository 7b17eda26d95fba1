import { jsMethod, type Declared } from '../declare.js';
import type { CostRule, CelLibrary, Overload } from '../library.js';
import { sizeOf, traversalCost } from '../runtime/cost.js';
import { NO_SUCH_OVERLOAD, type CelResult, type CelValue } from '../runtime/value.js';
import { BOOL, STRING } from '../types.js';
import { overload } from './signatures.js';

export const readingCost: CostRule = (args) => traversalCost(sizeOf(args[0]));

function search(
  name: 'contains' | 'startsWith' | 'endsWith',
  id: string,
  method: 'includes' | 'startsWith' | 'endsWith',
  ...costs: Pick<Overload, 'cost' | 'since' | 'until'>[]
): Declared<typeof name> {
  return {
    ...jsMethod(name, 'never', ...costs.map((cost) => overload(id, [STRING, STRING], BOOL, { member: true, ...cost }))),
    javascript: { method },
    run: (text: CelValue, part: CelValue): CelResult =>
      typeof text === 'string' && typeof part === 'string' ? text[method](part) : NO_SUCH_OVERLOAD,
  };
}

const searchCost: CostRule = (args) => traversalCost(sizeOf(args[0])) * traversalCost(sizeOf(args[1]));

/** Up to 1.36 the server charges for the whole string, and from 1.37 for the prefix or suffix. */
const AFFIX_COSTS: readonly Pick<Overload, 'cost' | 'since' | 'until'>[] = [
  { cost: readingCost, until: '1.36' },
  { cost: ([, affix]) => traversalCost(sizeOf(affix)), since: '1.37' },
];

export const STRINGS = {
  functions: [
    search('contains', 'contains_string', 'includes', { cost: searchCost }),
    search('startsWith', 'starts_with_string', 'startsWith', ...AFFIX_COSTS),
    search('endsWith', 'ends_with_string', 'endsWith', ...AFFIX_COSTS),
  ],
} satisfies CelLibrary;
