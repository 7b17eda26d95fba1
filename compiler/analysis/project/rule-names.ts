/** Emitted YAML has no field for a rule's name, so vapc leaves it in an annotation or a comment. */
import type { AnyPolicyManifest } from '#k8s/api';
import { detailsOf, expressionAt, targetOf, type ExpressionPlace } from '#targets';
import { GENERATED_LABEL } from './layout.js';
import type { Loaded } from './policy-set.js';

/** The name that an expression was given in TypeScript. Undefined in a manifest that vapc did not write. */
export function writtenNameOf(policy: Loaded<AnyPolicyManifest>, place: ExpressionPlace): string | undefined {
  const { manifest, compiled, document } = policy;
  const { role, list } = targetOf(manifest).mainRole;
  const compiledName = expressionAt(compiled, place)?.name;
  if (compiledName !== undefined || place.role !== role) return compiledName;
  const listedName = detailsOf(manifest).rules[place.index]?.name;
  if (listedName !== undefined || manifest.metadata.labels?.[GENERATED_LABEL] === undefined) return listedName;
  // vapc writes `# rule: NAME` above each validation, and `# step: NAME` above each mutation.
  const comment = document?.commentAbove?.(['spec', list, place.index]);
  return comment?.startsWith(`${role}: `) ? comment.slice(`${role}: `.length) : undefined;
}
