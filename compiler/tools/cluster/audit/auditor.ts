import { documentOf, ownValue, type Span } from '#base';
import type { ValidationAction } from '#k8s/api';
import { selectorOf, type AdmissionRequest, type Cluster } from '#k8s/admission';
import type { Observe, Trace } from '#targets';
import { everyPolicyOf, type PolicySet } from '#analysis/project';
import { identityOf } from '#analysis/fixtures';
import { describeObject, type ApiObject } from '../objects.js';
import { wordsOf } from '../sources/inputs.js';
import { asAdmitted } from '../sources/plugins.js';
import { creationOf, rewriting, type Sighting } from '../sources/sighting.js';
import { creationsFor, isCustomWorkload, isMadeByWorkload, MADE_KINDS } from '../sources/workloads.js';
import { doubtsIn, type Doubt } from './doubts.js';
import { coversKind } from './scope.js';
import { Tally } from './tally.js';
import { ResourceTracer } from './tracer.js';
import { UserReads } from './user-reads.js';
import { changeIn, type AuditMutation } from './mutations.js';
import { referenceTo, RuleResults } from './results.js';
import { RuleIndex, type AuditedRule } from './rules.js';
import {
  isMatched,
  isMutating,
  tracesOf,
  violationsIn,
  withoutSecrets,
  type AnyTrace,
  type Violation,
} from './traces.js';

/** One rule that one object breaks; or in an audit log, that one user's requests for one object broke. */
export interface AuditFinding extends AuditedRule {
  /** Set where several contexts are audited. */
  readonly context?: string;
  /** The strongest that a binding takes. */
  readonly action: ValidationAction;
  readonly message: string;
  /** `Pod shop/web` */
  readonly object: string;
  /** Set if the rule refuses not the object, but one of this kind that its controller makes: `Pod`. */
  readonly makes?: string;
  /** The kustomization that the object comes from. */
  readonly kustomization?: string;
  readonly user?: string;
  readonly operation?: AdmissionRequest['operation'];
  /** Whether another user might get another verdict. Not said of past requests, whose user is known. */
  readonly dependsOnUser?: boolean;
  count: number;
  readonly span?: Span;
  readonly ruleSpan: Span;
}

const LOG_LACKS: Readonly<Record<'object' | 'oldObject', Doubt>> = {
  object: {
    reason: 'log-lacks-object',
    cause: 'the log has no object, so policies that read one were not tried',
    help: 'log these resources at level RequestResponse',
  },
  oldObject: {
    reason: 'log-lacks-old-object',
    cause: 'the log has no earlier state, so the update counted as changing nothing',
  },
};

export interface ObjectCheck {
  readonly user: AdmissionRequest['userInfo'];
  /** The names of the policies to try; all unless given. */
  readonly only?: ReadonlySet<string>;
  readonly kustomization?: string;
  /** What is in doubt before any policy is tried. */
  readonly doubts?: readonly Doubt[];
}

/** Who asked, and for what, as a finding or a change says it. */
type Occasion = Pick<AuditFinding, 'makes' | 'kustomization' | 'user' | 'operation' | 'dependsOnUser'>;

/** One policy's account of an object, or of something that its controller makes. */
interface Hearing {
  readonly trace: AnyTrace;
  readonly sighting: Sighting;
  readonly makes?: string;
  /** Absent where the user is known: a controller, or the one in an audit log. */
  readonly userReads?: UserReads;
}

/** Puts objects and past requests to the policies, and keeps the findings and the counts, but not the objects. */
export class Auditor {
  readonly tally = new Tally();
  /** Set if it was asked to keep them. */
  readonly results?: RuleResults;
  private readonly rules: RuleIndex;
  private readonly found = new Map<string, AuditFinding>();
  private readonly changes = new Map<string, AuditMutation>();
  /** Those of the kinds that controllers make which some policy covers. */
  private readonly coveredKinds: readonly string[];
  private tracer: ResourceTracer;

  /** `isLive` says that the objects of `cluster` were listed from a real one. */
  constructor(
    private readonly set: PolicySet,
    cluster: Cluster,
    private readonly isLive: boolean,
    keepsResults = false,
  ) {
    this.rules = new RuleIndex(set);
    if (keepsResults) this.results = new RuleResults(this.rules);
    this.tracer = new ResourceTracer(set, cluster);
    this.coveredKinds = MADE_KINDS.filter((kind) => everyPolicyOf(set).some((policy) => coversKind(policy, kind)));
  }

  /** By policy and rule, and within those in the order met. */
  get findings(): AuditFinding[] {
    const order = ({ policy, rule }: AuditFinding): string => `${policy} ${rule}`;
    return [...this.found.values()].sort((a, b) => order(a).localeCompare(order(b), 'en', { numeric: true }));
  }

  /** In the order met. Undefined if there is no mutating policy. */
  get mutations(): AuditMutation[] | undefined {
    return this.set.mutating.policies.length > 0 ? [...this.changes.values()] : undefined;
  }

  /** What follows is judged with these Namespaces and params. */
  enter(cluster: Cluster): void {
    if (cluster !== this.tracer.cluster) this.tracer = new ResourceTracer(this.set, cluster);
  }

  /**
   * As if `user` created it; for a policy that covers only updates, as if they wrote it back unchanged.
   * What its controllers would create is judged too, and a rule that fails at several levels is reported at the first.
   */
  checkObject(sighting: Sighting, { user, only, kustomization, doubts = [] }: ObjectCheck): void {
    const creation = { ...sighting.request, userInfo: user };
    const object = creation.object as ApiObject;
    const created = this.tracer.trace(creation, sighting.expand);
    const matched = new Set(
      tracesOf(created)
        .filter(isMatched)
        .map(({ policy }) => policy),
    );
    // An update writes back what the server would have stored, which is the mutated object.
    const stored = created.mutation?.request ?? creation;
    const update = (observe?: Observe): Trace =>
      this.tracer.trace(rewriting(stored), stored.object === object ? sighting.expand : undefined, observe);
    const updated =
      matched.size === this.set.policies.length + this.set.mutating.policies.length ||
      created.mutation?.response.allowed === false
        ? undefined
        : update();
    const onlyUpdating = updated ? tracesOf(updated).filter(({ policy }) => !matched.has(policy)) : [];
    this.noteChange(created, { ...sighting, request: creation }, { kustomization }, only);
    if (updated && onlyUpdating.some((trace) => isMutating(trace) && isMatched(trace)))
      this.noteChange(updated, sighting, { kustomization, operation: 'UPDATE' }, only);
    const inCreation = new UserReads((observe) => this.tracer.trace(creation, sighting.expand, observe));
    const inUpdate = new UserReads(update);
    const hearings: Hearing[] = [
      ...tracesOf(created).map((trace) => ({ trace, sighting, userReads: inCreation })),
      ...onlyUpdating.map((trace) => ({ trace, sighting, userReads: inUpdate })),
      ...(this.coveredKinds.length === 0 || (this.isLive && isMadeByWorkload(object))
        ? []
        : this.hearingsBelow(stored.object as ApiObject, (trace, makes) =>
            this.noteChange(trace, sighting, { kustomization, makes }, only),
          )),
    ].filter(({ trace }) => only?.has(trace.policy.metadata.name) ?? true);

    const reported = new Set<string>();
    for (const { trace, makes, userReads } of hearings) {
      for (const violation of violationsIn(trace)) {
        const key = `${trace.policy.kind} ${trace.policy.metadata.name} ${violation.index} ${violation.action}`;
        if (reported.size === reported.add(key).size) continue;
        const dependsOnUser = userReads?.byRule(trace.policy, violation.index) ?? false;
        this.note(trace, violation, sighting, { dependsOnUser, makes, kustomization });
      }
    }
    const cause = `a policy covers Pods, and vapc does not know which Pods a ${object.kind} makes`;
    const unknownPods: Doubt[] =
      this.coveredKinds.includes('Pod') && !this.isLive && isCustomWorkload(object)
        ? [{ reason: 'unknown-controller', cause }]
        : [];
    this.count(hearings, [...doubts, ...unknownPods], sighting);
    if (!this.results) return;
    const reference = referenceTo(sighting);
    for (const hearing of hearings)
      this.results.add(reference, { ...hearing, kustomization }, [...doubts, ...this.doubtsOf(hearing)]);
    for (const doubt of [...doubts, ...unknownPods]) this.results.addDoubt(reference, doubt, kustomization);
  }

  checkRequest(sighting: Sighting): void {
    const { request, lacks } = sighting;
    const whole = this.tracer.trace(request);
    const traces = tracesOf(whole);
    const lacking = traces.filter((trace) => lacks !== undefined && this.needs(lacks, trace));
    const tried = traces.filter((trace) => lacks !== 'object' || !lacking.includes(trace));
    const who = { user: request.userInfo?.username ?? '', operation: request.operation };
    if (lacks !== 'object') this.noteChange(whole, sighting, who);
    for (const trace of tried) for (const violation of violationsIn(trace)) this.note(trace, violation, sighting, who);
    this.count(
      tried.map((trace) => ({ trace, sighting })),
      lacks && lacking.length > 0 ? [LOG_LACKS[lacks]] : [],
      sighting,
    );
    if (!this.results) return;
    for (const trace of traces) {
      const lack = lacks && lacking.includes(trace) ? [LOG_LACKS[lacks]] : [];
      const hearing = { trace, sighting, user: who.user, isTried: tried.includes(trace) };
      this.results.add(referenceTo(sighting), hearing, [...lack, ...this.doubtsOf(hearing)]);
    }
  }

  private hearingsBelow(owner: ApiObject, onTrace: (trace: Trace, makes: string) => void): Hearing[] {
    const { cluster } = this.tracer;
    return creationsFor(owner).flatMap(({ object: written, controller }) => {
      const { object, unknown } = asAdmitted(written, cluster);
      const userInfo = identityOf(documentOf(`serviceaccount kube-system/${controller}`, { file: controller }));
      const request = { ...creationOf(object, cluster.catalogue.byKind(object.apiVersion, object.kind)!), userInfo };
      const whole = this.tracer.trace(request);
      onTrace(whole, object.kind);
      const own = tracesOf(whole).map((trace) => ({ trace, sighting: { request, unknown }, makes: object.kind }));
      return [...own, ...this.hearingsBelow((whole.mutation?.request.object ?? object) as ApiObject, onTrace)];
    });
  }

  /** Whether the policy might decide otherwise if it had that part of the request. */
  private needs(part: 'object' | 'oldObject', trace: AnyTrace): boolean {
    const { policy, mismatch } = trace;
    if (mismatch && mismatch.part !== 'objectSelector') return false;
    if (part === 'object' && isMutating(trace)) return true;
    const words = wordsOf(policy);
    if (words.has(part) || words.has('oldObject')) return true;
    const bindings = this.set.bindings.filter(({ manifest }) => manifest.spec.policyName === policy.metadata.name);
    const matches = [policy.spec.matchConstraints, ...bindings.map(({ manifest }) => manifest.spec.matchResources)];
    return part === 'object' && matches.some((match) => selectorOf(match?.objectSelector).length > 0);
  }

  private count(hearings: readonly Hearing[], known: readonly Doubt[], { span }: Sighting): void {
    const didRuleRun = hearings.some(({ trace }) =>
      trace.bindings.some(({ evaluations }) => evaluations.some(({ outcome }) => outcome !== 'skipped')),
    );
    const isRefusedAnyway = hearings.some(({ trace }) => trace.error ?? trace.bindings.some(({ error }) => error));
    const doubts = hearings.flatMap((hearing) => this.doubtsOf(hearing));
    this.tally.add(didRuleRun || (isRefusedAnyway && this.isLive), [...known, ...doubts], span);
  }

  private doubtsOf({ trace, sighting }: Hearing): Doubt[] {
    return doubtsIn(trace, sighting, this.tracer.cluster, this.isLive);
  }

  private noteChange(
    { mutation }: Trace,
    { request, span }: Sighting,
    occasion: Occasion,
    only?: ReadonlySet<string>,
  ): void {
    const change = mutation && changeIn(mutation);
    if (!change?.policies.some((name) => only?.has(name) ?? true)) return;
    const object = objectOf(request);
    const key = JSON.stringify([object, request.kind.group, occasion, change]);
    const earlier = this.changes.get(key);
    if (earlier) earlier.count++;
    else this.changes.set(key, { ...change, object, ...occasion, count: 1, span: span?.() });
  }

  private note(trace: AnyTrace, violation: Violation, { request, span }: Sighting, more: Occasion): void {
    const { index, action } = violation;
    const { named, span: ruleSpan } = this.rules.at(trace.policy, index);
    const object = objectOf(request);
    const key = JSON.stringify([
      named.policy,
      named.rule,
      action,
      object,
      request.kind.group,
      more.user,
      more.operation,
      more.kustomization,
    ]);
    const earlier = this.found.get(key);
    if (earlier) {
      earlier.count++;
      return;
    }
    const message = withoutSecrets(violation.message, trace, request);
    this.found.set(key, { ...named, action, message, object, ...more, count: 1, span: span?.(), ruleSpan });
  }
}

function objectOf({ kind, resource, subResource, name, namespace, oldObject }: AdmissionRequest): string {
  const type = subResource ? `${resource.resource}/${subResource}` : kind.kind || resource.resource;
  const own = name ?? (ownValue(oldObject?.['metadata'], 'name') as string | undefined);
  return describeObject(type, { name: own, namespace: type === 'Namespace' ? undefined : namespace });
}
