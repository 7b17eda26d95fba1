/** Whether a verdict rested on who asked. That a policy mentions the user is not enough: `a || b` may never get to `b`. */
import type { AnyPolicyManifest } from '#k8s/api';
import type { Observe, ObservedExpression } from '#targets';
import { wordsOf } from '../sources/inputs.js';

export class UserReads {
  private reads?: ObservedExpression[];

  /** `traceAgain` evaluates the request once more. It is called only if a policy mentions the user, and only once. */
  constructor(private readonly traceAgain: (observe: Observe) => void) {}

  /** With no index, of any rule of the policy. */
  byRule(policy: AnyPolicyManifest, rule: number | undefined): boolean {
    const words = wordsOf(policy, rule);
    if (!words.has('userInfo') && !words.has('authorizer')) return false;
    return (this.reads ??= this.observed()).some(
      ({ policy: reader, role, index }) =>
        reader === policy &&
        (role === 'condition' ||
          role === 'variable' ||
          ((role === 'rule' || role === 'step') && index === (rule ?? index))),
    );
  }

  private observed(): ObservedExpression[] {
    const reads = new Set<ObservedExpression>();
    this.traceAgain((expression) => (node) => {
      const isUser =
        node.kind === 'select' || node.kind === 'has'
          ? node.field === 'userInfo'
          : node.kind === 'identifier' && node.name === 'authorizer';
      if (isUser) reads.add(expression);
    });
    return [...reads];
  }
}
