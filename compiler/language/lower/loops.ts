/**
 * Runs a loop's body over the parts of an array.
 *
 * A body that changes nothing is a search for the first element at which it returns or breaks. Otherwise elements that
 * are known one by one are written out, and a loop over a list from the request is summed up (see carried.ts).
 */
import { runCarrying } from './carried.js';
import { endItem, someItem } from './consumers.js';
import type { Lowering } from './lowering.js';
import { endsOtherwise, inSequence, NEXT, withoutMark } from './outcomes.js';
import { flatMapParts, partsWhen, type NameHints } from './sequences.js';
import { item, NEVER, type ArrayPart, type JsValue } from './value.js';

/** Gives `NEXT` to go on with the next element. Any other outcome ends the loop, and is the loop's own. */
export type LoopBody = (element: JsValue) => JsValue;

/** Ends the attempt to treat a loop as a search. */
class StateChanged extends Error {}

export function runOverParts(cx: Lowering, parts: readonly ArrayPart[], body: LoopBody, hints?: NameHints): JsValue {
  return searched(cx, parts, body, hints) ?? runInOrder(cx, parts, body, hints);
}

/** Runs a loop over `range`. If that is a part of a mutation's object, the loop must not add to it or take from it. */
export function goingThrough<T>(cx: Lowering, range: JsValue, run: () => T): T {
  return cx.state.edits ? cx.state.edits.goingThrough(cx, range, run) : run();
}

function runInOrder(cx: Lowering, parts: readonly ArrayPart[], body: LoopBody, hints: NameHints): JsValue {
  const inner = (some: readonly ArrayPart[]): JsValue => runInOrder(cx, some, body, hints);
  return inSequence(cx, (i) => {
    const part = parts[i];
    if (!part) return undefined;
    if (part.kind === 'item') return body(part.value);
    if (part.kind === 'each') return runCarrying(cx, { ...part, hints: part.hints ?? hints }, inner);
    return cx.branch(
      part.test,
      () => inner(part.then),
      () => inner(part.otherwise),
    );
  });
}

/** Gives nothing if the body writes to a variable from outside the loop. */
function searched(cx: Lowering, parts: readonly ArrayPart[], body: LoopBody, hints: NameHints): JsValue | undefined {
  const [entry, frozen, throwsBefore] = [cx.state, cx.frozen, cx.throws.length];
  const changed = new StateChanged();
  const runBody = (element: JsValue): JsValue => {
    const { result, state } = cx.startingFrom(entry, frozen, () => body(element));
    if (state.hasChangedSince(entry)) throw changed;
    return result;
  };
  const ending = (element: JsValue): readonly ArrayPart[] => {
    let outcome: JsValue = NEVER;
    const ends = cx.unlessThrown(() => endsOtherwise(cx, (outcome = runBody(element)), NEXT));
    return partsWhen(cx, ends, () => [item(withoutMark(cx, outcome, NEXT))]);
  };
  const first = (): JsValue =>
    cx.catching(() => endItem(cx, flatMapParts(cx, parts, ending, hints), 'first', NEVER)).result;
  try {
    const stops = someItem(cx, parts, (element) => endsOtherwise(cx, runBody(element), NEXT), hints);
    return cx.branch(stops, first, () => NEXT);
  } catch (thrown) {
    if (thrown !== changed) throw thrown;
    cx.state = entry;
    cx.throws.length = throwsBefore;
    return undefined;
  }
}
