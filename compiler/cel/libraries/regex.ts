/** `matches`, `find` and `findAll`. */
import { failureOf, Regex } from '#k8s/values';
import { celOnly, type Declared } from '../declare.js';
import type { CelFunction, CostRule, Implementation, CelLibrary } from '../library.js';
import { regexCost, sizeOf } from '../runtime/cost.js';
import { CelError, isInt, NO_SUCH_OVERLOAD, type Int, type CelResult, type CelValue } from '../runtime/value.js';
import { BOOL, INT, listOf, STRING } from '../types.js';
import { method } from './shared.js';

type Search = (regex: Regex, text: string, limit?: Int) => CelValue;

const cost: CostRule = (args) => regexCost(sizeOf(args[0]), sizeOf(args[1]));

function compile(pattern: string, context = ''): Regex | CelError {
  let regex!: Regex;
  const failure = failureOf(() => (regex = Regex.compile(pattern)));
  return failure === undefined ? regex : new CelError(context + failure);
}

/** A constant pattern is compiled with the policy, which is refused if that fails. */
function precompiling(search: Search): CelFunction['specialise'] {
  return ([, pattern]) => {
    const regex = typeof pattern === 'string' ? compile(pattern) : undefined;
    if (!(regex instanceof Regex)) return regex;
    return (text: CelValue, _: CelValue, limit: CelValue = -1): CelResult =>
      typeof text === 'string' && isInt(limit) ? search(regex, text, limit) : NO_SUCH_OVERLOAD;
  };
}

function compilingEachTime(search: Search): Implementation {
  return (text: string, pattern: string, limit?: Int) => {
    const regex = compile(pattern, 'Illegal regex: ');
    return regex instanceof Regex ? search(regex, text, limit) : regex;
  };
}

const test: Search = (regex, text) => regex.test(text);
const find: Search = (regex, text) => regex.find(text);
const findAll: Search = (regex, text, limit = -1) => regex.findAll(text, Number(limit));

const matches: Declared<'matches'> = {
  name: 'matches',
  fails: 'sometimes',
  javascript: null,
  overloads: [
    // Up to 1.36 the server charges by size only for the method.
    { id: 'matches', parameters: [STRING, STRING], result: BOOL, until: '1.36' },
    { id: 'matches', parameters: [STRING, STRING], result: BOOL, cost, since: '1.37' },
    { id: 'matches_string', member: true, parameters: [STRING, STRING], result: BOOL, cost },
  ],
  run: (text: CelValue, pattern: CelValue) => {
    if (typeof text !== 'string') return new CelError('no such overload: matches');
    const regex = typeof pattern === 'string' ? compile(pattern) : NO_SUCH_OVERLOAD;
    return regex instanceof Regex ? regex.test(text) : regex;
  },
  // The server checks the first argument in brackets, which in `matches(text, pattern)` is the text.
  validate: ({ member, args }) => {
    const node = args[member ? 1 : 0];
    if (node?.kind !== 'literal' || node.type !== 'string' || compile(node.value) instanceof Regex) return undefined;
    return { node, message: 'invalid matches argument' };
  },
  specialise: precompiling(test),
};

export const regexLibrary = {
  functions: [
    matches,
    {
      ...celOnly('find', 'sometimes', method('string_find_string', [STRING, STRING], STRING, compilingEachTime(find))),
      cost,
      specialise: precompiling(find),
    },
    {
      ...celOnly(
        'findAll',
        'sometimes',
        method('string_find_all_string', [STRING, STRING], listOf(STRING), compilingEachTime(findAll)),
        method('string_find_all_string_int', [STRING, STRING, INT], listOf(STRING), compilingEachTime(findAll)),
      ),
      cost,
      specialise: precompiling(findAll),
    },
  ],
} satisfies CelLibrary;
