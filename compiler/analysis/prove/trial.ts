import type { Document } from '#base';
import { Cluster, type AdmissionResponse } from '#k8s/admission';
import { Admission, rulesOf, type CompiledPolicy, type Observe, type PolicyTrace, type TraceOptions } from '#targets';
import { declaredKindsOf, type Fixture, type PolicyOutcome } from '#analysis/fixtures';
import { outcomeOf } from './outcome.js';

/** A request, with the cluster that it is made in. Both fixtures and generated requests are probes. */
export type Probe = Pick<Fixture, 'request' | 'cluster' | 'ownCluster'>;

/** The manifests that are tried: a policy's own, or those of a mutant or an environment. */
export type TrialManifests = Pick<CompiledPolicy, 'manifest' | 'bindings'>;

export interface TrialRun {
  readonly trace: PolicyTrace;
  readonly response: AdmissionResponse;
  readonly outcome: PolicyOutcome;
  /** Evaluates the same request once more, and tells `observe` the value of each node. */
  readonly observeAgain: (observe: Observe) => void;
}

/** Sends requests to one policy, as a server with no other policy would. It runs the manifests' CEL, not the TypeScript. */
export class Trial {
  private readonly admission: Admission;
  private readonly rules: readonly string[];

  constructor(
    readonly policy: CompiledPolicy,
    { manifest, bindings }: TrialManifests = policy,
  ) {
    this.admission = new Admission({ policies: [manifest], bindings, kubernetes: policy.kubernetes });
    this.rules = rulesOf(policy).map(({ name }) => name);
  }

  run(probe: Probe, options?: Pick<TraceOptions, 'observe' | 'authorize'>): TrialRun {
    const cluster = clusterOf(probe, this.policy);
    const { policies, response } = this.admission.trace(probe.request, { ...options, cluster });
    const trace = policies[0] ?? { policy: this.policy.manifest, bindings: [] };
    const observeAgain = (observe: Observe): void => void this.run(probe, { ...options, observe });
    return { trace, response, outcome: outcomeOf(trace, this.rules), observeAgain };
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
