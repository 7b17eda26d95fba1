/** CEL's functions as TypeScript. Where one can fail, its translation requires a guard. One that has no exact translation is refused. */
import { byFunction, jsMethodOf, rowsNamed, type Call, type CelFunctionName, type Expr } from '#cel';
import {
  array,
  binary,
  call,
  conditional,
  data,
  logical,
  method,
  prefixed,
  suffixed,
  withCallback,
  word,
  type TypeScriptCode,
} from './code.js';
import {
  BOOL,
  DOUBLE,
  hasKeys,
  INT,
  isNullish,
  isOnly,
  itemsOf,
  listOf,
  mayBe,
  STRING,
  union,
  type ValueFamily,
  type ValueKinds,
} from './kinds.js';
import { regexLiteral } from './regex.js';
import { brief, Untranslatable, type TranslationScope } from './scope.js';
import { computed, isNot, member, type TranslatedValue } from './terms.js';
import { atom, codeOfTest } from './tests.js';
import { alike, codeInCallback, isolated, valueOf } from './values.js';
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

/** The value of `node`, for a function that does different things to different types, so that a guess will not do. */
function settled(node: Expr, scope: TranslationScope): TranslatedValue {
  const term = valueOf(node, scope);
  if (scope.kindsOf(term).some(({ isOpen }) => isOpen))
    throw new Untranslatable(`nothing shows the type of ${brief(node)}`, node);
  return term;
}

/** `sets.contains` and `sets.intersects`: whether every item of the second list, or some item, is in the first. */
const setTest =
  (quantifier: 'every' | 'some'): Translation =>
  (args, scope) => {
    const [whole, part] = args.map((list) => scope.as(valueOf(list, scope), list, 'list'));
    const [wholeItems, partItems] = [itemsOf(scope.kindsOf(whole!)), itemsOf(scope.kindsOf(part!))];
    const items = [...wholeItems, ...partItems];
    if (mayBe(items, 'string')) for (const kind of items) kind.guess?.('string');
    if (!isOnly(items, 'string') && !isOnly(items, 'int')) return undefined;
    if (wholeItems.length === 0 || partItems.length === 0) return undefined;
    const item = scope.around.names.local(
      'item',
      [...scope.locals.values()].map(({ id }) => id),
    );
    const isIn = method(codeInCallback(args[0]!, scope), 'includes', word(item));
    return computed(withCallback(scope.codeOf(part!), quantifier, item, isIn), BOOL);
  };

const position =
  (name: string): Translation =>
  ([target, sought, ...rest], scope) => {
    const owner = scope.as(settled(target!, scope), target!, 'string', 'list');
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

const LONGEST_WRITTEN_RANGE = 16;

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
  matches: ([text, pattern], scope) => {
    const [subject, source] = [codeAs(text!, scope, 'string'), textOf(pattern)];
    const literal = source === undefined ? undefined : regexLiteral(source);
    const code = literal
      ? method(word(literal), 'test', subject)
      : call(scope.around.names.api('matchesRe2'), subject, codeAs(pattern!, scope, 'string'));
    return computed(code, BOOL);
  },
  find: ([text, pattern], scope) => {
    const match = method(codeAs(text!, scope, 'string'), 'match', regexOf(pattern!));
    return computed(logical('??', [suffixed(match, '?.[0]'), word("''")]), STRING);
  },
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
  sort: ([list], scope) => {
    const owner = scope.as(valueOf(list!, scope), list!, 'list');
    const [code, items] = [scope.codeOf(owner), itemsOf(scope.kindsOf(owner))];
    if (isOnly(items, 'string')) return computed(method(code, 'toSorted'), listOf(items));
    // Without a comparison, JavaScript sorts numbers as text.
    if (isOnly(items, 'int')) return computed(withCallback(code, 'toSorted', 'a, b', word('a - b')), listOf(items));
    return undefined;
  },
  reverse: ([list], scope) => {
    const owner = scope.as(settled(list!, scope), list!, 'list');
    return computed(method(scope.codeOf(owner), 'toReversed'), listOf(itemsOf(scope.kindsOf(owner))));
  },
  // The compiler has no form for a range up to any number, but it has one for the positions of a list.
  'lists.range': ([length], scope) => {
    if (length!.kind === 'literal' && Number(length!.value) >= 0 && Number(length!.value) <= LONGEST_WRITTEN_RANGE)
      return computed(data([...Array(Number(length!.value)).keys()]), length!.value === 0n ? listOf([]) : listOf(INT));
    const size = scope.around.checked.callOf(length!);
    if (size?.name !== 'size') return undefined;
    const list = scope.as(settled(size.args[0]!, scope), size.args[0]!, 'list');
    return computed(array([prefixed('...', method(scope.codeOf(list), 'keys'))]), listOf(INT));
  },
  'sets.contains': setTest('every'),
  'sets.intersects': setTest('some'),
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
    const isMap =
      scope.kindsOf(term).every((kind) => kind.family === 'object' || hasKeys([kind])) &&
      !isOnly(scope.kindsOf(term), 'list');
    if (!isMap && mayBe(scope.kindsOf(term), 'map', 'object')) return undefined;
    return computed(
      suffixed(isMap ? method(word('Object'), 'keys', scope.codeOf(term)) : scope.codeOf(term), '.length'),
      INT,
    );
  },

  dyn: ([value], scope) => valueOf(value!, scope),
  string: ([value], scope) => {
    const term = valueOf(value!, scope);
    for (const kind of scope.kindsOf(term)) kind.guess?.('printable');
    // `as` would settle a guess as a string, and the conversion would be lost.
    const isGuessed = scope.kindsOf(term).some(({ isOpen }) => isOpen);
    if (isGuessed && !isOnly(scope.kindsOf(scope.present(term, value!)), 'string', 'printable', 'bool'))
      return undefined;
    if (!isGuessed) scope.as(term, value!, 'string', 'int', 'bool');
    return !isGuessed && isOnly(scope.kindsOf(term), 'string')
      ? term
      : computed(call(word('String'), scope.codeOf(term)), STRING);
  },
  int: ([value], scope) => {
    const term = scope.as(settled(value!, scope), value!, 'string', 'int');
    if (isOnly(scope.kindsOf(term), 'int')) return term;
    if (!isOnly(scope.kindsOf(term), 'string')) return undefined;
    scope.require(atom(method(word(String.raw`/^[+-]?\d+$/`), 'test', scope.codeOf(term))));
    return computed(call(word('Number'), scope.codeOf(term)), INT);
  },
  double: ([value], scope) =>
    computed(scope.codeOf(scope.as(settled(value!, scope), value!, 'number', 'int', 'double')), DOUBLE),

  'optional.of': ([value], scope) => ({ ...scope.present(valueOf(value!, scope), value!), isOptional: true }),
  first: end('0'),
  last: end('-1'),
  hasValue: ([optional], scope) =>
    computed(codeOfTest(isNot(optionalOf(optional!, scope), scope.facts, 'undefined')), BOOL),
  value: ([optional], scope) => ({ ...optionalOf(optional!, scope), isOptional: false }),
  or: ([first, second], scope) => {
    const [term, inner] = [optionalOf(first!, scope), scope.inner()];
    const other = optionalOf(second!, inner);
    if (inner.succeeds !== true || mayBe(scope.kindsOf(term), 'null', 'unknown')) return undefined;
    if (!mayBe(scope.kindsOf(term), 'undefined')) return term;
    const kinds = union(
      scope.kindsOf(term).filter((kind) => !isNullish(kind)),
      scope.kindsOf(other),
    );
    return { ...computed(logical('??', [scope.codeOf(term), scope.codeOf(other)]), kinds), isOptional: true };
  },
  orValue: ([optional, fallback], scope) => {
    const term = optionalOf(optional!, scope);
    const isThere = isNot(term, scope.facts, 'undefined');
    if (isThere === true) return { ...term, isOptional: false };
    const other = isolated(fallback!, scope.inner());
    if (isThere === false) return other;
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
