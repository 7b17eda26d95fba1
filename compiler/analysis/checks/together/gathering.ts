/** A policy in one cluster with the others that can meet its requests. */
import { ownValue, type Document, type Span } from '#base';
import type { ServedResource } from '#k8s/schema';
import { Cluster, type AdmissionRequest } from '#k8s/admission';
import {
  Admission,
  allowingMissingParams,
  isCompiledMutation,
  policyGroupsOf,
  rulesOf,
  targetOf,
  withAllParts,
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
  readonly otherMutations: readonly CompiledPolicy[];
  readonly validations: readonly CompiledPolicy[];
  /** The policy's own mutation: alone, before all the other mutations, and after them. */
  readonly alone: LineUp;
  readonly first: LineUp;
  readonly last: LineUp;
  private readonly declaredKinds: ServedResource[];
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
    const kinds = this.members.flatMap(declaredKindsOf);
    const placeOf = ({ group, version, plural, subresource }: ServedResource): string =>
      [group, version, plural, subresource].join('/');
    this.declaredKinds = [...new Map(kinds.toReversed().map((kind) => [placeOf(kind), kind])).values()];
    this.otherMutations = this.members.slice(1).filter(isCompiledMutation);
    this.validations = this.members.filter((policy) => !isCompiledMutation(policy));
    this.alone = this.lineUp([own.policy]);
    this.first = this.lineUp([own.policy, ...this.otherMutations]);
    this.last = this.lineUp([...this.otherMutations, own.policy]);
  }

  clusterFor({ cluster, ownCluster }: Probe): Cluster {
    const key = ownCluster.length > 0 ? ownCluster : cluster;
    let indexed = this.clusters.get(key);
    if (!indexed) {
      const objects = [...this.foreignParams, ...cluster, ...this.rollout.params, ...ownCluster];
      indexed = new Cluster(objects, this.own.policy.kubernetes, this.declaredKinds);
      this.clusters.set(key, indexed);
    }
    return indexed;
  }

  /** Unless `needsParams`, a binding that finds no params is passed over: its denial would hide all else. */
  lineUp(written: readonly CompiledPolicy[], needsParams = false): LineUp {
    const policies = withAllParts(written);
    return new LineUp(policies, admissionOf(policies, this.rollout, needsParams), this);
  }
}

/** One for each policy, so that its CEL is compiled once for all the line-ups that it is in. */
const admissions = new WeakMap<Rollout, WeakMap<CompiledPolicy, Map<boolean, Admission>>>();

export function admissionOf(policies: readonly CompiledPolicy[], rollout: Rollout, needsParams = false): Admission {
  const known = admissions.get(rollout) ?? new WeakMap<CompiledPolicy, Map<boolean, Admission>>();
  admissions.set(rollout, known);
  const parts = policies.map((policy) => {
    const own = known.get(policy) ?? new Map<boolean, Admission>();
    if (!own.has(needsParams)) {
      const manifests = rollout.manifestsOf(policy);
      const groups = policyGroupsOf([needsParams ? manifests : withoutNeedOfParams(manifests)]);
      known.set(policy, own.set(needsParams, new Admission({ ...groups, kubernetes: policy.kubernetes })));
    }
    return own.get(needsParams)!;
  });
  return Admission.joined(parts, policies[0]?.kubernetes);
}

function withoutNeedOfParams({ manifest, bindings }: PolicyManifests): PolicyManifests {
  return { manifest, bindings: bindings.map(allowingMissingParams) };
}

/** Some of a gathering's policies, with the mutations in one order. */
export class LineUp {
  private readonly byCluster = new WeakMap<Cluster, Admission>();
  private readonly mutated = new WeakMap<Probe, MutationTrace>();

  constructor(
    private readonly policies: readonly CompiledPolicy[],
    private readonly admission: Admission,
    private readonly gathering: Gathering,
  ) {}

  /** Several checks ask for the same run, and it is the most costly thing that they do. */
  mutate(probe: Probe): MutationTrace {
    const trace = this.mutated.get(probe) ?? this.admissionFor(probe).mutate(probe.request, { isBrief: true });
    this.mutated.set(probe, trace);
    return trace;
  }

  /** One for each policy that denies. `request` stands in for the probe's own. */
  denialsOf(probe: Probe, request: AdmissionRequest = probe.request): Denial[] {
    const admission = this.admissionFor(probe);
    const { response, policies, mutation } = admission.trace(request, { isBrief: true });
    if (response.allowed) return [];
    const denials = new Map<string, Denial>();
    for (const trace of [...(mutation?.passes.flat() ?? []), ...policies]) {
      const { status } = targetOf(trace.policy).responseOf([trace], '', admission.cluster.kubernetes);
      const policy =
        status && this.policies.find(({ manifest }) => manifest.metadata.name === trace.policy.metadata.name);
      if (!policy) continue;
      const [failure] = evaluationsOf(trace).flatMap((evaluation) =>
        'failures' in evaluation ? evaluation.failures : [],
      );
      const rule = failure && !failure.isError ? rulesOf(policy)[failure.index] : undefined;
      const message = rule
        ? `\`${rule.name}\` of ${policy.definition.name} fails: ${failure?.message}`
        : (status.message ?? '');
      denials.set(policy.definition.name, { policy, message, span: (rule ?? policy).source });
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
