import { BoundedCache } from '#base';
import { Matcher, routeKeyOf, routeOf, type AdmissionRequest, type Cluster } from '#k8s/admission';
import { Admission, type PolicyTrace } from '#targets';
import type { PolicySet } from '#analysis/project';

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
