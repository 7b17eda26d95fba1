import type { JsonObject } from '#base';
import type { Authorize } from '#k8s/values';
import { withStepDefaults } from '#k8s/schema';
import {
  prepareRequest,
  type AdmissionRequest,
  type Cluster,
  type Route,
  type VersionedResource,
} from '#k8s/admission';
import { RequestContext } from './request-context.js';
import type { Observe } from './trace.js';

/** For a request that was made from a plain object: makes it again, with the schemas that `cluster` declares. */
export type ExpandRequest = (request: AdmissionRequest, cluster: Cluster) => AdmissionRequest;

/** How one policy sees the world. It follows from that policy alone, never from the others that are loaded. */
export interface PolicyView {
  readonly cluster: Cluster;
  readonly route: Route;
  readonly reliesOnDefaults: boolean;
}

/** One request on its way through the policies. It keeps what policies in a row can share. */
export class Passage {
  private prepared: { cluster: Cluster; request: AdmissionRequest } | undefined = undefined;
  private context: RequestContext | undefined = undefined;

  constructor(
    readonly request: AdmissionRequest,
    private readonly authorize: Authorize,
    private readonly expand: ExpandRequest | undefined,
    private readonly hasDefaultCostGate: boolean,
    readonly observe?: Observe,
  ) {}

  /** The same request, once mutation has changed its object. */
  withObject(object: JsonObject): Passage {
    const { request, expand } = this;
    // Expanding again would undo the mutation, so only the defaults of a policy's own schema are added.
    const expandMutated: ExpandRequest | undefined =
      expand &&
      ((mutated, cluster) =>
        cluster.declared.length === 0
          ? mutated
          : { ...expand(request, cluster), object: withStepDefaults(object, cluster) });
    return new Passage({ ...request, object }, this.authorize, expandMutated, this.hasDefaultCostGate, this.observe);
  }

  requestFor({ cluster, reliesOnDefaults }: PolicyView): AdmissionRequest {
    if (reliesOnDefaults && this.prepared?.cluster === cluster) return this.prepared.request;
    const request = this.expand?.(this.request, cluster) ?? this.request;
    if (!reliesOnDefaults) return request;
    this.prepared = { cluster, request: prepareRequest(request, cluster) };
    return this.prepared.request;
  }

  contextFor(view: PolicyView, version: VersionedResource): RequestContext {
    const request = this.requestFor(view);
    // Each cluster has its own routes, so the same `version` means the same cluster too.
    if (this.context?.version !== version || this.context.request !== request) {
      this.context = new RequestContext(
        request,
        view.route,
        version,
        view.cluster,
        this.authorize,
        this.hasDefaultCostGate,
      );
    }
    return this.context;
  }
}
