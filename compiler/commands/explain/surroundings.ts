/** What a live object and a logged request share: the cluster that they are judged in, and what is unknown of it. */
import type { Diagnostic } from '#base';
import type { Cluster } from '#k8s/admission';
import { everyPolicyOf, type PolicySet } from '#analysis/project';
import { Auditor, type LiveCluster, type Sighting } from '#tools/cluster';
import { openSurroundings, type OpenSurroundings } from '../cluster/sources.js';
import { choosePolicies } from './choose-policies.js';
import type { ExplainedPolicies, RequestChoice } from './find-request.js';

/** A cluster's own params count, since they are what denied. With no cluster, the objects that all fixtures share do. */
export function surroundingsToExplain(
  live: LiveCluster | undefined,
  policies: ExplainedPolicies,
  options: RequestChoice,
): Promise<OpenSurroundings> {
  const shared = live ? undefined : policies.project?.fixtureFiles.sharedCluster();
  return openSurroundings(options, {
    live,
    prefersLive: true,
    reading: { warn: options.onWarning },
    async policiesFor(kubernetes) {
      const set = await policies.load(kubernetes);
      live?.requireParamGroups(everyPolicyOf(choosePolicies(set, options.policy ?? []).set));
      return shared ? { ...set, objects: [...shared, ...set.params] } : set;
    },
  });
}

/** The warnings that an audit of this one request would give. */
export function doubtsAbout(
  sighting: Sighting,
  set: PolicySet,
  cluster: Cluster,
  live: LiveCluster | undefined,
): Diagnostic[] {
  const auditor = new Auditor(set, cluster, live !== undefined);
  auditor.checkRequest(sighting);
  return [...auditor.tally.warnings('request'), ...(live?.gaps ?? [])].map((gap) => ({ ...gap, severity: 'warning' }));
}
