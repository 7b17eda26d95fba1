import { SUBSTRING_TESTS, type Expr } from '#cel';
import { argumentOf, binary, booleanOf, int, intOf, not, size, textOf } from './build.js';
import { History } from './history.js';
import { admits, JSON_TYPES, membershipOf, type Membership } from './membership.js';
import { keyOf, perNode, type NodeKey } from './node.js';
import { foldedConstants } from './fold.js';

/** All that is known of some tests is that one of them comes out as `holds`. */
interface OpenChoice {
  readonly tests: readonly Expr[];
  readonly holds: boolean;
}

interface Knowledge {
  /** Whether a test holds, by the key of its atom. */
  readonly atoms: History<boolean>;
  /** By the key of their subject. */
  readonly memberships: History<Membership>;
  readonly bounds: History<SizeBounds>;
  /** Each is listed under the atom of each of its tests. */
  readonly choices: History<OpenChoice>;
}

const NOTHING: Knowledge = {
  atoms: new History(),
  memberships: new History(),
  bounds: new History(),
  choices: new History(),
};

/** A test with its negations taken off: `a != b` is `a == b`, false. */
interface Atom {
  readonly key: NodeKey;
  readonly holds: boolean;
}

/** `size(subject)` is in `least..most`, or, if not `inside`, is not. */
interface SizeBounds {
  readonly subject: Expr;
  readonly least: number;
  readonly most: number;
  readonly inside: boolean;
}

/**
 * What the tests that led to a point of a function have shown. After `size(xs) > 1`, for example, `size(xs) > 0` is sure
 * to be true and need not be written. Where it cannot be sure, it answers `undefined`.
 */
export class Facts {
  constructor(private readonly known: Knowledge = NOTHING) {}

  assume(test: Expr, holds = true): Facts {
    if (test.kind === 'unary') return this.assume(test.operand, !holds);
    const [membership, bounds] = [membershipOf(test), boundsOf(test)];
    const { key, holds: sense } = atomOf(test);
    const isOfAll = test.kind === 'logical' && (test.operator === '&&') === holds;
    const open = test.kind === 'logical' && !isOfAll ? this.possible(test.operands, holds) : [];
    const { known } = this;
    const choice = { tests: open, holds };
    const facts = new Facts({
      atoms: known.atoms.with(key, sense === holds),
      memberships: membership
        ? known.memberships.with(keyOf(membership.subject), { ...membership, inside: membership.inside === holds })
        : known.memberships,
      bounds: bounds
        ? known.bounds.with(keyOf(bounds.subject), { ...bounds, inside: bounds.inside === holds })
        : known.bounds,
      choices: (open.length > 1 ? open : []).reduce(
        (choices, each) => choices.with(atomOf(each.kind === 'unary' ? each.operand : each).key, choice),
        known.choices,
      ),
    }).withChoicesMade(known.choices.all(key));
    if (test.kind === 'logical') {
      const certain = isOfAll ? test.operands : open.length === 1 ? open : [];
      return certain.reduce((all, each) => all.assume(each, holds), facts);
    }
    const affix = holds && test.kind === 'call' && SUBSTRING_TESTS.has(test.name) && test;
    const part = affix && textOf(affix.args[0]!);
    return part && affix.target ? facts.assume(binary(size(affix.target), '>=', int([...part].length))) : facts;
  }

  /** Whether `test` is sure to be true, or sure to be false. */
  decide(test: Expr): boolean | undefined {
    if (test.kind === 'literal') return booleanOf(test);
    if (test.kind === 'unary') {
      const inner = this.decide(test.operand);
      return inner === undefined ? undefined : !inner;
    }
    const { key, holds } = atomOf(test);
    const [learnt] = this.known.atoms.all(key);
    if (learnt !== undefined) return learnt === holds;
    const folded = foldedConstants(test);
    if (folded) return this.decide(folded);
    const decided = this.decideMembership(membershipOf(test)) ?? this.decideSize(boundsOf(test));
    if (decided !== undefined || test.kind !== 'logical') return decided;

    const decisive = test.operator === '||';
    const operands = test.operands.map((operand) => this.decide(operand));
    return operands.includes(decisive) ? decisive : operands.includes(undefined) ? undefined : !decisive;
  }

  private possible(tests: readonly Expr[], holds: boolean): Expr[] {
    return tests.filter((test) => this.decide(test) !== !holds);
  }

  /** After `!(has(x) && type(x) == string)`, learning `has(x)` tells that `x` is no string. */
  private withChoicesMade(affected: readonly OpenChoice[]): Facts {
    const made: [Expr, boolean][] = [];
    for (const { tests, holds } of affected) {
      const [last, ...others] = this.possible(tests, holds);
      if (last && others.length === 0) made.push([last, holds]);
    }
    const withTest = (facts: Facts, [test, holds]: [Expr, boolean]): Facts =>
      facts.decide(test) === undefined ? facts.assume(test, holds) : facts;
    return made.reduce(withTest, this);
  }

  private decideMembership(asked: Membership | undefined): boolean | undefined {
    if (!asked) return undefined;
    const known = this.known.memberships.all(keyOf(asked.subject));
    const isPossible = (constant: string): boolean => known.every((each) => admits(each, constant));
    const universe = argumentOf(asked.subject, 'type') ? JSON_TYPES : known.find(({ inside }) => inside)?.constants;
    if (![...asked.constants].some(isPossible)) return !asked.inside;
    return universe && [...universe].filter(isPossible).every((c) => asked.constants.has(c)) ? asked.inside : undefined;
  }

  private decideSize(asked: SizeBounds | undefined): boolean | undefined {
    if (!asked) return undefined;
    let [least, most] = [leastSizeOf(asked.subject), Infinity];
    for (const known of this.known.bounds.all(keyOf(asked.subject))) {
      if (known.inside) [least, most] = [Math.max(least, known.least), Math.min(most, known.most)];
      else if (known.least <= least) least = Math.max(least, known.most + 1);
    }
    if (most < asked.least || least > asked.most) return !asked.inside;
    return least >= asked.least && most <= asked.most ? asked.inside : undefined;
  }
}

const atomOf: (test: Expr) => Atom = perNode((test) => {
  if (test.kind === 'binary') {
    const { left, operator, right } = test;
    if (operator === '!=') return { key: keyOf(binary(left, '==', right)), holds: false };
    if (operator === '>=') return { key: keyOf(binary(left, '<', right)), holds: false };
    if (operator === '<=') return { key: keyOf(binary(left, '>', right)), holds: false };
  }
  if (test.kind === 'comprehension' && test.macro === 'all')
    return { key: keyOf({ ...test, macro: 'exists', body: not(test.body) }), holds: false };
  return { key: keyOf(test), holds: true };
});

const COMPARISONS = new Set(['==', '!=', '<', '<=', '>', '>=']);

function boundsOf(test: Expr): SizeBounds | undefined {
  if (test.kind !== 'binary' || !COMPARISONS.has(test.operator)) return undefined;
  const [subject, limit] = [argumentOf(test.left, 'size'), intOf(test.right)];
  if (!subject || limit === undefined) return undefined;
  const inside = ['==', '<', '<='].includes(test.operator);
  if (test.operator === '==' || test.operator === '!=') return { subject, least: limit, most: limit, inside };
  const most = test.operator === '<' || test.operator === '>=' ? limit - 1 : limit;
  return { subject, least: -Infinity, most, inside };
}

/** Splitting at a separator gives one piece at least. */
function leastSizeOf(subject: Expr): number {
  const isSplit = subject.kind === 'call' && subject.name === 'split' && subject.args.length === 1;
  return isSplit && textOf(subject.args[0]!) ? 1 : 0;
}
