/** Macros, as array methods. */
import { MACRO_TABLE, type Comprehension, type Expr } from '#cel';
import { binary, logical, method, suffixed, withCallback, word, type TypeScriptCode } from './code.js';
import { exactTest, testOf } from './conditions.js';
import { BOOL, hasKeys, INT, isEmpty, isOnly, itemsOf, listOf, STRING, type ValueKinds } from './kinds.js';
import { brief, Untranslatable, type TranslationScope } from './scope.js';
import { computed, member, named, narrowings, view, type TranslatedValue } from './terms.js';
import { and, atom, codeOfTest, type AtomicTest, type BooleanTest, type KnownFacts } from './tests.js';
import { valueOf } from './values.js';

interface Loop {
  /** The array that is run over. */
  readonly range: TypeScriptCode;
  readonly parameters: string;
  /** What the first variable can be. */
  readonly first: ValueKinds;
  /** The list, unless the loop runs over a map. */
  readonly list?: TranslatedValue;
  /** Whether there is never anything to run over. */
  readonly isEmpty: boolean;
  /** A scope for the callback. */
  readonly enter: () => TranslationScope;
}

function loopOf(node: Comprehension, scope: TranslationScope): Loop {
  const term = scope.as(valueOf(node.range, scope), node.range, 'list', 'map');
  const kinds = scope.kindsOf(term);
  const isList = isOnly(kinds, 'list');
  if (!isList && !hasKeys(kinds)) throw new Untranslatable(`${brief(node.range)} may be a list or a map`, node.range);

  const taken = [...scope.locals.values()].map(({ id }) => id);
  const first = scope.around.names.local(node.variables[0], taken);
  const second = node.variables[1] && scope.around.names.local(node.variables[1], [...taken, first]);
  const firstKinds = !isList ? STRING : second ? INT : itemsOf(kinds);
  const locals = new Map(scope.locals).set(node.variables[0], named(first, firstKinds));
  if (second) locals.set(node.variables[1], named(second, itemsOf(kinds)));

  // A map has a value for each of its own keys, which TypeScript cannot tell.
  const whenTrue = narrowings(member(term, word(first)), scope.facts, ({ family }) => family !== 'undefined');
  const hasEntry = isList || atom(word('true'), { whenTrue });
  const code = scope.codeOf(term);
  return {
    range: isList ? code : method(word('Object'), second ? 'entries' : 'keys', code),
    parameters: !second ? first : isList ? `${second}, ${first}` : `[${first}, ${second}]`,
    first: firstKinds,
    list: isList ? term : undefined,
    isEmpty: kinds.every(isEmpty),
    enter: () => scope.inner(scope.facts.inCallback().assume(hasEntry, false), locals),
  };
}

/** `all` and `exists`. */
export function quantifier(node: Comprehension, scope: TranslationScope, onError: boolean): BooleanTest {
  const { range, parameters, enter, list, isEmpty } = loopOf(node, scope);
  const isAll = node.macro === 'all';
  const body = isEmpty ? isAll : testOf(node.body, enter(), onError);
  if (body === isAll) return isAll;
  const over = (items: TypeScriptCode): AtomicTest =>
    atom(withCallback(items, MACRO_TABLE[node.macro].javascript!, parameters, codeOfTest(body)));
  if (!list || list.reach === 'none') return over(range);
  const write = (facts: KnownFacts, holds: boolean): TypeScriptCode => {
    const test = over(logical('??', [view(list, facts).code, word('[]')]));
    return holds === isAll ? test.opposite : test.code;
  };
  return { ...over(range), loop: { id: list.id, holds: !isAll, write } };
}

/** `sortBy` with a whole number as its key, which is the comparison that the compiler can turn back into CEL. */
function sortedBy(node: Comprehension, scope: TranslationScope): TranslatedValue {
  const list = scope.as(valueOf(node.range, scope), node.range, 'list');
  const items = itemsOf(scope.kindsOf(list));
  const taken = [...scope.locals.values()].map(({ id }) => id);
  const names = ['a', 'b'].map((name) => scope.around.names.local(name, taken));
  const [a, b] = names.map((name) => {
    const inner = scope.inner(
      scope.facts.inCallback(),
      new Map(scope.locals).set(node.variables[0], named(name, items)),
    );
    const key = inner.codeOf(inner.as(valueOf(node.body, inner), node.body, 'int'));
    if (inner.succeeds !== true) throw new Untranslatable('the key of `sortBy` can fail', node.body);
    return key;
  });
  return computed(withCallback(scope.codeOf(list), 'toSorted', names.join(', '), binary(a!, '-', b!)), listOf(items));
}

/** `map`, `filter`, `exists_one` and their like, which fail if their body fails on any item. */
export function macroValue(node: Comprehension, scope: TranslationScope): TranslatedValue {
  const { macro, filter, body } = node;
  if (macro === 'sortBy') return sortedBy(node, scope);
  const hasTwo = node.variables.length === 2;
  const isCount = MACRO_TABLE[macro].result === 'bool';
  if (!isCount && MACRO_TABLE[macro].javascript === null) {
    throw new Untranslatable(`\`${macro}\` has no translation`, node);
  }
  if (filter && hasTwo) throw new Untranslatable('`transformList` with a filter has no translation', node);
  const { range, parameters, first, enter, isEmpty } = loopOf(node, scope);
  if (isEmpty) return isCount ? computed(word('false'), BOOL) : computed(word('[]'), listOf([]));

  /** Requires that `translate` succeeds on every one of `items`, and then translates knowing that it does. */
  const onEach = <T>(items: TypeScriptCode, known: BooleanTest, translate: (inner: TranslationScope) => T): T => {
    const start = (more: BooleanTest): TranslationScope => {
      const inner = enter();
      inner.facts = inner.facts.assume(and(known, more), false);
      return inner;
    };
    const trial = start(true);
    const result = translate(trial);
    if (trial.succeeds === true) return result;
    scope.require(atom(withCallback(items, 'every', parameters, codeOfTest(trial.succeeds))));
    return translate(start(trial.succeeds));
  };
  const filtered = (condition: Expr): { code: TypeScriptCode; test: BooleanTest } => {
    const test = onEach(range, true, (inner) => exactTest(condition, inner));
    return { code: withCallback(range, 'filter', parameters, codeOfTest(test)), test };
  };

  if (isCount) return computed(binary(suffixed(filtered(body).code, '.length'), '===', word('1')), BOOL);
  if (macro === 'filter') return computed(filtered(body).code, listOf(first));
  const source = filter ? filtered(filter) : { code: range, test: true };
  return onEach(source.code, source.test, (inner) => {
    const item = inner.present(valueOf(body, inner), body);
    return computed(withCallback(source.code, 'map', parameters, inner.codeOf(item)), listOf(inner.kindsOf(item)));
  });
}
