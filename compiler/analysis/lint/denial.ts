/** Whether a policy can deny a request that a check describes, such as an update by the garbage collector. */
import type { UserInfo } from '#k8s/api';
import { expressionAt, isCompiledValidation } from '#targets';
import type { Loaded } from '#analysis/project';
import type { AbstractInterpreter } from './analysis/interpreter.js';
import type { RequestPlace } from './analysis/place.js';
import { scenarioOf, type Circumstances } from './analysis/scenario.js';
import { findRequest } from './analysis/search.js';
import { faultsOf, mayBe } from './analysis/values.js';
import type { LintedPolicy } from './linted-policy.js';
import type { RequestKind } from './request-kinds.js';
import type { ExpressionSite } from './site.js';
import type { LintableBinding } from './manifests.js';

/** The first validation that can deny such a request. Params have all their fields, unless `doubtsParams` is set. */
export function blockingSite(
  linted: LintedPolicy,
  request: RequestKind,
  circumstances: Circumstances,
  doubtsParams = false,
): ExpressionSite | undefined {
  const presenceOf = (place: RequestPlace): boolean | undefined =>
    place.root.text === 'params' && place.presence === 'optional' && !doubtsParams
      ? true
      : circumstances.presenceOf?.(place);
  const scenario = scenarioOf(linted, request, { ...circumstances, presenceOf });
  const { compiled } = linted.policy;
  const rules = compiled && isCompiledValidation(compiled) ? compiled.definition.rules : undefined;
  const forgivesOld = ({ index }: ExpressionSite): boolean =>
    rules?.[expressionAt(compiled, { role: 'rule', index })?.name ?? '']?.onlyNewViolations === true;
  const validations = linted.sites.filter(
    (site) => site.list === 'validations' && !(scenario.isUnchanged && forgivesOld(site)),
  );
  if (findRequest(scenario, new Map(), (world) => mayBe(world.conditions(), true)) === undefined) return undefined;
  return validations.find((site) => findRequest(scenario, new Map(), mayDeny(linted, site)));
}

/** The goal of a search for a request that `validation` denies. */
export function mayDeny(linted: LintedPolicy, validation: ExpressionSite): (world: AbstractInterpreter) => boolean {
  return (world) => {
    const { outcome } = world.run(validation);
    const fails = mayBe(outcome, false) || (linted.failsClosed && faultsOf(outcome).length > 0);
    return fails && mayBe(world.conditions(), true);
  };
}

export function denies({ manifest }: Loaded<LintableBinding>): boolean {
  return manifest.spec.validationActions?.includes('Deny') === true;
}

export function valuesOf({ username, groups }: UserInfo): Circumstances['values'] {
  return { 'request.userInfo.username': username, 'request.userInfo.groups': groups };
}
