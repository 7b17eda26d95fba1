/**
 * The one cost that the encoding counts. An authorizer check costs so much that a third one in an expression always
 * exceeds the limit, however small the request is.
 */
import { CHECK_COST, EXPRESSION_COST_LIMIT } from '#cel';
import { atMost, integer, ite, sum } from '../logic/arithmetic.js';
import { and, not } from '../logic/boolean.js';
import { FALSE, TRUE, variable, type Term } from '../logic/term.js';
import { keyOfTerms, omittedCount, type Remainder } from '../proof/excerpt.js';

export const MOST_CHECKS = Math.floor(EXPRESSION_COST_LIMIT / CHECK_COST);

/**
 * Whether expressions that share a budget stay within it. With enough checks among them they may not, and that is left
 * unknown. `key` names the request as they see it.
 */
export function isWithinBudget(expressions: readonly string[], budget: number, key: string): Term {
  const checks = expressions.join(' ').match(/\.\s*check\s*\(/g)?.length ?? 0;
  return checks * CHECK_COST <= budget ? TRUE : not(variable(`over budget ${JSON.stringify([key, expressions])}`));
}

/** Counts the authorizer checks that one expression makes. */
export class CheckCounter {
  /** For each check, the condition under which it is made. */
  private checks: Term[] = [];
  private readonly omitted: Remainder[] = [];

  /** Encodes a part that is not always evaluated. Its checks count only once they are given to `add`. */
  apart<T>(encode: () => T): [result: T, checks: readonly Term[]] {
    const outer = this.checks;
    this.checks = [];
    const found: [T, Term[]] = [encode(), this.checks];
    this.checks = outer;
    return found;
  }

  add(when: Term, checks: readonly Term[]): void {
    this.checks.push(...checks.map((check) => and(when, check)));
  }

  /** The whole expression fails where `when` holds, as it does past the cost limit: no `&&` or `||` absorbs that. */
  abortIf(when: Term): void {
    if (when !== FALSE) this.add(when, Array<Term>(MOST_CHECKS + 1).fill(TRUE));
  }

  /** Encodes a part that is evaluated only where `when` holds. */
  under<T>(when: Term, encode: () => T): T {
    const [result, checks] = this.apart(encode);
    this.add(when, checks);
    return result;
  }

  /** A loop makes checks, and so may its rounds for the items that a proof leaves out. */
  addOmitted(remainders: readonly Remainder[]): void {
    this.omitted.push(...remainders);
  }

  isWithinLimit(): Term {
    const count = sum(this.checks.map((when) => ite(when, integer(1), integer(0))));
    const isFew = this.checks.length > MOST_CHECKS ? atMost(count, integer(MOST_CHECKS)) : TRUE;
    if (this.omitted.length === 0) return isFew;
    const omitted = omittedCount(this.omitted);
    return ite(atMost(omitted, integer(0)), isFew, variable(`few checks in ${keyOfTerms([omitted, ...this.checks])}`));
  }
}
