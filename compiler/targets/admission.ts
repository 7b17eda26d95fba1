/** The API server's admission policies: the same verdict, in the same words, for any valid policy. */
import {
  DEFAULT_KUBERNETES,
  type BindingManifest,
  type KubernetesVersion,
  type MutatingBindingManifest,
  type MutatingPolicyManifest,
  type PolicyManifest,
} from '#k8s/api';
import type { Authorize } from '#k8s/values';
import { Cluster, type AdmissionRequest, type AdmissionResponse } from '#k8s/admission';
import { bindPolicies, Dispatcher, type BoundPolicy, type PolicyAssumptions } from './shared/dispatcher.js';
import { Passage, type ExpandRequest } from './shared/passage.js';
import type { Observe } from './shared/trace.js';
import { validating } from './validating/target.js';
import type { Evaluation, PolicyTrace, Trace } from './validating/trace.js';
import { Mutator, type BoundMutatingPolicy } from './mutating/mutator.js';
import type { MutationTrace } from './mutating/trace.js';

export interface Surroundings {
  readonly cluster?: Cluster;
  /** Answers in place of the cluster's RBAC. */
  readonly authorize?: Authorize;
  readonly expand?: ExpandRequest;
}

/** Policies of one kind, with their bindings. */
export interface PolicyGroup<P, B> {
  /** They run in this order; the server's order is random. They must be valid, except that their CEL may not compile. */
  readonly policies: readonly P[];
  readonly bindings: readonly B[];
  /** One for each policy. Without them, a request is judged exactly as it is given. */
  readonly assumptions?: readonly PolicyAssumptions[];
}

export interface AdmissionOptions extends Surroundings, PolicyGroup<PolicyManifest, BindingManifest> {
  /** These change the object before the validating policies see it. */
  readonly mutating?: PolicyGroup<MutatingPolicyManifest, MutatingBindingManifest>;
  readonly kubernetes?: KubernetesVersion;
  /** Charge as 1.30 and 1.31 do by default. Without this they get the higher costs that they will have once upgraded. */
  readonly defaultCostGate?: boolean;
}

export interface TraceOptions extends Surroundings {
  readonly observe?: Observe;
  /** Lists only the mutations that match and the validations that fail. That is quicker, where there are many. */
  readonly isBrief?: boolean;
}

interface BoundPolicies {
  readonly validating: readonly BoundPolicy<PolicyManifest, BindingManifest, Evaluation>[];
  readonly mutating: readonly BoundMutatingPolicy[];
}

function bind({ policies, bindings, assumptions, mutating }: AdmissionOptions): BoundPolicies {
  return {
    validating: bindPolicies(policies, bindings, assumptions),
    mutating: mutating ? bindPolicies(mutating.policies, mutating.bindings, mutating.assumptions) : [],
  };
}

export class Admission {
  readonly cluster: Cluster;
  private readonly kubernetes: KubernetesVersion;
  private readonly authorize: Authorize;
  private readonly validation: Dispatcher<PolicyManifest, BindingManifest, Evaluation>;
  private readonly mutator: Mutator;

  /** @param bound Only for `with` and `joined`, which share the compiled policies. */
  constructor(
    private readonly options: AdmissionOptions,
    private readonly bound = bind(options),
  ) {
    this.kubernetes = options.kubernetes ?? options.cluster?.kubernetes ?? DEFAULT_KUBERNETES;
    this.cluster = options.cluster ?? new Cluster([], this.kubernetes);
    this.authorize = options.authorize ?? this.cluster.authorize;
    this.validation = new Dispatcher(validating, bound.validating, this.cluster, this.kubernetes);
    this.mutator = new Mutator(bound.mutating, this.cluster, this.kubernetes);
  }

  /** The policies of all `parts`, in this order. Their CEL is compiled once, however often they are joined. */
  static joined(parts: readonly Admission[], kubernetes?: KubernetesVersion): Admission {
    const validating = parts.flatMap(({ bound }) => bound.validating);
    const mutating = parts.flatMap(({ bound }) => bound.mutating);
    return new Admission({ policies: [], bindings: [], kubernetes }, { validating, mutating });
  }

  /** The same policies in other surroundings. Their CEL is compiled once for both. */
  with(surroundings: Surroundings): Admission {
    const { cluster = this.cluster, authorize = this.options.authorize, expand = this.options.expand } = surroundings;
    return new Admission({ ...this.options, kubernetes: this.kubernetes, cluster, authorize, expand }, this.bound);
  }

  /** Takes time only for the policies that can match the request's resource and namespace. */
  admit(request: AdmissionRequest): AdmissionResponse {
    const passage = this.passageOf(request);
    if (this.bound.mutating.length === 0) return this.responseOf(this.validation.run(passage), request);
    const mutation = this.mutator.mutate(passage, false);
    if (!mutation.response.allowed) return mutation.response;
    if (this.bound.validating.length === 0) return together(mutation, this.responseOf([], request));
    return together(mutation, this.responseOf(this.validation.run(afterMutation(passage, mutation)), request));
  }

  /** The response that `admit` gives, with a record of what every policy did. */
  trace(request: AdmissionRequest, { observe, isBrief, ...other }: TraceOptions = {}): Trace {
    if (other.cluster || other.authorize || other.expand) return this.with(other).trace(request, { observe, isBrief });
    const passage = this.passageOf(request, observe);
    const mutation = this.bound.mutating.length === 0 ? undefined : this.mutator.mutate(passage, !isBrief);
    if (mutation?.response.allowed === false) return { response: mutation.response, policies: [], mutation };
    const mutated = mutation ? afterMutation(passage, mutation) : passage;
    const policies = isBrief ? this.validation.run(mutated) : this.validation.trace(mutated);
    const response = this.responseOf(policies, request);
    return mutation ? { response: together(mutation, response), policies, mutation } : { response, policies };
  }

  /** Runs the mutating policies alone, and gives the object after each of their steps. */
  mutate(request: AdmissionRequest, { observe, isBrief, ...other }: TraceOptions = {}): MutationTrace {
    if (other.cluster || other.authorize || other.expand) return this.with(other).mutate(request, { observe, isBrief });
    return this.mutator.mutate(this.passageOf(request, observe), !isBrief);
  }

  private passageOf(request: AdmissionRequest, observe?: Observe): Passage {
    return new Passage(request, this.authorize, this.options.expand, this.options.defaultCostGate ?? false, observe);
  }

  private responseOf(traces: readonly PolicyTrace[], { uid }: AdmissionRequest): AdmissionResponse {
    return validating.responseOf(traces, uid ?? '', this.kubernetes);
  }
}

function afterMutation(passage: Passage, { request }: MutationTrace): Passage {
  return request === passage.request ? passage : passage.withObject(request.object!);
}

/** A request that is denied has no patch. */
function together(
  { response: { patchType, patch, warnings } }: MutationTrace,
  validated: AdmissionResponse,
): AdmissionResponse {
  return {
    ...validated,
    ...(warnings && { warnings: [...warnings, ...(validated.warnings ?? [])] }),
    ...(validated.allowed && patch !== undefined && { patchType, patch }),
  };
}
