/** The API server's ValidatingAdmissionPolicy plugin: the same verdict, in the same words, for any valid policy. */
import type { BindingManifest, PolicyManifest } from '../k8s/api/manifests.js';
import type { Authorize } from '../k8s/values/access.js';
import { NEWEST_KUBERNETES, type KubernetesVersion } from '../k8s/kubernetes-version.js';
import { BoundedCache } from '../base/bounded-cache.js';
import { Cluster } from '../k8s/admission/cluster.js';
import { Matcher } from '../k8s/matching/matcher.js';
import { isExempt, isOnRoute, routeKeyOf, routeOf, type Route, type Target } from '../k8s/matching/route.js';
import { paramKindError, paramsFinder, type Params } from '../k8s/admission/params.js';
import { PolicyEvaluator } from './validating/policy-evaluator.js';
import { RequestContext } from './shared/request-context.js';
import { hasEffect, ResponseBuilder } from './validating/response.js';
import type { AdmissionRequest, AdmissionResponse } from '../k8s/admission/review.js';
import type { BindingTrace, Mismatch, Observe, PolicyTrace, Trace } from './validating/trace.js';

export interface Surroundings {
  readonly cluster?: Cluster;
  /** Answers in place of the cluster's RBAC. */
  readonly authorize?: Authorize;
}

export interface AdmissionOptions extends Surroundings {
  /** They run in this order, where the server's is random. They must be valid, but for their CEL. */
  readonly policies: readonly PolicyManifest[];
  readonly bindings: readonly BindingManifest[];
  readonly kubernetes?: KubernetesVersion;
}

export interface TraceOptions extends Surroundings {
  readonly observe?: Observe;
}

interface BoundPolicy {
  readonly policy: PolicyManifest;
  readonly bindings: readonly BindingManifest[];
  /** Made when a request first gets as far as the policy's CEL. */
  evaluator?: PolicyEvaluator;
}

/** A policy and its bindings, with what one route decides of their matching. */
interface RoutedPolicy {
  readonly bound: BoundPolicy;
  readonly matcher: Matcher;
  readonly error: string | undefined;
  readonly bindings: readonly RoutedBinding[];
}

interface RoutedBinding {
  readonly binding: BindingManifest;
  readonly matcher: Matcher;
  readonly paramsIn: (requestNamespace: string) => Params;
}

/** The policies that can match a route at all, and those of them that can in each namespace. */
interface Candidates {
  readonly route: Route;
  readonly policies: readonly RoutedPolicy[];
  readonly byNamespace: BoundedCache<readonly RoutedPolicy[]>;
}

/** One request on its way through the policies. */
interface Passage {
  readonly request: AdmissionRequest;
  readonly route: Route;
  readonly isTraced: boolean;
  readonly observe?: Observe;
  context?: RequestContext;
}

const EXEMPT: Mismatch = { part: 'resourceRules', why: 'the API server lets no policy see this resource' };

export class Admission {
  readonly cluster: Cluster;
  private readonly kubernetes: KubernetesVersion;
  private readonly authorize: Authorize;
  private policies: readonly BoundPolicy[];
  private readonly candidates = new BoundedCache<Candidates>();
  private latest?: Candidates;

  constructor(private readonly options: AdmissionOptions) {
    this.kubernetes = options.kubernetes ?? options.cluster?.kubernetes ?? NEWEST_KUBERNETES;
    this.cluster = options.cluster ?? new Cluster([], this.kubernetes);
    this.authorize = options.authorize ?? this.cluster.authorize;
    const bindings = new Map(options.policies.map(({ metadata }) => [metadata.name, [] as BindingManifest[]]));
    for (const binding of options.bindings) bindings.get(binding.spec.policyName)?.push(binding);
    this.policies = options.policies.map((policy) => ({ policy, bindings: bindings.get(policy.metadata.name)! }));
  }

  /** The same policies, compiled once for both, in other surroundings. */
  with({ cluster = this.cluster, authorize = this.options.authorize }: Surroundings): Admission {
    const other = new Admission({ policies: [], bindings: [], kubernetes: this.kubernetes, cluster, authorize });
    other.policies = this.policies;
    return other;
  }

  /** Takes time only for the policies that can match the request's resource and namespace. */
  admit(request: AdmissionRequest): AdmissionResponse {
    const { route, policies, byNamespace } = this.candidatesOf(request);
    const mayMatch = ({ matcher }: { matcher: Matcher }): boolean => matcher.mayMatchNamespaceOf(request);
    const candidates = byNamespace.get(request.namespace ?? '', () =>
      policies.filter((routed) => mayMatch(routed) && (routed.error !== undefined || routed.bindings.some(mayMatch))),
    );
    const passage: Passage = { request, route, isTraced: false, observe: undefined, context: undefined };
    const response = new ResponseBuilder();
    for (const routed of candidates) {
      const trace = this.runPolicy(routed, passage);
      if (trace) response.add(trace);
    }
    return response.build(request.uid ?? '');
  }

  /** The response that `admit` gives, with the account of every policy. */
  trace(request: AdmissionRequest, { observe, ...surroundings }: TraceOptions = {}): Trace {
    if (surroundings.cluster || surroundings.authorize) return this.with(surroundings).trace(request, { observe });
    const route = routeOf(request, this.cluster);
    const exempt = isExempt(route.requested.resource);
    const passage: Passage = { request, route, isTraced: true, observe, context: undefined };
    const policies = this.policies.map((bound) =>
      exempt
        ? { policy: bound.policy, mismatch: EXEMPT, bindings: [] }
        : this.runPolicy(this.routed(bound, route), passage)!,
    );
    const response = new ResponseBuilder();
    for (const trace of policies) response.add(trace);
    return { response: response.build(request.uid ?? ''), policies };
  }

  /** Requests come in runs of one kind, and comparing with the last one is cheaper than making a key. */
  private candidatesOf(request: AdmissionRequest): Candidates {
    if (this.latest && isOnRoute(request, this.latest.route)) return this.latest;
    return (this.latest = this.candidates.get(routeKeyOf(request), () => this.findCandidates(request)));
  }

  private findCandidates(request: AdmissionRequest): Candidates {
    const route = routeOf(request, this.cluster);
    const policies = (isExempt(route.requested.resource) ? [] : this.policies)
      .filter(({ policy }) => new Matcher(policy.spec.matchConstraints, route, this.cluster).mayMatch())
      .map((bound) => this.routed(bound, route))
      .map((routed) => ({ ...routed, bindings: routed.bindings.filter(({ matcher }) => matcher.mayMatch()) }));
    return { route, policies, byNamespace: new BoundedCache() };
  }

  private routed(bound: BoundPolicy, route: Route): RoutedPolicy {
    const { policy, bindings } = bound;
    return {
      bound,
      matcher: new Matcher(policy.spec.matchConstraints, route, this.cluster),
      // The server does not look at a policy that has no binding.
      error: bindings.length > 0 ? paramKindError(policy, this.cluster) : undefined,
      bindings: bindings.map((binding) => ({
        binding,
        matcher: new Matcher(binding.spec.matchResources, route, this.cluster),
        paramsIn: paramsFinder(policy, binding, this.cluster),
      })),
    };
  }

  /** What has no effect on the response is left out of the account, unless the request is traced. */
  private runPolicy({ bound, matcher, error, bindings }: RoutedPolicy, passage: Passage): PolicyTrace | undefined {
    const { request, isTraced } = passage;
    const { policy } = bound;
    const target = matcher.match(request);
    if (typeof target === 'string') {
      return isTraced ? { policy, mismatch: matcher.explain(target, request), bindings: [] } : undefined;
    }
    if (error !== undefined) return { policy, error, bindings: [] };

    const traces: BindingTrace[] = [];
    for (const routed of bindings) {
      const { binding, matcher } = routed;
      const match = matcher.match(request);
      if (typeof match !== 'string') {
        const trace = this.runBinding(bound, routed, target, passage);
        if (isTraced || hasEffect(trace)) traces.push(trace);
      } else if (isTraced) {
        traces.push({ binding, mismatch: matcher.explain(match, request), evaluations: [] });
      }
    }
    return isTraced || traces.length > 0 ? { policy, bindings: traces } : undefined;
  }

  private runBinding(bound: BoundPolicy, routed: RoutedBinding, target: Target, passage: Passage): BindingTrace {
    const { request, route, observe } = passage;
    const { policy } = bound;
    const { binding } = routed;
    const found = routed.paramsIn(request.namespace ?? '');
    if (found.error !== undefined) return { binding, error: found.error, evaluations: [] };

    if (passage.context?.target !== target) {
      passage.context = new RequestContext(request, route, target, this.cluster, this.authorize);
    }
    const { context } = passage;
    const evaluator = (bound.evaluator ??= new PolicyEvaluator(policy, this.kubernetes));
    const evaluations = found.objects.map((params) =>
      evaluator.evaluate({ context, policy, binding, params, observe }),
    );
    return { binding, evaluations };
  }
}
