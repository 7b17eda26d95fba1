import { BoundedCache } from '#base';
import { Matcher, routeKeyOf, routeOf, type AdmissionRequest, type Cluster } from '#k8s/admission';
import { Admission, type ExpandRequest, type PolicyTrace } from '#targets';
import { assumptionsOf, type PolicySet } from '#analysis/project';

/** Traces requests in one cluster. A trace costs time for every policy, so each request gets only those of its resource. */
export class ResourceTracer {
  private readonly byRoute = new BoundedCache<Admission>();

  constructor(
    private readonly set: PolicySet,
    readonly cluster: Cluster,
  ) {}

  trace(request: AdmissionRequest, expand?: ExpandRequest): readonly PolicyTrace[] {
    return this.byRoute.get(routeKeyOf(request), () => this.admissionFor(request)).trace(request, { expand }).policies;
  }

  private admissionFor(request: AdmissionRequest): Admission {
    const { cluster } = this;
    const route = routeOf(request, cluster);
    const bindings = this.set.bindings.map(({ manifest }) => manifest);
    const policies = this.set.policies
      .filter(({ manifest }) => bindings.some(({ spec }) => spec.policyName === manifest.metadata.name))
      .filter(({ manifest }) => new Matcher(manifest.spec.matchConstraints, route, cluster).mayMatch());
    return new Admission({
      policies: policies.map(({ manifest }) => manifest),
      bindings,
      // An audited object already has the server's defaults.
      assumptions: policies.map((policy) => ({ ...assumptionsOf(policy), reliesOnDefaults: false })),
      cluster: cluster.base,
    });
  }
}
