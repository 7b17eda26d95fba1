/**
 * Finds the policies, bindings and params that apply to a request, and runs the target's evaluator on each. What a
 * route decides is worked out once, so policies for other resources cost a request nothing.
 */
import { BoundedCache } from '#base';
import { isStaticName, type AnyBindingManifest, type AnyPolicyManifest, type KubernetesVersion } from '#k8s/api';
import type { ServedResource } from '#k8s/schema';
import {
  isExempt,
  isOnRoute,
  Matcher,
  paramKindError,
  paramsFinder,
  routeKeyOf,
  routeOf,
  type AdmissionRequest,
  type Cluster,
  type FoundParams,
  type Mismatch,
  type Route,
  type VersionedResource,
} from '#k8s/admission';
import type { Passage, PolicyView } from './passage.js';
import type { BindingTraceOf, PolicyRun, PolicyTraceOf } from './trace.js';

/** What a policy was compiled to take for granted. It counts for that policy alone. */
export interface PolicyAssumptions {
  /** Kinds that its TypeScript declares, which are taken to be served even where the cluster has no CRD for them. */
  readonly declared: readonly ServedResource[];
  /** vapc writes no guard for a field that the server always sets, so a hand-written review has to be given those. */
  readonly reliesOnDefaults: boolean;
}

/** What the dispatcher needs of a target. */
export interface Dispatched<P, E> {
  evaluatorOf(policy: P, kubernetes: KubernetesVersion): { evaluate(run: PolicyRun): E };
  hasEffect(evaluation: E): boolean;
}

/** A policy with its bindings. It belongs to no cluster, so that its compiled CEL can serve many. */
export interface BoundPolicy<P, B, E> {
  readonly policy: P;
  readonly bindings: readonly B[];
  readonly assumptions: PolicyAssumptions | undefined;
  /** Made when a request first gets as far as the policy's CEL. */
  evaluator?: { evaluate(run: PolicyRun): E };
}

/** A policy and its bindings, with the part of their matching that one route decides. */
interface RoutedPolicy<P, B, E> extends PolicyView {
  readonly bound: BoundPolicy<P, B, E>;
  readonly matcher: Matcher;
  readonly error: string | undefined;
  readonly bindings: readonly RoutedBinding<B>[];
}

interface RoutedBinding<B> {
  readonly binding: B;
  readonly matcher: Matcher;
  readonly paramsIn: (requestNamespace: string) => FoundParams;
}

/** The policies that can match a route at all, and those of them that can in each namespace. */
interface Candidates<P, B, E> {
  readonly route: Route;
  readonly policies: readonly RoutedPolicy<P, B, E>[];
  readonly byNamespace: BoundedCache<readonly RoutedPolicy<P, B, E>[]>;
}

const EXEMPT: Mismatch = { part: 'resourceRules', why: 'the API server lets no policy see this resource' };

export function bindPolicies<P extends AnyPolicyManifest, B extends AnyBindingManifest, E>(
  policies: readonly P[],
  bindings: readonly B[],
  assumptions: readonly PolicyAssumptions[] = [],
): BoundPolicy<P, B, E>[] {
  const byPolicy = new Map(policies.map(({ metadata }) => [metadata.name, [] as B[]]));
  for (const binding of bindings) byPolicy.get(binding.spec.policyName)?.push(binding);
  return policies.map((policy, i) => ({
    policy,
    bindings: byPolicy.get(policy.metadata.name)!,
    assumptions: assumptions[i],
  }));
}

function inNamespaceOf<P, B, E>(
  request: AdmissionRequest,
  policies: readonly RoutedPolicy<P, B, E>[],
): RoutedPolicy<P, B, E>[] {
  const mayMatch = ({ matcher }: { matcher: Matcher }): boolean => matcher.mayMatchNamespaceOf(request);
  return policies.filter(
    (routed) => mayMatch(routed) && (routed.error !== undefined || routed.bindings.some(mayMatch)),
  );
}

export class Dispatcher<P extends AnyPolicyManifest, B extends AnyBindingManifest, E> {
  private readonly candidates = new BoundedCache<Candidates<P, B, E>>();
  private latest?: Candidates<P, B, E>;

  constructor(
    private readonly target: Dispatched<P, E>,
    private readonly policies: readonly BoundPolicy<P, B, E>[],
    private readonly cluster: Cluster,
    private readonly kubernetes: KubernetesVersion,
  ) {}

  /** Runs the policies in their order, and gives the traces of only those that have an effect on the response. */
  run(passage: Passage): PolicyTraceOf<P, B, E>[] {
    const { request } = passage;
    const { policies, byNamespace } = this.candidatesOf(request);
    const candidates = byNamespace.get(request.namespace ?? '', () => inNamespaceOf(request, policies));
    const traces: PolicyTraceOf<P, B, E>[] = [];
    for (let i = 0; i < candidates.length; i++) {
      const trace = this.runPolicy(candidates[i]!, passage, false);
      if (trace) traces.push(trace);
    }
    return traces;
  }

  /** Like `run`, but with a trace for every policy, which says why if it did not match. */
  trace(passage: Passage): PolicyTraceOf<P, B, E>[] {
    return this.routedPolicies(passage.request).map((routed) =>
      this.isHiddenFrom(routed)
        ? { policy: routed.bound.policy, mismatch: EXEMPT, bindings: [] }
        : this.runPolicy(routed, passage, true)!,
    );
  }

  /** Requests often come in runs of one kind, and comparing with the last one is cheaper than making a key. */
  private candidatesOf(request: AdmissionRequest): Candidates<P, B, E> {
    if (this.latest && isOnRoute(request, this.latest.route)) return this.latest;
    return (this.latest = this.candidates.get(routeKeyOf(request), () => this.findCandidates(request)));
  }

  private findCandidates(request: AdmissionRequest): Candidates<P, B, E> {
    const route = routeOf(request, this.cluster);
    const policies = this.routedPolicies(request, true)
      .filter((routed) => !this.isHiddenFrom(routed))
      .map((routed) => ({
        ...routed,
        bindings: routed.bindings.filter(({ matcher }) => matcher.mayMatch()),
      }));
    return { route, policies, byNamespace: new BoundedCache() };
  }

  private isHiddenFrom({ route, bound }: RoutedPolicy<P, B, E>): boolean {
    return isExempt(route.requested.resource, isStaticName(bound.policy.metadata.name, this.kubernetes));
  }

  private routedPolicies(request: AdmissionRequest, onlyCandidates = false): RoutedPolicy<P, B, E>[] {
    const routes = new Map<Cluster, Route>();
    return this.policies.flatMap((bound) => {
      const { policy, assumptions } = bound;
      const cluster = assumptions ? this.cluster.serving(assumptions.declared) : this.cluster;
      const route = routes.get(cluster) ?? routeOf(request, cluster);
      routes.set(cluster, route);
      const matcher = new Matcher(policy.spec.matchConstraints, route, cluster);
      if (onlyCandidates && !matcher.mayMatch()) return [];
      // The server does not look at a policy that has no binding.
      const error = bound.bindings.length > 0 ? paramKindError(policy, cluster) : undefined;
      const bindings = bound.bindings.map((binding) => ({
        binding,
        matcher: new Matcher(binding.spec.matchResources, route, cluster),
        paramsIn: paramsFinder(policy, binding, cluster),
      }));
      return {
        bound,
        cluster,
        route,
        reliesOnDefaults: assumptions?.reliesOnDefaults ?? false,
        matcher,
        error,
        bindings,
      };
    });
  }

  private runPolicy(
    routed: RoutedPolicy<P, B, E>,
    passage: Passage,
    isTraced: boolean,
  ): PolicyTraceOf<P, B, E> | undefined {
    const { bound, matcher, error } = routed;
    const { policy } = bound;
    const request = passage.requestFor(routed);
    const version = matcher.match(request);
    if (typeof version === 'string') {
      return isTraced ? { policy, mismatch: matcher.explain(version, request), bindings: [] } : undefined;
    }
    if (error !== undefined) return { policy, error, bindings: [] };

    // This runs for every policy of every request, so it makes no list and no closure that it can do without.
    let traces: BindingTraceOf<B, E>[] | undefined;
    for (let i = 0; i < routed.bindings.length; i++) {
      const each = routed.bindings[i]!;
      const match = each.matcher.match(request);
      if (typeof match !== 'string') {
        const trace = this.runBinding(routed, each, version, passage);
        if (isTraced || this.hasEffect(trace)) (traces ??= []).push(trace);
      } else if (isTraced) {
        const mismatch = each.matcher.explain(match, request);
        (traces ??= []).push({ binding: each.binding, mismatch, evaluations: [] });
      }
    }
    return isTraced || traces ? { policy, bindings: traces ?? [] } : undefined;
  }

  private runBinding(
    routed: RoutedPolicy<P, B, E>,
    { binding, paramsIn }: RoutedBinding<B>,
    version: VersionedResource,
    passage: Passage,
  ): BindingTraceOf<B, E> {
    const found = paramsIn(passage.request.namespace ?? '');
    if (found.error !== undefined) return { binding, error: found.error, evaluations: [] };
    const { bound } = routed;
    const { policy } = bound;
    const evaluator = (bound.evaluator ??= this.target.evaluatorOf(policy, this.kubernetes));
    const evaluations = new Array<E>(found.objects.length);
    for (let i = 0; i < evaluations.length; i++) {
      const context = passage.contextFor(routed, version);
      const params = found.objects[i] ?? null;
      evaluations[i] = evaluator.evaluate({ context, policy, binding, params, observe: passage.observe });
    }
    return { binding, evaluations };
  }

  private hasEffect({ error, evaluations }: BindingTraceOf<B, E>): boolean {
    if (error !== undefined) return true;
    for (let i = 0; i < evaluations.length; i++) if (this.target.hasEffect(evaluations[i]!)) return true;
    return false;
  }
}
