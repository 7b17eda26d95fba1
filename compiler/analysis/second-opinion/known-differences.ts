/**
 * Where cel-js is known to differ from the API server. A disagreement is put down to one of these only if the
 * evaluation really came upon it: `lowerAscii` excuses nothing unless it was called on non-ASCII text.
 */
import {
  Boxed,
  CelError,
  codePointCount,
  functionSet,
  isDouble,
  isList,
  isMap,
  isNumeric,
  isOptionalMacro,
  isReflected,
  mapKeys,
  numberOf,
  Optional,
  typeOf,
  type CelResult,
  type Expr,
} from '#cel';
import type { CelJsFailure } from './cel-js.js';

/** One node, as vapc's evaluator ran it. */
export interface EvaluatedNode {
  readonly node: Expr;
  /** The function's name, or the operator. Empty for any other node. */
  readonly name: string;
  /** The values of the node's children, the target first. */
  readonly operands: readonly (CelResult | undefined)[];
  readonly result: CelResult;
}

export interface KnownDifference {
  readonly id: string;
  /** What cel-js does, as a sentence that starts with its name would go on. */
  readonly description: string;
  /** Whether running this node shows the difference. */
  readonly inEvaluation?: (evaluated: EvaluatedNode) => boolean;
  /** Whether this node, run or not, accounts for what cel-js said. `source` is the node's text. */
  readonly inText?: (node: Expr, source: string, failure: CelJsFailure | undefined) => boolean;
}

const ORDERINGS = ['<', '<=', '>', '>='];
const STRING_FUNCTIONS = functionSet(
  'lowerAscii',
  'upperAscii',
  'trim',
  'indexOf',
  'lastIndexOf',
  'substring',
  'split',
);
const SEARCHES = functionSet('indexOf', 'lastIndexOf');
const NUMBER_CONVERSIONS = functionSet('int', 'uint', 'double');
const LIST_ORDERINGS = functionSet('isSorted', 'min', 'max', 'sort');
const EQUALITY_TESTS = new Set(['==', '!=', 'in', ...functionSet('distinct', 'sets.contains', 'sets.equivalent')]);
const ABSENT_FUNCTIONS = functionSet('format', 'strings.quote');

const typeName = (value: CelResult | undefined): string =>
  value === undefined || value instanceof CelError ? '' : typeOf(value).name;
const isNonAscii = (value: unknown): boolean => typeof value === 'string' && /\P{ASCII}/u.test(value);
const isTime = (value: CelResult | undefined): boolean => typeName(value).startsWith('google.protobuf.');
const isHuge = (value: unknown): boolean => isNumeric(value) && !(Math.abs(numberOf(value)) <= Number.MAX_SAFE_INTEGER);
const isSyntaxError = (failure: CelJsFailure | undefined): boolean => failure?.stage === 'parse';
const operatorOf = (node: Expr): string => (node.kind === 'binary' ? node.operator : '');

/** A timestamp with an offset or finer than a millisecond; a duration that is `0`, negative or as fine. */
function isUnusualTime(parser: string, text: unknown): boolean {
  if (typeof text !== 'string') return false;
  if (parser === 'timestamp') return !/^[\d-]+T\d\d:\d\d:\d\d(\.\d{1,3})?Z$/.test(text);
  return parser === 'duration' && /^\+?0$|^-|[nuµμ]s/.test(text);
}

/** The server stops an evaluation at its cost limit. cel-js would run on, so it is not asked. */
export const COST_LIMIT: KnownDifference = { id: 'cost-limit', description: 'counts no cost, so it has no cost limit' };

export const PATCH_LITERALS: KnownDifference = {
  id: 'patch-literals',
  description:
    "cannot parse `JSONPatch{…}` and `Object{…}`, so it runs a mutation's conditions and variables, but not its steps",
  inText: (node, _, failure) => isSyntaxError(failure) && node.kind === 'struct',
};

export const KNOWN_DIFFERENCES: readonly KnownDifference[] = [
  COST_LIMIT,
  PATCH_LITERALS,
  {
    id: 'optional-literals',
    description: 'cannot parse `[?x]` and `{?k: v}`',
    inText: (node, _, failure) =>
      isSyntaxError(failure) &&
      (node.kind === 'list' ? node.elements : node.kind === 'map' ? node.entries : []).some(({ optional }) => optional),
  },
  {
    id: 'rare-spellings',
    description: "cannot parse `.25`, `.object`, `[,]`, `r'\\'`, `br''` or a field name in backticks",
    inText: (node, source, failure) =>
      isSyntaxError(failure) &&
      (node.kind === 'select' || node.kind === 'has' ? /`\)?$/ : /^(-?\.|[[{]\s*,|br['"]|r['"].*\\['"]+$)/is).test(
        source,
      ),
  },
  {
    id: 'chained-comparisons',
    description: 'binds `<` and `in` tighter than `==`, so it reads `a == b < c` as `a == (b < c)`',
    inText: (node) =>
      node.kind === 'binary' &&
      [...ORDERINGS, 'in'].includes(node.operator) &&
      ['==', '!='].includes(operatorOf(node.left)),
  },
  {
    id: 'string-formatting',
    description: 'has no `format` or `strings.quote`',
    inText: (node, _, failure) =>
      failure?.code === 'no_matching_overload' &&
      node.kind === 'call' &&
      (ABSENT_FUNCTIONS.has(node.name) || ABSENT_FUNCTIONS.has(`strings.${node.name}`)),
  },
  {
    id: 'type-names',
    description: 'has no name for the types `optional_type`, `net.IP` and `net.CIDR`',
    inText: (_, source, failure) => failure !== undefined && /^(optional_type|net\.(IP|CIDR))$/.test(source),
  },
  {
    id: 'non-ascii-text',
    description: 'changes case, trims, counts positions and orders as JavaScript does, which shows on non-ASCII text',
    inEvaluation: ({ name, operands }) =>
      (STRING_FUNCTIONS.has(name) || ORDERINGS.includes(name)) && operands.some(isNonAscii),
  },
  {
    id: 'search-outside-the-text',
    description: 'has one answer for `indexOf` and `lastIndexOf` from the end of a string, where releases differ',
    inEvaluation: ({ name, operands: [text, , start = 0] }) =>
      SEARCHES.has(name) && typeof text === 'string' && !(Number(start) >= 0 && Number(start) < codePointCount(text)),
  },
  {
    id: 'extreme-numbers',
    description: 'misses some overflows, orders NaN, and does not round an int beyond 2^53 to compare it with a double',
    inEvaluation: ({ name, operands }) => name !== '' && operands.some(isHuge),
  },
  {
    id: 'number-spellings',
    description: "reads and writes numbers as JavaScript does: `int('')` is 0, and `string(1e6)` has no exponent",
    inEvaluation: ({ name, operands: [value], result }) =>
      name === 'string'
        ? isDouble(value) && result !== String(numberOf(value))
        : NUMBER_CONVERSIONS.has(name) && typeof value === 'string' && !/^(-?\d+(\.\d+)?|[g-z].*)$/i.test(value),
  },
  {
    id: 'bytes-and-uints',
    description: 'has only some of the operations on bytes and uints, which no request holds',
    inText: (node) =>
      node.kind === 'literal'
        ? node.type === 'bytes' || node.type === 'uint'
        : node.kind === 'call' && (node.name === 'bytes' || node.name === 'uint'),
  },
  {
    id: 'map-keys',
    description: 'makes each key of a map literal a string, and drops `__proto__`, `constructor` and `prototype`',
    inEvaluation: ({ node, result }) =>
      node.kind === 'map' &&
      isMap(result) &&
      mapKeys(result).some((key) => typeof key !== 'string' || /^(__proto__|constructor|prototype)$/.test(key)),
  },
  {
    id: 'times',
    description:
      "keeps a time as a JavaScript `Date`: to the millisecond, without offset, and with JavaScript's range and zones",
    inText: (node) =>
      node.kind === 'call' && node.args[0]?.kind === 'literal' && isUnusualTime(node.name, node.args[0].value),
    inEvaluation: ({ name, operands: [first, second], result }) => {
      if (isUnusualTime(name, first)) return true;
      if (isTime(first) && typeof second === 'string') return !/^(UTC|[A-Z]\w+\/[A-Z].*)$/.test(second);
      const isOfTimes = name === 'timestamp' || name === 'duration' || (isTime(first) && isTime(second));
      return isOfTimes && result instanceof CelError && !(first instanceof CelError);
    },
  },
  {
    id: 'wrong-kind-of-operand',
    description:
      'differs on `has(list.field)`, `list.?field`, `orValue` of what is no optional, `failing in []`, and the order of a list of mixed types',
    inEvaluation: ({ node, name, operands: [first, second] }) => {
      if (name === 'in')
        return node.kind === 'binary' && node.right.kind === 'list' && node.right.elements.length === 0;
      if (LIST_ORDERINGS.has(name)) return isList(first) && new Set(first.map(typeName)).size > 1;
      if (name === 'or' || name === 'orValue') return !(first instanceof Optional || first instanceof CelError);
      const owner = first instanceof Optional ? first.value : first;
      return (
        isList(owner) &&
        (node.kind === 'has' || node.kind === 'select' || (node.kind === 'index' && typeof second === 'string'))
      );
    },
  },
  {
    id: 'go-values',
    description: 'compares built-in objects as JSON, where from 1.37 the server compares their Go values',
    inEvaluation: ({ name, operands }) =>
      EQUALITY_TESTS.has(name) &&
      operands.some((operand) => typeof operand === 'object' && operand !== null && isReflected(operand)) &&
      !operands.some((operand) => operand === null) &&
      (name !== 'in' || typeof operands[0] === 'object'),
  },
  {
    id: 'empty-sum',
    description: 'takes the sum of an empty list for the int 0, whatever the type of the list',
    inEvaluation: ({ name, operands: [list], result }) =>
      name === 'sum' && isList(list) && list.length === 0 && result !== 0,
  },
  {
    id: 'server-faults',
    description:
      "lacks the server's faults: a quantity that `add` changes, `==` that fails on one, an optional that `optMap` damages",
    inEvaluation: ({ node, name, operands: [first], result }) => {
      if (node.kind === 'comprehension' && isOptionalMacro(node.macro) && result instanceof Optional)
        return result.value instanceof Boxed;
      if (result instanceof CelError && result.message.startsWith('unsupported conversion to ref.Val')) return true;
      if (!(first instanceof Boxed && first.goType)) return false;
      if (name === '==' || name === '!=') return name === '!=' || result instanceof CelError;
      return (name === 'add' || name === 'sub') && node.kind === 'call' && node.target?.kind !== 'call';
    },
  },
];
