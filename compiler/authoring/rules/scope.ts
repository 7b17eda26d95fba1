import type { KubernetesObject, LabelSelector, Operation, PolicySpec, ResourcePattern, Target } from '../vapc.js';

/** A whole policy without its name: `policy({ name, ...guard })`. */
export type Guard<T = KubernetesObject, O extends Operation = 'CREATE' | 'UPDATE'> = Pick<
  PolicySpec<Target<T>, O, null>,
  'resources' | 'exclude' | 'operations' | 'namespaceSelector' | 'objectSelector' | 'when' | 'rules'
>;

/** Spread into a policy, this matches every resource and subresource except `status`. */
export const everythingButStatus: Readonly<Record<'resources' | 'exclude', readonly ResourcePattern[]>> = {
  resources: [{ resources: ['*/*'] }],
  exclude: [{ resources: ['*/status'] }],
};

/** A `namespaceSelector` for one namespace, by the label that the server keeps on each. */
export function inNamespace(name: string): LabelSelector {
  return { matchLabels: { 'kubernetes.io/metadata.name': name } };
}
