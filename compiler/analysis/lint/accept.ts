/** Findings that an author has accepted: by `accept` in TypeScript, by annotations in a manifest. */
import { suggestName, type Diagnostic, type Span } from '#base';
import { acceptedByLint, expressionsOf, isCompiledMutation, isInOtherPart, targetOf } from '#targets';
import type { Loaded } from '#analysis/project';
import { ACCEPTABLE, type LintFinding } from './finding.js';
import type { LintableBinding, LintableManifest } from './manifests.js';

const ANNOTATION = 'vapc/accept.';

interface Acceptance {
  readonly id: string;
  /** The index of the one validation that it is for; -1 if there is no such rule. */
  readonly rule?: number;
  readonly written: string;
  readonly reason: unknown;
  span(): Span;
}

/** The findings that `owner` does not accept, and what is wrong with its acceptances. */
export function unaccepted(
  findings: readonly LintFinding[],
  owner: Loaded<LintableManifest | LintableBinding>,
): (Diagnostic & Pick<LintFinding, 'cause'>)[] {
  return [
    ...findings.filter((finding) => !isAccepted(finding, owner)),
    ...acceptancesOf(owner).flatMap((acceptance): Diagnostic[] => {
      const problem = problemWith(acceptance);
      return problem ? [{ id: 'bad-acceptance', severity: 'error', span: acceptance.span(), ...problem }] : [];
    }),
  ];
}

export function isAccepted(
  { id, rule }: Pick<LintFinding, 'id' | 'rule'>,
  owner: Loaded<LintableManifest | LintableBinding>,
): boolean {
  return acceptancesOf(owner).some(
    (one) => one.id === id && (one.rule === undefined || one.rule === rule) && problemWith(one) === undefined,
  );
}

function problemWith({ id, rule, written, reason }: Acceptance): { message: string; help: string } | undefined {
  // `vacuous-rule` is the build's own finding.
  if (id !== 'vacuous-rule' && !(ACCEPTABLE as readonly string[]).includes(id)) {
    return { message: `\`${written}\` names no finding that can be accepted`, help: suggestName(id, ACCEPTABLE) };
  }
  if (rule === -1)
    return { message: `\`${written}\` names no rule of this policy`, help: 'correct the rule, or leave it out' };
  if (typeof reason === 'string' && reason.trim() !== '') return undefined;
  return { message: `\`${written}\` gives no reason`, help: 'say why the finding does not matter here' };
}

function acceptancesOf(owner: Loaded<LintableManifest | LintableBinding>): Acceptance[] {
  const { manifest, compiled } = owner;
  if (compiled) {
    const parts = expressionsOf(compiled, targetOf(compiled.manifest).mainRole.role);
    const { accept = {} } = compiled.definition;
    return Object.entries(isCompiledMutation(compiled) ? acceptedByLint(accept) : accept).flatMap(
      ([written, reason]) => {
        const [id = '', name] = written.split(/:(.*)/s);
        if (isInOtherPart(compiled, name)) return [];
        const rule = name === undefined ? undefined : parts.findIndex((one) => one.name === name);
        return { id, rule, written, reason, span: () => compiled.source };
      },
    );
  }
  const rules = 'policyName' in manifest.spec ? [] : (manifest.spec.validations ?? manifest.spec.mutations ?? []);
  return Object.entries(manifest.metadata.annotations ?? {})
    .filter(([key]) => key.startsWith(ANNOTATION))
    .map(([written, reason]) => {
      const [id = '', index] = written.slice(ANNOTATION.length).split(/\.(.*)/s);
      const rule = index === undefined ? undefined : rules.findIndex((_, at) => String(at) === index);
      return { id, rule, written, reason, span: () => owner.span(['metadata', 'annotations', written], 'key') };
    });
}
