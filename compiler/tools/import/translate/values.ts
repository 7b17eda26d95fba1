/** CEL values as TypeScript. A term may be `undefined` only where CEL would fail, or where it is an empty optional. */
import type { Binary, Conditional, Expr, Literal } from '#cel';
import { callOf } from './calls.js';
import {
  array,
  binary,
  conditional,
  logical,
  method,
  prefixed,
  record,
  template,
  text,
  word,
  type TypeScriptCode,
} from './code.js';
import { exactTest, isTest } from './conditions.js';
import {
  BOOL,
  DOUBLE,
  INT,
  isEmpty,
  isOnly,
  itemsOf,
  listOf,
  mapOf,
  mayBe,
  NULL,
  STRING,
  UNDEFINED,
  union,
  type ValueKinds,
} from './kinds.js';
import { macroValue } from './macros.js';
import { selection } from './members.js';
import { brief, Untranslatable, type TranslationScope } from './scope.js';
import { containersCall } from './workloads.js';
import { computed, isNot, type TranslatedValue } from './terms.js';
import { atom, codeOfTest, not, textOfTest, type BooleanTest } from './tests.js';

export function valueOf(node: Expr, scope: TranslationScope): TranslatedValue {
  if (isTest(node)) return computed(codeOfTest(exactTest(node, scope)), BOOL);
  const { around } = scope;
  const reference = around.checked.referenceOf(node);
  if (reference !== undefined) return scope.locals.get(reference) ?? around.input(reference, node);
  const item = ({ value, optional }: { value: Expr; optional: boolean }): TranslatedValue => {
    if (optional) throw new Untranslatable('a literal has an optional item', value);
    return scope.present(valueOf(value, scope), value);
  };
  const kindsOf = (terms: readonly TranslatedValue[]): ValueKinds => union(...terms.map((term) => scope.kindsOf(term)));

  switch (node.kind) {
    case 'literal':
      return literalOf(node);
    case 'select':
      return scope.isVariables(node.operand) && !node.optional
        ? around.variable(node.field, node)
        : selection(node, scope);
    case 'index':
      return selection(node, scope);
    case 'list': {
      const items = node.elements.map(item);
      return computed(array(items.map((one) => scope.codeOf(one))), listOf(kindsOf(items)));
    }
    case 'map': {
      const keys = node.entries.map(({ key }) =>
        key.kind === 'literal' && key.type === 'string' ? key.value : undefined,
      );
      if (keys.includes(undefined)) throw new Untranslatable('a map has a key that is no literal string', node);
      const values = node.entries.map(item);
      const entries = new Map(values.map((value, i) => [keys[i]!, scope.kindsOf(value)]));
      const code = record(values.map((value, i) => [keys[i]!, scope.codeOf(value)]));
      return computed(code, [{ ...mapOf(kindsOf(values))[0]!, entries }]);
    }
    case 'unary': {
      const operand = scope.as(valueOf(node.operand, scope), node.operand, 'number', 'int', 'double');
      return computed(prefixed('-', scope.codeOf(operand)), scope.kindsOf(operand));
    }
    case 'binary':
      return node.operator === '+'
        ? sum(node, scope)
        : arithmetic(
            node,
            [node.left, node.right].map((side) => valueOf(side, scope)),
            scope,
          );
    case 'conditional':
      return choice(node, scope);
    case 'comprehension':
      return macroValue(node, scope);
    default:
      return callOf(node, scope);
  }
}

/** The code of a value whose guards `scope` already has, for use inside a callback, where TypeScript forgets them. */
export function codeInCallback(node: Expr, scope: TranslationScope): TypeScriptCode {
  const inner = scope.inner(scope.facts.inCallback());
  return inner.codeOf(valueOf(node, inner));
}

function literalOf(node: Literal): TranslatedValue {
  if (node.type === 'string') return computed(text(node.value), STRING);
  if (
    node.type === 'uint' ||
    node.type === 'bytes' ||
    (node.type === 'int' && !Number.isSafeInteger(Number(node.value)))
  ) {
    throw new Untranslatable(`TypeScript has no value for ${brief(node)}`, node);
  }
  const code = word(String(node.value).replace(/^-/, ''));
  const isNegative = String(node.value).startsWith('-');
  return computed(
    isNegative ? prefixed('-', code) : code,
    { null: NULL, bool: BOOL, int: INT, double: DOUBLE }[node.type],
  );
}

/** A value that is evaluated on its own, with `undefined`, or else `onError`, in place of any error. */
export function isolated(node: Expr, scope: TranslationScope, onError?: TypeScriptCode): TranslatedValue {
  const term = valueOf(node, scope);
  if (term.isOptional) throw new Untranslatable(`${brief(node)} is an optional that is used as a value`, node);
  const [code, kinds, succeeds] = [scope.codeOf(term), scope.kindsOf(term), scope.succeeds];
  if (succeeds === true) return { ...computed(code, kinds), id: term.id };
  return computed(
    conditional(codeOfTest(succeeds), code, onError ?? word('undefined')),
    union(kinds, onError ? [] : UNDEFINED),
  );
}

function choice(node: Conditional, scope: TranslationScope): TranslatedValue {
  const condition = exactTest(node.condition, scope);
  if (typeof condition === 'boolean') return valueOf(condition ? node.then : node.otherwise, scope);
  const arm = (one: Expr, holds: BooleanTest): TranslatedValue => isolated(one, scope.inner(scope.facts.assume(holds)));
  const [then, otherwise] = [arm(node.then, condition), arm(node.otherwise, not(condition))];
  const kinds = alike(scope.kindsOf(then), scope.kindsOf(otherwise));
  const tested = node.then.kind === 'select' ? valueOf(node.then, scope.inner()) : undefined;
  if (
    tested &&
    !mayBe(scope.kindsOf(tested), 'null', 'unknown') &&
    textOfTest(isNot(tested, scope.facts, 'undefined')) === textOfTest(condition)
  ) {
    return computed(logical('??', [scope.codeOf(tested), scope.codeOf(otherwise)]), kinds);
  }
  return computed(conditional(codeOfTest(condition), scope.codeOf(then), scope.codeOf(otherwise)), kinds);
}

/** The kinds of a value that is `a` or its default `b`. As the default of an object, `{}` is one that lacks every field. */
export function alike(a: ValueKinds, b: ValueKinds): ValueKinds {
  for (const kind of a)
    if (b.length === 1 && !['map', 'null'].includes(b[0]!.family) && kind.family !== 'object')
      kind.guess?.(b[0]!.family === 'int' ? 'number' : b[0]!.family);
  const kinds = union(a, b);
  if (!mayBe(kinds, 'object')) return kinds;
  return kinds.map((kind) =>
    kind.family === 'map' && kind.items!().length === 0 ? { family: 'object', field: () => UNDEFINED } : kind,
  );
}

function sum(node: Binary, scope: TranslationScope): TranslatedValue {
  const nodes: Expr[] = [];
  let first: Expr = node;
  for (; first.kind === 'binary' && first.operator === '+'; first = first.left) nodes.unshift(first.right);
  nodes.unshift(first);
  const terms = nodes.map((one) => valueOf(one, scope));
  const someIs = (family: 'string' | 'list'): boolean =>
    terms.some(
      (term) => mayBe(scope.kindsOf(term), family) && isOnly(scope.kindsOf(term), family, 'undefined', 'null'),
    );
  const codesAs = (family: 'string' | 'list'): TypeScriptCode[] =>
    terms.map((term, i) => scope.as(term, nodes[i]!, family)).map((term) => scope.codeOf(term));

  if (someIs('string')) {
    const parts = codesAs('string').map((code, i) => {
      const one = nodes[i]!;
      return one.kind === 'literal' && one.type === 'string' ? one.value : code;
    });
    return computed(template(parts), STRING);
  }
  if (!someIs('list')) return arithmetic(node, terms, scope, nodes);
  const lists = codesAs('list').filter((_, i) => !scope.kindsOf(terms[i]!).every(isEmpty));
  const code = containersCall(lists, scope) ?? array(lists.map((list) => prefixed('...', list)));
  return computed(code, listOf(union(...terms.map((term) => itemsOf(scope.kindsOf(term))))));
}

function arithmetic(
  node: Binary,
  terms: readonly TranslatedValue[],
  scope: TranslationScope,
  nodes = [node.left, node.right],
): TranslatedValue {
  const operator = node.operator as '+' | '-' | '*' | '/' | '%';
  const wrapper = scope.kindsOf(terms[0]!).find(({ name }) => name?.startsWith('google.protobuf.'));
  if (wrapper && '+-'.includes(operator)) {
    const codes = terms.map((term, i) => scope.codeOf(scope.as(term, nodes[i]!, 'wrapper')));
    const code = codes.reduce((left, right) => method(left, operator === '+' ? 'add' : 'sub', right));
    return computed(code, [{ family: 'wrapper', name: scope.around.checked.typeOf(node).name }]);
  }
  // CEL does not mix ints with doubles, so a value that may be either has no translation.
  const family = terms.some((term) => mayBe(scope.kindsOf(term), 'double')) ? 'double' : 'int';
  const codes = terms.map((term, i) => scope.codeOf(scope.as(term, nodes[i]!, family)));
  const code = codes.reduce((left, right) => binary(left, operator, right));
  if (family === 'double') return computed(code, DOUBLE);
  const isSafeDivisor = node.right.kind === 'literal' && node.right.value !== 0n;
  if ('/%'.includes(operator) && !isSafeDivisor) {
    scope.require(atom(binary(codes[1]!, '!==', word('0')), { opposite: binary(codes[1]!, '===', word('0')) }));
  }
  return computed(operator === '/' ? method(word('Math'), 'trunc', code) : code, INT);
}
