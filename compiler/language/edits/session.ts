/** The state of lowering one step: its writes, which the lowering carries along, and what it has read. */
import { ts } from 'ts-morph';
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { loopVariable, same } from '../ir/node.js';
import type { Lowering } from '../lower/lowering.js';
import { originOf } from '../lower/source.js';
import type { LocalState } from '../lower/state.js';
import { is } from '../lower/value.js';
import { ABSENT, eachWrite, type Write, type Writes } from './log.js';
import { mayBeSamePlace, mayStartWith, type Place } from './place.js';
import { editRefusals } from './refusal.js';
import type { StepEdits } from './step-edits.js';
import type { IrType, MapVariant } from '../ir/type.js';

export interface PartRead {
  readonly place: Place;
  /** Absent where it looked at every key, or at a list. */
  readonly key?: Expr;
  /** It also looked at all that lies inside. */
  readonly isDeep?: boolean;
  /** It does not matter to this read whether an earlier `??= {}` has run. */
  readonly isCreation?: boolean;
  /** It only decides whether a `??=` writes. */
  readonly isFill?: boolean;
}

interface Session {
  /** A loop looks here for what its body has read. */
  readonly reads: PartRead[];
  /** The root of the newest map or list that the step has made. */
  newestRoot: number;
  /** The maps and lists that loops are going through, each with the depth of its loop. */
  readonly ranges: { readonly place: Place; readonly depth: number }[];
  /** The values of `cx.frozen` that mark a callback which is run once for each element, in order, and so may edit. */
  readonly editingCallbacks: WeakSet<LocalState>;
}

const sessions = new WeakMap<Lowering, Session>();

export function sessionOf(cx: Lowering): Session {
  const session = sessions.get(cx) ?? { reads: [], newestRoot: 0, ranges: [], editingCallbacks: new WeakSet() };
  sessions.set(cx, session);
  return session;
}

export function editsOf({ edits }: LocalState): StepEdits {
  return edits as StepEdits;
}

export function writesSoFar(cx: Lowering): Writes {
  return editsOf(cx.state).writes;
}

export function addWrites(cx: Lowering, writes: Writes): void {
  if (writes.length === 0) return;
  if (cx.frozen && !sessionOf(cx).editingCallbacks.has(cx.frozen)) cx.refuse(editRefusals.inCallback());
  cx.state = cx.state.withEdits(editsOf(cx.state).with(writes));
}

export function newRoot(cx: Lowering): number {
  return ++sessionOf(cx).newestRoot;
}

export function noteRead(cx: Lowering, read: PartRead): void {
  sessionOf(cx).reads.push(read);
}

/**
 * The type of a CEL copy of the part at `place`. JavaScript has no copy there, so reading a field of it is refused once
 * the part has been edited again.
 */
export function watchedCopy(cx: Lowering, place: Place, type: IrType): IrType {
  const taken = writesSoFar(cx).length;
  const isStale = (): boolean => {
    const later = eachWrite(writesSoFar(cx).slice(taken));
    return later.some((write) => write.place.root === place.root && mayStartWith(write.place.steps, place.steps));
  };
  const watched = (inner: IrType): IrType =>
    inner.map((variant) => {
      if (variant.kind === 'list') return { ...variant, items: () => watched(variant.items()) };
      if (variant.kind !== 'map') return variant;
      const field: MapVariant['field'] = (key) => {
        if (isStale()) cx.refuse(editRefusals.staleCopy());
        const found = variant.field(key);
        return found && { ...found, type: watched(found.type) };
      };
      return { ...variant, field };
    });
  return watched(type);
}

export function record(cx: Lowering, write: Omit<Write, 'kind' | 'origin'>): void {
  if (cx.nodes.some((node) => node.parent && ts.isTryStatement(node.parent) && node.parent.tryBlock === node))
    cx.refuse(editRefusals.inTry());
  // `for…in` would skip a key that is deleted before its turn.
  const disturbs = (depth: number): boolean =>
    !write.key || (is(write.value, ABSENT.value) && !same(write.key, ir.identifier(loopVariable(depth))));
  if (sessionOf(cx).ranges.some(({ place, depth }) => mayBeSamePlace(place, write.place) && disturbs(depth)))
    cx.refuse(editRefusals.changesItsRange());
  const origin = cx.nodes.map(originOf).findLast(Boolean);
  addWrites(cx, [{ ...write, kind: 'write', origin }]);
}
