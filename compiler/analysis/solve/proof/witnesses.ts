/**
 * Counts how many items each excerpt must keep for a formula to stay true. "Some item is privileged" needs one item as
 * its witness, and "every item is" needs none. The two sides of an `and` add up, and of an `or` the larger counts.
 */
import type { Footprint } from '../cel/usage.js';
import { and, AND, NOT } from '../logic/boolean.js';
import { subterms, Unsupported, variable, type Term } from '../logic/term.js';
import { quantifierOf, type Excerpt } from './excerpt.js';

/** No excerpt grows past this, whatever it must keep. */
const LARGEST_EXCERPT = 12;

/** Excerpts that keep the same positions or keys, and so share their room. */
interface AlignedExcerpts {
  readonly members: readonly Excerpt[];
  readonly room: number;
  readonly pins: number;
  /** The formula's `forAll` terms that range over a member. */
  readonly quantifiers: readonly Term[];
}

/** Enlarges the excerpts that lack room: for witnesses up to `limit` items. Says whether any has grown. */
export function enlargeExcerpts(formula: Term, footprint: Footprint, limit: number): boolean {
  footprint.hasGrown = false;
  for (const group of groupsOf(formula, footprint)) {
    const wanted = Math.min(group.pins + witnessCount(formula, group, new Set()), limit);
    for (const { usage, prefix } of group.members) {
      if (prefix > 0) continue;
      // With fewer items than nested loops, two different loop bodies could give the same term.
      const least = Math.max(group.pins, usage.firstItems + usage.deepestLoop);
      if (least > Math.max(LARGEST_EXCERPT, limit)) throw tooManyPins();
      usage.widen(Math.max(wanted, least));
    }
  }
  return footprint.hasGrown;
}

/**
 * The formula without its `forAll` marks. Where an excerpt has no room for a witness, the test may also fail on an
 * item that is left out, which an unknown stands for. `isCramped` says that this happened.
 */
export function withoutQuantifiers(formula: Term, footprint: Footprint): { formula: Term; isCramped: boolean } {
  const unwitnessed = new Set<Term>();
  const quantifiers = subterms([formula]).filter(quantifierOf);
  const remoteness = remotenessOf(formula);
  for (const group of groupsOf(formula, footprint)) {
    if (group.pins > group.room) throw tooManyPins();
    const ranked = group.quantifiers
      .filter((term) => remoteness.has(term))
      .sort((a, b) => remoteness.get(a)! - remoteness.get(b)!);
    const fit = (count: number): boolean =>
      group.pins + witnessCount(formula, group, new Set([...unwitnessed, ...ranked.slice(count)])) <= group.room;
    let [fitting, tooMany] = fit(ranked.length) ? [ranked.length, ranked.length] : [0, ranked.length];
    while (tooMany - fitting > 1) {
      const middle = (fitting + tooMany) >> 1;
      if (fit(middle)) fitting = middle;
      else tooMany = middle;
    }
    for (const term of ranked.slice(fitting)) unwitnessed.add(term);
  }

  const rebuilt = new Map<Term, Term>();
  for (const term of quantifiers.length > 0 ? subterms([formula]) : []) {
    const args = term.args.map((arg) => rebuilt.get(arg) ?? arg);
    if (unwitnessed.has(term)) rebuilt.set(term, and(args[0]!, variable(`the omitted items pass ${term.id}`)));
    else if (quantifierOf(term) || args.some((arg, i) => arg !== term.args[i]))
      rebuilt.set(term, term.operator!.build(args));
  }
  return { formula: rebuilt.get(formula) ?? formula, isCramped: unwitnessed.size > 0 };
}

/**
 * For each term that the formula may need to be false: how many choices and loops lie on the way to it. Where room is
 * short, the searches that are least remote get their witnesses first, since a proof most likely rests on them.
 */
function remotenessOf(formula: Term): Map<Term, number> {
  const [whenFalse, whenTrue] = [new Map<Term, number>(), new Map([[formula, 0]])];
  const reach = (term: Term, truth: boolean, steps: number): void => {
    const known = truth ? whenTrue : whenFalse;
    known.set(term, Math.min(steps, known.get(term) ?? steps));
  };
  for (const term of subterms([formula]).reverse()) {
    for (const truth of [true, false]) {
      const steps = (truth ? whenTrue : whenFalse).get(term);
      if (steps === undefined) continue;
      for (const arg of term.args) {
        if (term.operator === NOT) reach(arg, !truth, steps);
        else if (term.operator === AND) reach(arg, truth, truth ? steps : steps + 1);
        else if (quantifierOf(term)) reach(arg, truth, truth ? steps + 2 : steps);
        else for (const either of [true, false]) reach(arg, either, steps + 1);
      }
    }
  }
  return whenFalse;
}

function tooManyPins(): Unsupported {
  return new Unsupported('too many items of one list or map are read by their index or key');
}

function groupsOf(formula: Term, { excerpts }: Footprint): AlignedExcerpts[] {
  const groups = new Map<Excerpt, { members: Excerpt[]; quantifiers: Set<Term> }>();
  for (const excerpt of excerpts.values()) {
    if (!groups.has(excerpt.leader)) groups.set(excerpt.leader, { members: [], quantifiers: new Set() });
    groups.get(excerpt.leader)!.members.push(excerpt);
  }
  for (const term of subterms([formula])) {
    for (const name of quantifierOf(term)?.excerpts ?? [])
      groups.get(excerpts.get(name)!.leader)!.quantifiers.add(term);
  }
  return [...groups.values()].map(({ members, quantifiers }) => ({
    members,
    room: Math.min(...members.map(({ room }) => room)),
    pins: new Set(members.flatMap(({ pins }) => [...pins])).size,
    quantifiers: [...quantifiers],
  }));
}

/** At most `count` witnesses, all from `among`, which has a bit for each witness that the formula can ask for. */
interface Demand {
  readonly count: number;
  readonly among: bigint;
}

const NO_DEMAND: Demand = { count: 0, among: 0n };

function allOf(demands: readonly Demand[]): Demand {
  const { count, among } = demands.reduce(
    (a, b) => (b.count === 0 ? a : { count: a.count + b.count, among: a.among | b.among }),
    NO_DEMAND,
  );
  // One search that occurs twice needs only one witness.
  return count === 0 ? NO_DEMAND : { count: Math.min(count, among.toString(2).replaceAll('0', '').length), among };
}

function oneOf(demands: readonly Demand[]): Demand {
  return demands.reduce(
    (a, b) => (b.count === 0 ? a : { count: Math.max(a.count, b.count), among: a.among | b.among }),
    NO_DEMAND,
  );
}

function witnessCount(formula: Term, group: AlignedExcerpts, unwitnessed: ReadonlySet<Term>): number {
  if (group.quantifiers.length === 0) return 0;
  const own = new Map<Term, Demand>();
  let nextBit = 0n;
  for (const term of group.quantifiers) {
    const count = quantifierOf(term)!.witnesses;
    own.set(term, { count, among: ((1n << BigInt(count)) - 1n) << nextBit });
    nextBit += BigInt(count);
  }

  const known = [new Map<Term, Demand>(), new Map<Term, Demand>()];
  /** What it takes to keep `term` true, or false. */
  const demandOf = (term: Term, truth: boolean): Demand => {
    if (term.args.length === 0) return NO_DEMAND;
    const results = known[Number(truth)]!;
    if (!results.has(term)) results.set(term, compute(term, truth));
    return results.get(term)!;
  };
  const compute = (term: Term, truth: boolean): Demand => {
    const { operator, args } = term;
    if (operator === NOT) return demandOf(args[0]!, !truth);
    if (operator === AND) return (truth ? allOf : oneOf)(args.map((arg) => demandOf(arg, truth)));
    // A test inside arithmetic has to keep its value, whichever that is.
    if (!quantifierOf(term)) return allOf(args.map((arg) => oneOf([demandOf(arg, true), demandOf(arg, false)])));
    if (truth) return demandOf(args[0]!, true);
    return unwitnessed.has(term) ? NO_DEMAND : allOf([own.get(term) ?? NO_DEMAND, demandOf(args[0]!, false)]);
  };
  return demandOf(formula, true).count;
}
