import { documentOf } from '#base';
import { grantObjects, type GrantedRight } from '#analysis/fixtures';
import { clusterOf, type Probe, type Trial } from '../trial.js';

/** For each right that the authorizer refused during a request, the same request from a user who has that right. */
export function withRefusedRights(probes: readonly Probe[], trial: Trial): Probe[] {
  return probes
    .filter(({ ownCluster }) => ownCluster.length === 0)
    .flatMap((probe) => {
      const { authorize } = clusterOf(probe, trial.policy);
      const refused = new Map<string, Probe>();
      trial.run(probe, {
        authorize: (query) => {
          const decision = authorize(query);
          if (decision.allowed) return decision;
          const right: GrantedRight =
            'path' in query
              ? query
              : { ...query, resource: [query.resource, query.subresource].filter(Boolean).join('/') };
          const ownCluster = grantObjects([right], query.user.username).map((object) =>
            documentOf(object, trial.policy.source),
          );
          refused.set(JSON.stringify(query), { ...probe, ownCluster });
          return decision;
        },
      });
      return [...refused.values()];
    });
}
