/**
 * A loop over a list from the request, whose body writes to variables from outside it.
 *
 * CEL has no fold, so the body is run on placeholders for what those variables hold, and what it does to each has to be
 * one of the folds in folds.ts. `total += x.size` adds `x.size`, so after the loop `total` is the sum of those. Where
 * the body also reads `total`, that is the sum over the earlier elements, which takes their positions.
 */
import type { Expr } from '#cel';
import * as ir from '../ir/build.js';
import { freeNames, keyOf } from '../ir/node.js';
import { mayBe } from '../ir/type.js';
import { endItem } from './consumers.js';
import { foldsFor, mentions, type Fold } from './folds.js';
import { isSameValue, settled, withoutRuledOut } from './joins.js';
import type { JsThrow, Lowering } from './lowering.js';
import { endsOtherwise, NEXT, withoutMark } from './outcomes.js';
import { refusals } from './refusal.js';
import { partsWhen } from './sequences.js';
import { isOwned, type LocalState, type Ownership, type StateCell, type StateSlot } from './state.js';
import { NEVER, paired, UNDEFINED, unpaired } from './value.js';
import type { ArrayPart, CelTerm, JsValue, LoopPart } from './value.js';

/** One run of the body, for one element. */
interface Round {
  readonly outcome: JsValue;
  /** True where it returns or breaks. */
  readonly stops: Expr;
  readonly throws: readonly JsThrow[];
  readonly state: LocalState;
}

/** Runs the body for an element, with some variables holding other values than they did before the loop. */
type RoundRunner = (element: CelTerm, index: CelTerm | undefined) => Round;

/** A variable whose fold has been found. */
interface Summary {
  readonly fold: Fold;
  /** What each element adds to it. */
  readonly steps: LoopPart;
}

/** @param body Runs the loop's body over the parts that one element of `each` stands for. */
export function runCarrying(cx: Lowering, each: LoopPart, body: (parts: readonly ArrayPart[]) => JsValue): JsValue {
  return new CarryingLoop(cx, each, body).run();
}

class CarryingLoop {
  private readonly entry: LocalState;
  private readonly facts: Lowering['facts'];
  private readonly frozen: LocalState | undefined;
  private readonly nodes: Lowering['nodes'];
  private readonly frames: Lowering['frames'];
  /** The variables that one round hands on to the next, and the folds that each may be. */
  private readonly carried = new Map<StateCell, readonly Fold[]>();
  private readonly summaries = new Map<StateCell, Summary>();
  /** The variables that no longer own their collection after some round. */
  private readonly disowned = new Set<StateCell>();
  /** A variable that never changes again once it has changed, after which the body does nothing. */
  private settling?: StateCell;
  private owners: readonly Ownership[] = [];

  constructor(
    private readonly cx: Lowering,
    private readonly each: LoopPart,
    private readonly body: (parts: readonly ArrayPart[]) => JsValue,
  ) {
    ({ state: this.entry, facts: this.facts, frozen: this.frozen } = cx);
    [this.nodes, this.frames] = [[...cx.nodes], [...cx.frames]];
  }

  run(): JsValue {
    const { cx } = this;
    this.findCarried();
    const onPlaceholders = this.runner((cell) => this.carried.get(cell)![0]!.placeholder);
    this.findSummaries();
    const readsEarlier =
      this.carried.size > 0 && this.sample(this.each, onPlaceholders, (round) => this.readsCarried(round));
    const each = readsEarlier ? this.withPositions() : this.each;
    const runner = readsEarlier ? this.runner((cell, index) => this.before(cell, index!)) : onPlaceholders;

    const [loop, round] = cx.loop(
      each,
      (element, index) => {
        const one = runner(element, index);
        cx.rethrow(one.throws);
        return one;
      },
      ({ stops }) => stops,
      'first',
      (state) => this.withUnknown(state),
    );
    const stops = ir.comprehension(loop, 'exists', round.stops);
    // A runner remembers its rounds, and the edits have to see one being run.
    if (round.state.edits !== this.entry.edits)
      this.entry.edits!.recordLoop(
        cx,
        each,
        this.runner((cell, index) => this.before(cell, index!)),
      );
    const outcome = cx.branch(
      stops,
      () => this.stopped(each, runner, readsEarlier),
      () => this.finished(),
    );
    this.owners = [...this.entry.slots.values()].filter(isOwned).map(({ ownership }) => ownership!);
    return this.settling ? cx.map(outcome, (leaf) => (isSameValue(leaf, SETTLED) ? NEXT : leaf)) : outcome;
  }

  /** The body as a function of the element. It can be called long after the loop has been lowered. */
  private runner(valueOf: (cell: StateCell, index: CelTerm | undefined) => JsValue): RoundRunner {
    const { cx } = this;
    const rounds = new Map<string, Round>();
    return (element, index) => {
      const key = `${cx.loopDepth} ${keyOf(element.expr)} ${index ? keyOf(index.expr) : ''}`;
      const round = rounds.get(key) ?? this.runRound(element, index, valueOf);
      rounds.set(key, round);
      return round;
    };
  }

  private runRound(
    element: CelTerm,
    index: CelTerm | undefined,
    valueOf: (cell: StateCell, index: CelTerm | undefined) => JsValue,
  ): Round {
    const { cx, each } = this;
    const facts = this.facts.assume(ir.binary(element.expr, 'in', each.range.expr));
    return cx.asAt({ facts, nodes: this.nodes, frames: this.frames }, () => {
      let start = this.entry;
      for (const cell of new Set([...this.carried.keys(), ...this.disowned])) {
        const value = this.carried.has(cell) ? valueOf(cell, index) : this.entry.slots.get(cell)!.value;
        start = start.with(cell, this.slotWith(cell, value));
      }
      const { result, state } = this.withOwners(() =>
        cx.startingFrom(start, this.frozen, () =>
          cx.catching(() => this.untilSettled(this.body(each.body(element, index)))),
        ),
      );
      return { outcome: result.result, throws: result.throws, state, stops: endsOtherwise(cx, result.result, NEXT) };
    });
  }

  /** A round may be lowered again after a collection has been passed on. It was still owned when the loop ran. */
  private withOwners<T>(run: () => T): T {
    const shared = this.owners.filter(({ isShared }) => isShared);
    for (const ownership of shared) ownership.isShared = false;
    try {
      return run();
    } finally {
      for (const ownership of shared) ownership.isShared = true;
    }
  }

  /** Ends the loop once the settling variable has changed, as a `break` there would. */
  private untilSettled(outcome: JsValue): JsValue {
    const { cx, settling } = this;
    if (!settling) return outcome;
    const initial = this.entry.slots.get(settling)!.value;
    const ending = (value: JsValue): JsValue => {
      if (isSameValue(value, initial)) return NEXT;
      const flag = value.kind === 'term' && isBoolean(initial) ? value.expr : undefined;
      const [test, then, otherwise] =
        value.kind === 'choice' ? [value.test, value.then, value.otherwise] : [flag, TRUE, FALSE];
      if (!test) return SETTLED;
      return cx.branch(
        test,
        () => ending(then),
        () => ending(otherwise),
      );
    };
    return cx.map(outcome, (leaf) => (isSameValue(leaf, NEXT) ? ending(cx.state.slots.get(settling)!.value) : leaf));
  }

  private slotWith(cell: StateCell, value: JsValue): StateSlot {
    return { value, ownership: this.disowned.has(cell) ? undefined : this.entry.slots.get(cell)!.ownership };
  }

  /** Looks at one round on the loop's variable. */
  private sample<T>(each: LoopPart, runner: RoundRunner, look: (round: Round) => T): T {
    const { cx } = this;
    return cx.catching(() => cx.loop(each, (element, index) => look(runner(element, index)))[1]).result;
  }

  /** What a round that goes on leaves in `cell`. */
  private handedOn(round: Round, cell: StateCell): JsValue {
    return this.cx.unless(round.stops, () => withoutRuledOut(this.cx, round.state.slots.get(cell)!.value));
  }

  /** The variables that a round changes and hands on, with their new values. */
  private changesIn(round: Round): [StateCell, JsValue][] {
    const { cx } = this;
    if (ir.booleanOf(round.stops)) return [];
    return round.state.writtenSince(this.entry).flatMap((cell): [StateCell, JsValue][] => {
      const after = this.handedOn(round, cell);
      const before = cx.unless(round.stops, () => withoutRuledOut(cx, this.entry.slots.get(cell)!.value));
      return isSameValue(after, before) ? [] : [[cell, after]];
    });
  }

  /** Starts from the values before the loop, and goes on until no further variable is found to change. */
  private findCarried(): void {
    const { cx } = this;
    for (let isGrowing = true; isGrowing;) {
      isGrowing = false;
      const runner = this.runner((cell) => this.carried.get(cell)![0]!.placeholder);
      const changes = this.sample(this.each, runner, (round) => {
        for (const cell of round.state.writtenSince(this.entry)) {
          const isLost = isOwned(this.entry.slots.get(cell)!) && !isOwned(round.state.slots.get(cell)!);
          if (isLost && !this.disowned.has(cell)) isGrowing = Boolean(this.disowned.add(cell));
        }
        return this.changesIn(round).map(([cell, after]) => {
          const initial = settled(cx, this.entry.slots.get(cell)!.value);
          return { cell, after, folds: foldsFor(cx, cell.name, initial, settled(cx, after), this.carried.get(cell)) };
        });
      });
      if (this.carried.size === 0 && changes.length === 1 && this.settles(changes[0]!.cell, changes[0]!.after)) {
        this.settling = changes[0]!.cell;
        return;
      }
      for (const { cell, folds } of changes) {
        isGrowing ||= folds !== this.carried.get(cell);
        this.carried.set(cell, folds);
      }
    }
  }

  /** Whether the body does nothing at all once `cell` has changed, as in `ok = ok && test(x)` and `found ??= x`. */
  private settles(cell: StateCell, after: JsValue): boolean {
    const { cx } = this;
    const initial = this.entry.slots.get(cell)!.value;
    const changed = changedValueOf(cx, initial, after);
    if (!changed) return false;
    this.carried.set(cell, []);
    const isIdle = cx.attempt(() =>
      this.sample(
        this.each,
        this.runner(() => changed),
        (round) => {
          const isKept = isSameValue(settled(cx, round.state.slots.get(cell)!.value), changed);
          const isAlone = round.state.writtenSince(this.entry).length === 1 && round.state.edits === this.entry.edits;
          return isKept && isAlone && round.throws.length === 0 && ir.booleanOf(round.stops) === false;
        },
      ),
    );
    this.carried.delete(cell);
    return isIdle ?? false;
  }

  private placeholderNames(): Set<string> {
    return new Set([...this.carried.values()].flatMap((folds) => folds[0]!.names));
  }

  /** First the variables whose step depends on no other, then those that read the first ones, and so on. */
  private findSummaries(): void {
    const { cx } = this;
    const names = this.placeholderNames();
    for (let count = -1; count < this.summaries.size && this.summaries.size < this.carried.size;) {
      count = this.summaries.size;
      if (count > 0 && !mayBe(this.each.range.type, 'list')) return;
      const found = new Set(this.summaries.keys());
      const each = count === 0 ? this.each : this.withPositions();
      const runner = this.runner((cell, index) =>
        found.has(cell) ? this.before(cell, index!) : this.carried.get(cell)![0]!.placeholder,
      );
      for (const [cell, folds] of this.carried) {
        if (found.has(cell)) continue;
        const stepsIn = (fold: Fold, round: Round): readonly ArrayPart[] | undefined =>
          cx.unless(round.stops, () => fold.stepsTo(this.handedOn(round, cell)));
        const isFoldOf = (fold: Fold): boolean =>
          this.sample(each, runner, (round) => {
            const parts = stepsIn(fold, round);
            return parts !== undefined && !mentions(cx, { kind: 'sequence', parts }, names);
          });
        const fold = folds.find(isFoldOf);
        if (!fold) continue;
        const body: LoopPart['body'] = (element, index) => {
          const round = runner(element, index);
          return cx.catching(() => stepsIn(fold, round) ?? cx.refuse(refusals.noFold(cell.name))).result;
        };
        this.summaries.set(cell, { fold, steps: { ...each, body } });
        this.runners.set(cell, runner);
      }
    }
  }

  private readonly runners = new Map<StateCell, RoundRunner>();

  /** Whether the way a round ends depends on what earlier rounds have done. */
  private readsCarried({ outcome, stops, throws, state }: Round): boolean {
    const names = this.placeholderNames();
    const reads = (expr: Expr): boolean => [...freeNames(expr)].some((name) => names.has(name));
    if (state.edits !== this.entry.edits) return true;
    return reads(stops) || throws.some(({ condition }) => reads(condition)) || mentions(this.cx, outcome, names);
  }

  private withPositions(): LoopPart {
    const { cx, each } = this;
    if (!mayBe(each.range.type, 'list')) cx.refuse(refusals.unorderedKeys());
    cx.requirePositions(
      each.range.expr,
      'a loop that reads what it has gathered so far',
      'gather first, and test after the loop',
    );
    return { ...each, indexed: true };
  }

  /** What `cell` holds when the element at `index` has its turn. */
  private before(cell: StateCell, index: CelTerm): JsValue {
    const { cx } = this;
    const summary = this.summaries.get(cell);
    if (!summary) return { kind: 'unavailable', refusal: refusals.noFold(cell.name) };
    const names = this.placeholderNames();
    const earlier: LoopPart['body'] = (element, position) => {
      // CEL also tries the elements after the one that ends the loop, and for those, that one is an earlier element.
      const { stops, throws } = this.runners.get(cell)!(element, position);
      const endings = ir.booleanOf(stops) === false ? [] : [...throws.map(({ condition }) => condition), stops];
      const goesOn = endings
        .flatMap((ending) => ir.operandsOf(ir.not(ending), '&&'))
        .filter((test) => ![...freeNames(test)].some((name) => names.has(name)));
      const isEarlier = ir.binary(position!.expr, '<', index.expr);
      return partsWhen(cx, ir.and(isEarlier, ...goesOn), () => summary.steps.body(element, position));
    };
    const steps: LoopPart = { ...summary.steps, indexed: true, body: earlier, hints: ['other', 'j'] };
    return cx.catching(() => cx.deferringRefusal(() => summary.fold.total([steps]))).result;
  }

  /** The state in which a round throws cannot be told from outside the loop. */
  private withUnknown(state: LocalState): LocalState {
    return state.writtenSince(this.entry).reduce((all, cell) => {
      const refusal = refusals.unsupported(
        `reading \`${cell.name}\` after a loop that wrote it has thrown`,
        'put the `try` inside the loop',
      );
      return all.with(cell, { value: { kind: 'unavailable', refusal } });
    }, this.entry);
  }

  private finished(): JsValue {
    const { cx } = this;
    for (const cell of new Set([...this.carried.keys(), ...this.disowned])) {
      const summary = this.summaries.get(cell);
      const total = (): JsValue => {
        if (!this.carried.has(cell)) return this.entry.slots.get(cell)!.value;
        return summary ? summary.fold.total([summary.steps]) : cx.refuse(refusals.noFold(cell.name));
      };
      cx.state = cx.state.with(cell, this.slotWith(cell, cx.catching(() => cx.deferringRefusal(total)).result));
    }
    return NEXT;
  }

  /** Runs the body once more, for the first element that ends the loop. */
  private stopped(given: LoopPart, runner: RoundRunner, hasEarlier: boolean): JsValue {
    const { cx } = this;
    const first = (each: LoopPart, run: RoundRunner): { round: Round; ends: Expr } => {
      const endsAt = ({ throws, stops }: Round): Expr =>
        ir.and(ir.not(ir.or(...throws.map(({ condition }) => condition))), stops);
      const body: LoopPart['body'] = (element, index) =>
        partsWhen(cx, endsAt(runner(element, index)), () => [paired(element, index ?? UNDEFINED)]);
      const [element, index] = unpaired(endItem(cx, [{ ...each, body }], 'first', NEVER)) as [JsValue?, JsValue?];
      if (!element)
        return { round: { outcome: NEVER, stops: ir.FALSE, throws: [], state: this.entry }, ends: ir.FALSE };
      const round = run(element as CelTerm, index?.kind === 'term' ? index : undefined);
      return { round, ends: endsAt(round) };
    };
    const valueAtEnd = (cell: StateCell, { round, ends }: ReturnType<typeof first>): JsValue =>
      cx.assuming(ends, () => withoutRuledOut(cx, round.state.slots.get(cell)!.value));
    const last = cx.catching(() => first(given, runner)).result;
    let exact: ReturnType<typeof first> | undefined;
    const names = this.placeholderNames();
    for (const cell of last.round.state.writtenSince(this.entry)) {
      const value = cx.deferringRefusal(() => {
        const plain = valueAtEnd(cell, last);
        if (hasEarlier || !mentions(cx, plain, names)) return plain;
        exact ??= cx.catching(() =>
          first(
            this.withPositions(),
            this.runner((each, index) => this.before(each, index!)),
          ),
        ).result;
        return valueAtEnd(cell, exact);
      });
      const ownership = isOwned(last.round.state.slots.get(cell)!) ? this.slotWith(cell, value).ownership : undefined;
      cx.state = cx.state.with(cell, { value, ownership });
    }
    return cx.assuming(last.ends, () => withoutMark(cx, last.round.outcome, NEXT));
  }
}

const SETTLED: JsValue = { kind: 'known', value: Symbol('settled') };
const [TRUE, FALSE]: [JsValue, JsValue] = [
  { kind: 'known', value: true },
  { kind: 'known', value: false },
];

function isBoolean(value: JsValue): boolean {
  return value.kind === 'known' && typeof value.value === 'boolean';
}

/** A value that stands for whatever a round may have changed a constant to. */
function changedValueOf(cx: Lowering, initial: JsValue, after: JsValue): JsValue | undefined {
  if (initial.kind !== 'known') return undefined;
  const leaves = (value: JsValue): JsValue[] =>
    value.kind === 'choice' ? [value.then, value.otherwise].flatMap(leaves) : [value];
  const written = leaves(after).filter((leaf) => !isSameValue(leaf, initial));
  const isFlag = (leaf: JsValue): boolean =>
    isBoolean(leaf) || (leaf.kind === 'term' && leaf.type.every(({ kind }) => kind === 'bool'));
  if (isBoolean(initial)) return written.every(isFlag) ? (initial.value ? FALSE : TRUE) : undefined;
  if (written.length > 0 && written.every((leaf) => leaf.kind === 'known' && isSameValue(leaf, written[0]!)))
    return written[0];
  const types = written.map((leaf) => (leaf.kind === 'term' ? leaf.type : undefined));
  if (!types.every((type) => type !== undefined)) return undefined;
  return { kind: 'term', expr: ir.identifier(cx.freshName('changed')), type: types.flat() };
}
