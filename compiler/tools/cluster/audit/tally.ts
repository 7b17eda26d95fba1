import type { Diagnostic, Span } from '#base';
import type { Doubt } from './doubts.js';

/** Why no rule ran on an object: a doubt, or `unmatched` if no policy matches it. */
export type NoRuleReason = Doubt['reason'] | 'unmatched';

/** Counts what an audit has looked at, and what of that it could not judge. */
export class Tally {
  checked = 0;
  /** How many have a doubt, whether or not some rule ran on them. */
  unjudged = 0;
  readonly noRuleRan: Partial<Record<NoRuleReason, number>> = {};
  private readonly causes = new Map<string, Doubt & { count: number; readonly first?: Span }>();

  add(didRuleRun: boolean, doubts: readonly Doubt[], span?: () => Span): void {
    this.checked++;
    if (doubts.length > 0) this.unjudged++;
    const reason = doubts[0]?.reason ?? 'unmatched';
    if (!didRuleRun) this.noRuleRan[reason] = (this.noRuleRan[reason] ?? 0) + 1;
    for (const [cause, doubt] of new Map(doubts.map((each) => [each.cause, each]))) {
      if (!this.causes.has(cause)) this.causes.set(cause, { ...doubt, count: 0, first: span?.() });
      this.causes.get(cause)!.count++;
    }
  }

  /** One for each cause, at the first object that it concerns. */
  warnings(unit: string): Diagnostic[] {
    return [...this.causes.values()].map(({ reason, cause, help, count, first }) => ({
      id: reason,
      severity: 'warning',
      message: `${count.toLocaleString('en')} ${unit}${count === 1 ? '' : 's'} could not be judged in full: ${cause}`,
      span: first,
      help,
    }));
  }
}
