/** Traps in a mutating policy's settings, whatever its steps say. */
import { isAtLeast } from '#k8s/api';
import { MUTATION_STABLE_SINCE } from '#targets';
import { isAccepted } from '../accept.js';
import type { LintFinding } from '../finding.js';
import type { LintedPolicy } from '../linted-policy.js';

/** `handWritten` are all such policies of the run. */
export function checkSettings(linted: LintedPolicy, handWritten: readonly LintedPolicy[]): LintFinding[] {
  return [...switchedOffByDefault(linted, handWritten), ...appliedInPart(linted)];
}

const versionOf = ({ manifest }: LintedPolicy): string => manifest.apiVersion.split('/').at(-1)!;

/** This is a fact of the cluster, so only the first policy is told, and any of them can accept it for all. */
function switchedOffByDefault(linted: LintedPolicy, handWritten: readonly LintedPolicy[]): LintFinding[] {
  const gated = handWritten.filter((each) => versionOf(each) !== 'v1');
  if (gated[0] !== linted || gated.some(({ policy }) => isAccepted({ id: 'mutation-gate' }, policy))) return [];
  const { kubernetes, isReleaseNamed, policy, manifest } = linted;
  const api = `\`--runtime-config=${manifest.apiVersion}=true\``;
  const release = isReleaseNamed ? `Kubernetes ${kubernetes}` : `Kubernetes before ${MUTATION_STABLE_SINCE}`;
  const wording = isAtLeast(kubernetes, MUTATION_STABLE_SINCE)
    ? {
        message: `${release} serves mutating policies as ${versionOf(linted)} only if that is switched on`,
        help: 'write `admissionregistration.k8s.io/v1`, which has the same fields',
      }
    : {
        message: `${release} has mutating policies switched off by default; with their API but not their feature gate, it stores them and never runs them`,
        help: `start the API server with \`--feature-gates=MutatingAdmissionPolicy=true\` and ${api}, then accept this on any one policy`,
      };
  return [{ id: 'mutation-gate', severity: 'warning', span: policy.span(['apiVersion']), ...wording }];
}

function appliedInPart({ failsClosed, manifest, policy }: LintedPolicy): LintFinding[] {
  if (failsClosed || (manifest.spec.mutations?.length ?? 0) < 2) return [];
  return [
    {
      id: 'mutation-partial',
      severity: 'warning',
      message: '`Ignore` skips only the mutation that fails, so an object can be stored with a part of this policy',
      span: policy.span(['spec', 'failurePolicy']),
      help: 'write `failurePolicy: Fail`, or make the changes that belong together in one mutation',
    },
  ];
}
