/** `==`, `<`, `in` and their like, and the tests of `object.kind` that narrow a union. */
import type { Binary, Expr } from '#cel';
import { array, binary, call, method, text, withCallback, word, type TypeScriptCode } from './code.js';
import {
  hasKeys,
  isEmpty,
  isNullish,
  isOnly,
  itemsOf,
  mayBe,
  type ValueFamily,
  type ValueKind,
  type ValueKinds,
} from './kinds.js';
import { hasField, keyed } from './members.js';
import { brief, Untranslatable, type TranslationScope } from './scope.js';
import { isNot, kindTest, narrowings, pathTest, type TranslatedValue } from './terms.js';
import { atom, not, type BooleanTest } from './tests.js';
import { codeInCallback, valueOf } from './values.js';

const SCALARS: ValueFamily[] = [
  'undefined',
  'null',
  'bool',
  'int',
  'double',
  'number',
  'string',
  'amount',
  'printable',
];
const NUMBERS = ['number', 'int', 'double'] as const;

export function comparison(node: Binary, scope: TranslationScope, onError?: boolean): BooleanTest {
  if (node.operator === '==') return equality(node, scope, onError === false);
  if (node.operator === '!=') return not(equality(node, scope, onError === true));
  return node.operator === 'in' ? membership(node, scope, onError === false) : ordering(node, scope);
}

/** With `absenceIsFalse`, a side that is absent needs no guard if the other is there: they differ. */
function equality({ left, right }: Binary, scope: TranslationScope, absenceIsFalse: boolean): BooleanTest {
  if (left.kind === 'literal' && right.kind !== 'literal') [left, right] = [right, left];
  const [a, b] = [valueOf(left, scope), valueOf(right, scope)];
  guessAlike(scope.kindsOf(a), scope.kindsOf(b));
  guessAlike(scope.kindsOf(b), scope.kindsOf(a));
  if (!a.isOptional || !b.isOptional) {
    if (a.isOptional || !absenceIsFalse) scope.present(a, left);
    scope.present(b, right);
  }
  const [aKinds, bKinds] = [scope.kindsOf(a), scope.kindsOf(b)];
  if (isOnly(bKinds, 'null') && !mayBe(aKinds, 'unknown')) {
    if (a.id === 'params') throw new Untranslatable('in TypeScript `params` is never null', left);
    return not(isNot(a, scope.facts, 'null'));
  }
  const [x, y] = [scope.codeOf(a), scope.codeOf(b)];
  if (!isOnly(aKinds, ...SCALARS) && !isOnly(bKinds, ...SCALARS))
    return atom(call(scope.around.names.api('equal'), x, y));
  const isThere = !mayBe(bKinds, 'undefined');
  const whenTrue = isThere ? narrowings(a, scope.facts, ({ family }) => family !== 'undefined') : [];
  const write = (code: TypeScriptCode, holds: boolean): TypeScriptCode => binary(code, holds ? '===' : '!==', y);
  const path = right.kind === 'literal' && right.type !== 'null' ? pathTest(a, write) : undefined;
  return atom(write(x, true), { opposite: write(x, false), whenTrue, path });
}

function ordering({ left, operator, right }: Binary, scope: TranslationScope): BooleanTest {
  const [a, b] = [valueOf(left, scope), valueOf(right, scope)];
  const kinds = [...scope.kindsOf(a), ...scope.kindsOf(b)];
  if (kinds.some(({ name }) => name?.startsWith('google.protobuf.'))) {
    const [x, y] = [scope.as(a, left, 'wrapper'), scope.as(b, right, 'wrapper')].map((term) => scope.codeOf(term));
    const strict = atom(method(x!, operator === '<' || operator === '>=' ? 'isLessThan' : 'isGreaterThan', y!));
    return operator.length === 1 ? strict : not(strict);
  }
  const isText = [a, b].some((term) => isOnly(scope.kindsOf(term), 'string', 'undefined', 'null'));
  if (!isText && [a, b].every((term) => mayBe(scope.kindsOf(term), 'string'))) {
    throw new Untranslatable('two values are ordered that may be numbers or strings', left);
  }
  const families = isText ? (['string'] as const) : NUMBERS;
  scope.as(a, left, ...(families as [ValueFamily]));
  scope.as(b, right, ...(families as [ValueFamily]));
  const opposite = ({ '<': '>=', '<=': '>', '>': '<=', '>=': '<' } as const)[operator as '<'];
  const [x, y] = [scope.codeOf(a), scope.codeOf(b)];
  return atom(binary(x, operator as '<', y), { opposite: binary(x, opposite, y) });
}

/** With `absenceIsFalse`, a map that is absent needs no guard: it holds no key. */
function membership({ left, right }: Binary, scope: TranslationScope, absenceIsFalse: boolean): BooleanTest {
  const item = scope.present(valueOf(left, scope), left);
  const container = valueOf(right, scope);
  const isField = left.kind === 'literal' && left.type === 'string' && mayBe(scope.kindsOf(container), 'object');
  if (isField && !container.isOptional) {
    scope.as(container, right, 'object', 'map');
    return hasField(container, { kind: 'has', operand: right, field: left.value }, scope);
  }
  const isPlainMap =
    !container.isOptional &&
    mayBe(scope.kindsOf(container), 'map') &&
    isOnly(scope.kindsOf(container), 'map', 'undefined');
  if (!(absenceIsFalse && isPlainMap)) scope.as(container, right, 'list', 'map');
  const kinds = scope.kindsOf(container);
  if (kinds.every(isEmpty)) return false;
  if (isPlainMap || hasKeys(kinds)) {
    for (const kind of scope.kindsOf(item)) kind.settle?.('string');
    if (!isOnly(scope.kindsOf(item), 'string')) throw new Untranslatable(`${brief(left)} may be no string`, left);
    if (mayBe(kinds, 'list'))
      return atom(method(method(word('Object'), 'keys', scope.codeOf(container)), 'includes', scope.codeOf(item)));
    return isNot(keyed(container, left, item, scope), scope.facts, 'undefined');
  }
  if (!isOnly(kinds, 'list')) throw new Untranslatable(`${brief(right)} may be a list or a map`, right);
  guessAlike(itemsOf(kinds), scope.kindsOf(item));
  guessAlike(scope.kindsOf(item), itemsOf(kinds));
  const [list, sought] = [scope.codeOf(container), scope.codeOf(item)];
  if (isOnly(scope.kindsOf(item), ...SCALARS)) return atom(method(list, 'includes', sought));
  // `includes` would compare objects by identity.
  const { names } = scope.around;
  const each = names.local(
    'item',
    [...scope.locals.values()].map(({ id }) => id),
  );
  return atom(withCallback(list, 'some', each, call(names.api('equal'), word(each), codeInCallback(left, scope))));
}

/** A value whose type is being inferred is probably of the same type as what it is compared with. */
function guessAlike(open: ValueKinds, others: ValueKinds): void {
  const models = others.filter((kind) => !isNullish(kind) && !kind.isOpen && SCALARS.includes(kind.family));
  for (const kind of open) {
    if (isOnly(others, 'null')) kind.allowNull?.();
    for (const { family } of models) kind.guess?.(family === 'int' || family === 'double' ? 'number' : family);
  }
}

/** For `object.kind == 'A'`, `object.kind in ['A', 'B']` and `['A', 'B'].all(k, object.kind != k)`, and their opposites. */
export function isAmongKinds(node: Expr, scope: TranslationScope): BooleanTest | undefined {
  const found = kindQuestion(node);
  if (found?.subject.kind !== 'select' || found.subject.field !== 'kind' || found.subject.optional) return undefined;
  const { operand } = found.subject;
  const names = found.among.flatMap((one) => (one.kind === 'literal' && one.type === 'string' ? one.value : []));
  if (operand.kind !== 'identifier' || names.length < found.among.length || found.binds === operand.name)
    return undefined;
  const owner = valueOf(operand, scope);
  if (!scope.kindsOf(owner).every(({ family, name }) => family === 'null' || (family === 'object' && name)))
    return undefined;
  const test = kindIn(scope.as(owner, operand, 'object'), names, scope);
  return found.holds ? test : not(test);
}

function kindQuestion(
  node: Expr,
): { subject: Expr; among: readonly Expr[]; holds: boolean; binds?: string } | undefined {
  const elements = (list: Expr): Expr[] | undefined =>
    list.kind === 'list' && list.elements.every(({ optional }) => !optional)
      ? list.elements.map(({ value }) => value)
      : undefined;
  if (node.kind === 'binary') {
    const among =
      node.operator === 'in' ? elements(node.right) : /^[=!]=$/.test(node.operator) ? [node.right] : undefined;
    return among && { subject: node.left, among, holds: node.operator !== '!=' };
  }
  if (node.kind !== 'comprehension' || node.variables.length > 1 || node.body.kind !== 'binary') return undefined;
  const { left, operator, right } = node.body;
  const [binds] = node.variables;
  const isBound = (side: Expr): boolean => side.kind === 'identifier' && side.name === binds;
  const among = elements(node.range);
  const fits = (node.macro === 'all' && operator === '!=') || (node.macro === 'exists' && operator === '==');
  if (!fits || !among?.length || isBound(left) === isBound(right)) return undefined;
  return { subject: isBound(left) ? right : left, among, holds: operator === '==', binds };
}

function kindIn(owner: TranslatedValue, wanted: readonly string[], scope: TranslationScope): BooleanTest {
  const possible = wanted.filter((name) => scope.kindsOf(owner).some((kind) => kind.name === name));
  const write = (code: TypeScriptCode, holds: boolean): TypeScriptCode => {
    if (possible.length === 1) return binary(word(code.layout, '.kind'), holds ? '===' : '!==', text(possible[0]!));
    const test = atom(call(scope.around.names.kindGuard(), code, array([...new Set(possible)].map(text))));
    return holds ? test.code : test.opposite;
  };
  return kindTest(owner, scope.facts, ({ name }: ValueKind) => possible.includes(name!), write);
}
