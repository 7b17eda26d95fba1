/** What the API server refuses when a mutating policy or its binding is created. */
import { DEFAULT_KUBERNETES, isAtLeast, type KubernetesVersion } from '#k8s/api';
import { stringFields, type FieldProblem } from '#k8s/admission';
import { checkSharedBindingSpec } from '../shared/validation/binding.js';
import type { Field } from '../shared/validation/field.js';
import { manifestProblems } from '../shared/validation/manifest.js';
import { checkSharedPolicySpec, type CheckCel } from '../shared/validation/policy.js';
import { bindingStructure, policyStructure } from '../shared/validation/structures.js';
import { mutatingApiVersions, MUTATION_SINCE } from './releases.js';
import { APPLY_STEP, PATCH_STEP } from './roles.js';
import { checkStaticBinding, checkStaticPolicy } from '../shared/validation/static.js';

const EXPRESSION = { fields: stringFields('expression') };
const POLICY = policyStructure({
  reinvocationPolicy: 'string',
  mutations: { list: { fields: { patchType: 'string', applyConfiguration: EXPRESSION, jsonPatch: EXPRESSION } } },
});
const BINDING = bindingStructure({});

export function validateMutatingPolicy(manifest: unknown, kubernetes: KubernetesVersion): FieldProblem[] {
  return (
    tooOld(kubernetes) ??
    manifestProblems(manifest, mutatingApiVersions(kubernetes), POLICY, (spec, name) => {
      checkStaticPolicy(spec, name, kubernetes);
      const checkCel = checkSharedPolicySpec(spec, kubernetes);
      refuseDelete(spec.child('matchConstraints'));
      const [mutations, reinvocation] = [spec.child('mutations'), spec.child('reinvocationPolicy')];
      if (mutations.items.length === 0) mutations.required('mutations must contain at least one item');
      for (const mutation of mutations.items) checkMutation(mutation, checkCel);
      if (reinvocation.text === '') reinvocation.report('Required value', { help: 'write `Never` or `IfNeeded`' });
      else reinvocation.requireOneOf(['IfNeeded', 'Never']);
    })
  );
}

export function validateMutatingBinding(manifest: unknown, kubernetes = DEFAULT_KUBERNETES): FieldProblem[] {
  // v1alpha1 defaults the action to `Deny`.
  const isAlpha = (manifest as { apiVersion?: unknown } | null)?.apiVersion === 'admissionregistration.k8s.io/v1alpha1';
  return (
    tooOld(kubernetes) ??
    manifestProblems(manifest, mutatingApiVersions(kubernetes), BINDING, (spec, name) => {
      checkStaticBinding(spec, name, kubernetes);
      checkSharedBindingSpec(spec, { hasDefaultAction: isAlpha });
      refuseDelete(spec.child('matchResources'));
    })
  );
}

function tooOld(kubernetes: KubernetesVersion): FieldProblem[] | undefined {
  if (isAtLeast(kubernetes, MUTATION_SINCE)) return undefined;
  const message = `Kubernetes ${kubernetes} has no mutating admission policies; they came in ${MUTATION_SINCE}`;
  return [{ path: ['kind'], message, help: 'pass `--kubernetes` with the release that your clusters run' }];
}

function checkMutation(mutation: Field, checkCel: CheckCel): void {
  const type = mutation.child('patchType');
  if (type.text === '') return type.required();
  type.requireOneOf(['ApplyConfiguration', 'JSONPatch']);
  if (type.text !== 'ApplyConfiguration' && type.text !== 'JSONPatch') return;
  const [role, otherRole] = type.text === 'JSONPatch' ? [PATCH_STEP, APPLY_STEP] : [APPLY_STEP, PATCH_STEP];
  const [own, other] = [mutation.child(role.field[0]!), mutation.child(otherRole.field[0]!)];
  if (own.isSet) checkCel(role, own.child('expression'));
  else own.required(`must be specified when patchType is ${type.text}`);
  if (other.isSet) other.invalid(`must not be specified when patchType is ${type.text}`, '{}');
}

/** The server's message names the list of rules, and not the rule. */
function refuseDelete(match: Field): void {
  const rules = match.child('resourceRules');
  if (!rules.items.some((rule) => rule.child('operations').items.some(({ text }) => text === 'DELETE'))) return;
  rules
    .child('operations')
    .report('Unsupported value: "DELETE": supported values: "*", "CONNECT", "CREATE", "UPDATE"', {
      help: 'a deletion has no object to change',
    });
}
