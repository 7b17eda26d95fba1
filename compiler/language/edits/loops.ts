/**
 * Loops over a list or a map from the request. The body is lowered once, for the loop's variable. That is exact only if
 * no pass depends on what another has written, which is checked here.
 */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { isOutsideLoops, same } from '../ir/node.js';
import { isSameValue } from '../lower/joins.js';
import type { Lowering } from '../lower/lowering.js';
import type { LoopPass } from '../lower/state.js';
import { isKnown, type ArrayPart, type CelTerm, type JsValue, type LeafValue, type LoopPart } from '../lower/value.js';
import { eachWrite, isOverList, stepOf, substitutedWrites, writesWhen, type Write, type Writes } from './log.js';
import { mayBeSamePlace, mayStartWith, type PlaceStep } from './place.js';
import { isAnyMade } from './reading.js';
import { editRefusals } from './refusal.js';
import { editsOf, sessionOf, writesSoFar, type PartRead } from './session.js';
import { placeholder, substitutedParts, type Substitution } from './substitution.js';
import { familiesOf } from '../lower/kinds.js';

/** What one pass does, and the elements that it gives to an array that is being made. */
type PassRunner = (element: CelTerm, index?: CelTerm) => LoopPass & { readonly parts?: readonly ArrayPart[] };

/** A loop whose body runs no more code of the author's, and whose elements keep their identity from use to use. */
export function fixedLoop(cx: Lowering, each: LoopPart, body: LoopPart['body']): LoopPart {
  const run: PassRunner = (element, index) => ({ parts: body(element, index), stops: ir.FALSE, state: cx.state });
  return cx.catching(() => loweredLoop(cx, each, run)).result.parts;
}

export function loweredLoop(cx: Lowering, given: LoopPart, run: PassRunner): { writes: Writes; parts: LoopPart } {
  const session = sessionOf(cx);
  const before = { writes: writesSoFar(cx).length, reads: session.reads.length, madeAfter: session.newestRoot };
  const each = { ...given, indexed: isOverList(given) };
  const [loop, pass] = cx.loop(each, (element, index) => {
    const { parts = [], stops, state } = run(element, index);
    const writes = editsOf(state).writes.slice(before.writes);
    const reads = session.reads.slice(before.reads);
    const isOnlyLast = cx.under(ir.not(stops), () => ir.booleanOf(isAnyMade(cx, writes)) === false);
    const outer = eachWrite(writes).filter(({ place }) => place.root <= before.madeAfter);
    checkIndependence(cx, { own: (index ?? element).expr, element: element.expr }, outer, isOnlyLast ? [] : reads);
    if (!index && outer.length > 0 && ir.booleanOf(stops) !== false) cx.refuse(editRefusals.mapOrder());
    return { parts, stops, writes };
  });

  const names = { range: each.range, element: placeholder(), index: placeholder() };
  const ownNames = each.indexed ? [names.index, names.element] : [names.element];
  const by: Substitution = {
    names: new Map(loop.variables.map((name, i) => [name, ir.identifier(ownNames[i]!)])),
    iteration: { madeAfter: before.madeAfter, step: stepOf(names) },
  };
  const isEarlier = ir.binary(ir.identifier(loop.variables[0]), '<', ir.identifier(names.index));
  const earlier = { ...loop, hints: ['j', 'earlier'] };
  const isReached = ir.not(ir.comprehension(earlier, 'exists', ir.and(isEarlier, pass.stops)));
  const body = writesWhen(isReached, substitutedWrites(pass.writes, by));
  const parts = substitutedParts(pass.parts, by);
  const partsFor: LoopPart['body'] = (element, index) =>
    substitutedParts(parts, {
      names: new Map([[names.element, element.expr], ...(index ? [[names.index, index.expr] as const] : [])]),
    });
  return {
    writes: body.length === 0 ? [] : [{ kind: 'loop', ...names, hints: each.hints, body }],
    parts: { ...each, body: partsFor },
  };
}

interface PassVariables {
  /** What no two passes share: the position in a list, or the key of a map. */
  readonly own: Expr;
  readonly element: Expr;
}

function checkIndependence(
  cx: Lowering,
  pass: PassVariables,
  writes: readonly Write[],
  reads: readonly PartRead[],
): void {
  const stepsOf = ({ place, key }: PartRead): PlaceStep[] => [...place.steps, ...(key ? [{ key }] : [])];
  /** Whether two accesses can meet only within one pass. */
  const areOfOnePass = (a: PartRead, b: PartRead): boolean =>
    stepsOf(a).some(({ key }, i) => differsByPass(key, pass) && same(key, stepsOf(b)[i]?.key ?? ir.NULL));
  const mayMeet = (read: PartRead, write: Write): boolean =>
    read.isDeep
      ? read.place.root === write.place.root && mayStartWith(write.place.steps, read.place.steps)
      : mayBeSamePlace(read.place, write.place) && (!read.key || mayStartWith(stepsOf(write), stepsOf(read)));

  for (const write of writes) {
    if (write.does === 'elements' && !areOfOnePass(write, write)) cx.refuse(editRefusals.rewrittenInLoop());
    // Where every pass would fill in the same value, it does not matter which of them does.
    const fillsAlike =
      isFixedScalar(write.value) &&
      writes.every((other) => !mayMeet(other, write) || (other.isFill && isSameValue(other.value, write.value)));
    const depends = (read: PartRead): boolean =>
      mayMeet(read, write) &&
      !areOfOnePass(read, write) &&
      !(read.isCreation && write.does === 'create') &&
      !(read.isFill && fillsAlike);
    if (reads.some(depends)) cx.refuse(editRefusals.dependentPasses());

    const isInAnyOrder = (other: Write): boolean =>
      !mayMeet(other, write) ||
      areOfOnePass(other, write) ||
      (write.key?.kind === 'literal' &&
        other.key?.kind === 'literal' &&
        isKnown(write.value) &&
        isSameValue(write.value, other.value));
    if (same(pass.own, pass.element) && !fillsAlike && !writes.every(isInAnyOrder)) cx.refuse(editRefusals.mapOrder());
  }
}

function isFixedScalar(value: JsValue): boolean {
  const isFixed = value.kind === 'term' ? isOutsideLoops(value.expr) : value.kind === 'known';
  return isFixed && familiesOf(value as LeafValue).every((family) => ['string', 'number', 'boolean'].includes(family));
}

/** Whether a key is sure to be another one in each pass, as `'example.com/' + key` is. */
function differsByPass(key: Expr, pass: PassVariables): boolean {
  if (same(key, pass.own)) return true;
  const converted = ir.argumentOf(key, 'string');
  if (converted) return differsByPass(converted, pass);
  if (key.kind !== 'binary' || key.operator !== '+') return false;
  return (
    (isOutsideLoops(key.left) && differsByPass(key.right, pass)) ||
    (isOutsideLoops(key.right) && differsByPass(key.left, pass))
  );
}
