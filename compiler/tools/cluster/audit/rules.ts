/** What an audit's reports say of a rule: its name and place, and its description, severity and link. */
import type { Span } from '#base';
import type { AnyPolicyManifest } from '#k8s/api';
import type { Details } from '#authoring';
import { detailsOf, targetOf } from '#targets';
import { writtenNameOf, type Loaded, type PolicySet } from '#analysis/project';

/** The name under which an error is reported that belongs to no one rule. */
export const WHOLE_POLICY = '(policy)';

/** A rule, or a mutation's step. Where it has no description, severity or link, it has its policy's. */
export interface AuditedRule extends Details {
  readonly policy: string;
  /** Its name; `validations[n]` or `mutations[n]` in a manifest that gives none; or `(policy)`. */
  readonly rule: string;
  /** The policy that the rule is written in, if it was emitted as a policy of its own. */
  readonly partOf?: string;
}

interface PlacedRule {
  readonly named: AuditedRule;
  readonly span: Span;
}

/** Finding a rule's place can mean parsing its file again, so each rule is looked up once. */
export class RuleIndex {
  private readonly found = new Map<string, PlacedRule>();

  constructor(private readonly set: PolicySet) {}

  /** With no index, the policy as a whole. */
  at({ kind, metadata }: AnyPolicyManifest, index: number | undefined): PlacedRule {
    const key = `${kind} ${metadata.name} ${index}`;
    if (!this.found.has(key)) {
      const policy = [...this.set.policies, ...this.set.mutating.policies].find(
        ({ manifest }) => manifest.kind === kind && manifest.metadata.name === metadata.name,
      );
      this.found.set(key, placedRuleOf(policy!, index));
    }
    return this.found.get(key)!;
  }
}

function placedRuleOf(policy: Loaded<AnyPolicyManifest>, index: number | undefined): PlacedRule {
  const { manifest } = policy;
  const { rules, ...whole } = detailsOf(manifest);
  const named = { policy: manifest.metadata.name, rule: WHOLE_POLICY, ...whole };
  if (index === undefined) return { named, span: policy.span([]) };

  const { role, list } = targetOf(manifest).mainRole;
  const { name, ...own } = rules[index] ?? {};
  const rule = writtenNameOf(policy, { role, index }) ?? name;
  return { named: { ...named, ...own, rule: rule ?? `${list}[${index}]` }, span: policy.span(['spec', list, index]) };
}
