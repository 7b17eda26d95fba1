import type { ts } from 'ts-morph';
import { PolicyError, type Note, type Span } from '#base';
import { isAtLeast, type KubernetesVersion } from '#k8s/api';
import { TWO_VARIABLES_SINCE, type Expr } from '#cel';
import type { AnyFunction, Captures } from '#language/load';
import type { Facts } from '../ir/facts.js';
import { typeTest } from '../ir/membership.js';
import { hasPositions, loopVariable, same } from '../ir/node.js';
import { COUNT, itemsOf, mayBe, STRING, type TypeVariant } from '../ir/type.js';
import { refusals, type Refusal } from './refusal.js';
import { originOf, quote } from './source.js';
import {
  boolean,
  choice,
  known,
  NEVER,
  term,
  testOf,
  type CelTerm,
  type JsValue,
  type LeafValue,
  type ListEnd,
  type LoopPart,
} from './value.js';
import { joinedValues } from './joins.js';
import { LocalState, type CallFrame, type StateCell } from './state.js';
import * as ir from '../ir/build.js';

export interface LoweringOptions {
  readonly kubernetes: KubernetesVersion;
  readonly captures: Captures;
  /** Where to point if the function itself lies in a package. */
  readonly source: Span;
  readonly facts: Facts;
}

/** One way in which the JavaScript can throw, such as reading `owner.team` where `owner` is absent. */
export interface JsThrow {
  /** True exactly when it does. */
  readonly condition: Expr;
  /** What holds at that moment. */
  readonly facts: Facts;
  /** What the variables hold at that moment. */
  readonly state: LocalState;
  /** Set where CEL has no test for it, so that `condition` misses some cases. */
  readonly isApproximate?: boolean;
}

/** JavaScript's own functions and methods, and vapc's. `builtins/` implements this, and nothing in `lower/` imports it. */
export interface Builtins {
  /** Whether `fn` has a CEL form of its own, and so is not inlined. */
  has(fn: AnyFunction): boolean;
  callFunction(cx: Lowering, fn: AnyFunction, args: readonly JsValue[], self: JsValue): JsValue;
  callMethod(cx: Lowering, receiver: JsValue, key: JsValue, args: readonly JsValue[]): JsValue;
  construct(cx: Lowering, type: JsValue, args: readonly JsValue[]): JsValue;
}

export class Refused extends PolicyError {
  constructor(
    readonly refusal: Refusal,
    place: { readonly span: Span; readonly notes: readonly Note[] },
  ) {
    super({ ...refusal, ...place });
  }
}

/** CEL that the target lacks, and that a later rewrite may be able to do without. */
export interface PendingRefusal {
  /** Whether a node is of the kind that the target lacks. */
  readonly isLacking: (expr: Expr) => boolean;
  /** The list that it works on, which tells it from others of its kind. */
  readonly list: Expr;
  readonly error: Refused;
}

/** Bounds the work on a function whose helpers multiply each other. */
const MOST_STEPS = 500_000;
const BRIEF_STEPS = 20_000;

/** The state of lowering one function: where in the code it stands, and what is known there. */
export class Lowering {
  readonly kubernetes: KubernetesVersion;
  readonly captures: Captures;
  facts: Facts;
  throws: JsThrow[] = [];
  state = new LocalState();
  /** Set in code that is lowered several times or out of order, such as the callback of `map`. It cannot write to these. */
  frozen?: LocalState;
  /** The frame of each function that is being inlined. */
  frames: CallFrame[] = [];
  /** Whether all that a call of the author's functions has returned was held by nothing else. */
  readonly freshCalls = new Map<ts.Node, boolean>();
  /** The totals of `reduce`, which their callback hands back by returning them. */
  readonly returnable = new WeakSet<StateCell>();
  /** The arrays and strings whose `length` has been read, by their CEL. */
  readonly measured = new WeakMap<Expr, JsValue>();
  readonly pendingRefusals: PendingRefusal[] = [];
  /** The nodes that are being evaluated, outermost first. */
  nodes: ts.Node[] = [];
  /** The functions that are being inlined, outermost first. */
  readonly functions: ts.Node[] = [];
  /** The tests that led here since the innermost loop or `try` began. */
  private path: readonly Expr[] = [];
  /** How many loop variables are in scope here. */
  loopDepth = 0;
  /** Why the latest call with constant arguments threw, for the message of a function that always throws. */
  constantFailure?: string;
  /** The calls that went to a method of one of the author's objects, whatever that method is named. */
  readonly ownMethodCalls = new Set<ts.Node>();
  /** The captured objects that were found to be usable, so that a long array is not checked at each read. */
  readonly checkedCaptures = new WeakSet<object>();
  private steps = 0;
  private names = 0;

  constructor(
    private readonly options: LoweringOptions,
    readonly builtins: Builtins,
    private readonly invoke: (cx: Lowering, callee: JsValue, args: readonly JsValue[], self?: JsValue) => JsValue,
  ) {
    ({ kubernetes: this.kubernetes, captures: this.captures, facts: this.facts } = options);
  }

  call(callee: JsValue, args: readonly JsValue[], self?: JsValue): JsValue {
    return this.invoke(this, callee, args, self);
  }

  /** Runs `run` with `node` as the place that a refusal points to. */
  at<T>(node: ts.Node, run: () => T): T {
    if (++this.steps > MOST_STEPS) this.refuse(refusals.tooLarge());
    this.nodes.push(node);
    try {
      return run();
    } finally {
      this.nodes.pop();
    }
  }

  refuse(refusal: Refusal): never {
    throw this.errorFor(refusal);
  }

  private errorFor(refusal: Refusal): Refused {
    // The innermost node of each function, so that a refusal in a helper also shows who called it.
    const frames = this.nodes
      .filter((node, i) => node.getSourceFile() !== this.nodes[i + 1]?.getSourceFile())
      .reverse();
    const [innermost, ...callers] = [...new Set(frames)].flatMap((node) => originOf(node)?.() ?? []);
    const notes: Note[] = callers.slice(-1).map((span) => ({ message: 'is where the rule calls it', span }));
    if (frames[0] && !originOf(frames[0])) notes.unshift({ message: `in a package, at \`${quote(frames[0])}\`` });
    return new Refused(refusal, { notes, span: innermost ?? this.options.source });
  }

  /** Runs `run`, but gives nothing if it is refused. */
  attempt<T>(run: () => T): T | undefined {
    const [throwsBefore, state] = [this.throws.length, this.state];
    try {
      return run();
    } catch (thrown) {
      if (!(thrown instanceof Refused) || this.steps > MOST_STEPS) throw thrown;
      [this.throws.length, this.state] = [throwsBefore, state];
      return undefined;
    }
  }

  /** Runs `run`. If it is refused, so is any use of its value, but the function may never need that. */
  deferringRefusal(run: () => JsValue): JsValue {
    try {
      return run();
    } catch (thrown) {
      if (!(thrown instanceof Refused) || this.steps > MOST_STEPS) throw thrown;
      return { kind: 'unavailable', refusal: thrown.refusal };
    }
  }

  /** Runs `run` on another state, and hands back the state that it leaves instead of keeping it. */
  startingFrom<T>(state: LocalState, frozen: LocalState | undefined, run: () => T): { result: T; state: LocalState } {
    const outer = { state: this.state, frozen: this.frozen };
    [this.state, this.frozen] = [state, frozen];
    try {
      return { result: run(), state: this.state };
    } finally {
      Object.assign(this, outer);
    }
  }

  /** Runs `run`, which may write only to variables that it declares. */
  readOnly<T>(run: () => T): T {
    const { frozen } = this;
    this.frozen = this.state;
    try {
      return run();
    } finally {
      this.frozen = frozen;
    }
  }

  /** Runs `run` as if the lowering stood at an earlier place again. */
  asAt<T>({ facts, nodes, frames }: Pick<Lowering, 'facts' | 'nodes' | 'frames'>, run: () => T): T {
    const outer = { facts: this.facts, nodes: this.nodes, frames: this.frames };
    Object.assign(this, { facts, nodes: [...nodes], frames: [...frames] });
    try {
      return run();
    } finally {
      Object.assign(this, outer);
    }
  }

  /** Like `attempt`, but also gives up if `run` takes long. */
  attemptBriefly<T>(run: () => T): T | undefined {
    const withheld = Math.max(0, MOST_STEPS - BRIEF_STEPS - this.steps);
    return this.attempt(() => {
      this.steps += withheld;
      try {
        return run();
      } finally {
        this.steps -= withheld;
      }
    });
  }

  /** A placeholder that no other part of this function uses. */
  freshName(purpose: string): string {
    return `#${purpose}${this.names++}`;
  }

  require(since: KubernetesVersion, what: string, instead?: string): void {
    if (!isAtLeast(this.kubernetes, since)) this.refuse(refusals.version(what, since, this.kubernetes, instead));
  }

  /** Like `require`, but refuses only if a node that `isLacking` is left in the finished CEL. */
  requireIfKept(since: KubernetesVersion, what: string, instead: string, use: Omit<PendingRefusal, 'error'>): void {
    if (!isAtLeast(this.kubernetes, since))
      this.refuseIfKept(refusals.version(what, since, this.kubernetes, instead), use);
  }

  refuseIfKept(refusal: Refusal, use: Omit<PendingRefusal, 'error'>): void {
    if (this.pendingRefusals.some(({ isLacking, list }) => isLacking === use.isLacking && same(list, use.list))) return;
    this.pendingRefusals.push({ ...use, error: this.errorFor(refusal) });
  }

  /** Allows a loop over `list` with positions, which an older target needs to have rewritten (see optimise/positions.ts). */
  requirePositions(list: Expr, what: string, instead: string): void {
    this.requireIfKept(TWO_VARIABLES_SINCE, what, instead, { list, isLacking: hasPositions });
  }

  /** Records that the JavaScript throws here, if `when` holds. */
  raise(when: Expr = ir.TRUE, isApproximate = false): JsValue {
    const condition = ir.and(...this.path, when);
    const facts = this.facts.assume(when);
    // `a.b.c` can be absent at `b` or at `c`. Each is recorded apart, since the CEL may fail for one and not the other.
    const ways = ir.operandsOf(when === ir.TRUE ? (this.path.at(-1) ?? when) : when, '||');
    for (const way of ways) {
      if (this.facts.decide(way) !== false)
        this.throws.push({ condition, facts: facts.assume(way), state: this.state, isApproximate });
    }
    return NEVER;
  }

  /** Runs `run`, and hands back what it throws instead of recording it. */
  catching<T>(run: () => T): { result: T; throws: JsThrow[] } {
    const outer = { throws: this.throws, path: this.path };
    [this.throws, this.path] = [[], []];
    try {
      return { result: run(), throws: this.throws };
    } finally {
      Object.assign(this, outer);
    }
  }

  /**
   * A test that is false wherever `test` throws. JavaScript stops a search at the first hit, but CEL's `filter` goes on,
   * and must not fail on an element that JavaScript never reaches. The throws are dropped: the caller has recorded them.
   */
  unlessThrown(test: () => Expr): Expr {
    const { result, throws } = this.catching(test);
    return ir.and(ir.not(ir.or(...throws.map(({ condition }) => condition))), result);
  }

  /** Records throws that were caught, for the case that `reached` holds. */
  rethrow(throws: readonly JsThrow[], reached: Expr = ir.TRUE): void {
    for (const { condition, facts, state, isApproximate } of throws) {
      this.throws.push({
        condition: ir.and(...this.path, reached, condition),
        facts: facts.assume(reached),
        state,
        isApproximate,
      });
    }
  }

  /** Runs `run` for the case that `test` holds. */
  under<T>(test: Expr, run: () => T): T {
    const outer = { facts: this.facts, path: this.path };
    [this.facts, this.path] = [this.facts.assume(test), [...this.path, test]];
    try {
      return run();
    } finally {
      Object.assign(this, outer);
    }
  }

  /** Runs `run` for the case that `test` does not hold. */
  unless<T>(test: Expr, run: () => T): T {
    return this.under(ir.not(test), () => {
      // The negation of `a && b` is `!a || !b`, from which the facts would not see that `a && b` is false.
      if (test.kind === 'logical') this.facts = this.facts.assume(test, false);
      return run();
    });
  }

  /** Runs `run` knowing `fact`, which holds here although no test has said so. */
  assuming<T>(fact: Expr, run: () => T): T {
    const { facts } = this;
    this.facts = facts.assume(fact);
    try {
      return run();
    } finally {
      this.facts = facts;
    }
  }

  /** Runs the side or sides that can be reached, and joins their results if there are two. */
  fork<T>(test: Expr, then: () => T, otherwise: () => T, join: (then: T, otherwise: T) => T): T {
    const decided = this.facts.decide(test);
    if (decided !== undefined) return decided ? then() : otherwise();
    const entry = this.state;
    const ifSo = this.under(test, then);
    const stateIfSo = this.state;
    this.state = entry;
    const ifNot = this.unless(test, otherwise);
    if (stateIfSo !== this.state)
      this.state = stateIfSo.joined(test, this.state, (a, b, cell) =>
        joinedValues(this, test, a, b, entry.slots.get(cell)?.value),
      );
    return join(ifSo, ifNot);
  }

  branch(test: Expr, then: () => JsValue, otherwise: () => JsValue): JsValue {
    return this.fork(test, then, otherwise, (a, b) => choice(test, a, b));
  }

  /** `condition ? then : otherwise`, on tests. */
  either(condition: Expr, then: () => Expr, otherwise: () => Expr): Expr {
    return this.fork(condition, then, otherwise, (a, b) => ir.either(condition, a, b));
  }

  /** Applies `apply` to each value that `value` can be here. */
  map(value: JsValue, apply: (leaf: LeafValue) => JsValue): JsValue {
    if (value.kind === 'choice') {
      return this.branch(
        value.test,
        () => this.map(value.then, apply),
        () => this.map(value.otherwise, apply),
      );
    }
    const leaf = value.kind === 'term' ? this.narrow(value) : value;
    return leaf.kind === 'never' ? leaf : apply(leaf);
  }

  /** Like `map`, for an operation that needs the value itself. */
  use(value: JsValue, apply: (leaf: LeafValue) => JsValue): JsValue {
    return this.map(value, (leaf) => (leaf.kind === 'unavailable' ? this.refuse(leaf.refusal) : apply(leaf)));
  }

  /** The test that holds when `holds` does for whichever value `value` is. */
  test(value: JsValue, holds: (leaf: LeafValue) => Expr): Expr {
    return testOf(this.use(value, (leaf) => boolean(holds(leaf)))) ?? ir.FALSE;
  }

  /** Narrows a term's type by the tests that led here, as TypeScript does after `typeof`. */
  private narrow(value: CelTerm): LeafValue {
    if (value.type.length === 1) return value.type[0]!.kind === 'null' ? known(null) : value;
    if (this.facts.decide(typeTest(value.expr, 'null_type'))) return known(null);
    const type = value.type.filter((variant) => this.isPossible(value.expr, variant));
    if (type.length === 0) return NEVER;
    return type.length === 1 && type[0]!.kind === 'null' ? known(null) : term(value.expr, type);
  }

  private isPossible(expr: Expr, variant: TypeVariant): boolean {
    if (variant.kind === 'opaque') return true;
    if (this.facts.decide(typeTest(expr, variant.kind === 'null' ? 'null_type' : variant.kind)) === false) return false;
    const kind = variant.kind === 'map' ? variant.objectKind : undefined;
    if (kind === undefined) return true;
    return this.facts.decide(ir.binary(ir.member(expr, ir.text('kind')), '==', ir.text(kind))) !== false;
  }

  /**
   * Lowers the body of a loop: `run` is called once, with the loop's variable as the element.
   * @param stops For a loop that JavaScript leaves early, the test on which it does.
   * @param from The end at which JavaScript starts.
   * @param stateAtThrow For a body that writes to variables, what they hold after it has thrown.
   */
  loop<T>(
    each: LoopPart,
    run: (element: CelTerm, index?: CelTerm) => T,
    stops?: (result: T) => Expr,
    from: ListEnd = 'first',
    stateAtThrow: (state: LocalState) => LocalState = () => this.state,
  ): [ir.Loop, T] {
    const outer = { facts: this.facts, loopDepth: this.loopDepth, state: this.state, frozen: this.frozen };
    this.frozen = this.state;
    const [element, index] = [loopVariable(this.loopDepth), loopVariable(this.loopDepth + 1)];
    const loop: ir.Loop = each.indexed
      ? { range: each.range.expr, variables: [index, element], hints: [each.hints?.[1] ?? 'i', each.hints?.[0]] }
      : { range: each.range.expr, variables: [element], hints: each.hints };
    const type = mayBe(each.range.type, 'list') ? itemsOf(each.range.type) : STRING;
    this.loopDepth += loop.variables.length;
    this.facts = this.facts.assume(ir.binary(ir.identifier(element), 'in', loop.range));
    let outcome: { result: T; throws: JsThrow[] };
    try {
      const position = each.indexed ? term(ir.identifier(index), COUNT) : undefined;
      outcome = this.catching(() => run(term(ir.identifier(element), type), position));
    } finally {
      Object.assign(this, outer);
    }
    const throws = outcome.throws.map((each) => ({ ...each, state: stateAtThrow(each.state) }));
    this.rethrow(throwsOfLoop(loop, throws, from, stops?.(outcome.result)));
    return [loop, outcome.result];
  }
}

/** A loop throws if an element does before another has ended it. */
function throwsOfLoop(loop: ir.Loop, throws: readonly JsThrow[], from: ListEnd, stops: Expr = ir.FALSE): JsThrow[] {
  if (throws.length === 0) return [];
  const anyThrow = ir.or(...throws.map(({ condition }) => condition));
  const macro = loop.variables.length === 2 ? 'transformList' : 'map';
  const endings = ir.comprehension(loop, macro, anyThrow, ir.or(anyThrow, stops));
  const position = from === 'first' ? ir.int(0) : ir.binary(ir.size(endings), '-', ir.int(1));
  const condition =
    ir.booleanOf(stops) === false
      ? ir.comprehension(loop, 'exists', anyThrow)
      : ir.method(ir.member(endings, position, true), 'orValue', ir.FALSE);
  return throws.map((each) => ({ ...each, condition }));
}
