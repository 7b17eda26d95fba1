/** When one policy can make up for what another leaves unchecked. */
import { isDeepStrictEqual } from 'node:util';
import type { AnyBindingManifest } from '#k8s/api';
import { selectorOf } from '#k8s/admission';
import type { Loaded } from '#analysis/project';
import { denies } from './denial.js';
import type { LintedPolicy, RequestSurvey } from './linted-policy.js';

/**
 * Whether `sibling` is in force wherever `linted` is, each for its survey's kind of request. That is so if it has no
 * selector, match condition or list of names that `linted` lacks, and denies where `linted` does.
 */
export function appliesWherever(
  sibling: LintedPolicy,
  { scenario: { request: theirs } }: RequestSurvey,
  linted: LintedPolicy,
  { scenario: { request: ours } }: RequestSurvey,
): boolean {
  const isWithin = (some: readonly unknown[], all: readonly unknown[]): boolean =>
    some.every((one) => all.some((other) => isDeepStrictEqual(one, other)));
  if (theirs.names && !(ours.names && isWithin(ours.names, theirs.names))) return false;
  if (ours.bindings.length === 0) return isWithin(limitsOf(sibling), limitsOf(linted));
  return ours.bindings.every((own) =>
    theirs.bindings.some(
      (other) => (denies(other) || !denies(own)) && isWithin(limitsOf(sibling, other), limitsOf(linted, own)),
    ),
  );
}

/** Everything that narrows a policy under one binding. */
function limitsOf({ manifest: { spec } }: LintedPolicy, binding?: Loaded<AnyBindingManifest>): unknown[] {
  const { matchResources } = binding?.manifest.spec ?? {};
  return [
    ...(spec.matchConditions ?? []).map(({ expression }) => expression.trim()),
    ...(matchResources?.resourceRules ?? []).flatMap(({ resourceNames }) =>
      resourceNames?.length ? { only: resourceNames } : [],
    ),
    ...[spec.matchConstraints, matchResources].flatMap((match) => [
      ...selectorOf(match?.namespaceSelector).map((namespace) => ({ namespace })),
      ...selectorOf(match?.objectSelector).map((object) => ({ object })),
      ...(match?.excludeResourceRules ?? []).flatMap(({ resourceNames }) =>
        resourceNames?.length ? { except: resourceNames } : [],
      ),
    ]),
  ];
}
