/**
 * Whether an API server could hand a request to admission, as far as vapc can tell. The server first decodes and
 * validates each object, so a policy never meets a quantity of `1Gix` or a label with a space in it.
 */
import { ownValue, type Json } from '#base';
import { builtinShape, shapeOfResource } from '#k8s/schema';
import type { CompiledPolicy } from '#targets';
import { clusterOf, type Probe } from '../trial.js';
import { targetIndexOf } from '../typing.js';
import { isFlawless } from './flaws.js';

/** Checks the request's objects, and the params and Namespaces that the probe brings with it. */
export function isPossibleProbe(probe: Probe, policy: CompiledPolicy): boolean {
  const { request, ownCluster } = probe;
  if (request.userInfo?.username === '') return false;
  const { catalogue } = clusterOf(probe, policy);
  const served = catalogue.byResource(request.resource, request.subResource);
  const shape = (served && shapeOfResource(served)) ?? policy.shapes.resources[targetIndexOf(policy, request)];
  const isBuiltin = builtinShape(request.kind) !== undefined;
  const fitsRequest = (object: Json | undefined): boolean =>
    !object || isFlawless(object, { shape, schema: served?.schema, isBuiltin });

  const { paramKind } = policy.manifest.spec;
  const fitsCluster = (object: Json): boolean => {
    const kind = ownValue(object, 'kind');
    if (kind === 'Namespace') return isFlawless(object, { isBuiltin: true });
    if (!paramKind || kind !== paramKind.kind) return true;
    const schema = catalogue.byKind(paramKind.apiVersion, paramKind.kind)?.schema;
    return isFlawless(object, { shape: policy.shapes.params, schema, isBuiltin: false });
  };
  return (
    fitsRequest(request.object) && fitsRequest(request.oldObject) && ownCluster.every(({ value }) => fitsCluster(value))
  );
}
