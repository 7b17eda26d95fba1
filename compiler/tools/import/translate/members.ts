/** Fields and indexes. */
import type { Expr, Has, Index, Select } from '#cel';
import { binary, text } from './code.js';
import { fieldOf, isNullish, isOnly, mayBe, type ValueKind } from './kinds.js';
import { brief, Untranslatable, type TranslationScope } from './scope.js';
import { isNot, member, narrowings, type TranslatedValue } from './terms.js';
import { and, atom, type BooleanTest } from './tests.js';
import { valueOf } from './values.js';

export function selection(node: Select | Index, scope: TranslationScope): TranslatedValue {
  const operand = valueOf(node.operand, scope);
  // `?.` makes one `undefined` of every failure on the way, which an optional must tell from absence.
  if (node.optional && !operand.isOptional) scope.present(operand, node.operand);
  const owner = node.optional ? { ...operand, isOptional: true } : operand;
  if (node.kind === 'select') return field(owner, node.field, node, scope);
  if (node.index.kind === 'literal' && node.index.type === 'string') return field(owner, node.index.value, node, scope);

  const key = valueOf(node.index, scope);
  const [ownerKinds, keyKinds] = [scope.kindsOf(owner), scope.kindsOf(key)];
  const isList = ownerKinds.some(({ family, isOpen }) => family === 'list' && !isOpen);
  const isPosition = isList || isOnly(keyKinds, 'int', 'number', 'undefined');
  // A loop's variable that is used as an index, as in `x.all(k, x[k] > 0)`, is a key of a map.
  const isLoopKey = key.reach === 'name';
  if (
    !isPosition &&
    !isLoopKey &&
    !mayBe(ownerKinds, 'map', 'object') &&
    keyKinds.every((kind) => kind.isOpen ?? isNullish(kind)) &&
    !mayBe(keyKinds, 'string')
  )
    throw new Untranslatable(`${brief(node.operand)} may be a list or a map`, node.operand);
  for (const kind of scope.kindsOf(owner)) kind.settle?.(isPosition ? 'list' : 'map');
  if (!isOnly(scope.kindsOf(owner), isPosition ? 'list' : 'map', 'undefined', 'null')) {
    throw new Untranslatable(
      `${brief(node.operand)} is not known to be a ${isPosition ? 'list' : 'map'}`,
      node.operand,
    );
  }
  if (!isPosition) return keyed(owner, node.index, key, scope);
  return member(owner, scope.codeOf(scope.as(key, node.index, 'int')), isFirstPiece(node));
}

/** The entry of a map whose key is `key`, the translation of `node`. */
export function keyed(
  map: TranslatedValue,
  node: Expr,
  key: TranslatedValue,
  scope: TranslationScope,
): TranslatedValue {
  const isLiteral = node.kind === 'literal' && node.type === 'string';
  return member(map, isLiteral ? node.value : scope.codeOf(scope.as(key, node, 'string')));
}

/** Splitting at a separator gives one piece at least. */
function isFirstPiece({ operand, index }: Index): boolean {
  const [separator] = operand.kind === 'call' && operand.name === 'split' ? operand.args : [];
  return separator?.kind === 'literal' && separator.value !== '' && index.kind === 'literal' && index.value === 0n;
}

function field(owner: TranslatedValue, name: string, node: Select | Index, scope: TranslationScope): TranslatedValue {
  const isDeclared = declares(owner, name, node, scope);
  if (isDeclared !== true && owner.isOptional)
    throw new Untranslatable(`not every matched kind has ${brief(node)}`, node);
  scope.require(isDeclared);
  return member(owner, name, owner.id === 'request' && name === 'namespace' && scope.around.isNamespaced);
}

export function hasField(owner: TranslatedValue, node: Has, scope: TranslationScope): BooleanTest {
  const isDeclared = declares(owner, node.field, node, scope);
  return and(isDeclared, isNot(member(owner, node.field), scope.facts.assume(isDeclared), 'undefined'));
}

/** Where only some members of a union have a field, TypeScript reads it only after a test with `in`. */
function declares(
  owner: TranslatedValue,
  name: string,
  node: Select | Index | Has,
  scope: TranslationScope,
): BooleanTest {
  for (const kind of scope.kindsOf(owner)) {
    if (node.kind === 'index' && kind.family !== 'object') kind.settle?.('map');
    else kind.settle?.('object');
  }
  const kinds = scope.kindsOf(owner).filter((kind) => !isNullish(kind));
  const has = (kind: ValueKind): boolean => fieldOf(kind, name) !== undefined;
  if (!isOnly(kinds, 'object', 'map') || (kinds.length > 0 && !kinds.some(has))) {
    const fault = mayBe(kinds, 'unknown') ? 'has no known type' : `has no field \`${name}\` that vapc knows of`;
    throw new Untranslatable(`${brief(node.operand)} ${fault}`, node);
  }
  if (kinds.every(has)) return true;
  const isThere = and(isNot(owner, scope.facts, 'undefined'), isNot(owner, scope.facts, 'null'));
  const code = scope.inner(scope.facts.assume(isThere)).codeOf(owner);
  return and(isThere, atom(binary(text(name), 'in', code), { whenTrue: narrowings(owner, scope.facts, has) }));
}
