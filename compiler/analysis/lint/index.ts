/** Static findings on any ValidatingAdmissionPolicy. They are made from its CEL, however that was written. */
import { locateProblem } from '../../k8s/admission/field-diagnostics.js';
import { validateBinding, validatePolicy, type FieldProblem } from '../../targets/validating/validation/index.js';
import type { Diagnostic } from '../../base/diagnostics/diagnostic.js';
import { valueAt } from '../../base/input/document.js';
import type { CompiledPolicy } from '../../targets/compiled.js';
import { policySetOf, type Loaded, type PolicySet } from '../project/policy-set.js';
import { Catalogue } from '../../k8s/schema/catalogue.js';
import type { Json } from '../../base/json.js';
import { unaccepted } from './accept.js';
import { checkBypass } from './checks/bypass.js';
import { checkCost } from './checks/cost.js';
import { checkFields } from './checks/fields.js';
import { checkLockout } from './checks/lockout.js';
import { checkManifest, orphanBinding } from './checks/manifest.js';
import { checkResources } from './checks/resources.js';
import { LintedPolicy } from './linted-policy.js';

const CHECKS = [checkManifest, checkResources, checkFields, checkCost, checkLockout, checkBypass];

/** The findings that nobody has accepted, by file and line. The set's manifests need not be valid. */
export function lintPolicySet(
  set: PolicySet,
  catalogue = new Catalogue(set.objects.map(({ value }) => value)),
): Diagnostic[] {
  const refusals: Diagnostic[] = [];
  /** What is wrong only in its CEL can still be analysed, without those expressions. */
  const analysable = <M>(
    what: string,
    all: readonly Loaded<M>[],
    validate: (manifest: M) => FieldProblem[],
  ): Loaded<M>[] =>
    all.filter((loaded) => {
      const problems = validate(loaded.manifest);
      for (const problem of problems) refusals.push(refusal(what, loaded, problem));
      return problems.every(({ cel }) => cel !== undefined);
    });
  const policies = analysable('policy', set.policies, (manifest) => validatePolicy(manifest, set.kubernetes));
  const bindings = analysable('binding', set.bindings, validateBinding);

  const lintedPolicies = policies.map((policy) => {
    const own = bindings.filter(({ manifest }) => manifest.spec.policyName === policy.manifest.metadata.name);
    return new LintedPolicy(policy, own, set, catalogue);
  });
  const policyNames = set.policies.map((policy) => textAt(policy, 'metadata', 'name'));
  const boundNames = new Set(set.bindings.map((binding) => textAt(binding, 'spec', 'policyName')));
  return ordered([
    ...refusals,
    ...lintedPolicies.flatMap((linted) => {
      const findings = CHECKS.flatMap((check) => check(linted, lintedPolicies));
      // A binding that the server would refuse has been reported as that.
      const isBound = boundNames.has(linted.manifest.metadata.name);
      return unaccepted(
        findings.filter(({ id }) => id !== 'no-binding' || !isBound),
        linted.policy,
      );
    }),
    ...bindings
      .filter(({ manifest }) => !policyNames.includes(manifest.spec.policyName))
      .flatMap((binding) => unaccepted([orphanBinding(binding, policyNames)], binding)),
  ]);
}

/** `catalogue` adds the CRDs that the project has. */
export function lintCompiled(compiled: readonly CompiledPolicy[], catalogue?: Catalogue): Diagnostic[] {
  return lintPolicySet(policySetOf(compiled), catalogue);
}

function textAt({ manifest }: Loaded<unknown>, ...path: string[]): string {
  const value = valueAt(manifest as Json, path);
  return typeof value === 'string' ? value : '';
}

function refusal(what: string, loaded: Loaded<unknown>, problem: FieldProblem): Diagnostic {
  const subject = `${what} ${textAt(loaded, 'metadata', 'name')}`.trim();
  const located = locateProblem(problem, { id: `bad-${what}`, subject, span: loaded.span.bind(loaded) });
  return { help: `correct this, or the API server will refuse the ${what}`, ...located, severity: 'error' };
}

/** A fault in a variable is found once for each rule that uses it, and told once. */
function ordered(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const distinct = new Map<string, Diagnostic>();
  for (const diagnostic of diagnostics) {
    const { id, span, message } = diagnostic;
    const key = JSON.stringify([
      id,
      span,
      /^(unknown-field|unguarded-field|null-object|bypass-.*-containers)$/.test(id) || message,
    ]);
    if (!distinct.has(key)) distinct.set(key, diagnostic);
  }
  const files = [...new Set(diagnostics.map(({ span }) => span?.file))].sort();
  const rank = ({ span }: Diagnostic): number[] => [files.indexOf(span?.file), span?.line ?? 0, span?.column ?? 0];
  return [...distinct.values()].sort(
    (a, b) =>
      rank(a)
        .map((part, at) => part - rank(b)[at]!)
        .find(Boolean) ?? 0,
  );
}
