/** Functions. Each either means in TypeScript what it means in CEL, under the guards that it requires, or is refused. */
import { byFunction, jsMethodOf, rowsNamed, type Call, type CelFunctionName, type Expr } from '#cel';
import { binary, call, conditional, logical, method, suffixed, word, type TypeScriptCode } from './code.js';
import {
  BOOL,
  DOUBLE,
  INT,
  isOnly,
  itemsOf,
  listOf,
  mayBe,
  STRING,
  type ValueFamily,
  type ValueKinds,
} from './kinds.js';
import { regexLiteral } from './regex.js';
import { Untranslatable, type TranslationScope } from './scope.js';
import { computed, isNot, member, type TranslatedValue } from './terms.js';
import { atom, codeOfTest } from './tests.js';
import { alike, isolated, valueOf } from './values.js';
import { wrapperCall } from './wrappers.js';

/** Gets the target, if there is one, and the arguments. Gives nothing for a form that it does not know. */
type Translation = (args: readonly Expr[], scope: TranslationScope) => TranslatedValue | undefined;

export function codeAs(
  node: Expr,
  scope: TranslationScope,
  ...families: [ValueFamily, ...ValueFamily[]]
): TypeScriptCode {
  return scope.codeOf(scope.as(valueOf(node, scope), node, ...families));
}

export function textOf(node: Expr | undefined): string | undefined {
  return node?.kind === 'literal' && node.type === 'string' ? node.value : undefined;
}

/** A method of strings that takes `count` strings, and has the same meaning under its JavaScript name. */
const stringMethod =
  (name: CelFunctionName, count: number, result: ValueKinds): Translation =>
  (args, scope) => {
    if (args.length !== count + 1) return undefined;
    const [target, ...rest] = args.map((argument) => codeAs(argument, scope, 'string'));
    return computed(method(target!, jsMethodOf(rowsNamed(name)[0]!)!, ...rest), result);
  };

function regexOf(node: Expr, flags?: string): TypeScriptCode {
  const pattern = textOf(node);
  const literal = pattern === undefined ? undefined : regexLiteral(pattern, flags);
  if (literal !== undefined) return word(literal);
  throw new Untranslatable(
    pattern === undefined
      ? 'a regular expression is not constant'
      : 'a regular expression uses syntax that only RE2 has',
    node,
  );
}

const position =
  (name: string): Translation =>
  ([target, sought, ...rest], scope) => {
    const owner = scope.as(valueOf(target!, scope), target!, 'string', 'list');
    if (rest.length > 0 || (!textOf(sought) && !isOnly(scope.kindsOf(owner), 'list'))) return undefined;
    const code = codeAs(sought!, scope, 'string', 'int', 'bool');
    return computed(method(scope.codeOf(owner), name, code), INT);
  };

const end =
  (at: string): Translation =>
  ([list], scope) => {
    const owner = scope.as(valueOf(list!, scope), list!, 'list');
    const kinds = scope.kindsOf(member(owner, word('0')));
    return { ...computed(method(scope.codeOf(owner), 'at', word(at)), kinds), isOptional: true };
  };

/** JavaScript's `slice`, with guards that the bounds are in order and in range, since CEL fails where they are not. */
function slice(
  target: TypeScriptCode,
  result: ValueKinds,
  bounds: readonly Expr[],
  scope: TranslationScope,
): TranslatedValue | undefined {
  const codes = bounds.map((bound) => codeAs(bound, scope, 'int'));
  const limits = [word('0'), ...codes, suffixed(target, '.length')];
  for (const [i, upper] of limits.slice(1).entries()) {
    const isPlain = bounds[i]?.kind === 'literal' && (i === 0 || bounds[0]!.kind === 'literal');
    if (isPlain && (bounds[i] as { value: bigint }).value < (i === 0 ? 0n : (bounds[0] as { value: bigint }).value))
      return undefined;
    if (!isPlain) scope.require(atom(binary(limits[i]!, '<=', upper), { opposite: binary(limits[i]!, '>', upper) }));
  }
  return computed(method(target, 'slice', ...codes), result);
}

function optionalOf(node: Expr, scope: TranslationScope): TranslatedValue {
  const term = valueOf(node, scope);
  if (!term.isOptional) throw new Untranslatable('a value that is no optional is used as one', node);
  return term;
}

const TRANSLATIONS = byFunction<Translation>({
  contains: stringMethod('contains', 1, BOOL),
  startsWith: stringMethod('startsWith', 1, BOOL),
  endsWith: stringMethod('endsWith', 1, BOOL),
  lowerAscii: stringMethod('lowerAscii', 0, STRING),
  upperAscii: stringMethod('upperAscii', 0, STRING),
  trim: stringMethod('trim', 0, STRING),
  split: stringMethod('split', 1, listOf(STRING)),
  // JavaScript reads `$` in a replacement as a pattern.
  replace: (args, scope) =>
    textOf(args[2])?.includes('$') === false ? stringMethod('replace', 2, STRING)(args, scope) : undefined,
  indexOf: position('indexOf'),
  lastIndexOf: position('lastIndexOf'),
  matches: ([text, pattern], scope) =>
    computed(method(regexOf(pattern!), 'test', codeAs(text!, scope, 'string')), BOOL),
  findAll: ([text, pattern, limit], scope) => {
    if (limit) return undefined;
    const matches = method(codeAs(text!, scope, 'string'), 'match', regexOf(pattern!, 'g'));
    return computed(logical('??', [matches, word('[]')]), listOf(STRING));
  },
  substring: ([text, ...bounds], scope) => slice(codeAs(text!, scope, 'string'), STRING, bounds, scope),
  slice: ([list, ...bounds], scope) => {
    const owner = scope.as(valueOf(list!, scope), list!, 'list');
    return slice(scope.codeOf(owner), listOf(itemsOf(scope.kindsOf(owner))), bounds, scope);
  },
  flatten: ([list, depth], scope) => {
    const owner = scope.as(valueOf(list!, scope), list!, 'list');
    const items = itemsOf(scope.kindsOf(owner));
    if (depth || !isOnly(items, 'list')) return undefined;
    return computed(method(scope.codeOf(owner), 'flat'), listOf(itemsOf(items)));
  },
  // A `Set` tells objects apart by identity. An error in the list would also end CEL's evaluation, which no guard imitates.
  distinct: ([list], scope) => {
    const inner = scope.inner();
    const owner = inner.as(valueOf(list!, inner), list!, 'list');
    const [code, items] = [inner.codeOf(owner), itemsOf(inner.kindsOf(owner))];
    if (inner.succeeds !== true || !isOnly(items, 'string', 'int', 'bool')) return undefined;
    return computed(word('[...', call(word('new Set'), code).layout, ']'), listOf(items));
  },
  join: ([list, separator], scope) => {
    const owner = scope.as(valueOf(list!, scope), list!, 'list');
    for (const kind of itemsOf(scope.kindsOf(owner))) kind.settle?.('string');
    if (!isOnly(itemsOf(scope.kindsOf(owner)), 'string')) return undefined;
    return computed(
      method(scope.codeOf(owner), 'join', separator ? codeAs(separator, scope, 'string') : word("''")),
      STRING,
    );
  },
  size: ([value], scope) => {
    const term = scope.as(valueOf(value!, scope), value!, 'list', 'string', 'map', 'object');
    const isMap = isOnly(scope.kindsOf(term), 'map', 'object');
    if (!isMap && mayBe(scope.kindsOf(term), 'map', 'object')) return undefined;
    return computed(
      suffixed(isMap ? method(word('Object'), 'keys', scope.codeOf(term)) : scope.codeOf(term), '.length'),
      INT,
    );
  },

  dyn: ([value], scope) => valueOf(value!, scope),
  string: ([value], scope) => {
    const term = scope.as(valueOf(value!, scope), value!, 'string', 'int', 'bool');
    return isOnly(scope.kindsOf(term), 'string') ? term : computed(call(word('String'), scope.codeOf(term)), STRING);
  },
  int: ([value], scope) => {
    const term = scope.as(valueOf(value!, scope), value!, 'string', 'int');
    if (isOnly(scope.kindsOf(term), 'int')) return term;
    if (!isOnly(scope.kindsOf(term), 'string')) return undefined;
    scope.require(atom(method(word(String.raw`/^[+-]?\d+$/`), 'test', scope.codeOf(term))));
    return computed(call(word('Number'), scope.codeOf(term)), INT);
  },
  double: ([value], scope) => computed(codeAs(value!, scope, 'number', 'int', 'double'), DOUBLE),

  'optional.of': ([value], scope) => ({ ...scope.present(valueOf(value!, scope), value!), isOptional: true }),
  first: end('0'),
  last: end('-1'),
  hasValue: ([optional], scope) =>
    computed(codeOfTest(isNot(optionalOf(optional!, scope), scope.facts, 'undefined')), BOOL),
  value: ([optional], scope) => ({ ...optionalOf(optional!, scope), isOptional: false }),
  orValue: ([optional, fallback], scope) => {
    const term = optionalOf(optional!, scope);
    const isThere = isNot(term, scope.facts, 'undefined');
    if (isThere === true) return { ...term, isOptional: false };
    const other = isolated(fallback!, scope.inner());
    const there = scope.inner(scope.facts.assume(isThere));
    const kinds = alike(there.kindsOf(term), scope.kindsOf(other));
    // `??` would replace `null` too, which to CEL is a value.
    const code = mayBe(there.kindsOf(term), 'null', 'unknown')
      ? conditional(codeOfTest(isThere), there.codeOf(term), scope.codeOf(other))
      : logical('??', [scope.codeOf(term), scope.codeOf(other)]);
    return computed(code, kinds);
  },
});

export function callOf(node: Expr, scope: TranslationScope): TranslatedValue {
  const { name, args } = scope.around.checked.callOf(node)!;
  const term = wrapperCall(node as Call, scope) ?? TRANSLATIONS.get(name)?.(args, scope);
  if (term) return term;
  throw new Untranslatable(`this use of \`${name}\` has no translation`, node);
}
