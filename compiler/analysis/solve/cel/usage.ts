/**
 * What the policies do with each part of a request. The encoding holds only what is used, so it is built again until
 * nothing new is learnt here. The items of a list share one usage, and so do `object` and `oldObject`.
 */
import type { Term } from '../logic/term.js';
import type { Excerpt } from '../proof/excerpt.js';

/** In a search: the most items that a constant, or tests for membership, raise a list to. */
const MOST_SLOTS = 10;
/** In a search: the most items that loops over a list raise it to, for an outer list and for one inside it. */
const MOST_FOR_LOOPS = [4, 3];
/** In a wider search, a list inside another list has at most this many items. */
const MOST_INNER_SLOTS = 4;
export const MOST_REPEATS = 10_000;

type Flag = 'isRead' | 'isCounted' | 'isCompared';

export class Usage {
  readonly fields = new Map<string, Usage>();
  isRead = false;
  isCounted = false;
  isCompared = false;
  /** For a proof: how many loops over it are being encoded, and the most that were ever nested. */
  openLoops = 0;
  deepestLoop = 0;
  /** For a proof: how many of its first items are read by a constant index. */
  firstItems = 0;
  private readonly hidden = new Map<string, Usage>();
  private sought = { pass: 0, byList: new Map<Term, { members: Set<Term>; loops: Set<Term> }>() };

  constructor(
    readonly footprint: Footprint,
    /** How many different items, or keys that no expression names, the encoding gives it. */
    public slots = footprint.bound,
    private readonly depth = 0,
  ) {}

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

  /** Its size is compared with `count`, or the item at that index is read, so a search needs more items than that. */
  reach(count: number): void {
    const { isProof, widerBound = 0 } = this.footprint;
    if (!isProof && count < Math.max(MOST_SLOTS, 2 * widerBound)) this.widen(count + 1);
  }

  /** The result may depend on many different items, as a total does. A wider search gives it more. */
  tally(): void {
    const { widerBound = 0 } = this.footprint;
    this.widen(this.depth === 0 ? widerBound : Math.min(widerBound, MOST_INNER_SLOTS));
  }

  /** In a search, each different thing that is sought in one list may need its own item. `first` tells lists apart. */
  seek(how: 'members' | 'loops', target: Term, first: Term): void {
    const { pass, isProof, widerBound = 0 } = this.footprint;
    if (isProof) return;
    if (this.sought.pass !== pass) this.sought = { pass, byList: new Map() };
    const sought = this.sought.byList.get(first) ?? { members: new Set<Term>(), loops: new Set<Term>() };
    this.sought.byList.set(first, sought);
    sought[how].add(target);
    const forLoops = Math.min(sought.loops.size, MOST_FOR_LOOPS[this.depth] ?? 0);
    this.widen(Math.min(sought.members.size + forLoops, Math.max(MOST_SLOTS, 2 * widerBound)));
    if (sought.loops.size > 1) this.tally();
  }

  widen(slots: number): void {
    if (slots > this.slots) this.footprint.hasGrown = true;
    this.slots = Math.max(this.slots, slots);
  }
}

export interface EncodingPlan {
  /** A proof covers every request, and some that cannot be. A search covers only small requests, but exactly. */
  readonly isProof: boolean;
  /** How many items a list or map starts with. */
  readonly bound: number;
  /** In a search after one that failed: how many items the lists get on which many could matter. */
  readonly widerBound?: number;
  /** The expressions that are left unknown, by their identity. */
  readonly opaque?: ReadonlySet<string>;
}

/** The usages of one encoding, and what else it has assumed or left out. */
export class Footprint {
  readonly isProof: boolean;
  readonly bound: number;
  readonly widerBound?: number;
  readonly opaque: ReadonlySet<string>;
  pass = 0;
  hasGrown = false;
  /** In a proof, each must be true of every request that reaches admission. A search may assume anything. */
  assumptions: Term[] = [];
  /** What makes a counterexample more like a real request. */
  preferences: Term[] = [];
  /** In a proof, the lists and maps that are read, by name. */
  excerpts = new Map<string, Excerpt>();
  /** Why some expression stands as an unknown. */
  readonly gaps = new Set<string>();
  /** What a proof takes on trust and the server does not enforce, as the answer words it. */
  readonly caveats = new Set<string>();
  /** Stands for the pieces of every string that is split. */
  readonly pieces: Usage;
  private readonly roots = new Map<string, Usage>();

  constructor({ isProof, bound, widerBound, opaque = new Set() }: EncodingPlan) {
    [this.isProof, this.bound, this.widerBound, this.opaque] = [isProof, bound, widerBound, opaque];
    this.pieces = new Usage(this, Math.max(MOST_SLOTS, bound));
  }

  root(name: string): Usage {
    if (!this.roots.has(name)) this.roots.set(name, new Usage(this));
    return this.roots.get(name)!;
  }

  /** The excerpt of this name, which is made on first use. */
  excerpt(name: string, make: () => Excerpt): Excerpt {
    if (!this.excerpts.has(name)) this.excerpts.set(name, make());
    return this.excerpts.get(name)!;
  }

  beginPass(): void {
    this.pass++;
    this.hasGrown = false;
    this.assumptions = [];
    this.preferences = [];
    this.excerpts = new Map();
  }
}
