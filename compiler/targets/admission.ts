/** The API server's admission policies: the same verdict, in the same words, for any valid policy. */
import { DEFAULT_KUBERNETES, type BindingManifest, type KubernetesVersion, type PolicyManifest } from '#k8s/api';
import type { Authorize } from '#k8s/values';
import { Cluster, type AdmissionRequest, type AdmissionResponse } from '#k8s/admission';
import { bindPolicies, Dispatcher, type BoundPolicy, type PolicyAssumptions } from './shared/dispatcher.js';
import { Passage, type ExpandRequest } from './shared/passage.js';
import type { Observe } from './shared/trace.js';
import { validating } from './validating/target.js';
import type { Evaluation, Trace } from './validating/trace.js';

export interface Surroundings {
  readonly cluster?: Cluster;
  /** Answers in place of the cluster's RBAC. */
  readonly authorize?: Authorize;
  readonly expand?: ExpandRequest;
}

export interface AdmissionOptions extends Surroundings {
  /** They run in this order; the server's order is random. They must be valid, except that their CEL may not compile. */
  readonly policies: readonly PolicyManifest[];
  readonly bindings: readonly BindingManifest[];
  /** One for each policy. Without them, a request is judged exactly as it is given. */
  readonly assumptions?: readonly PolicyAssumptions[];
  readonly kubernetes?: KubernetesVersion;
  /** Charge as 1.30 and 1.31 do by default. Without this they get the higher costs that they will have once upgraded. */
  readonly defaultCostGate?: boolean;
}

export interface TraceOptions extends Surroundings {
  readonly observe?: Observe;
}

export class Admission {
  readonly cluster: Cluster;
  private readonly kubernetes: KubernetesVersion;
  private readonly authorize: Authorize;
  private readonly validation: Dispatcher<PolicyManifest, BindingManifest, Evaluation>;

  /** @param bound Only for `with`, which shares the compiled policies. */
  constructor(
    private readonly options: AdmissionOptions,
    private readonly bound: readonly BoundPolicy<PolicyManifest, BindingManifest, Evaluation>[] = bindPolicies(
      options.policies,
      options.bindings,
      options.assumptions,
    ),
  ) {
    this.kubernetes = options.kubernetes ?? options.cluster?.kubernetes ?? DEFAULT_KUBERNETES;
    this.cluster = options.cluster ?? new Cluster([], this.kubernetes);
    this.authorize = options.authorize ?? this.cluster.authorize;
    this.validation = new Dispatcher(validating, bound, this.cluster, this.kubernetes);
  }

  /** The same policies in other surroundings. Their CEL is compiled once for both. */
  with(surroundings: Surroundings): Admission {
    const { cluster = this.cluster, authorize = this.options.authorize, expand = this.options.expand } = surroundings;
    return new Admission({ ...this.options, kubernetes: this.kubernetes, cluster, authorize, expand }, this.bound);
  }

  /** Takes time only for the policies that can match the request's resource and namespace. */
  admit(request: AdmissionRequest): AdmissionResponse {
    const traces = this.validation.run(
      new Passage(request, this.authorize, this.options.expand, this.options.defaultCostGate ?? false),
    );
    return validating.responseOf(traces, request.uid ?? '', this.kubernetes);
  }

  /** The response that `admit` gives, with a record of what every policy did. */
  trace(request: AdmissionRequest, { observe, ...other }: TraceOptions = {}): Trace {
    if (other.cluster || other.authorize || other.expand) return this.with(other).trace(request, { observe });
    const policies = this.validation.trace(
      new Passage(request, this.authorize, this.options.expand, this.options.defaultCostGate ?? false, observe),
    );
    return { response: validating.responseOf(policies, request.uid ?? '', this.kubernetes), policies };
  }
}
