/** What the API server refuses when a policy or a binding is created. These take any JSON, and give every problem. */
import type { Json } from '../../../base/json.js';
import type { KubernetesVersion } from '../../../k8s/kubernetes-version.js';
import { structureProblems, type FieldProblem, type Structure } from '../../../k8s/admission/structure.js';
import { checkBindingSpec } from './binding.js';
import { Field } from '../../shared/validation/field.js';
import { checkMetadata } from '../../shared/validation/metadata.js';
import { checkPolicySpec } from './policy.js';
import { BINDING, POLICY } from './structures.js';

export type { FieldProblem };

const API_VERSIONS = ['admissionregistration.k8s.io/v1', 'admissionregistration.k8s.io/v1beta1'];

export function validatePolicy(manifest: unknown, kubernetes: KubernetesVersion): FieldProblem[] {
  return validate(manifest, POLICY, (spec, name) => checkPolicySpec(spec, name, kubernetes));
}

export function validateBinding(manifest: unknown): FieldProblem[] {
  return validate(manifest, BINDING, checkBindingSpec);
}

function validate(
  manifest: unknown,
  structure: Structure,
  checkSpec: (spec: Field, name: string) => void,
): FieldProblem[] {
  const problems = structureProblems(manifest as Json, structure);
  if (problems.length > 0) return problems;
  const root = new Field(manifest as Json, problems);
  root.child('apiVersion').requireOneOf(API_VERSIONS);
  checkMetadata(root.child('metadata'));
  checkSpec(root.child('spec'), root.child('metadata').child('name').text);
  return problems;
}
