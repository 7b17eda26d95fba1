/** The writes that a step has made so far, in order, each inside the tests and loops that lead to it. */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { same, type OriginNote } from '../ir/node.js';
import { mayBe } from '../ir/type.js';
import type { Lowering } from '../lower/lowering.js';
import { partsWhen, type NameHints } from '../lower/sequences.js';
import { known, type ArrayPart, type CelTerm, type JsValue } from '../lower/value.js';
import { mayBeSamePlace, mayStartWith, sameStep, type Place, type PlaceStep } from './place.js';
import {
  substitutedExpr,
  substitutedPlace,
  substitutedTerm,
  substitutedValue,
  type Substitution,
} from './substitution.js';

/** What `delete` writes. A key that holds `undefined` is still there for `in` and `Object.keys`. */
export const ABSENT = known(Symbol('absent'));

export interface Write {
  readonly kind: 'write';
  /**
   * `set` gives a map's key a value, and `create` gives it an empty map or list where the request's object has none.
   * `push` adds the elements of `value` to a list, and `elements` puts them in the place of all others.
   */
  readonly does: 'set' | 'create' | 'push' | 'elements';
  readonly place: Place;
  readonly key?: Expr;
  readonly value: JsValue;
  /** It comes from a `??=`, and so is made only if the key has no value. */
  readonly isFill?: boolean;
  readonly origin?: OriginNote;
}

export interface WritesInLoop {
  readonly kind: 'loop';
  readonly range: CelTerm;
  /** Placeholders for the list's element or the map's key, and for the position in a list. */
  readonly element: string;
  readonly index: string;
  readonly hints?: NameHints;
  readonly body: Writes;
}

export interface WritesByTest {
  readonly kind: 'either';
  readonly test: Expr;
  readonly then: Writes;
  readonly otherwise: Writes;
}

export type Writes = readonly (Write | WritesByTest | WritesInLoop)[];

export function writesWhen(test: Expr, then: Writes, otherwise: Writes = []): Writes {
  const decided = ir.booleanOf(test);
  if (decided !== undefined) return decided ? then : otherwise;
  return then.length + otherwise.length === 0 ? [] : [{ kind: 'either', test, then, otherwise }];
}

export function eachWrite(writes: Writes): Write[] {
  return writes.flatMap((entry) => {
    if (entry.kind === 'write') return [entry];
    return eachWrite(entry.kind === 'loop' ? entry.body : [...entry.then, ...entry.otherwise]);
  });
}

/** Replaces each write, and drops the tests and loops that are left empty. */
export function mappedWrites(writes: Writes, replace: (write: Write) => Writes): Writes {
  return writes.flatMap((entry): Writes => {
    if (entry.kind === 'write') return replace(entry);
    if (entry.kind === 'either')
      return writesWhen(entry.test, mappedWrites(entry.then, replace), mappedWrites(entry.otherwise, replace));
    const body = mappedWrites(entry.body, replace);
    return body.length === 0 ? [] : [{ ...entry, body }];
  });
}

export function onlyWrites(writes: Writes, keeps: (write: Write) => boolean): Writes {
  return mappedWrites(writes, (write) => (keeps(write) ? [write] : []));
}

export function substitutedWrites(writes: Writes, by: Substitution): Writes {
  return writes.map((entry) => {
    if (entry.kind === 'loop')
      return { ...entry, range: substitutedTerm(entry.range, by), body: substitutedWrites(entry.body, by) };
    if (entry.kind === 'either') {
      const [then, otherwise] = [substitutedWrites(entry.then, by), substitutedWrites(entry.otherwise, by)];
      return { ...entry, test: substitutedExpr(entry.test, by.names), then, otherwise };
    }
    const key = entry.key && substitutedExpr(entry.key, by.names);
    return { ...entry, key, place: substitutedPlace(entry.place, by), value: substitutedValue(entry.value, by) };
  });
}

export function isOverList({ range }: { readonly range: CelTerm }): boolean {
  return mayBe(range.type, 'list');
}

/** What a loop writes for one element. */
export function writesFor(loop: WritesInLoop, element: Expr, index?: Expr): Writes {
  const names = new Map([[loop.element, element]]);
  if (index) names.set(loop.index, index);
  return substitutedWrites(loop.body, { names });
}

/** The writes to the map or list at `place`. */
export function writesTo(writes: Writes, place: Place): Writes {
  const candidates = onlyWrites(writes, (write) => mayBeSamePlace(write.place, place));
  return matching(candidates, (write) => write.place.steps, place.steps);
}

/** The writes to the part of the request's object at `place`, and to all that was inside it. */
export function writesWithin(writes: Writes, { root, steps }: Place): Writes {
  const candidates = onlyWrites(writes, ({ place }) => place.root === root && mayStartWith(place.steps, steps));
  return matching(candidates, ({ place }) => place.steps, steps);
}

/** Of the writes to one map, those to `key`. */
export function writesOfKey(writes: Writes, key: Expr): Writes {
  const stepsOf = (write: Write): PlaceStep[] => [{ key: write.key! }];
  const candidates = onlyWrites(writes, (write) => mayStartWith(stepsOf(write), [{ key }]));
  return matching(candidates, stepsOf, [{ key }]);
}

/**
 * Puts each write under the test that its steps are the wanted ones. A loop whose writes all go to its own element
 * needs no search: only the pass for the wanted element can matter.
 */
function matching(
  writes: Writes,
  stepsOf: (write: Write) => readonly PlaceStep[],
  wanted: readonly PlaceStep[],
): Writes {
  const inner = (some: Writes): Writes => matching(some, stepsOf, wanted);
  return writes.flatMap((entry): Writes => {
    if (entry.kind === 'either') return writesWhen(entry.test, inner(entry.then), inner(entry.otherwise));
    if (entry.kind === 'write')
      return writesWhen(ir.and(...wanted.map((step, i) => sameStep(step, stepsOf(entry)[i]!))), [entry]);
    const all = eachWrite(entry.body);
    const at = wanted.findIndex((_, i) => all.every((write) => isStepOf(entry, stepsOf(write)[i]!)));
    const step = wanted[at];
    if (!step) {
      const body = inner(entry.body);
      return body.length === 0 ? [] : [{ ...entry, body }];
    }
    if (!step.element) return writesWhen(ir.hasMember(entry.range.expr, step.key), inner(writesFor(entry, step.key)));
    // The wanted element is one of this loop's only if the steps before it agree, so that is tested first.
    const isSameList = ir.or(
      ...all.map((write) => ir.and(...wanted.slice(0, at).map((each, i) => sameStep(each, stepsOf(write)[i]!)))),
    );
    return writesWhen(isSameList, inner(writesFor(entry, step.element, step.key)));
  });
}

/** The step that leads to the element of one pass of a loop. */
export function stepOf(loop: Pick<WritesInLoop, 'range' | 'element' | 'index'>): PlaceStep {
  const element = ir.identifier(loop.element);
  return isOverList(loop) ? { key: ir.identifier(loop.index), element } : { key: element };
}

export function isStepOf(loop: WritesInLoop, { key, element }: PlaceStep): boolean {
  const own = stepOf(loop);
  return same(key, own.key) && (element && own.element ? same(element, own.element) : element === own.element);
}

/** An array with the elements that `give` has for each write that is made. */
export function partsOfWrites(
  cx: Lowering,
  writes: Writes,
  give: (write: Write) => readonly ArrayPart[],
): readonly ArrayPart[] {
  const inner = (some: Writes): readonly ArrayPart[] => partsOfWrites(cx, some, give);
  return writes.flatMap((entry): readonly ArrayPart[] => {
    if (entry.kind === 'write') return give(entry);
    if (entry.kind === 'either')
      return partsWhen(
        cx,
        entry.test,
        () => inner(entry.then),
        () => inner(entry.otherwise),
      );
    const { range, hints } = entry;
    const body = (element: CelTerm, index?: CelTerm): readonly ArrayPart[] =>
      inner(writesFor(entry, element.expr, index?.expr));
    return [{ kind: 'each', range, hints, indexed: isOverList(entry), body }];
  });
}
