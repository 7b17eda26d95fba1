import type { Cluster } from '../../k8s/admission/cluster.js';
import type { AdmissionRequest } from '../../k8s/admission/review.js';
import type { VersionedResource, Route } from '../../k8s/matching/route.js';
import type { Authorize } from '../../k8s/values/access.js';
import { RequestContext } from './request-context.js';
import type { Observe } from './trace.js';

/** Gives the request as the server would show it to a policy that knows the kinds of `cluster`. */
export type PrepareRequest = (request: AdmissionRequest, cluster: Cluster) => AdmissionRequest;

/** One request on its way through the policies. It keeps what policies in a row can share. */
export class Passage {
  private preparedFor: Cluster | undefined = undefined;
  private prepared: AdmissionRequest;
  private context: RequestContext | undefined = undefined;

  constructor(
    readonly request: AdmissionRequest,
    private readonly authorize: Authorize,
    private readonly prepare: PrepareRequest | undefined,
    readonly observe?: Observe,
  ) {
    this.prepared = request;
  }

  requestIn(cluster: Cluster): AdmissionRequest {
    if (this.prepare && this.preparedFor !== cluster) {
      this.prepared = this.prepare(this.request, cluster);
      this.preparedFor = cluster;
    }
    return this.prepared;
  }

  /** Each cluster has its own routes, so an equal `version` means an equal cluster too. */
  contextFor(cluster: Cluster, route: Route, version: VersionedResource): RequestContext {
    if (this.context?.version !== version) {
      this.context = new RequestContext(this.requestIn(cluster), route, version, cluster, this.authorize);
    }
    return this.context;
  }
}
