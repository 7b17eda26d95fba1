/** The list of a string's pieces, as `split` and `findAll` give it. */
import { atMost, integer } from '../logic/arithmetic.js';
import { and, implies, not, or } from '../logic/boolean.js';
import { FALSE, Unsupported, variable, type Term } from '../logic/term.js';
import { Excerpt, type Remainder } from '../proof/excerpt.js';
import type { Footprint } from './usage.js';
import { always, only, scalar, type SymbolicItem, type SymbolicList, type SymbolicValue } from './value.js';

/** How many pieces after the first ones a proof can keep. */
const LATER_PIECES = 2;

export interface Pieces {
  /** Two lists of one name are the same. */
  readonly name: string;
  readonly has: (index: number) => Term;
  readonly at: (index: number) => SymbolicValue;
}

/**
 * A piece at a constant index is exact. Where all are read, a search takes the string to have only a few, and a proof
 * lets any further ones be any strings.
 */
export function piecesList({ name, has, at }: Pieces, footprint: Footprint): SymbolicValue {
  const count = footprint.pieces.slots;
  const excerpt = (): Excerpt =>
    footprint.excerpt(name, () => new Excerpt(name, 'list', footprint.pieces, LATER_PIECES, count));

  const laterItems = (): SymbolicItem[] => {
    if (at(0).some(({ kind }) => kind !== 'string')) throw new Unsupported('a computed list of any length is read');
    let when = has(count);
    const items = Array.from({ length: LATER_PIECES }, (_, i): SymbolicItem => {
      when = and(when, variable(`${name} keeps later piece ${i}`));
      return { when, excerpt: excerpt(), value: scalar(variable(`${name} later piece ${i}`, { example: '' })) };
    });
    const omitsNone = atMost(excerpt().omitted, integer(0));
    footprint.assumptions.push(or(has(count), omitsNone), implies(and(has(count), omitsNone), items[0]!.when));
    return items;
  };

  const list: SymbolicList = {
    sources: [footprint.pieces],
    isDense: true,
    get remainders(): Remainder[] {
      return footprint.isProof ? [{ excerpt: excerpt(), count: excerpt().omitted, isWhole: true }] : [];
    },
    items() {
      const first = Array.from({ length: count }, (_, i) => ({ when: has(i), value: at(i) }));
      if (!footprint.isProof) footprint.assumptions.push(not(has(count)));
      return [...first, ...(footprint.isProof ? laterItems() : [])].filter(({ when }) => when !== FALSE);
    },
    at: (index) => only(has(index), at(index)),
  };
  return always({ kind: 'list', list });
}
