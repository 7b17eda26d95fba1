import type { Document } from '#base';
import type { MutatingPolicyManifest } from '#k8s/api';
import { Cluster, type AdmissionRequest, type AdmissionResponse } from '#k8s/admission';
import {
  Admission,
  partsOf,
  policyGroupsOf,
  type CompiledPolicy,
  type MutatingPolicyTrace,
  type MutationTrace,
  type Observe,
  type PolicyManifests,
  type PolicyTrace,
  type TraceOptions,
} from '#targets';
import { declaredKindsOf, type Fixture, type PolicyOutcome } from '#analysis/fixtures';
import { mutationOutcomeOf, outcomeOfParts, type PartTrace } from './outcome.js';

/** A request, with the cluster that it is made in. Both fixtures and generated requests are probes. */
export type Probe = Pick<Fixture, 'request' | 'cluster' | 'ownCluster'>;

export type TrialRun = ValidationRun | MutationRun;

export interface ValidationRun extends AnyRun {
  /** That of the trial's own policy. The outcome and the response are those of all its parts together. */
  readonly trace: PolicyTrace;
  readonly parts: readonly PartTrace[];
  readonly mutation?: undefined;
}

export interface MutationRun extends AnyRun {
  /** The bindings of the server's second pass come after those of its first. */
  readonly trace: MutatingPolicyTrace;
  readonly mutation: MutationTrace;
  readonly request: AdmissionRequest;
  readonly cluster: Cluster;
  /** Sends another request to the same manifests, in the same cluster. */
  readonly runAgain: (request: AdmissionRequest) => TrialRun;
}

interface AnyRun {
  readonly response: AdmissionResponse;
  readonly outcome: PolicyOutcome;
  /** Evaluates the same request once more, and tells `observe` the value of each node. */
  readonly observeAgain: (observe: Observe) => void;
}

/** Sends requests to one policy, as a server with no other policy would. It runs the manifests' CEL, not the TypeScript. */
export class Trial {
  private readonly admission: Admission;
  private readonly parts: readonly CompiledPolicy[];

  /** @param manifests Those of a mutant or an environment. A list stands in for all of `partsOf(policy)`. */
  constructor(
    readonly policy: CompiledPolicy,
    manifests: PolicyManifests | PolicyManifests[] = policy,
    kubernetes = policy.kubernetes,
  ) {
    this.parts = partsOf(policy);
    const all = Array.isArray(manifests) ? manifests : this.parts.map((part) => (part === policy ? manifests : part));
    this.admission = new Admission({ ...policyGroupsOf(all), kubernetes });
  }

  run(probe: Probe, options?: Pick<TraceOptions, 'observe' | 'authorize'>): TrialRun {
    return this.runIn(clusterOf(probe, this.policy), probe.request, options);
  }

  runIn(cluster: Cluster, request: AdmissionRequest, options?: Pick<TraceOptions, 'observe' | 'authorize'>): TrialRun {
    const traced = this.admission.trace(request, { ...options, observe: this.ownPartOnly(options?.observe), cluster });
    const observeAgain = (observe: Observe): void => void this.runIn(cluster, request, { ...options, observe });
    const { policies, response, mutation } = traced;
    if (!mutation) {
      const parts = this.parts.map((policy, at) => ({ policy, trace: policies[at]! }));
      const { trace } = parts[this.parts.indexOf(this.policy)]!;
      return { trace, parts, response, outcome: outcomeOfParts(parts), observeAgain };
    }
    // A DELETE is not mutated at all, so it has no pass.
    const passes = mutation.passes.flatMap((pass) => pass[0] ?? []);
    const bindings = passes.flatMap((pass) => pass.bindings);
    const trace = { policy: this.policy.manifest as MutatingPolicyManifest, ...passes[0], bindings };
    const outcome = mutationOutcomeOf(trace, mutation, request, cluster);
    const runAgain = (other: AdmissionRequest): TrialRun =>
      this.runIn(cluster, other, { authorize: options?.authorize });
    return { trace, response, outcome, observeAgain, mutation, request, cluster, runAgain };
  }

  /** Observers know an expression by its role and index, which the other parts use too. */
  private ownPartOnly(observe: Observe | undefined): Observe | undefined {
    if (!observe || this.parts.length === 1) return observe;
    const { name } = this.policy.manifest.metadata;
    return (expression) => (expression.policy.metadata.name === name ? observe(expression) : undefined);
  }
}

const clusters = new WeakMap<CompiledPolicy, WeakMap<readonly Document[], Cluster>>();

/** A cluster is indexed once, however many probes share its objects. It serves the kinds that the policy names. */
export function clusterOf({ cluster, ownCluster }: Omit<Probe, 'request'>, policy: CompiledPolicy): Cluster {
  const known = clusters.get(policy) ?? new WeakMap<readonly Document[], Cluster>();
  const key = ownCluster.length > 0 ? ownCluster : cluster;
  const indexed =
    known.get(key) ?? new Cluster([...cluster, ...ownCluster], policy.kubernetes, declaredKindsOf(policy));
  clusters.set(policy, known.set(key, indexed));
  return indexed;
}
