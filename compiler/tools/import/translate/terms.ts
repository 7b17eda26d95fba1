/** Translated values. A path such as `a.b` stays a path until it is printed, since it needs `?.` only where `a` may be absent. */
import { propertyName, stringLiteral } from '#k8s/schema';
import { binary, oneLine, prefixed, suffixed, text, word, type TypeScriptCode } from './code.js';
import {
  fieldOf,
  isNullish,
  isOnly,
  itemsOf,
  UNDEFINED,
  union,
  type ValueFamily,
  type ValueKind,
  type ValueKinds,
} from './kinds.js';
import { atom, type KnownFacts, type Narrowing, type PathTest, type BooleanTest } from './tests.js';

interface Common {
  /** Tells one value from another in `KnownFacts`. */
  readonly id: string;
  readonly reach: Narrowing['reach'];
  /** Set for a CEL optional, of which `undefined` is `optional.none()` and no error. */
  readonly isOptional?: boolean;
}

interface Root extends Common {
  readonly code: TypeScriptCode;
  readonly kinds: ValueKinds;
  readonly parent?: undefined;
}

interface Member extends Common {
  readonly parent: TranslatedValue;
  readonly key: string | TypeScriptCode;
  /** Sure to be there, although its TypeScript type does not say so. */
  readonly isCertain?: boolean;
}

export type TranslatedValue = Root | Member;

export const computed = (code: TypeScriptCode, kinds: ValueKinds): TranslatedValue => ({
  code,
  kinds,
  id: oneLine(code),
  reach: 'none',
});
export const named = (name: string, kinds: ValueKinds): TranslatedValue => ({
  code: word(name),
  kinds,
  id: name,
  reach: 'name',
});

/** `key` is a field's name, or code. TypeScript narrows by the latter only if it is a literal or a name. */
export function member(parent: TranslatedValue, key: string | TypeScriptCode, isCertain = false): TranslatedValue {
  const keyText = typeof key === 'string' ? stringLiteral(key) : oneLine(key);
  const isPath = parent.reach !== 'none' && (typeof key === 'string' || /^\w+$/.test(keyText));
  return {
    parent,
    key,
    isCertain,
    id: `${parent.id}[${keyText}]`,
    reach: isPath ? 'path' : 'none',
    isOptional: parent.isOptional,
  };
}

/** A value's code and kinds, given what earlier tests have shown. */
interface View {
  readonly code: TypeScriptCode;
  readonly kinds: ValueKinds;
  /** What TypeScript takes it for. */
  readonly declared: ValueKinds;
  /** Whether the last link itself can be nullish, and not only through a `?.` before it. */
  readonly needsQuestion: boolean;
}

export function view(term: TranslatedValue, facts: KnownFacts): View {
  const raw = term.parent ? viewMember(term, facts) : { ...term, declared: term.kinds, isSkipped: false };
  const kinds = facts.narrow(term.id, raw.kinds, false);
  const declared = facts.narrow(term.id, raw.declared, true);
  const needsQuestion = kinds.some(isNullish);
  const code = !needsQuestion && declared.some(isNullish) ? suffixed(raw.code, '!') : raw.code;
  const skipped = raw.isSkipped ? UNDEFINED : [];
  const visible = needsQuestion ? declared : declared.filter((kind) => !isNullish(kind));
  return { code, kinds: union(kinds, skipped), declared: visible, needsQuestion };
}

function viewMember(
  { parent, key, isCertain }: Member,
  facts: KnownFacts,
): Omit<View, 'needsQuestion'> & { isSkipped: boolean } {
  const owner = view(parent, facts);
  const read = (kinds: ValueKinds): ValueKinds => {
    const present = kinds.filter((kind) => !isNullish(kind));
    if (typeof key !== 'string') return union(itemsOf(present), UNDEFINED);
    return union(...present.map((kind) => fieldOf(kind, key) ?? UNDEFINED));
  };
  const literals = owner.kinds.filter(({ entries }) => entries?.size);
  const isLiteral = owner.kinds.every((kind) => kind.entries ?? isNullish(kind));
  // TypeScript refuses to read a key that a literal lacks.
  if (isLiteral && isOnly(read(owner.kinds), 'undefined'))
    return { code: word('undefined'), kinds: UNDEFINED, declared: UNDEFINED, isSkipped: false };
  const isRecord = owner.kinds.some(({ family, entries }) => family === 'map' && !entries?.size);
  const isField = typeof key === 'string' && propertyName(key) === key && !isRecord;
  const indexable =
    typeof key !== 'string' && literals.length > 0
      ? word('(', owner.code.layout, ` as Record<string, ${typeOfLiteral(itemsOf(literals))}>)`)
      : owner.code;
  const link = isField
    ? ['.', key]
    : [owner.needsQuestion ? '.[' : '[', (typeof key === 'string' ? text(key) : key).layout, ']'];
  return {
    code: suffixed(indexable, owner.needsQuestion ? '?' : '', link),
    kinds: read(owner.kinds).filter(({ family }) => !isCertain || family !== 'undefined'),
    declared: read(owner.declared),
    isSkipped: owner.kinds.some(isNullish),
  };
}

/** The TypeScript type of the values in a map literal. */
function typeOfLiteral(kinds: ValueKinds): string {
  const names: Partial<Record<ValueFamily, string>> = {
    string: 'string',
    bool: 'boolean',
    int: 'number',
    double: 'number',
  };
  const types = kinds.map((kind) =>
    kind.family === 'list' ? `Array<${typeOfLiteral(itemsOf([kind]))}>` : (names[kind.family] ?? 'unknown'),
  );
  return [...new Set(types)].join(' | ') || 'never';
}

/** What follows if `term` is of a kind that `keeps` accepts. If `a.b` is not `undefined`, then neither is `a`. */
export function narrowings(term: TranslatedValue, facts: KnownFacts, keeps: (kind: ValueKind) => boolean): Narrowing[] {
  const all: Narrowing[] = [{ id: term.id, keeps, reach: term.reach }];
  if (keeps(UNDEFINED[0]!)) return all;
  for (let owner = term.parent; owner; owner = owner.parent) {
    // TypeScript learns this from a `?.`, and not from a `!`.
    if (!view(owner, facts).needsQuestion) continue;
    all.push({ id: owner.id, keeps: (kind) => !isNullish(kind), reach: term.reach === 'none' ? 'none' : owner.reach });
  }
  return all;
}

/** Tests which kind a term is, unless that is already known. `write` gives the comparison for `===` or `!==`. */
export function kindTest(
  term: TranslatedValue,
  facts: KnownFacts,
  keeps: (kind: ValueKind) => boolean,
  write: (code: TypeScriptCode, holds: boolean) => TypeScriptCode,
): BooleanTest {
  const { code, kinds } = view(term, facts);
  if (kinds.every(keeps) || !kinds.some(keeps)) return kinds.every(keeps);
  return atom(write(code, true), {
    opposite: write(code, false),
    whenTrue: narrowings(term, facts, keeps),
    whenFalse: narrowings(term, facts, (kind) => !keeps(kind)),
  });
}

export function isNot(term: TranslatedValue, facts: KnownFacts, family: 'undefined' | 'null'): BooleanTest {
  const write = (code: TypeScriptCode, holds: boolean): TypeScriptCode =>
    binary(code, holds ? '!==' : '===', word(family));
  const test = kindTest(term, facts, (kind) => kind.family !== family, write);
  if (typeof test === 'boolean' || test.form !== 'atom') return test;
  // `a?.b !== null` is true where `a` is absent, so only a name's test for null is a guard that can be merged.
  if (family === 'null' && term.parent) return test;
  const path = pathTest(term, write);
  return { ...test, path: path && { ...path, guardedFrom: facts } };
}

/** Describes a comparison of `term`, which `write` gives, to `mergedGuard`. */
export function pathTest(
  term: TranslatedValue,
  write: (code: TypeScriptCode, holds: boolean) => TypeScriptCode,
): PathTest | undefined {
  if (term.reach === 'none') return undefined;
  return { id: term.id, holds: true, write: (facts, holds) => write(view(term, facts).code, holds) };
}

export function hasTypeof(
  term: TranslatedValue,
  facts: KnownFacts,
  name: string,
  keeps: (kind: ValueKind) => boolean,
): BooleanTest {
  return kindTest(term, facts, keeps, (code, holds) =>
    binary(prefixed('typeof ', code), holds ? '===' : '!==', text(name)),
  );
}
