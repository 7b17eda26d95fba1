/**
 * The values of the local variables that change. CEL has no assignment, so a variable's value is tracked while the
 * function is lowered: after `let n = 1; if (big) n = 2;` the state says that `n` is the choice `big ? 2 : 1`.
 */
import type { ts } from 'ts-morph';
import type { Expr } from '#cel';
import type { Lowering } from './lowering.js';
import type { ArrayPart, CelTerm, JsValue, LoopPart } from './value.js';

/** A variable that is assigned, or that holds an array, object, `Set` or `Map` which the function has made. */
export interface StateCell {
  readonly kind: 'cell';
  readonly name: string;
  /** Whether the variable itself is given another value anywhere. */
  readonly isReassigned: boolean;
  /** What it holds for as long as nothing is written to it. */
  readonly initial: JsValue;
  isWritten?: boolean;
  /** For an object such as `{ count: 0, names: [] }`, a cell for each field, so that a loop can treat them apart. */
  readonly fields?: ReadonlyMap<string, StateCell>;
}

/**
 * Says that one variable is the only way to an array, object, `Set` or `Map`. Values are tracked by variable, and a
 * change would not show under a second name, so only the owner may make one.
 */
export interface Ownership {
  /** Set once the value has been stored elsewhere or passed on. */
  isShared: boolean;
  /** The code that goes through it, such as a loop. While that runs, it must stay as it is. */
  readonly readers: Set<ts.Node>;
}

export interface StateSlot {
  readonly value: JsValue;
  readonly ownership?: Ownership;
}

/** What a mutation's step has written to its object so far. */
export interface EditLog {
  /** This log where `test` holds, and `otherwise` where it does not. */
  joined(test: Expr, otherwise: EditLog): EditLog;
  /** `value`, with each new map and list in it turned into a part, which has an identity. */
  adopted(cx: Lowering, value: JsValue): JsValue;
  /** Adds what `run` writes for each element of a list or a map from the request. */
  recordLoop(cx: Lowering, each: LoopPart, run: (element: CelTerm, index?: CelTerm) => LoopPass): void;
  /** Runs a loop over `range`, which must stay as it is meanwhile. */
  goingThrough<T>(cx: Lowering, range: JsValue, run: () => T): T;
  /** Lowers `map` or `filter` as `usually`, unless the callback turns out to edit. */
  transformed(cx: Lowering, usually: () => JsValue, inTurn: () => JsValue): JsValue;
  /** Like `flatMapParts`, for a `replace` that edits. */
  replacedInTurn(
    cx: Lowering,
    parts: readonly ArrayPart[],
    replace: (element: JsValue) => readonly ArrayPart[],
    hints?: LoopPart['hints'],
  ): readonly ArrayPart[];
}

/** What a loop's body leaves behind for one element. */
export interface LoopPass {
  /** True where it returns or breaks. */
  readonly stops: Expr;
  readonly state: LocalState;
}

/** A function that is being inlined. */
export interface CallFrame {
  /** The state when it was called. Variables that are not in it are the function's own. */
  readonly entry: LocalState;
  /** Whether nothing else holds what it returns, so that the caller may own that. */
  returnsFresh: boolean;
  /** The variables whose collection it returns. */
  readonly handedOver: Set<StateCell>;
}

export function newOwnership(): Ownership {
  return { isShared: false, readers: new Set() };
}

export function isOwned({ ownership }: StateSlot): boolean {
  return ownership !== undefined && !ownership.isShared;
}

/** It is immutable, so both sides of a branch start from the same one, and a loop's body can be run again. */
export class LocalState {
  constructor(
    readonly slots: ReadonlyMap<StateCell, StateSlot> = new Map(),
    readonly edits?: EditLog,
  ) {}

  with(cell: StateCell, slot: StateSlot): LocalState {
    return new LocalState(new Map(this.slots).set(cell, slot), this.edits);
  }

  without(cells: readonly StateCell[]): LocalState {
    return cells.length === 0
      ? this
      : new LocalState(new Map([...this.slots].filter(([cell]) => !cells.includes(cell))), this.edits);
  }

  withEdits(edits: EditLog): LocalState {
    return new LocalState(this.slots, edits);
  }

  /** The variables of `before` that have been written since. */
  writtenSince(before: LocalState): StateCell[] {
    return this === before ? [] : [...before.slots.keys()].filter((c) => this.slots.get(c) !== before.slots.get(c));
  }

  hasChangedSince(before: LocalState): boolean {
    return this.edits !== before.edits || this.writtenSince(before).length > 0;
  }

  /** This state where `test` holds, and `otherwise` where it does not. */
  joined(
    test: Expr,
    otherwise: LocalState,
    join: (then: JsValue, otherwise: JsValue, cell: StateCell) => JsValue,
  ): LocalState {
    if (this === otherwise) return this;
    const slots = new Map(otherwise.slots);
    for (const [cell, slot] of this.slots) {
      const other = slots.get(cell) ?? slot;
      if (other === slot) slots.set(cell, slot);
      else slots.set(cell, { value: join(slot.value, other.value, cell), ownership: commonOwnership(slot, other) });
    }
    const { edits } = this;
    return new LocalState(slots, edits === otherwise.edits ? edits : edits?.joined(test, otherwise.edits!));
  }
}

function commonOwnership(a: StateSlot, b: StateSlot): Ownership | undefined {
  if (a.ownership === b.ownership) return a.ownership;
  if (!isOwned(a) || !isOwned(b)) return undefined;
  return { isShared: false, readers: new Set([...a.ownership!.readers, ...b.ownership!.readers]) };
}
