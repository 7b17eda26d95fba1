/** What can be asked of a list: whether an item passes a test, how many there are, and which is at some place. */
import { Untranslatable } from '../../format.js';
import { unique } from '../../names.js';
import {
  array,
  binary,
  prefixed,
  call,
  conditional,
  data,
  method,
  oneLine,
  suffixed,
  withCallback,
  word,
  type TypeScriptCode,
} from '../../translate/code.js';
import { and, not, or, someItem, type Formula } from './logic.js';
import { formulaCode, orElse } from './print.js';
import {
  computed,
  either,
  NULL_VALUE,
  numberTerm,
  type ListFold,
  type ListSource,
  type ListTerm,
  type NumberTerm,
  type SymbolicValue,
} from './values.js';

/** The parameters of the callbacks around the code that is being written. */
const enclosing: string[] = [];

/** Runs `body` on a callback's parameter, whose name hides no other. */
function withItem<T>(source: ListSource, body: (item: SymbolicValue) => T): [name: string, result: T] {
  const name = unique(source.itemName, (one) => enclosing.includes(one));
  enclosing.push(name);
  try {
    return [name, body(source.itemAt(computed(word(name))))];
  } finally {
    enclosing.pop();
  }
}

export const sourceList = (source: ListSource): ListTerm => ({
  family: 'list',
  source,
  fold: (fold, each) => fold.loop(source, each),
});

const ANY: ListFold<Formula> = {
  all: (parts) => or(...parts),
  onlyIf: and,
  loop: (source, each) => someItem([source], ...withItem(source, each)),
};

export const some = (list: ListTerm, test: (item: SymbolicValue) => Formula): Formula => list.fold(ANY, test);
export const every = (list: ListTerm, test: (item: SymbolicValue) => Formula): Formula =>
  not(some(list, (item) => not(test(item))));
export const hasItems = (list: ListTerm): Formula => some(list, () => true);

/** `amount` where `when` holds, and else 0. It is 1 unless given. */
interface Share {
  readonly when: Formula;
  readonly amount?: TypeScriptCode;
}

const shareCode = ({ when, amount = data(1) }: Share): TypeScriptCode =>
  when === true ? amount : when === false ? data(0) : conditional(formulaCode(when), amount, data(0));

const SUM: ListFold<Share> = {
  all(parts) {
    const counted = parts.filter(({ when }) => when !== false);
    if (counted.length <= 1) return counted[0] ?? { when: false };
    return { when: true, amount: counted.map(shareCode).reduce((sum, one) => binary(sum, '+', one)) };
  },
  onlyIf(condition, { when, amount }) {
    // The length of `list ?? []` needs no test that the list is there.
    const [, tested] =
      typeof condition === 'object' && !condition.isNegated ? (/^(.*) !== undefined$/.exec(condition.key) ?? []) : [];
    const isNeedless =
      amount && when === true && /^\((.*?) \?\? \[\]\)\.length$/.exec(oneLine(amount))?.[1] === (tested ?? '');
    return { when: isNeedless ? true : and(condition, when), amount };
  },
  loop(source, each) {
    const [name, share] = withItem(source, each);
    const list = orElse(source, []);
    if (share.when === false) return share;
    if (share.amount) {
      const step = word(`(sum, ${name}) => `, binary(word('sum'), '+', shareCode(share)).layout);
      return { when: true, amount: call(suffixed(list, '.reduce'), step, data(0)) };
    }
    const kept =
      share.when === true ? (source.counted ?? list) : withCallback(list, 'filter', name, formulaCode(share.when));
    return { when: true, amount: suffixed(kept, '.length') };
  },
};

export function lengthOf(list: ListTerm): NumberTerm {
  if (list.items) return numberTerm(list.items.length);
  const code = shareCode(list.fold(SUM, () => ({ when: true })));
  return { family: 'number', ...computed(code), isPositive: hasItems(list) };
}

/** The sum of the numbers that `amountOf` gives. */
export function sumOf(list: ListTerm, amountOf: (item: SymbolicValue) => readonly Required<Share>[]): NumberTerm {
  return { family: 'number', ...computed(shareCode(list.fold(SUM, (item) => SUM.all(amountOf(item))))) };
}

interface Picked {
  readonly exists: Formula;
  readonly item: SymbolicValue;
}

const picking = (end: 'first' | 'last'): ListFold<Picked> => ({
  all: (parts) =>
    (end === 'first' ? parts.toReversed() : parts).reduce(
      (rest, { exists, item }) => ({ exists: or(exists, rest.exists), item: either(exists, item, rest.item) }),
      { exists: false, item: NULL_VALUE },
    ),
  onlyIf: (condition, { exists, item }) => ({ exists: and(condition, exists), item }),
  loop(source, each) {
    if (source.isUnordered)
      throw new Untranslatable("its result depends on the order of a map's keys, which is chance");
    const [name, { exists }] = withItem(source, each);
    if (exists === false) return { exists, item: NULL_VALUE };
    const list = orElse(source, []);
    const code =
      exists === true
        ? method(list, 'at', data(end === 'first' ? 0 : -1))
        : withCallback(list, end === 'first' ? 'find' : 'findLast', name, formulaCode(exists));
    const { item } = each(source.itemAt({ code, isLoose: true, implies: source.implies }));
    return { exists: someItem([source], name, exists), item };
  },
});

/** Null if there is none. A negative index counts from the end. */
export function itemAt(list: ListTerm, index: number): SymbolicValue {
  const { items, source } = list;
  if (items) return items.at(index) ?? NULL_VALUE;
  if (source && !source.isUnordered) {
    const code = suffixed(source.code, source.isLoose ? '?.' : '.', `at(${index})`);
    return source.itemAt({ code, isLoose: true, implies: source.implies });
  }
  if (index !== 0 && index !== -1)
    throw new Untranslatable('it takes an item other than the first or the last from a computed list');
  const { exists, item } = list.fold(picking(index === 0 ? 'first' : 'last'), (one) => ({ exists: true, item: one }));
  return either(exists, item, NULL_VALUE);
}

/** The list as an array, where one has to be built. `codeOf` gives each item's code. */
export function arrayCode(list: ListTerm, codeOf: (item: SymbolicValue) => TypeScriptCode): TypeScriptCode {
  const building: ListFold<TypeScriptCode> = {
    all: (parts) => (parts.length === 1 ? parts[0]! : array(parts.map((part) => prefixed('...', part)))),
    onlyIf: (test, part) => (test === true ? part : conditional(formulaCode(test), part, array([]))),
    loop(source, each) {
      if (source.isUnordered)
        throw new Untranslatable("its result depends on the order of a map's keys, which is chance");
      return withCallback(orElse(source, []), 'flatMap', ...withItem(source, each));
    },
  };
  return list.fold(building, (item) => array([codeOf(item)]));
}

/** `convert` of each item that passes `keeps`. */
export function derivedList(
  list: ListTerm,
  convert: (item: SymbolicValue) => SymbolicValue,
  keeps: (item: SymbolicValue, converted: SymbolicValue) => Formula = () => true,
): ListTerm {
  return {
    family: 'list',
    fold: (fold, each) =>
      list.fold(fold, (item) => {
        const converted = convert(item);
        return fold.onlyIf(keeps(item, converted), each(converted));
      }),
  };
}

/** The items of the items that are lists, and the other items themselves. */
export function flattened(list: ListTerm): ListTerm {
  return {
    family: 'list',
    fold: (fold, each) =>
      list.fold(fold, (item) => {
        const lists = item.cases.flatMap(({ when, term }) => (term.family === 'list' ? { when, term } : []));
        if (lists.length === 0) return each(item);
        const others = item.cases.filter(({ term }) => term.family !== 'list');
        const isOther = not(or(...lists.map(({ when }) => when)));
        return fold.all([
          ...lists.map(({ when, term }) => fold.onlyIf(when, term.fold(fold, each))),
          fold.onlyIf(isOther, each(others.length === 0 ? NULL_VALUE : { ...item, cases: others })),
        ]);
      }),
  };
}
