/** An object of a cluster, as the request that `vapc audit` would make of it. */
import { admissionIn } from '#analysis/project';
import { requestFor } from '#analysis/fixtures';
import { creationOf, rewriting } from '#tools/cluster';
import { liveClusterFor, userOf } from '../cluster/sources.js';
import { choosePolicies } from './choose-policies.js';
import type { ExplainedPolicies, FoundRequest, RequestChoice } from './find-request.js';
import { doubtsAbout, surroundingsToExplain } from './surroundings.js';

/**
 * The object's creation; or the update that writes it back, if only that is denied or only that reaches a rule; or its
 * deletion, if neither reaches a rule and that does.
 */
export async function findLiveRequest(
  reference: string,
  policies: ExplainedPolicies,
  options: RequestChoice,
): Promise<FoundRequest> {
  const live = (await liveClusterFor(options, true))!;
  const { object, resource } = await live.get(reference, options.namespace);
  const { namespace } = object.metadata;
  const { set, cluster } = await surroundingsToExplain(live, policies, { ...options, namespace });

  const chosen = choosePolicies(set, options.policy ?? []).set;
  const admission = admissionIn(cluster.base, chosen);
  const userInfo = userOf(options);
  const creation = { ...creationOf(object, resource), userInfo };
  const deletion = { ...requestFor(resource, { operation: 'DELETE', object: null, oldObject: object }), userInfo };
  const [created, updated, deleted] = [creation, rewriting(creation), deletion].map((request) => {
    const trace = admission.trace(request);
    const isReached = trace.policies.some(({ bindings }) => bindings.some(({ evaluations }) => evaluations.length > 0));
    return trace.response.allowed ? Number(isReached) : 2;
  });
  const written = updated! > created! ? rewriting(creation) : creation;
  const isMutated = chosen.mutating.policies.length > 0 && admission.trace(written).response.patch !== undefined;
  const request = deleted && !created && !updated && !isMutated ? deletion : written;
  const doubts = doubtsAbout({ request }, chosen, cluster, live);
  return { set, request, cluster: cluster.base, span: () => undefined, doubts };
}
