/** What the lowering asks of a step's edits: at a branch, at a loop, and where a map or a list gets a name. */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { Refused, type Lowering } from '../lower/lowering.js';
import { partsWhen } from '../lower/sequences.js';
import type { EditLog, LoopPass } from '../lower/state.js';
import { leavesOf, type ArrayPart, type CelTerm, type JsValue, type LoopPart } from '../lower/value.js';
import { adopted, adoptedParts } from './adoption.js';
import { writesWhen, type Writes } from './log.js';
import { loweredLoop } from './loops.js';
import { partIn } from './part.js';
import { editRefusals } from './refusal.js';
import { addWrites, sessionOf } from './session.js';

export class StepEdits implements EditLog {
  constructor(readonly writes: Writes = []) {}

  with(writes: Writes): StepEdits {
    return new StepEdits([...this.writes, ...writes]);
  }

  joined(test: Expr, otherwise: StepEdits): StepEdits {
    const differing = this.writes.findIndex((entry, i) => entry !== otherwise.writes[i]);
    const shared = differing < 0 ? this.writes.length : differing;
    const rest = writesWhen(test, this.writes.slice(shared), otherwise.writes.slice(shared));
    return new StepEdits([...this.writes.slice(0, shared), ...rest]);
  }

  adopted(cx: Lowering, value: JsValue): JsValue {
    return adopted(cx, value);
  }

  recordLoop(cx: Lowering, each: LoopPart, run: (element: CelTerm, index?: CelTerm) => LoopPass): void {
    addWrites(cx, loweredLoop(cx, each, run).writes);
  }

  goingThrough<T>(cx: Lowering, range: JsValue, run: () => T): T {
    const { ranges } = sessionOf(cx);
    const outer = ranges.length;
    ranges.push(
      ...leavesOf(range)
        .flatMap((leaf) => partIn(leaf) ?? [])
        .map(({ place }) => ({ place, depth: cx.loopDepth })),
    );
    try {
      return run();
    } finally {
      ranges.length = outer;
    }
  }

  /** A callback is usually lowered again at each use of its result. One that edits must run once, now. */
  transformed(cx: Lowering, usually: () => JsValue, inTurn: () => JsValue): JsValue {
    const { state, throws } = { state: cx.state, throws: cx.throws.length };
    try {
      return usually();
    } catch (thrown) {
      if (!(thrown instanceof Refused) || thrown.refusal.message !== editRefusals.inCallback().message) throw thrown;
      [cx.state, cx.throws.length] = [state, throws];
      return inTurn();
    }
  }

  replacedInTurn(
    cx: Lowering,
    parts: readonly ArrayPart[],
    replace: (element: JsValue) => readonly ArrayPart[],
    hints?: LoopPart['hints'],
  ): readonly ArrayPart[] {
    const frozen = cx.state.withEdits(this);
    sessionOf(cx).editingCallbacks.add(frozen);
    const walk = (some: readonly ArrayPart[]): readonly ArrayPart[] =>
      some.flatMap((part) => {
        if (part.kind === 'item') return adoptedParts(cx, replace(part.value));
        if (part.kind === 'either')
          return partsWhen(
            cx,
            part.test,
            () => walk(part.then),
            () => walk(part.otherwise),
          );
        const loop = loweredLoop(cx, { ...part, hints: part.hints ?? hints }, (element, index) => {
          const { result, state } = cx.startingFrom(cx.state, frozen, () => walk(part.body(element, index)));
          return { parts: result, state, stops: ir.FALSE };
        });
        addWrites(cx, loop.writes);
        return [loop.parts];
      });
    const start = cx.state;
    const { result, state } = cx.startingFrom(start, frozen, () => walk(parts));
    addWrites(cx, (state.edits as StepEdits).writes.slice((start.edits as StepEdits).writes.length));
    return result;
  }
}
