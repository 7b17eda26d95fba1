import { BoundedCache } from '#base';
import type { AnyBindingManifest, AnyPolicyManifest } from '#k8s/api';
import { Matcher, routeKeyOf, routeOf, type AdmissionRequest, type Cluster } from '#k8s/admission';
import { Admission, type ExpandRequest, type Observe, type PolicyGroup, type Trace } from '#targets';
import { assumptionsOf, type LoadedGroup, type PolicySet } from '#analysis/project';

/** Traces requests in one cluster. A trace costs time for every policy, so each request gets only those of its resource. */
export class ResourceTracer {
  private readonly byRoute = new BoundedCache<Admission>();

  constructor(
    private readonly set: PolicySet,
    readonly cluster: Cluster,
  ) {}

  trace(request: AdmissionRequest, expand?: ExpandRequest, observe?: Observe): Trace {
    return this.byRoute.get(routeKeyOf(request), () => this.admissionFor(request)).trace(request, { expand, observe });
  }

  private admissionFor(request: AdmissionRequest): Admission {
    const { cluster } = this;
    const route = routeOf(request, cluster);
    const onRoute = <P extends AnyPolicyManifest, B extends AnyBindingManifest>(
      group: LoadedGroup<P, B>,
    ): PolicyGroup<P, B> => {
      const bindings = group.bindings.map(({ manifest }) => manifest);
      const policies = group.policies
        .filter(({ manifest }) => bindings.some(({ spec }) => spec.policyName === manifest.metadata.name))
        .filter(({ manifest }) => new Matcher(manifest.spec.matchConstraints, route, cluster).mayMatch());
      // An audited object already has the server's defaults.
      const assumptions = policies.map((policy) => ({ ...assumptionsOf(policy), reliesOnDefaults: false }));
      return { policies: policies.map(({ manifest }) => manifest), bindings, assumptions };
    };
    return new Admission({ ...onRoute(this.set), mutating: onRoute(this.set.mutating), cluster: cluster.base });
  }
}
