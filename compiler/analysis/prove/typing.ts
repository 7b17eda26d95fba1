/** Whether a request is one that a policy's types allow. The compiler's promise holds for those alone. */
import type { AdmissionRequest } from '../../k8s/admission/review.js';
import { isResource, type Target } from '../../k8s/api/resource.js';
import { missingParts } from '../fixtures/complete.js';
import { describePath } from '../../base/input/document.js';
import type { CompiledPolicy } from '../../targets/compiled.js';
import { mismatches } from '../../k8s/schema/mismatches.js';
import type { Shape } from '../../k8s/schema/shape.js';
import type { Json } from '../../base/json.js';

/** The index of the policy's resource that a request is for; a resource comes before a pattern. */
export function targetIndexOf(
  { definition }: CompiledPolicy,
  { resource, subResource = '' }: AdmissionRequest,
): number {
  const isExact = (target: Target): boolean =>
    isResource(target) &&
    target.group === resource.group &&
    target.plural === resource.resource &&
    (target.subresource ?? '') === subResource;
  const isCovered = (target: Target): boolean =>
    !isResource(target) &&
    target.resources.some((pattern) => [resource.resource, '*'].includes(pattern.split('/')[0] ?? ''));
  const { resources } = definition;
  const choices = [
    (target: Target) => isExact(target) && isResource(target) && target.version === resource.version,
    isExact,
    isCovered,
  ];
  return choices.map((fits) => resources.findIndex(fits)).find((index) => index >= 0) ?? -1;
}

/** The first way in which a request's objects, or its params, are not what the policy's types say. */
export function typeFaultOf(
  policy: CompiledPolicy,
  request: AdmissionRequest,
  params: Json = null,
): string | undefined {
  const shape = policy.shapes.resources[targetIndexOf(policy, request)];
  return (
    shapeFaultOf('object', request.object, shape) ??
    shapeFaultOf('oldObject', request.oldObject, shape) ??
    shapeFaultOf('params', params, policy.shapes.params)
  );
}

export function shapeFaultOf(name: string, value: Json | undefined, shape: Shape | undefined): string | undefined {
  if (value == null || shape === undefined) return undefined;
  const wrong = mismatches(value, shape).find((mismatch) => mismatch.problem === 'type');
  if (wrong) return `\`${describePath([name, ...wrong.path])}\` is not ${wrong.expected}`;
  const [missing] = missingParts(value, shape, [name]);
  return missing && `\`${describePath(missing)}\` is missing`;
}
