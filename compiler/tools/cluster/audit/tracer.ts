import { Admission } from '../../../targets/admission.js';
import type { PolicyTrace } from '../../../targets/validating/trace.js';
import type { Cluster } from '../../../k8s/admission/cluster.js';
import type { AdmissionRequest } from '../../../k8s/admission/review.js';
import { Matcher } from '../../../k8s/matching/matcher.js';
import { routeKeyOf, routeOf } from '../../../k8s/matching/route.js';
import type { PolicySet } from '../../../analysis/project/policy-set.js';
import { BoundedCache } from '../../../base/bounded-cache.js';

/** Traces requests in one cluster. A trace costs time for every policy, so each request gets only those of its resource. */
export class ResourceTracer {
  private readonly byRoute = new BoundedCache<Admission>();

  constructor(
    private readonly set: PolicySet,
    readonly cluster: Cluster,
  ) {}

  trace(request: AdmissionRequest): readonly PolicyTrace[] {
    return this.byRoute.get(routeKeyOf(request), () => this.admissionFor(request)).trace(request).policies;
  }

  private admissionFor(request: AdmissionRequest): Admission {
    const { cluster } = this;
    const route = routeOf(request, cluster);
    const bindings = this.set.bindings.map(({ manifest }) => manifest);
    const policies = this.set.policies
      .map(({ manifest }) => manifest)
      .filter(({ metadata }) => bindings.some(({ spec }) => spec.policyName === metadata.name))
      .filter(({ spec }) => new Matcher(spec.matchConstraints, route, cluster).mayMatch());
    return new Admission({ policies, bindings, cluster });
  }
}
