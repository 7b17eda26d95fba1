/** Finds faults in any admission policy without fixtures. It reads the CEL, however that was written. */
import { isDeepStrictEqual } from 'node:util';
import type { Diagnostic } from '#base';
import { Catalogue } from '#k8s/schema';
import { withExceptionsOf, type CompiledPolicy } from '#targets';
import { loadedPolicy, policySetOf, type Loaded, type LoadedGroup, type PolicySet } from '#analysis/project';
import { unaccepted } from './accept.js';
import { checkBypass } from './checks/bypass.js';
import { checkCleanup } from './checks/cleanup.js';
import { checkComparisons } from './checks/comparisons.js';
import { checkDebugging } from './checks/containers.js';
import { checkCost } from './checks/cost.js';
import { checkDeadMatches } from './checks/dead-matches.js';
import { checkDeleteCollection } from './checks/delete-collection.js';
import { checkFields } from './checks/fields.js';
import { checkLength } from './checks/length.js';
import { checkLockout } from './checks/lockout.js';
import { bindingWithoutPolicy, checkManifest } from './checks/manifest.js';
import { checkResources } from './checks/resources.js';
import { checkTypes } from './checks/types.js';
import type { LintFinding, OwnedDiagnostic } from './finding.js';
import { abridged, groupedFindings, type LintDiagnostic } from './grouping.js';
import { LintedPolicy } from './linted-policy.js';
import { policyNameOf, refusalsOf } from './refusals.js';
import { checkReleaseFields } from './checks/release-fields.js';
import type { LintableBinding, LintableManifest } from './manifests.js';
import { isMutating } from './manifests.js';
import { checkMutation } from './mutation/check-mutation.js';

export { abridged, type LintDiagnostic };

/** A check also gets all the policies in force, since one may close a gap that another leaves. */
type Check = (linted: LintedPolicy, all: readonly LintedPolicy[]) => LintFinding[];

const readsOthers = (check: Check): boolean => check.length > 1;

/** Gives what `find` gave for this policy in an earlier run, or else calls it. The findings are plain JSON. */
export type LintMemory = (policy: CompiledPolicy, find: () => LintFinding[][]) => LintFinding[][];

const MUTATING_CHECKS: readonly Check[] = [checkManifest, checkResources, checkDeadMatches, checkMutation, checkCost];

const VALIDATING_CHECKS: readonly Check[] = [
  checkManifest,
  checkResources,
  checkDeadMatches,
  checkFields,
  checkReleaseFields,
  checkComparisons,
  checkCost,
  checkLength,
  checkLockout,
  checkCleanup,
  checkDebugging,
  checkBypass,
  checkDeleteCollection,
];

/** The findings that nobody has accepted, by file and line. The set's manifests need not be valid. */
export function lintPolicySet(
  set: PolicySet,
  catalogue = new Catalogue(set.objects.map(({ value }) => value)),
  memory?: LintMemory,
): LintDiagnostic[] {
  return groupedFindings([
    ...lintGroup(set, VALIDATING_CHECKS, set, catalogue, memory),
    ...lintGroup(set.mutating, MUTATING_CHECKS, set, catalogue, memory),
  ]);
}

function lintGroup(
  group: LoadedGroup<LintableManifest, LintableBinding>,
  checks: readonly Check[],
  set: PolicySet,
  catalogue: Catalogue,
  memory?: LintMemory,
): OwnedDiagnostic[] {
  const found: OwnedDiagnostic[] = [];
  const analysable = <M>(role: 'policy' | 'binding', all: readonly Loaded<M>[] = []): Loaded<M>[] =>
    all.filter((loaded) => {
      const { refusals, isAnalysable } = refusalsOf(role, loaded, set);
      found.push(...refusals);
      return isAnalysable;
    });
  const [policies, replacedPolicies] = [
    analysable('policy', group.policies),
    analysable('policy', group.replaced?.policies),
  ];
  const [bindings, replacedBindings] = [
    analysable('binding', group.bindings),
    analysable('binding', group.replaced?.bindings),
  ];
  const boundTo = (
    policy: Loaded<LintableManifest>,
    all: readonly Loaded<LintableBinding>[],
  ): Loaded<LintableBinding>[] =>
    all.filter(({ manifest }) => manifest.spec.policyName === policy.manifest.metadata.name);

  const inForce = policies.map((policy) => new LintedPolicy(policy, boundTo(policy, bindings), set, catalogue));
  // Which of two objects with one name a cluster gets depends on the order of applying, so both are linted.
  const replaced = [
    ...replacedPolicies,
    ...policies.filter((policy) => boundTo(policy, replacedBindings).length > 0),
  ].map((policy) => new LintedPolicy(policy, boundTo(policy, [...bindings, ...replacedBindings]), set, catalogue));

  // A binding that the server would refuse is reported as that, and does not also make its policy unbound.
  const boundNames = new Set(group.bindings.map((binding) => policyNameOf('binding', binding)));
  for (const linted of [...inForce, ...replaced]) {
    const policy = linted.manifest.metadata.name;
    const { compiled } = linted.policy;
    const findAlone = (): LintFinding[][] => {
      const variants = variantsOf(linted, set);
      return checks.map((check) => (readsOthers(check) ? [] : findInEveryEnvironment(check, linted, variants)));
    };
    const alone = memory && compiled ? memory(compiled, findAlone) : findAlone();
    const findings = checks
      .flatMap((check, index) => (readsOthers(check) ? check(linted, inForce) : alone[index]!))
      .filter(({ id }) => id !== 'no-binding' || !boundNames.has(policy));
    if (!isMutating(linted.manifest)) findings.push(...checkTypes(linted, findings));
    found.push(...unaccepted(findings, linted.policy).map((diagnostic) => ({ ...diagnostic, policy })));
  }

  const policyNames = group.policies.map((policy) => policyNameOf('policy', policy));
  for (const binding of [...bindings, ...replacedBindings]) {
    const policy = binding.manifest.spec.policyName;
    if (policyNames.includes(policy)) continue;
    found.push(...unaccepted([bindingWithoutPolicy(binding, policyNames)], binding).map((one) => ({ ...one, policy })));
  }
  return found;
}

interface LintedVariant {
  readonly environments: readonly string[];
  readonly linted: LintedPolicy;
}

/** The policy with the exceptions of each environment, where those change its CEL. */
function variantsOf({ policy: { compiled }, bindings, catalogue }: LintedPolicy, set: PolicySet): LintedVariant[] {
  return (compiled?.variants ?? []).flatMap(({ environments }) => {
    const variant = withExceptionsOf(compiled!, environments[0]);
    if (isDeepStrictEqual(variant.manifest.spec, compiled!.manifest.spec)) return [];
    return {
      environments,
      linted: new LintedPolicy(loadedPolicy(variant) as Loaded<LintableManifest>, bindings, set, catalogue),
    };
  });
}

/** What a check finds in the policy as it is written, and then what it finds only with an environment's exceptions. */
function findInEveryEnvironment(check: Check, linted: LintedPolicy, variants: readonly LintedVariant[]): LintFinding[] {
  const findings = check(linted, []);
  for (const { environments, linted: variant } of variants) {
    const isKnown = ({ id, severity, span }: LintFinding): boolean =>
      findings.some((known) => known.id === id && known.severity === severity && isDeepStrictEqual(known.span, span));
    const where = `with the exceptions of ${environments.join(' and ')}`;
    const added = check(variant, []).filter((finding) => !isKnown(finding));
    findings.push(...added.map((finding) => ({ ...finding, message: `${finding.message} (${where})` })));
  }
  return findings;
}

/** For a build. `catalogue` adds the CRDs that the project has. */
export function lintCompiled(
  compiled: readonly CompiledPolicy[],
  catalogue?: Catalogue,
  isReleaseNamed = false,
  memory?: LintMemory,
): Diagnostic[] {
  return lintPolicySet({ ...policySetOf(compiled), isReleaseNamed }, catalogue, memory).map(abridged);
}
