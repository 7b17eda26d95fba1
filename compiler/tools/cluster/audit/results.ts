/** The result of every rule on every object, passes included. A rule passes only if it ran, was true, and no fact was missing. */
import { changesBetween, describePath, valueAt } from '#base';
import type { ValidationAction } from '#k8s/api';
import { joinApiVersion } from '#k8s/admission';
import type { MutatingPolicyTrace, PolicyEvaluation, PolicyTrace } from '#targets';
import type { Sighting } from '../sources/sighting.js';
import type { Doubt } from './doubts.js';
import type { AuditedRule, RuleIndex } from './rules.js';
import { isMatched, isMutating, violationsIn, withoutSecrets, type AnyTrace } from './traces.js';

/** The gravest first. Where a rule is tried on an object several times, the gravest result is kept. */
export const RULE_VERDICTS = ['fail', 'error', 'warn', 'pass', 'skip'] as const;
export type RuleVerdict = (typeof RULE_VERDICTS)[number];

export interface ObjectReference {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly uid?: string;
}

export interface RuleResult extends Omit<Finding, 'index'>, Occasion {
  readonly rule: AuditedRule;
  readonly object: ObjectReference;
}

interface Finding {
  /** Undefined for the policy as a whole. */
  readonly index?: number;
  readonly verdict: RuleVerdict;
  readonly message?: string;
  /** What the server would do about it. */
  readonly action?: ValidationAction;
}

interface Occasion {
  readonly makes?: string;
  readonly kustomization?: string;
  readonly user?: string;
}

interface PolicyHearing extends Occasion {
  readonly trace: AnyTrace;
  readonly sighting: Sighting;
  /** False if the trace says nothing, because the request lacks its object. */
  readonly isTried?: boolean;
}

/** Stands in for the policy in a result that is about the audit itself. */
export const AUDIT_ITSELF = 'vapc';

export class RuleResults {
  private readonly kept = new Map<string, RuleResult>();

  constructor(private readonly rules: RuleIndex) {}

  get all(): RuleResult[] {
    return [...this.kept.values()];
  }

  /** `object` is the audited one. The hearing can be of something that its controller makes. */
  add(object: ObjectReference, hearing: PolicyHearing, [doubt]: readonly Doubt[]): void {
    const { trace, sighting, makes, kustomization, user, isTried = true } = hearing;
    const found = isTried && isMatched(trace) ? findingsIn(trace) : [];
    for (const { index, message, ...finding } of doubt ? inDoubt(found, doubt) : found) {
      const rule = this.rules.at(trace.policy, index).named;
      const said = message && withoutSecrets(message, trace, sighting.request);
      this.keep({ ...finding, message: said, rule, object, makes, kustomization, user });
    }
  }

  /** For a doubt that is about the object, whichever policies ran on it. */
  addDoubt(object: ObjectReference, doubt: Doubt, kustomization: string | undefined): void {
    const rule = { policy: AUDIT_ITSELF, rule: doubt.reason };
    this.keep({ ...notJudged(doubt), rule, object, kustomization });
  }

  private keep(result: RuleResult): void {
    const { rule, object, kustomization, verdict } = result;
    const { apiVersion, kind, namespace, name } = object;
    const key = JSON.stringify([rule.policy, rule.rule, apiVersion, kind, namespace, name, kustomization]);
    const earlier = this.kept.get(key);
    if (!earlier || RULE_VERDICTS.indexOf(verdict) < RULE_VERDICTS.indexOf(earlier.verdict)) this.kept.set(key, result);
  }
}

function notJudged({ cause }: Doubt): Finding {
  return { verdict: 'error', message: `not judged: ${cause}` };
}

/** A broken rule is still reported, as in the other formats. Nothing passes. */
function inDoubt(findings: readonly Finding[], doubt: Doubt): Finding[] {
  if (findings.length === 0) return [notJudged(doubt)];
  return findings.map((finding) =>
    finding.verdict === 'fail' || finding.verdict === 'warn' ? finding : { index: finding.index, ...notJudged(doubt) },
  );
}

function findingsIn(trace: AnyTrace): Finding[] {
  const violations = violationsIn(trace);
  const evaluations = trace.bindings.flatMap((binding): readonly PolicyEvaluation[] => binding.evaluations);
  // `failurePolicy: Ignore` lets the request through on such an error, which still is no pass.
  const error = [trace, ...trace.bindings, ...evaluations].find((part) => part.error !== undefined)?.error;
  const whole: Finding[] = error === undefined ? [] : [{ verdict: 'error', message: error }];
  const findings = [...whole, ...(isMutating(trace) ? stepFindingsIn(trace) : ruleFindingsIn(trace))];
  if (findings.length === 0)
    return [{ verdict: 'skip', message: 'no rule ran: a match condition is false, or there are no params' }];
  return findings.map((finding): Finding => {
    const violation = finding.verdict !== 'pass' && violations.find(({ index }) => index === finding.index);
    if (!violation) return finding;
    const { action, message } = violation;
    const verdict = finding.verdict === 'fail' && action !== 'Deny' ? 'warn' : finding.verdict;
    return { ...finding, verdict, action, message };
  });
}

function ruleFindingsIn({ bindings }: PolicyTrace): Finding[] {
  const finished = bindings.flatMap(({ evaluations }) => evaluations).filter(({ error }) => error === undefined);
  return finished.flatMap(({ validations }) =>
    validations.map(({ value, error }, index): Finding =>
      error === undefined
        ? { index, verdict: value === true ? 'pass' : 'fail' }
        : { index, verdict: 'error', message: error },
    ),
  );
}

/** Only the paths of a change are given, since more people can read a report than the object. */
function stepFindingsIn({ bindings }: MutatingPolicyTrace): Finding[] {
  const runs = bindings.flatMap(({ evaluations }) => evaluations);
  return runs.flatMap(({ steps }) =>
    steps.map(({ before, after, failure }, index): Finding => {
      if (failure) return { index, verdict: 'error', message: failure.message };
      const paths = changesBetween(before, after).map(({ path }) => describePath(path));
      return paths.length === 0
        ? { index, verdict: 'pass' }
        : { index, verdict: 'warn', message: `would change ${paths.join(', ')}` };
    }),
  );
}

/** Only an object that was listed from a cluster has its `uid`. A manifest gets a made-up one with its defaults. */
export function referenceTo({ request, span }: Sighting): ObjectReference {
  const { kind, resource, name, namespace, object, oldObject } = request;
  const isNamespace = resource.group === '' && resource.resource === 'namespaces';
  return {
    apiVersion: joinApiVersion(kind),
    kind: kind.kind || resource.resource,
    namespace: isNamespace ? undefined : namespace || undefined,
    name: name || (valueAt(oldObject, ['metadata', 'name']) as string | undefined),
    uid: span ? undefined : (valueAt(object, ['metadata', 'uid']) as string | undefined),
  };
}
