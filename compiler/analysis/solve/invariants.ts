import type { Diagnostic } from '#base';
import type { MatchResources, PolicyManifest } from '#k8s/api';
import {
  allRulesOf,
  appliedDefaultsOf,
  invariantsOf,
  isDefaultCondition,
  partsOf,
  type CompiledInvariant,
  type CompiledValidation,
} from '#targets';
import { fixtureText } from '#analysis/fixtures';
import { describeOutcome, outcomeOfParts } from '#analysis/checks';
import { and, not, some } from './logic/boolean.js';
import type { SolveOptions, PolicyWithBindings } from './model/setting.js';
import { ruleGave, ruleGives } from './questions.js';
import { search } from './search.js';
import type { Counterexample } from './witness.js';

export interface InvariantResult {
  readonly name: string;
  readonly status: 'proved' | 'refuted' | 'unknown';
  readonly summary: string;
  readonly diagnostics: Diagnostic[];
  /** Whether the time or memory ran out, so that another run may give an answer. */
  readonly isCutShort?: boolean;
}

export async function checkInvariants(
  policy: CompiledValidation,
  options: SolveOptions = {},
): Promise<InvariantResult[]> {
  const results: InvariantResult[] = [];
  for (const invariant of invariantsOf(policy)) results.push(await check(invariant, policy, options));
  return results;
}

async function check(
  invariant: CompiledInvariant,
  policy: CompiledValidation,
  options: SolveOptions,
): Promise<InvariantResult> {
  const { name, source: span, acceptUnknown } = invariant;
  const mustDeny = invariant.verdict === 'denied';
  const premise = premiseOf(invariant, policy);
  const answer = await search(
    {
      subjects: [...partsOf(policy), premise],
      isExact: true,
      goal: (all) => {
        const isDenied = some(all.slice(0, -1).map((part) => part.isDenied));
        return and(ruleGives(all.at(-1)!.runs, 0, true), mustDeny ? not(isDenied) : isDenied);
      },
      holds: (all) =>
        ruleGave(all.at(-1)!, 0, true) && all.slice(0, -1).every(({ response }) => response.allowed) === mustDeny,
    },
    options,
  );
  const subject = `the invariant \`${name}\` of \`${policy.definition.name}\``;
  if (answer.status === 'found') {
    const diagnostic = refutation(subject, invariant, policy, answer.witness);
    return { name, status: 'refuted', summary: 'refuted', diagnostics: [diagnostic] };
  }
  const scope = Object.keys(defaultsIn(policy)).length > 0 ? ", apart from what the config's defaults exempt" : '';
  if (answer.status === 'never')
    return { name, status: 'proved', summary: `proved ${answer.summary}${scope}`, diagnostics: [] };
  const diagnostic: Diagnostic = {
    id: 'invariant-unknown',
    span,
    message: `${subject} is neither proved nor refuted: ${answer.summary}`,
    severity: 'warning',
    ...(acceptUnknown
      ? { notes: [{ message: `accepted: ${acceptUnknown}` }] }
      : { help: "state it more simply, or give the reason to accept it with `acceptUnknown: 'the reason'`" }),
  };
  return {
    name,
    status: 'unknown',
    summary: `unknown: ${answer.summary}`,
    diagnostics: [diagnostic],
    isCutShort: answer.isCutShort,
  };
}

/** What the config's `defaults` have added to a policy's manifest. */
function defaultsIn({
  definition,
  manifest,
}: CompiledValidation): Pick<PolicyManifest['spec'], 'matchConditions'> &
  Pick<MatchResources, 'namespaceSelector' | 'objectSelector'> {
  const { namespaceSelector, objectSelector } = appliedDefaultsOf(definition);
  const matchConditions =
    manifest.spec.matchConditions?.filter(({ name }) => isDefaultCondition(definition, name)) ?? [];
  return {
    ...(matchConditions.length > 0 && { matchConditions }),
    ...(namespaceSelector.length > 0 && { namespaceSelector: { matchExpressions: [...namespaceSelector] } }),
    ...(objectSelector.length > 0 && { objectSelector: { matchExpressions: [...objectSelector] } }),
  };
}

/**
 * A policy whose one rule is the invariant's condition. It has the resources, the params and the project's defaults,
 * but none of the policy's own selectors or `when`.
 */
function premiseOf({ cel }: CompiledInvariant, policy: CompiledValidation): PolicyWithBindings {
  const { manifest, bindings } = policy;
  const { matchConditions, ...selectors } = defaultsIn(policy);
  const { paramKind, matchConstraints } = manifest.spec;
  const { resourceRules, excludeResourceRules } = matchConstraints;
  const spec = {
    paramKind,
    matchConstraints: { resourceRules, excludeResourceRules, matchPolicy: 'Exact' as const, ...selectors },
    matchConditions,
    validations: [{ expression: cel }],
  };
  return {
    manifest: { ...manifest, spec },
    bindings: bindings.map((binding) => ({ ...binding, spec: { ...binding.spec, matchResources: undefined } })),
  };
}

function refutation(
  subject: string,
  invariant: CompiledInvariant,
  policy: CompiledValidation,
  witness: Counterexample,
): Diagnostic {
  const rules = allRulesOf(policy).map(({ name }) => name);
  const outcome = outcomeOfParts(
    partsOf(policy).map((part, at) => ({ policy: part, trace: witness.traces[at]!.policies[0]! })),
  );
  const mustDeny = invariant.verdict === 'denied';
  const fixture = fixtureText({
    name: `counterexample to ${invariant.name}`,
    request: witness.request,
    outcome: mustDeny ? { verdict: 'fail', deny: rules.slice(0, 1) } : { verdict: 'allow' },
    can: witness.rights,
    cluster: witness.objects,
    verbatim: true,
  });
  const advice = mustDeny && rules.length > 1 ? ', naming the rule that is to deny it' : '';
  return {
    id: 'invariant-refuted',
    severity: 'error',
    span: invariant.source,
    message: `${subject} does not hold: a request that must be ${invariant.verdict} is ${describeOutcome(outcome)}`,
    help: `mend the policy, and keep the request as a fixture${advice}:\n${fixture.trimEnd()}`,
  };
}
