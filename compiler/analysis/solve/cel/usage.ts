/**
 * What the policies do with one part of a request. The encoding holds only what is used, so it is built again until
 * nothing new is learnt here. The items of a list share one usage, and so do `object` and `oldObject`.
 */
import type { Term } from '../logic/term.js';

/** The most items that a constant, or tests for membership, raise a list to. */
const MOST_SLOTS = 10;
/** The most items that loops which look for different things raise a list to, by how many lists it lies in. */
const MOST_FOR_LOOPS = [4, 3];
export const MOST_REPEATS = 10_000;

type Flag = 'isRead' | 'isCounted' | 'isCompared';

export class Usage {
  readonly fields = new Map<string, Usage>();
  isRead = false;
  isCounted = false;
  isCompared = false;
  /** Whether it matters how many of its items differ, and not just which occur and how many there are. */
  isTallied = false;
  /** A size that is tested, or a number of items that are read, although no list of the encoding has that many. */
  readonly beyond: { size?: number; items?: number } = {};
  private readonly hidden = new Map<string, Usage>();
  private sought = { pass: 0, byList: new Map<Term, { members: Set<Term>; loops: Set<Term> }>() };

  constructor(
    readonly footprint: Footprint,
    /** How many different items, or keys that no expression names, it can have. */
    public slots = footprint.bound,
    private readonly depth = 0,
  ) {
    footprint.usages.push(this);
  }

  field(name: string): Usage {
    if (!this.fields.has(name)) {
      this.fields.set(name, new Usage(this.footprint, undefined, this.depth));
      // A field is made when first asked for, so only what ranges over all fields can have missed it.
      if (this.isRead || this.isCompared) this.footprint.hasGrown = true;
    }
    return this.fields.get(name)!;
  }

  /** The usage of its items (`*`), or of a field that stands in for others. */
  part(name = '*'): Usage {
    if (!this.hidden.has(name)) this.hidden.set(name, new Usage(this.footprint, undefined, this.depth + 1));
    return this.hidden.get(name)!;
  }

  mark(flag: Flag): void {
    if (!this[flag] && (this.isRead || this.isCompared)) this.footprint.hasGrown = true;
    this[flag] = true;
  }

  /** Its size is compared with `count`, or the item at that index is read. */
  reach(count: number, by: 'size' | 'items'): void {
    if (count < Math.max(MOST_SLOTS, this.slots)) this.widen(count + 1);
    else this.beyond[by] = Math.max(this.beyond[by] ?? 0, count);
    if (count >= MOST_REPEATS) this.isTallied = true;
  }

  /** Whether a test of its size against `count` is to be left open. */
  hides(count: number): boolean {
    return this.footprint.leavesCountsOpen && this.isTallied && Math.ceil(count) >= this.slots;
  }

  /** Each different thing that is looked for in one list may need an item of its own. `first` tells lists apart. */
  seek(how: 'members' | 'loops', target: Term, first: Term): void {
    const { pass } = this.footprint;
    if (this.sought.pass !== pass) this.sought = { pass, byList: new Map() };
    const sought = this.sought.byList.get(first) ?? { members: new Set<Term>(), loops: new Set<Term>() };
    this.sought.byList.set(first, sought);
    sought[how].add(target);
    const forLoops = Math.min(sought.loops.size, MOST_FOR_LOOPS[this.depth] ?? 0);
    this.widen(Math.min(sought.members.size + forLoops, MOST_SLOTS));
  }

  widen(slots: number): void {
    if (slots > this.slots) this.footprint.hasGrown = true;
    this.slots = Math.max(this.slots, slots);
  }
}

/** The usages of one question, and what else its encoding has assumed or left out. */
export class Footprint {
  readonly usages: Usage[] = [];
  pass = 0;
  hasGrown = false;
  /** True of every request, or part of the stated bound. */
  assumptions: Term[] = [];
  /** What makes a counterexample more like a real request. */
  preferences: Term[] = [];
  /** Why some expression stands as an unknown. */
  readonly gaps = new Set<string>();
  /** Whether a string is taken to have a limited number of pieces. */
  boundsPieces = false;
  /** Set to find out whether a size that no list of the encoding reaches matters at all. */
  leavesCountsOpen = false;
  private readonly roots = new Map<string, Usage>();

  /** Stands for the pieces of every string. Their number is fixed, so a test on more of them is out of reach. */
  readonly pieces: Usage;

  /** @param opaque The expressions that are left unknown, by their identity. */
  constructor(
    readonly bound: number,
    readonly opaque: ReadonlySet<string> = new Set(),
  ) {
    this.pieces = new Usage(this, Math.max(MOST_SLOTS, bound));
    this.pieces.isTallied = true;
  }

  root(name: string): Usage {
    if (!this.roots.has(name)) this.roots.set(name, new Usage(this));
    return this.roots.get(name)!;
  }

  beginPass(): void {
    this.pass++;
    this.hasGrown = false;
    this.assumptions = [];
    this.preferences = [];
  }
}
