/** A policy in one cluster with the others that can meet its requests. */
import { ownValue, type Document, type Span } from '#base';
import { Cluster, type AdmissionRequest } from '#k8s/admission';
import {
  Admission,
  allowingMissingParams,
  isCompiledMutation,
  policyGroupsOf,
  rulesOf,
  targetOf,
  type CompiledPolicy,
  type MutationTrace,
  type PolicyManifests,
} from '#targets';
import { declaredKindsOf, isCrd, type PolicyFixtures } from '#analysis/fixtures';
import { evaluationsOf } from '../outcome.js';
import type { Probe } from '../trial.js';

export interface PolicyWithFixtures extends PolicyFixtures {
  readonly policy: CompiledPolicy;
}

/** The policies as they are written, or as one environment has them. */
export interface Rollout {
  readonly environment?: string;
  readonly manifestsOf: (policy: CompiledPolicy) => PolicyManifests;
  /** The param objects that the environment adds or replaces. */
  readonly params: readonly Document[];
}

export const AS_WRITTEN: Rollout = { manifestsOf: (policy) => policy, params: [] };

export interface Denial {
  readonly policy: CompiledPolicy;
  readonly message: string;
  readonly span: Span;
}

export class Gathering {
  readonly members: readonly CompiledPolicy[];
  /** The params of another policy lie in its own folder, where this policy's fixtures do not see them. */
  private readonly foreignParams: readonly Document[];
  private readonly clusters = new WeakMap<readonly Document[], Cluster>();

  constructor(
    readonly own: PolicyWithFixtures,
    readonly neighbours: readonly PolicyWithFixtures[],
    readonly rollout: Rollout,
  ) {
    this.members = [own, ...neighbours].map(({ policy }) => policy);
    const params = neighbours.flatMap(({ policy, cluster }) => {
      const kind = policy.manifest.spec.paramKind?.kind;
      return kind === undefined ? [] : cluster.filter(({ value }) => isCrd(value) || ownValue(value, 'kind') === kind);
    });
    this.foreignParams = [...new Set(params)];
  }

  get otherMutations(): CompiledPolicy[] {
    return this.members.slice(1).filter(isCompiledMutation);
  }

  get validations(): CompiledPolicy[] {
    return this.members.filter((policy) => !isCompiledMutation(policy));
  }

  clusterFor({ cluster, ownCluster }: Probe): Cluster {
    const key = ownCluster.length > 0 ? ownCluster : cluster;
    let indexed = this.clusters.get(key);
    if (!indexed) {
      const objects = [...this.foreignParams, ...cluster, ...this.rollout.params, ...ownCluster];
      indexed = new Cluster(objects, this.own.policy.kubernetes, this.members.flatMap(declaredKindsOf));
      this.clusters.set(key, indexed);
    }
    return indexed;
  }

  /** Unless `needsParams`, a binding that finds no params is passed over: its denial would hide all else. */
  lineUp(policies: readonly CompiledPolicy[], needsParams = false): LineUp {
    const manifests = policies.map((policy) => this.rollout.manifestsOf(policy));
    const groups = policyGroupsOf(needsParams ? manifests : manifests.map(withoutNeedOfParams));
    return new LineUp(policies, new Admission({ ...groups, kubernetes: this.own.policy.kubernetes }), this);
  }
}

export function withoutNeedOfParams({ manifest, bindings }: PolicyManifests): PolicyManifests {
  return { manifest, bindings: bindings.map(allowingMissingParams) };
}

/** Some of a gathering's policies, with the mutations in one order. */
export class LineUp {
  private readonly byCluster = new WeakMap<Cluster, Admission>();

  constructor(
    private readonly policies: readonly CompiledPolicy[],
    private readonly admission: Admission,
    private readonly gathering: Gathering,
  ) {}

  /** The mutations' JSON Patch, or undefined if the request is denied. This spends no time on those that do not match. */
  patchFor(probe: Probe): string | undefined {
    const { allowed, patch = '' } = this.admissionFor(probe).admit(probe.request);
    return allowed ? patch : undefined;
  }

  mutate(probe: Probe): MutationTrace {
    return this.admissionFor(probe).mutate(probe.request);
  }

  /** One for each policy that denies. `request` stands in for the probe's own. */
  denialsOf(probe: Probe, request: AdmissionRequest = probe.request): Denial[] {
    const admission = this.admissionFor(probe);
    if (admission.admit(request).allowed) return [];
    const { policies, mutation } = admission.trace(request);
    const denials = new Map<CompiledPolicy, Denial>();
    for (const trace of [...(mutation?.passes.flat() ?? []), ...policies]) {
      const { status } = targetOf(trace.policy).responseOf([trace], '', admission.cluster.kubernetes);
      const policy = status && this.policies.find(({ definition }) => definition.name === trace.policy.metadata.name);
      if (!policy) continue;
      const [failure] = evaluationsOf(trace).flatMap((evaluation) =>
        'failures' in evaluation ? evaluation.failures : [],
      );
      const rule = failure && !failure.isError ? rulesOf(policy)[failure.index] : undefined;
      const message = rule
        ? `\`${rule.name}\` of ${policy.definition.name} fails: ${failure?.message}`
        : (status.message ?? '');
      denials.set(policy, { policy, message, span: (rule ?? policy).source });
    }
    return [...denials.values()];
  }

  private admissionFor(probe: Probe): Admission {
    const cluster = this.gathering.clusterFor(probe);
    const admission = this.byCluster.get(cluster) ?? this.admission.with({ cluster });
    this.byCluster.set(cluster, admission);
    return admission;
  }
}
