/** An object of a cluster, as the request that `vapc audit` would make of it. */
import { admissionIn } from '#analysis/project';
import { creationOf, rewriting } from '#tools/cluster';
import { liveClusterFor, userOf } from '../cluster/sources.js';
import { choosePolicies } from './choose-policies.js';
import type { ExplainedPolicies, FoundRequest, RequestChoice } from './find-request.js';
import { doubtsAbout, surroundingsToExplain } from './surroundings.js';

/** The object's creation; or the update that writes it back, if only that is denied or only that reaches a rule. */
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
  const creation = { ...creationOf(object, resource), userInfo: userOf(options) };
  const [created, updated] = [creation, rewriting(creation)].map((request) => {
    const trace = admission.trace(request);
    const isReached = trace.policies.some(({ bindings }) => bindings.some(({ evaluations }) => evaluations.length > 0));
    return trace.response.allowed ? Number(isReached) : 2;
  });
  const request = updated! > created! ? rewriting(creation) : creation;
  const doubts = doubtsAbout({ request }, chosen, cluster, live);
  return { set, request, cluster: cluster.base, span: () => undefined, doubts };
}
