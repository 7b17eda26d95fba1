/** What a variable holds after a branch in which it was written. */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { same } from '../ir/node.js';
import { isOnly, union } from '../ir/type.js';
import { collectionOf, valueOfCollection, type GrowingCollection } from './collections.js';
import type { Lowering } from './lowering.js';
import { partsWhen } from './sequences.js';
import { termOf } from './terms.js';
import { boolean, choice, known, leavesOf, term, testOf, type ArrayPart, type JsValue } from './value.js';

/** Whether two values are sure to be equal. */
export function isSameValue(a: JsValue, b: JsValue): boolean {
  if (a === b) return true;
  if (a.kind === 'known' && b.kind === 'known') return Object.is(a.value, b.value);
  if (a.kind === 'term' && b.kind === 'term') return same(a.expr, b.expr);
  if (a.kind === 'sequence' && b.kind === 'sequence') return areSameParts(a.parts, b.parts);
  if (a.kind !== 'choice' || b.kind !== 'choice') return false;
  return same(a.test, b.test) && isSameValue(a.then, b.then) && isSameValue(a.otherwise, b.otherwise);
}

function areSameParts(a: readonly ArrayPart[], b: readonly ArrayPart[]): boolean {
  return a.length === b.length && a.every((part, i) => isSamePart(part, b[i]));
}

function isSamePart(a: ArrayPart, b: ArrayPart | undefined): boolean {
  if (a === b) return true;
  if (a.kind === 'item') return b?.kind === 'item' && isSameValue(a.value, b.value);
  if (a.kind === 'each') return b?.kind === 'each' && a.body === b.body && same(a.range.expr, b.range.expr);
  return (
    b?.kind === 'either' &&
    same(a.test, b.test) &&
    areSameParts(a.then, b.then) &&
    areSameParts(a.otherwise, b.otherwise)
  );
}

/** How many parts two collections start with alike. It is `undefined` if they are of different sorts. */
export function sharedLength(a: GrowingCollection, b: GrowingCollection): number | undefined {
  const [first = [], second = []] = [a.base, b.base];
  if (a.kind !== b.kind || first.length !== second.length || first.some((layer, i) => layer !== second[i]))
    return undefined;
  const differing = a.parts.findIndex((part, i) => !isSamePart(part, b.parts[i]));
  return differing < 0 ? a.parts.length : differing;
}

/**
 * `test ? then : otherwise`. After `if (bad) errors.push(x)` this is one array with an optional element. As a choice
 * of two arrays, it would double in size with each such line.
 */
export function joinedValues(cx: Lowering, test: Expr, then: JsValue, otherwise: JsValue, before?: JsValue): JsValue {
  if (then.kind === 'never' || isSameValue(then, otherwise)) return otherwise;
  if (otherwise.kind === 'never') return then;
  const [a, b] = [collectionOf(cx, then), collectionOf(cx, otherwise)];
  const shared = a && b && sharedLength(a, b);
  const isRecord = a?.kind === 'object' && shared !== a.parts.length && shared !== b?.parts.length;
  const mayHaveGrown = shared !== 0 || a?.parts.length === 0 || b?.parts.length === 0 || a?.kind !== 'array';
  if (a && b && shared !== undefined && mayHaveGrown && !isRecord) {
    const rest: ArrayPart = { kind: 'either', test, then: a.parts.slice(shared), otherwise: b.parts.slice(shared) };
    const differ = a.parts.length + b.parts.length > 2 * shared;
    return valueOfCollection({ ...a, parts: [...a.parts.slice(0, shared), ...(differ ? [rest] : [])] });
  }
  // It stays a choice, so that code which knows the outcome of the test finds the plain value again.
  const joined: JsValue =
    then.kind === 'choice' && then.otherwise === otherwise
      ? { kind: 'choice', test: ir.and(test, then.test), then: then.then, otherwise }
      : { kind: 'choice', test, then, otherwise };
  if (otherwise === before) overwrites.add(joined);
  return joined;
}

/** A variable's value without the cases that the tests which led here rule out. */
export function withoutRuledOut(cx: Lowering, value: JsValue): JsValue {
  if (value.kind === 'choice') {
    return cx.fork(
      value.test,
      () => withoutRuledOut(cx, value.then),
      () => withoutRuledOut(cx, value.otherwise),
      (then, otherwise) => (isSameValue(then, otherwise) ? then : { ...value, then, otherwise }),
    );
  }
  const decided = value.kind === 'term' && testOf(value) ? cx.facts.decide(value.expr) : undefined;
  if (decided !== undefined) return known(decided);
  const collection = value.kind === 'known' || value.kind === 'term' ? undefined : collectionOf(cx, value);
  if (!collection?.parts.some(({ kind }) => kind === 'either')) return value;
  return valueOfCollection({ ...collection, parts: possibleParts(cx, collection.parts) });
}

function possibleParts(cx: Lowering, parts: readonly ArrayPart[]): readonly ArrayPart[] {
  const side = (some: readonly ArrayPart[]) => (): readonly ArrayPart[] => possibleParts(cx, some);
  return parts.flatMap((part) =>
    part.kind === 'either' ? partsWhen(cx, part.test, side(part.then), side(part.otherwise)) : [part],
  );
}

/** The choices whose `otherwise` is what the variable held before the test, and so does not rely on it. */
const overwrites = new WeakSet<JsValue>();

/** A variable's value as an expression reads it. */
export function settled(cx: Lowering, value: JsValue): JsValue {
  if (value.kind !== 'choice') return value;
  const { test } = value;
  // After `if (a) found = true; if (b) found = true;` the flag is `a || b`, and not `b || a`.
  const raised = overwrites.has(value) && cx.facts.decide(test) === undefined ? testOf(value.then) : undefined;
  const before = raised && ir.booleanOf(raised) !== undefined ? testOf(settled(cx, value.otherwise)) : undefined;
  if (raised && before) return boolean(ir.booleanOf(raised) ? ir.or(before, test) : ir.and(before, ir.not(test)));
  return cx.fork(
    test,
    () => settled(cx, value.then),
    () => settled(cx, value.otherwise),
    (then, otherwise) =>
      withAddition(cx, test, then, otherwise) ??
      withAddition(cx, ir.not(test), otherwise, then) ??
      choice(test, then, otherwise),
  );
}

/** `c ? n + 1 : n` as `n + (c ? 1 : 0)`, which has `n` once. Likewise for text. */
function withAddition(cx: Lowering, test: Expr, grown: JsValue, before: JsValue): JsValue | undefined {
  if (grown.kind !== 'term' || before.kind === 'known') return undefined;
  if (!leavesOf(before).every(({ kind }) => kind === 'term' || kind === 'known')) return undefined;
  const base = termOf(cx, before);
  const type = base ? union(base.type, grown.type) : [];
  if (!base || !(isOnly(type, 'int') || isOnly(type, 'string'))) return undefined;
  const added = additionTo(base.expr, grown.expr);
  const nothing = isOnly(type, 'int') ? ir.int(0) : ir.text('');
  return added && term(ir.binary(base.expr, '+', ir.conditional(test, added, nothing)), type);
}

/** `a + b`, if `sum` is `base + a + b`. */
export function additionTo(base: Expr, sum: Expr): Expr | undefined {
  if (sum.kind !== 'binary' || sum.operator !== '+') return undefined;
  if (same(sum.left, base)) return sum.right;
  const earlier = additionTo(base, sum.left);
  return earlier && ir.binary(earlier, '+', sum.right);
}
