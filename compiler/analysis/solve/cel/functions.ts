/** The functions that are encoded exactly. Each gets one form of each argument; undefined leaves it to a formula. */
import { byFunction, FUNCTION_TABLE, INT, isLibraryType, successTestOf } from '#cel';
import { atMost, equal, integer, ite, less, sum, toReal } from '../logic/arithmetic.js';
import { and, not } from '../logic/boolean.js';
import { constant, isConstant, type Term } from '../logic/term.js';
import { everyItem, inLoop } from '../proof/excerpt.js';
import { wildcard } from '../text/language.js';
import { concat, contains, endsWith, is, isIn, isPattern, lengthOf, matches } from '../text/terms.js';
import { startsWith, textOf } from '../text/terms.js';
import { lowerAscii, pieceOf, sliceOf, upperAscii } from '../text/transducers.js';
import { containsIP } from './addresses.js';
import { extremeOf, indexInList, sumOf } from './aggregates.js';
import { entriesOf, isEmpty, isMember, itemAt, sizeOf } from './collections.js';
import { toDouble } from './doubles.js';
import { measureOf, scalarOf, succeeds } from './formulas.js';
import { distinctItems, flattened, rangeList, reversed, sliceOfList, sorted } from './list-extensions.js';
import { piecesList } from './pieces.js';
import type { Footprint } from './usage.js';
import { always, choose, eachCase, ERROR, isDefined, isTrue, listValue, only, optional, scalar } from './value.js';
import { typeOfForm, type Form, type SymbolicList, type SymbolicValue } from './value.js';

type Encoding = (args: readonly Form[], footprint: Footprint) => SymbolicValue | undefined;

function onTexts(encode: (...texts: Term[]) => SymbolicValue | undefined): Encoding {
  return (args) => {
    const texts = args.flatMap((arg) => (arg.kind === 'string' ? [arg.term] : []));
    return texts.length === args.length ? encode(...texts) : undefined;
  };
}

function onLists(encode: (...lists: SymbolicList[]) => SymbolicValue): Encoding {
  return (args) => {
    const lists = args.flatMap((arg) => (arg.kind === 'list' ? [arg.list] : []));
    return lists.length === args.length ? encode(...lists) : ERROR;
  };
}

function onMeasures(encode: (a: Term, b: Term) => Term): Encoding {
  return (args) => {
    const [a, b] = args.map((arg) => (typeOfForm(arg).name === 'kubernetes.Quantity' ? measureOf(arg) : undefined));
    return a && b && scalar(encode(a, b));
  };
}

const parses = (parser: string): Encoding =>
  onTexts((text, more) => (more ? undefined : scalar(succeeds([`${parser}(`, text, ')']))));

/** `isQuantity(s)` is encoded as the success of `quantity(s)`, and so on. `isURL` is left out: `url` checks a little more. */
const PARSER_TESTS = FUNCTION_TABLE.flatMap((row): [string, Encoding][] => {
  const test = successTestOf(row);
  return test && test !== 'isURL' && isLibraryType(row.overload.result) ? [[test, parses(row.name)]] : [];
});

function size(form: Form): SymbolicValue | undefined {
  if (form.kind === 'string') return scalar(lengthOf(form.term));
  if (form.kind !== 'list' && form.kind !== 'map') return undefined;
  const origin = form.kind === 'list' ? form.list : form.map;
  const items = form.kind === 'list' ? form.list.items('count') : entriesOf(form.map, 'count');
  for (const source of origin.sources) source.mark('isCounted');
  return scalar(sizeOf(origin, items), origin.sources);
}

function isZero(form: Form): Term | undefined {
  if (form.kind === 'null') return constant(true);
  if (form.kind === 'string') return is(form.term, '');
  if (form.kind === 'bool') return not(form.term);
  if ('term' in form) return equal(toReal(form.term), constant(0));
  if (form.kind !== 'list' && form.kind !== 'map') return undefined;
  const items = form.kind === 'list' ? form.list.items('read') : entriesOf(form.map, 'read');
  return isEmpty(items);
}

/** Whether all of `items` are in `list`, or with `isIn` false, whether none is. */
function allAre(isIn: boolean, list: SymbolicList, items: SymbolicList): Term {
  return inLoop(items.remainders, () =>
    everyItem(items.items('read'), ({ value }) => {
      const isFound = isTrue(eachCase([value], (item) => isMember(item, { kind: 'list', list })));
      return isIn ? isFound : not(isFound);
    }),
  );
}

const includesAll = (list: SymbolicList, items: SymbolicList): Term => allAre(true, list, items);

const split: Encoding = (args, footprint) =>
  onTexts((text, separatorTerm) => {
    const separator = textOf(separatorTerm);
    if (!separator) return undefined;
    const pieces = textOf(text)?.split(separator);
    if (pieces) return listValue(pieces.map((piece) => ({ when: constant(true), value: scalar(constant(piece)) })));
    const has = (index: number): Term => isIn(text, wildcard(['', ...Array<string>(index).fill(separator), '']));
    const at = (index: number): SymbolicValue => scalar(pieceOf(text, separator, index));
    return piecesList({ name: `${text.id} split at ${separatorTerm.id}`, has, at }, footprint);
  })(args, footprint);

const substring: Encoding = ([text, ...limits]) => {
  const known = limits.flatMap((limit) =>
    limit.kind === 'int' && isConstant(limit.term) ? Number(limit.term.value) : [],
  );
  const [start, end] = known;
  if (text!.kind !== 'string' || start === undefined || known.length < limits.length) return undefined;
  if (start < 0 || start > (end ?? start)) return ERROR;
  return only(atMost(integer(end ?? start), lengthOf(text!.term)), scalar(sliceOf(text!.term, start, end)));
};

/** Of a part that is not constant, it is exact only whether it is in the string and whether it comes first. */
const indexOf: Encoding = ([whole, part, offset]) => {
  if (whole!.kind === 'list' && !offset) return indexInList(whole!.list, part!);
  if (whole!.kind !== 'string' || part!.kind !== 'string' || offset) return undefined;
  const [text, sought] = [whole!.term, part!.term];
  const separator = textOf(sought);
  if (separator && !isConstant(text))
    return scalar(ite(contains(text, sought), lengthOf(pieceOf(text, separator, 0)), integer(-1)));
  const index = scalarOf([text, '.indexOf(', sought, ')'], INT);
  const later = ite(contains(text, sought), ite(less(index, integer(1)), integer(1), index), integer(-1));
  return scalar(ite(startsWith(text, sought), integer(0), later));
};

export const FUNCTIONS = byFunction<Encoding>({
  size: ([form]) => size(form!),
  dyn: ([form]) => always(form!),
  type: ([form]) => (form!.kind === 'access' ? undefined : always({ kind: 'type', name: typeOfForm(form!).name })),
  bool: ([form]) => (form!.kind === 'bool' ? always(form!) : undefined),
  int: ([form]) => (form!.kind === 'int' ? always(form!) : undefined),
  double: ([form]) => (form!.kind === 'int' || form!.kind === 'double' ? scalar(toDouble(form!.term)) : undefined),
  string([form]) {
    if (form!.kind === 'bool') return choose(form!.term, scalar(constant('true')), scalar(constant('false')));
    return form!.kind === 'string' ? always(form!) : undefined;
  },

  startsWith: onTexts((text, part) => scalar(startsWith(text, part))),
  endsWith: onTexts((text, part) => scalar(endsWith(text, part))),
  contains: onTexts((text, part) => scalar(contains(text, part))),
  matches: onTexts((text, pattern) => only(isPattern(pattern), scalar(matches(text, pattern)))),
  lowerAscii: onTexts((text) => scalar(lowerAscii(text))),
  upperAscii: onTexts((text) => scalar(upperAscii(text))),
  split,
  substring,
  charAt([text, index]) {
    if (text!.kind !== 'string' || index!.kind !== 'int' || !isConstant(index!.term)) return undefined;
    const at = Number(index!.term.value);
    return at < 0 ? ERROR : only(atMost(integer(at), lengthOf(text!.term)), scalar(sliceOf(text!.term, at, at + 1)));
  },
  indexOf,
  join([list, separator = { kind: 'string', term: constant('') }]) {
    const items = list!.kind === 'list' ? list!.list.items('read') : undefined;
    if (list!.kind === 'list' && list!.list.remainders.length > 0) return undefined;
    if (separator.kind !== 'string' || !items?.every(({ when }) => isConstant(when))) return undefined;
    const joined = (...forms: Form[]): SymbolicValue | undefined =>
      forms.every((form) => form.kind === 'string')
        ? scalar(concat(forms.flatMap((form) => ('term' in form ? [separator.term, form.term] : [])).slice(1)))
        : undefined;
    return eachCase(
      items.map(({ value }) => value),
      (...forms) => joined(...forms) ?? ERROR,
    );
  },

  'optional.none': () => optional(ERROR),
  'optional.of': ([form]) => optional(always(form!)),
  'optional.ofNonZeroValue'([form]) {
    const zero = isZero(form!);
    return zero && optional(only(not(zero), always(form!)));
  },
  hasValue: ([form]) => (form!.kind === 'optional' ? scalar(isDefined(form!.content)) : ERROR),
  value: ([form]) => (form!.kind === 'optional' ? form!.content : ERROR),
  first: onLists((list) => optional(itemAt(list, integer(0)))),
  last: onLists((list) => optional(itemAt(list, sum([sizeOf(list, list.items('read')), integer(-1)])))),

  'sets.contains': onLists((list, items) => scalar(includesAll(list, items))),
  'sets.equivalent': onLists((a, b) => scalar(and(includesAll(a, b), includesAll(b, a)))),
  'sets.intersects': onLists((a, b) => scalar(not(allAre(false, a, b)))),
  slice: sliceOfList,
  flatten: flattened,
  reverse: reversed,
  distinct: distinctItems,
  sort: ([form]) => sorted(form!),
  'lists.range': rangeList,
  sum: ([form], footprint) => (form!.kind === 'list' ? sumOf(form!.list, footprint) : undefined),
  min: ([form]) => (form!.kind === 'list' ? extremeOf(form!.list, 'min') : undefined),
  max: ([form]) => (form!.kind === 'list' ? extremeOf(form!.list, 'max') : undefined),

  ...Object.fromEntries(PARSER_TESTS),
  containsIP,
  isLessThan: onMeasures(less),
  isGreaterThan: onMeasures((a, b) => less(b, a)),
  compareTo: onMeasures((a, b) => ite(less(a, b), integer(-1), ite(atMost(a, b), integer(0), integer(1)))),
});
