/** Reads of a field that the target release does not have. */
import { installedPath } from '#base';
import type { KubernetesVersion } from '#k8s/api';
import { describeLifetime, existsIn } from '#k8s/schema';
import { GENERATED_LABEL } from '#analysis/project';
import type { RequestPlace } from '../analysis/place.js';
import type { LintFinding } from '../finding.js';
import type { LintedPolicy } from '../linted-policy.js';
import { ruleOf } from '../site.js';

/** Where vapc's own rules and packs lie. They are written for every release at once. */
const SHIPPED = ['compiler', 'dist', 'policies'];

/**
 * Only for a target that someone named: under a default one, a guarded read is how a policy covers later releases too.
 * A read with no guard is `unguarded-field`, under any target.
 */
export function checkReleaseFields(linted: LintedPolicy): LintFinding[] {
  const { kubernetes, manifest, policy } = linted;
  const isEmitted = policy.compiled === undefined && manifest.metadata.labels?.[GENERATED_LABEL] !== undefined;
  if (!linted.isReleaseNamed || isEmitted) return [];
  const findings = new Map<string | undefined, LintFinding>();
  for (const [site, events] of linted.surveys.flatMap((survey) => [...survey.events])) {
    for (const event of events) {
      if (event.kind !== 'touch' || findings.has(event.place.key)) continue;
      const lack = lackOf(event.place, kubernetes);
      if (lack === undefined) continue;
      const span = event.site.span(event.node);
      if (SHIPPED.some((directory) => span.file.startsWith(installedPath(directory)))) continue;
      findings.set(event.place.key, {
        id: 'not-in-release',
        severity: 'warning',
        message: `\`${event.place.text}\` is never there: ${lack}`,
        help: 'if the policy is also meant for releases that have the field, accept this finding',
        span,
        rule: ruleOf(site),
      });
    }
  }
  return [...findings.values()];
}

/** "Kubernetes 1.34 has no such field, and it came in 1.36". Undefined if the release has the field. */
export function lackOf({ parent, key = '' }: RequestPlace, kubernetes: KubernetesVersion): string | undefined {
  const lifetime = parent?.shape?.kind === 'object' ? parent.shape.fields.get(key)?.lifetime : undefined;
  if (lifetime === undefined || existsIn(lifetime, kubernetes)) return undefined;
  return `Kubernetes ${kubernetes} has no such field, and ${describeLifetime(lifetime)}`;
}
