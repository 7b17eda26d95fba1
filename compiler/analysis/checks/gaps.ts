/** What the fixtures have to show: each rule passing and failing, and each step changing an object and leaving one. */
import { expressionsOf, isCompiledMutation, targetOf, type CompiledExpression, type CompiledPolicy } from '#targets';
import type { Fixture } from '#analysis/fixtures';
import { didStepChange } from './mutation/steps.js';
import { evaluationsOf } from './outcome.js';
import type { TrialRun } from './trial.js';

/** A side of a rule or step that no fixture shows. */
export interface FixtureGap {
  /** The index of the rule or step. */
  readonly index: number;
  readonly side: 'pass' | 'fail' | 'change' | 'leave';
  /** The YAML of a fixture that would fill the gap, if one was found. */
  readonly suggestion?: string;
}

const SIDE_NAMES = { pass: 'passes', fail: 'fails', change: 'changes the object', leave: 'leaves the object' };

/** The rules of a policy, or the steps of a mutation. */
export function testedExpressionsOf(policy: CompiledPolicy): CompiledExpression[] {
  return expressionsOf(policy, targetOf(policy.manifest).mainRole.role);
}

export function gapsOf(policy: CompiledPolicy, shown: readonly { fixture: Fixture; run: TrialRun }[]): FixtureGap[] {
  const sides = isCompiledMutation(policy) ? (['change', 'leave'] as const) : (['pass', 'fail'] as const);
  return testedExpressionsOf(policy)
    .flatMap(({ index, name }) =>
      sides.filter((side) => side !== 'pass' || !isBan(policy, name)).map((side): FixtureGap => ({ index, side })),
    )
    .filter((gap) => !shown.some(({ fixture, run }) => fills(run, gap) || intendsToFill(fixture, run, gap, policy)));
}

/** A rule that is meant to refuse all that its policy matches says so in `accept`. It still needs a fixture that fails. */
function isBan({ definition: { accept = {} } }: CompiledPolicy, rule: string): boolean {
  return ['vacuous-rule', `vacuous-rule:${rule}`].some((key) => Object.hasOwn(accept, key));
}

export function gapFixtureName({ index, side }: FixtureGap, policy: CompiledPolicy): string {
  return `${testedExpressionsOf(policy)[index]?.name} ${SIDE_NAMES[side]}`;
}

export function fills(run: TrialRun, { index, side }: FixtureGap): boolean {
  if (run.outcome.verdict === 'error') return false;
  if (run.mutation) return didStepChange(run, index) === (side === 'change');
  return evaluationsOf(run.trace).some(({ validations }) => validations[index]?.value === (side === 'pass'));
}

/** A fixture that was meant to fill a gap, and does not hold, has been reported already. */
function intendsToFill(
  { expected }: Fixture,
  { outcome }: TrialRun,
  { index, side }: FixtureGap,
  policy: CompiledPolicy,
): boolean {
  if (side === 'pass') return expected.verdict === 'allow';
  if (side === 'leave') return expected.verdict === 'unchanged' && outcome.verdict !== 'not-matched';
  if (side === 'change') return expected.verdict === 'changed' && outcome.verdict !== 'changed';
  return [...expected.deny, ...expected.warn, ...expected.audit].includes(
    testedExpressionsOf(policy)[index]?.name ?? '',
  );
}
