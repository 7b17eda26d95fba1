/** The names of `variables`: the author's own where there is one. */
import { isIdentifier, MACRO_TABLE, type Expr } from '#cel';
import * as ir from '../ir/build.js';
import { freeNames, noted, notesOf } from '../ir/node.js';
import { nameIn, unusedName } from './names.js';

/** A test of one field reads better in its place than under a name that was made up for it. */
export function isShortTest(expr: Expr): boolean {
  return !notesOf(expr).label && (expr.kind === 'has' || (expr.kind === 'binary' && expr.operator !== '+'));
}

export function nameFor(expr: Expr, taken: ReadonlySet<string>): string {
  const reads = freeNames(expr);
  const given = notesOf(expr).label?.replace(/(?<=.)Of$/, '');
  const words = wordsOf(given ?? describe(expr));
  const isOld =
    reads.has('oldObject') &&
    !reads.has('object') &&
    !words.some((word) => /^(old|was|had|stored|before)$/i.test(word));
  const plain = camelCase(isOld ? ['old', ...words] : words);
  const base = isIdentifier(plain) ? plain : `${plain}Value`;
  const isTaken = (name: string): boolean => taken.has(name) || !isIdentifier(name);
  const qualified = camelCase([base, ...wordsOf(nameIn(noted(expr, { label: undefined })) ?? 'value')]);
  return given && isTaken(base) && qualified.toLowerCase() !== (base + base).toLowerCase()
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
  const isTest =
    expr.kind === 'logical' ||
    isShortTest(expr) ||
    (expr.kind === 'comprehension' && MACRO_TABLE[expr.macro].result === 'bool');
  if (isTest) return `${name} test`;
  if (expr.kind === 'call' && expr.name === 'split') return `${name} parts`;
  if (expr.kind === 'comprehension')
    return expr.macro === 'filter' ? `kept ${name}` : `${name} ${nameIn(expr.body) ?? 'value'} list`;
  const isField = expr.kind === 'select' || expr.kind === 'index' || (expr.kind === 'call' && expr.name === 'orValue');
  return isField ? name : `${name} value`;
}

function wordsOf(name: string): string[] {
  const words = name.replace(/([a-z0-9])([A-Z])/g, '$1 $2').match(/[A-Za-z][A-Za-z0-9]*/g) ?? ['shared'];
  return /[a-z]/.test(name) ? words : words.map((word) => word.toLowerCase());
}

function camelCase(words: readonly string[]): string {
  return words.map((word, i) => (i === 0 ? word[0]!.toLowerCase() : word[0]!.toUpperCase()) + word.slice(1)).join('');
}
