/** Terms about texts. Wherever one side is constant, a test becomes membership of a regular language, which is exact. */
import { atMost, equal, integer, ite, sum } from '../logic/arithmetic.js';
import { and, implies, not, some } from '../logic/boolean.js';
import { application, constant, FALSE, isConstant, TRUE, type Operator, type Term } from '../logic/term.js';
import { before, between, EVERYTHING, has, ofLength, oneOf, wildcard, type Language } from './language.js';
import { matching } from './regex.js';

export const SAME: Operator = {
  name: 'same',
  smt: '=',
  build: ([a, b]) => same(a!, b!),
  axiom: (test) => {
    const [a, b] = test.args as [Term, Term];
    return implies(test, and(isIn(a, wildcard(outlineOf(b))), isIn(b, wildcard(outlineOf(a)))));
  },
};
const CONCAT: Operator = { name: '+', build: (parts) => concat(parts) };

export function textOf(term: Term | undefined): string | undefined {
  return typeof term?.value === 'string' ? term.value : undefined;
}

const partsOf = (term: Term): readonly Term[] => (term.operator === CONCAT ? term.args : [term]);

/** The constant pieces of a concatenation, between which anything may stand. Two empty ones for any other term. */
function outlineOf(term: Term): string[] {
  if (term.operator !== CONCAT) return ['', ''];
  const pieces = [''];
  for (const part of term.args) pieces.push(isConstant(part) ? `${pieces.pop()}${textOf(part)}` : '');
  return pieces;
}

export function concat(terms: readonly Term[]): Term {
  const parts: Term[] = [];
  for (const part of terms.flatMap(partsOf)) {
    const [last, text] = [textOf(parts.at(-1)), textOf(part)];
    if (last !== undefined && text !== undefined) parts.splice(-1, 1, constant(last + text));
    else if (text !== '') parts.push(part);
  }
  return parts.length > 1 ? application(CONCAT, 'Text', parts) : (parts[0] ?? constant(''));
}

export function isIn(term: Term, language: Language): Term {
  if (language.start < 0) return constant(language.start === EVERYTHING);
  if (isConstant(term)) return constant(has(language, textOf(term)!));
  if (term.operator?.preimage) return isIn(term.args[0]!, term.operator.preimage(language));
  const parts = partsOf(term);
  const [prefix, suffix] = [textOf(parts[0]) ?? '', textOf(parts.at(-1)) ?? ''];
  if (prefix || suffix) {
    return isIn(concat(parts.slice(prefix ? 1 : 0, suffix ? -1 : undefined)), between(prefix, language, suffix));
  }
  return application({ name: language.name, language, build: ([text]) => isIn(text!, language) }, 'Bool', [term]);
}

export function same(a: Term, b: Term): Term {
  if (a === b) return TRUE;
  if (isConstant(a)) return isConstant(b) ? FALSE : same(b, a);
  const word = textOf(b);
  if (word !== undefined && a.operator?.preimage) return isIn(a, oneOf([word]));
  if (word !== undefined && a.operator === CONCAT) return spells(a.args, word);
  const [left, right] = [partsOf(a), partsOf(b)];
  if (left[0] === right[0]) return same(concat(left.slice(1)), concat(right.slice(1)));
  if (left.at(-1) === right.at(-1)) return same(concat(left.slice(0, -1)), concat(right.slice(0, -1)));
  return application(SAME, 'Bool', word !== undefined || a.id < b.id ? [a, b] : [b, a]);
}

export const is = (term: Term, word: string): Term => same(term, constant(word));
export const isOneOf = (term: Term, words: readonly string[]): Term => some(words.map((word) => is(term, word)));

/** Every way to cut `word` into the parts. */
function spells([first, ...others]: readonly Term[], word: string): Term {
  const rest = concat(others);
  return some(
    cutPointsOf(word).map((at) => {
      const head = is(first!, word.slice(0, at));
      return head === FALSE ? FALSE : and(head, is(rest, word.slice(at)));
    }),
  );
}

function cutPointsOf(word: string): number[] {
  let at = 0;
  return [0, ...Array.from(word, (character) => (at += character.length))];
}

/** A test that one text lies in another, with anything before it, after it, or both. */
function occurrence(name: string, lead: readonly string[], trail: readonly string[]): (a: Term, b: Term) => Term {
  const around = (pieces: readonly string[]): Language => wildcard([...lead, ...pieces, ...trail]);
  const operator: Operator = {
    name,
    build: ([whole, part]) => test(whole!, part!),
    axiom: (holds) => {
      const [whole, part] = holds.args as [Term, Term];
      const parts = partsOf(part);
      const shorter = [...trail.map(() => parts.slice(0, -1)), ...lead.map(() => parts.slice(1))];
      const follows = [isIn(whole, around(outlineOf(part))), ...shorter.map((rest) => test(whole, concat(rest)))];
      return and(implies(holds, and(...follows, contains(whole, part))), implies(same(whole, part), holds));
    },
  };
  const test = (whole: Term, part: Term): Term => {
    if (whole === part) return TRUE;
    if (isConstant(part)) return isIn(whole, around([textOf(part)!]));
    const word = textOf(whole);
    if (word === undefined) return application(operator, 'Bool', [whole, part]);
    const cuts = cutPointsOf(word);
    const [starts, ends] = [lead.length > 0 ? cuts : [0], trail.length > 0 ? cuts : [word.length]];
    return isIn(part, oneOf([...new Set(starts.flatMap((start) => ends.map((end) => word.slice(start, end))))]));
  };
  return test;
}

export const startsWith = occurrence('startsWith', [], ['']);
export const endsWith = occurrence('endsWith', [''], []);
export const contains = occurrence('contains', [''], ['']);

const MATCHES: Operator = { name: 'matches', build: ([text, pattern]) => matches(text!, pattern!) };
const IS_PATTERN: Operator = { name: 'is a regular expression', build: ([pattern]) => isPattern(pattern!) };

export function matches(text: Term, pattern: Term): Term {
  if (!isConstant(pattern)) return application(MATCHES, 'Bool', [text, pattern]);
  const language = matching(textOf(pattern)!);
  return language ? isIn(text, language) : FALSE;
}

export function isPattern(term: Term): Term {
  return isConstant(term) ? constant(matching(textOf(term)!) !== undefined) : application(IS_PATTERN, 'Bool', [term]);
}

const SORTS_BEFORE: Operator = { name: '<', build: ([a, b]) => sortsBefore(a!, b!), suggest: () => ['a', 'b', 'c'] };

export function sortsBefore(a: Term, b: Term): Term {
  if (a === b) return FALSE;
  if (isConstant(b)) return isIn(a, before(textOf(b)!));
  if (isConstant(a) || a.id > b.id) return not(some([sortsBefore(b, a), same(a, b)]));
  return and(application(SORTS_BEFORE, 'Bool', [a, b]), not(same(a, b)));
}

const LENGTH: Operator = {
  name: 'size',
  build: ([text]) => lengthOf(text!),
  atMost: ([text], bound) => (bound === 0n ? is(text!, '') : isIn(text!, ofLength(0, Number(bound)))),
  suggest: (length) => [ofLength(Number(length), Number(length))],
  axiom: (length) => equal(nonEmptyLength(length), length),
};

/** Equal to `length` only if that is 0 for the empty text and positive for any other. */
function nonEmptyLength(length: Term): Term {
  return ite(
    is(length.args[0]!, ''),
    integer(0),
    ite(atMost(sum([length, integer(-1)]), integer(0)), integer(1), length),
  );
}

/** Ties each length that is used as a number to the tests of that same length against constants. */
export function lengthFacts(terms: readonly Term[]): Term[] {
  const measured = new Set(terms.flatMap(({ operator, args }) => (operator === LENGTH ? args : [])));
  return terms.flatMap((test) => {
    const most = test.operator?.language?.upTo;
    if (most === undefined || !measured.has(test.args[0]!)) return [];
    return equal(test, atMost(sum([lengthOf(test.args[0]!), integer(1)]), integer(most + 1)));
  });
}

export function lengthOf(term: Term): Term {
  if (isConstant(term)) return integer([...textOf(term)!].length);
  return term.operator === CONCAT ? sum(term.args.map(lengthOf)) : application(LENGTH, 'Int', [term]);
}
