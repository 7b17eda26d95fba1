/** What the API server refuses in a static policy or binding. It does not start if one of its files has such a fault. */
import { isStaticName, STATIC_SUFFIX, type KubernetesVersion } from '#k8s/api';
import type { Field } from './field.js';

export function checkStaticPolicy(spec: Field, name: string, kubernetes: KubernetesVersion): void {
  if (isStaticName(name, kubernetes)) refuseParams(spec.child('paramKind'));
}

/** A binding in the API cannot bind a static policy, nor a static binding a policy in the API. */
export function checkStaticBinding(spec: Field, name: string, kubernetes: KubernetesVersion): void {
  const policyName = spec.child('policyName');
  if (isStaticName(name, kubernetes)) {
    refuseParams(spec.child('paramRef'));
    if (!isStaticName(policyName.text, kubernetes))
      policyName.invalid(`must end with "${STATIC_SUFFIX}" in a static binding`);
  } else if (isStaticName(policyName.text, kubernetes)) {
    policyName.invalid(`a static policy can be bound only by a binding whose own name ends with "${STATIC_SUFFIX}"`);
  }
}

function refuseParams(field: Field): void {
  if (field.isSet) field.report('Forbidden: not supported for static manifests');
}
