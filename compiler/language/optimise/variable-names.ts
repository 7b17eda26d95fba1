/** The names of `variables`: the author's own where there is one. */
import { isIdentifier, MACRO_TABLE, type Binary, type BinaryOperator, type Expr } from '#cel';
import * as ir from '../ir/build.js';
import { freeNames, noted, notesOf } from '../ir/node.js';
import { textOfExactNumber } from '../ir/numbers.js';
import { nameIn, unusedName } from './names.js';

/** A test of one field reads better in its place than under a name that was made up for it. */
export function isShortTest(expr: Expr): boolean {
  return !notesOf(expr).label && (expr.kind === 'has' || (expr.kind === 'binary' && expr.operator !== '+'));
}

/** @param owner The rule that the part belongs to, to be put before a name that several parts have. */
export function nameFor(expr: Expr, taken: ReadonlySet<string>, owner?: string): string {
  const reads = freeNames(expr);
  const given = notesOf(expr).label?.replace(/(?<=.)Of$/, '');
  const words = wordsOf(given ?? describe(expr));
  const isOld =
    reads.has('oldObject') &&
    !reads.has('object') &&
    !words.some((word) => /^(old|was|had|stored|before)$/i.test(word));
  const plain = camelCase([...(owner ? wordsOf(owner) : []), ...(isOld ? ['old'] : []), ...words]);
  const base = isIdentifier(plain) ? plain : `${plain}Value`;
  const isTaken = (name: string): boolean => taken.has(name) || !isIdentifier(name);
  const qualified = camelCase([base, ...wordsOf(nameIn(noted(expr, { label: undefined })) ?? 'value')]);
  return given && !owner && isTaken(base) && qualified.toLowerCase() !== (base + base).toLowerCase()
    ? unusedName(qualified, isTaken)
    : unusedName(base, isTaken);
}

/** A name for what the author gave none. */
function describe(expr: Expr): string {
  if (expr.kind === 'call' && expr.name === 'allowed' && expr.target?.kind === 'call')
    return `may ${ir.textOf(expr.target.args[0]!) ?? ''} allowed`.replace(/(\w) allowed$/, '$1');
  const name = nameIn(expr) ?? 'shared';
  if (expr.kind === 'has' || (expr.kind === 'call' && expr.name === 'hasValue')) return `has ${name}`;
  if (expr.kind === 'binary' && ir.argumentOf(expr.left, 'type') && expr.right.kind === 'identifier') {
    return `${name} is ${expr.operator === '==' ? '' : 'no'} ${expr.right.name}`;
  }
  // The links before the last are mostly its guards.
  if (expr.kind === 'logical') return describe(expr.operands.at(-1)!);
  if (expr.kind === 'unary' && expr.operator === '!') return `not ${describe(expr.operand)}`;
  if (expr.kind === 'binary' && expr.operator !== '+') return describeOperation(expr);
  if (expr.kind === 'comprehension' && MACRO_TABLE[expr.macro].result === 'bool')
    return expr.macro === 'all' ? `all ${name} pass` : `some ${name} match`;
  if (expr.kind === 'call' && /^(is[A-Z]|matches$|contains$|(starts|ends)With$)/.test(expr.name))
    return `${name} ${expr.name}`;
  if (ir.argumentOf(expr, 'double') ?? textOfExactNumber(expr)) return `${name} number`;
  if (expr.kind === 'call' && expr.name === 'size') return `${name} count`;
  if (expr.kind === 'call' && expr.name === 'find') return `${name} part`;
  if (expr.kind === 'call' && expr.name === 'split') return `${name} parts`;
  if (expr.kind === 'comprehension')
    return expr.macro === 'filter'
      ? `kept ${name}`
      : `${name} ${nameIn(expr.body) ?? (ir.argumentOf(expr.body, 'double') ? 'number' : 'value')} list`;
  return expr.kind === 'call' && expr.name !== 'orValue' ? `${name} ${expr.name}` : name;
}

const OPERATOR_WORDS: Readonly<Record<Exclude<BinaryOperator, '+'>, string>> = {
  '==': 'is',
  '!=': 'is not',
  '<': 'is below',
  '<=': 'is at most',
  '>': 'is above',
  '>=': 'is at least',
  in: 'is in',
  '-': 'minus',
  '*': 'times',
  '/': 'per',
  '%': 'modulo',
};

/** `spec.os.name == 'windows'` is `osIsWindows`. */
function describeOperation({ left, operator, right }: Binary): string {
  const side = (expr: Expr): string => {
    if (expr.kind === 'literal') return /^[A-Za-z]{1,20}$/.exec(String(expr.value))?.[0] ?? 'expected';
    if (expr.kind === 'call' && expr.name === 'orValue') return side(expr.target!);
    const isName = expr.kind === 'select' && expr.field === 'name';
    return (isName ? nameIn(expr.operand) : undefined) ?? nameIn(expr) ?? (expr.kind === 'list' ? 'list' : 'value');
  };
  return [side(left), operator === '+' ? 'plus' : OPERATOR_WORDS[operator], side(right)].join(' ');
}

function wordsOf(name: string): string[] {
  const words = name.replace(/([a-z0-9])([A-Z])/g, '$1 $2').match(/[A-Za-z][A-Za-z0-9]*/g) ?? ['shared'];
  return /[a-z]/.test(name) ? words : words.map((word) => word.toLowerCase());
}

function camelCase(words: readonly string[]): string {
  return words.map((word, i) => (i === 0 ? word[0]!.toLowerCase() : word[0]!.toUpperCase()) + word.slice(1)).join('');
}
