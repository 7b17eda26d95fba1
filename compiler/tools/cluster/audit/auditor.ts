import type { Admission } from '../../../targets/admission.js';
import type { AdmissionRequest } from '../../../k8s/admission/review.js';
import type { PolicyTrace } from '../../../targets/validating/trace.js';
import type { LabelSelector, ValidationAction } from '../../../k8s/api/manifests.js';
import type { Span } from '../../../base/diagnostics/diagnostic.js';
import type { PolicySet } from '../../../analysis/project/policy-set.js';
import { ownValue } from '../../../base/json.js';
import { describeObject } from '../objects.js';
import { inputsOf } from '../sources/inputs.js';
import { rewriting, type Sighting } from '../sources/sighting.js';
import { failsClosed } from '../../../targets/shared/failure-policy.js';
import { expressionAt } from '../../../targets/compiled.js';

/** One rule that one object breaks; or in an audit log, that one user's requests for one object broke. */
export interface Finding {
  readonly policy: string;
  /** Its name; `validations[n]` in a manifest; or `(policy)` for an error that belongs to no one rule. */
  readonly rule: string;
  /** The strongest that a binding takes. */
  readonly action: ValidationAction;
  readonly message: string;
  /** `Pod shop/web` */
  readonly object: string;
  readonly user?: string;
  readonly operation?: AdmissionRequest['operation'];
  /** Whether another user might get another verdict. Not said of past requests, whose user is known. */
  readonly dependsOnUser?: boolean;
  count: number;
  readonly span?: Span;
  readonly ruleSpan: Span;
}

interface Violation {
  readonly index: number | undefined;
  readonly action: ValidationAction;
  readonly message: string;
}

const ACTIONS: readonly ValidationAction[] = ['Deny', 'Warn', 'Audit'];

/** Puts objects and past requests to the policies, and keeps only what they find. */
export class Auditor {
  checked = 0;
  /** The requests that some policy could not be asked about, or only roughly, since the log lacks that part. */
  readonly lacking = { object: 0, oldObject: 0 };
  private readonly found = new Map<string, Finding>();
  /** The policies that read anything of an object, and those that read the old one. */
  private readonly readers = { object: new Set<string>(), oldObject: new Set<string>() };

  constructor(
    private readonly set: PolicySet,
    private readonly admission: Admission,
  ) {
    for (const { manifest } of set.policies) {
      const { name } = manifest.metadata;
      const inputs = inputsOf(manifest);
      const bindings = set.bindings
        .map(({ manifest: { spec } }) => spec)
        .filter(({ policyName }) => policyName === name);
      const matches = [manifest.spec.matchConstraints, ...bindings.map(({ matchResources }) => matchResources)];
      if (inputs.has('oldObject')) this.readers.oldObject.add(name);
      if (
        inputs.has('object') ||
        inputs.has('oldObject') ||
        matches.some((each) => isSelective(each?.objectSelector))
      ) {
        this.readers.object.add(name);
      }
    }
  }

  /** By policy and rule, and within those in the order met. */
  get findings(): Finding[] {
    const order = ({ policy, rule }: Finding): string => `${policy} ${rule}`;
    return [...this.found.values()].sort((a, b) => order(a).localeCompare(order(b), 'en', { numeric: true }));
  }

  /** As if `user` created it; for a policy that covers only updates, as if they wrote it back unchanged. */
  checkObject(sighting: Sighting, user: AdmissionRequest['userInfo'], only?: ReadonlySet<string>): void {
    this.checked++;
    const creation = { ...sighting.request, userInfo: user };
    let updates: readonly PolicyTrace[] | undefined;
    for (const [at, created] of this.admission.trace(creation).policies.entries()) {
      if (only && !only.has(created.policy.metadata.name)) continue;
      const trace = isMatched(created)
        ? created
        : (updates ??= this.admission.trace(rewriting(creation)).policies)[at]!;
      for (const violation of violationsIn(trace)) {
        const inputs = inputsOf(trace.policy, violation.index);
        this.note(at, violation, sighting, { dependsOnUser: inputs.has('userInfo') || inputs.has('authorizer') });
      }
    }
  }

  checkRequest(sighting: Sighting): void {
    const { request, lacks } = sighting;
    this.checked++;
    if (lacks === undefined) {
      const { allowed, warnings, auditAnnotations } = this.admission.admit(request);
      if (allowed && !warnings && !auditAnnotations) return;
    }
    let isLacking = false;
    for (const [at, trace] of this.admission.trace(request).policies.entries()) {
      const mayMatch = trace.mismatch === undefined || trace.mismatch.part === 'objectSelector';
      const needsIt = lacks !== undefined && mayMatch && this.readers[lacks].has(trace.policy.metadata.name);
      isLacking ||= needsIt;
      if (needsIt && lacks === 'object') continue;
      const who = { user: request.userInfo?.username ?? '', operation: request.operation };
      for (const violation of violationsIn(trace)) this.note(at, violation, sighting, who);
    }
    if (lacks && isLacking) this.lacking[lacks]++;
  }

  private note(
    at: number,
    { index, action, message }: Violation,
    { request, span }: Sighting,
    more: Partial<Finding>,
  ): void {
    const loaded = this.set.policies[at]!;
    const policy = loaded.manifest.metadata.name;
    const rule =
      index === undefined
        ? '(policy)'
        : (expressionAt(loaded.compiled, { role: 'rule', index })?.name ?? `validations[${index}]`);
    const object = objectOf(request);
    const key = JSON.stringify([policy, rule, object, request.kind.group, more.user, more.operation]);
    const earlier = this.found.get(key);
    if (earlier) {
      earlier.count++;
      return;
    }
    const ruleSpan = loaded.span(index === undefined ? [] : ['spec', 'validations', index]);
    this.found.set(key, { policy, rule, action, message, object, ...more, count: 1, span: span?.(), ruleSpan });
  }
}

function objectOf({ kind, resource, subResource, name, namespace, oldObject }: AdmissionRequest): string {
  const type = subResource ? `${resource.resource}/${subResource}` : kind.kind || resource.resource;
  const own = name ?? (ownValue(oldObject?.['metadata'], 'name') as string | undefined);
  return describeObject(type, { name: own, namespace: type === 'Namespace' ? undefined : namespace });
}

function isSelective(selector: LabelSelector | undefined): boolean {
  return Object.keys(selector?.matchLabels ?? {}).length + (selector?.matchExpressions?.length ?? 0) > 0;
}

function isMatched({ mismatch, error, bindings }: PolicyTrace): boolean {
  return mismatch === undefined && (error !== undefined || bindings.some((binding) => binding.mismatch === undefined));
}

/** One for each rule that fails, under the strongest action that any binding takes on it. */
function violationsIn({ policy, error, bindings }: PolicyTrace): Violation[] {
  const misconfigured = [error, ...bindings.map((each) => each.error)].flatMap((message): Violation[] =>
    message !== undefined && failsClosed(policy) ? [{ index: undefined, action: 'Deny', message }] : [],
  );
  const failed = ACTIONS.flatMap((action) =>
    bindings
      .filter(({ binding }) => binding.spec.validationActions.includes(action))
      .flatMap(({ evaluations }) => evaluations)
      .flatMap(({ failures, error: whole }) =>
        failures.map(({ index, message }) => ({ index: whole ? undefined : index, action, message })),
      ),
  );
  return [...misconfigured, ...failed].filter(
    ({ index }, at, all) => all.findIndex((other) => other.index === index) === at,
  );
}
