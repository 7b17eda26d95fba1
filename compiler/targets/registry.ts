import type { AnyPolicyManifest } from '#k8s/api';
import type { PolicyTarget } from './target.js';
import { validating } from './validating/target.js';
import { mutating } from './mutating/target.js';

export const TARGETS: readonly PolicyTarget[] = [validating, mutating];

export function targetOf({ kind }: Pick<AnyPolicyManifest, 'kind'>): PolicyTarget {
  return TARGETS.find(({ policyKind }) => policyKind === kind)!;
}
