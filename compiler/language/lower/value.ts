/**
 * What a JavaScript expression evaluates to while its function is lowered (translated to CEL).
 *
 * | JavaScript              | Kind       | Holds                                                    |
 * |-------------------------|------------|----------------------------------------------------------|
 * | `2 + 3`, `LIMITS`       | `known`    | the value itself, since it does not depend on the request |
 * | `spec.name`             | `term`     | a CEL expression and its type                            |
 * | `spec.alias` (optional) | `choice`   | `has(spec.alias) ? spec.alias : undefined`               |
 * | `[a, ...xs.map(f)]`     | `sequence` | parts that say how to get each element                   |
 * | `{ ...labels, a: 1 }`   | `record`   | layers of fields                                         |
 *
 * CEL has no `undefined`, no functions and no way to flatten a list or merge maps. So these stay in this form until
 * something such as `===` or `some` reduces them to a term.
 */
import type { ts } from 'ts-morph';
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { noted, notesOf, same } from '../ir/node.js';
import { BOOL, isOnly, nameOf, union, type IrType } from '../ir/type.js';
import type { PartValue } from './object-part.js';
import type { Refusal } from './refusal.js';
import type { LexicalScope } from './scope.js';

export type JsValue = LeafValue | ChoiceValue;
/** Any value but a choice. */
export type LeafValue =
  | KnownValue
  | CelTerm
  | ArrayValue
  | RecordValue
  | PartValue
  | SetValue
  | TableValue
  | IteratorValue
  | ClosureValue
  | UnavailableValue
  | NeverValue;

export interface KnownValue {
  readonly kind: 'known';
  readonly value: unknown;
  /** The author's name for it. */
  readonly label?: string;
  /** Set on a captured variable, and on a field that is read from one. */
  readonly isCaptured?: boolean;
}

/** A CEL expression. It is never `undefined`. */
export interface CelTerm {
  readonly kind: 'term';
  readonly expr: Expr;
  readonly type: IrType;
}

/** One of two values. An optional field is the choice between its term and `undefined`. */
export interface ChoiceValue {
  readonly kind: 'choice';
  readonly test: Expr;
  readonly then: JsValue;
  readonly otherwise: JsValue;
  readonly label?: string;
}

/** An array whose elements are not all constants. */
export interface ArrayValue {
  readonly kind: 'sequence';
  readonly parts: readonly ArrayPart[];
  readonly label?: string;
  /** For what a regular expression found, the members that other arrays lack, such as `groups`. */
  readonly matchMembers?: ReadonlyMap<string, JsValue>;
}

/** A stretch of an array: one element, elements that depend on a test, or a loop over a CEL list or map. */
export type ArrayPart =
  | { readonly kind: 'item'; readonly value: JsValue }
  | {
      readonly kind: 'either';
      readonly test: Expr;
      readonly then: readonly ArrayPart[];
      readonly otherwise: readonly ArrayPart[];
    }
  | LoopPart;

/** The parts that `body` gives for each element of a list, or each key of a map. */
export interface LoopPart {
  readonly kind: 'each';
  readonly range: CelTerm;
  readonly body: (element: CelTerm, index?: CelTerm) => readonly ArrayPart[];
  readonly indexed?: boolean;
  /** The author's names for the element and the index. */
  readonly hints?: readonly (string | undefined)[];
}

/** An object. `{ ...a, b: 1 }` has two layers, and a later layer overrides an earlier one. */
export interface RecordValue {
  readonly kind: 'record';
  readonly layers: readonly ObjectLayer[];
}

export type ObjectLayer =
  { readonly fields: ReadonlyMap<string, JsValue> } | { readonly spread: JsValue; readonly without: readonly string[] };

export interface SetValue {
  readonly kind: 'set';
  /** May hold an element more than once. */
  readonly members: JsValue;
}

/** A `Map`, or an object, whose keys depend on the request. */
export interface TableValue {
  readonly kind: 'table';
  /** Pairs, as `paired` makes them. A key may come more than once, and then its last value counts. */
  readonly entries: readonly ArrayPart[];
  readonly isMap: boolean;
  /** A shorter way to the value of a key that it has. */
  readonly valueFor?: (key: JsValue) => JsValue;
}

/** What `xs.values()` or a spread argument gives. It is no array, and JavaScript can go through it only once. */
export interface IteratorValue {
  readonly kind: 'iterator';
  readonly elements: JsValue;
  /** Where it was made. A loop further in would go through it again for each element. */
  readonly loopDepth: number;
  /** Set where it stands for the arguments of a call, as in `Math.max(...xs)`. */
  readonly isSpread?: boolean;
  isUsedUp?: boolean;
}

export type ListEnd = 'first' | 'last';

export interface ClosureValue {
  readonly kind: 'closure';
  readonly node: ts.FunctionLikeDeclaration;
  readonly scope: LexicalScope;
}

/** Something that may be passed around, but is refused if it is used. */
export interface UnavailableValue {
  readonly kind: 'unavailable';
  readonly refusal: Refusal;
}

/** No value: JavaScript has thrown, or never gets here. */
export interface NeverValue {
  readonly kind: 'never';
}

export const NEVER: NeverValue = { kind: 'never' };
export const UNDEFINED = known(undefined);

export function known(value: unknown): KnownValue {
  return { kind: 'known', value };
}

export function term(expr: Expr, type: IrType): CelTerm {
  return { kind: 'term', expr, type };
}

export function boolean(test: Expr): KnownValue | CelTerm {
  const value = ir.booleanOf(test);
  return value === undefined ? term(test, BOOL) : known(value);
}

export function sequence(parts: readonly ArrayPart[]): ArrayValue {
  return { kind: 'sequence', parts };
}

export function item(value: JsValue): ArrayPart {
  return { kind: 'item', value };
}

export function arrayOf(values: readonly JsValue[]): KnownValue | ArrayValue {
  return values.every(isKnown) ? known(values.map(({ value }) => value)) : sequence(values.map(item));
}

/** One element that carries two values through a loop, such as a key and its value. */
export function paired(first: JsValue, second: JsValue): ArrayPart {
  return item(sequence([item(first), item(second)]));
}

export function unpaired(pair: JsValue): [JsValue, JsValue] {
  const parts = pair.kind === 'sequence' ? pair.parts : [];
  return parts.flatMap((part) => (part.kind === 'item' ? [part.value] : [])) as [JsValue, JsValue];
}

export function record(fields: Iterable<readonly [string, JsValue]>): RecordValue {
  return { kind: 'record', layers: [{ fields: new Map(fields) }] };
}

export function isKnown(value: JsValue): value is KnownValue {
  return value.kind === 'known';
}

export function is(value: JsValue, constant: unknown): boolean {
  return value.kind === 'known' && Object.is(value.value, constant);
}

export function leavesOf(value: JsValue): LeafValue[] {
  return value.kind === 'choice' ? [...leavesOf(value.then), ...leavesOf(value.otherwise)] : [value];
}

/** The CEL of a value that is sure to be a boolean. */
export function testOf(value: JsValue): Expr | undefined {
  if (value.kind === 'term') return isOnly(value.type, 'bool') ? value.expr : undefined;
  return value.kind === 'known' && typeof value.value === 'boolean' ? ir.bool(value.value) : undefined;
}

export function choice(test: Expr, then: JsValue, otherwise: JsValue): JsValue {
  if (then.kind === 'never' || then === otherwise) return otherwise;
  if (otherwise.kind === 'never' || (otherwise.kind === 'known' && is(then, otherwise.value))) return then;
  const [ifSo, ifNot] = [testOf(then), testOf(otherwise)];
  if (ifSo && ifNot) return boolean(ir.either(test, ifSo, ifNot));
  if (
    then.kind === 'term' &&
    otherwise.kind === 'term' &&
    (areAlike(then, otherwise) || same(then.expr, otherwise.expr))
  ) {
    return term(ir.conditional(test, then.expr, otherwise.expr), union(then.type, otherwise.type));
  }
  // Nested tests that end alike become one test, so `a?.b?.c` has one way to be undefined.
  if (then.kind === 'choice' && otherwise.kind === 'known') {
    if (is(then.otherwise, otherwise.value)) return choice(ir.and(test, then.test), then.then, otherwise);
    if (is(then.then, otherwise.value)) return choice(ir.and(test, ir.not(then.test)), then.otherwise, otherwise);
  }
  if (then.kind === 'known' && otherwise.kind !== 'known' && leavesOf(otherwise).some((leaf) => is(leaf, then.value))) {
    return choice(ir.not(test), otherwise, then);
  }
  return { kind: 'choice', test, then, otherwise };
}

function areAlike(a: CelTerm, b: CelTerm): boolean {
  const kinds = ({ type }: CelTerm): string => [...new Set(type.map(nameOf))].sort().join();
  return kinds(a) === kinds(b);
}

export function labelOf(value: JsValue): string | undefined {
  return value.kind === 'term' ? notesOf(value.expr).label : 'label' in value ? value.label : undefined;
}

/** Gives a value the author's name for it, which becomes the name of its variable if it is shared. */
export function labelled(value: JsValue, label: string | undefined): JsValue {
  if (label === undefined) return value;
  if (value.kind === 'term') return term(noted(value.expr, { label }), value.type);
  if (value.kind === 'choice' && isKnown(value.otherwise) && !isKnown(value.then) && !labelOf(value.then)) {
    return { ...value, then: labelled(value.then, label), label };
  }
  return value.kind === 'choice' || value.kind === 'sequence' || value.kind === 'known' ? { ...value, label } : value;
}
