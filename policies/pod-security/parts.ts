/** What the rules of both levels are built from. */
import type { Rule } from 'vapc';
import type { Container, PodSecurityContext, SecurityContext, Volume } from 'vapc/k8s';
import { containers, podSpec, type Workload } from 'vapc/rules';
import { relaxesUserNamespaces } from './allowed.js';
import type { PodSecuritySettings } from './settings.js';

export type PodRule = Rule<Workload>;

/** A rule whose message names the containers that break it. */
export function everyContainer(demand: string, holds: (container: Container, pod: Workload) => boolean): PodRule {
  const offenders = (pod: Workload): string[] =>
    containers(pod)
      .filter((container) => !holds(container, pod))
      .map((container) => container.name);
  return {
    check: ({ object }) => containers(object).every((container) => holds(container, object)),
    message: ({ object }) => `container ${offenders(object).join(', ')} ${demand}`,
  };
}

/** A rule on a field that the Pod's security context has, and each container's too. */
export function everyContext(
  message: string,
  holds: (context: PodSecurityContext | SecurityContext | undefined) => boolean,
): PodRule {
  return {
    check: ({ object }) =>
      holds(podSpec(object)?.securityContext) &&
      containers(object).every((container) => holds(container.securityContext)),
    message,
  };
}

export function everyVolume(demand: string, holds: (volume: Volume) => boolean): PodRule {
  const volumes = (pod: Workload): Volume[] => podSpec(pod)?.volumes ?? [];
  const offenders = (pod: Workload): string[] =>
    volumes(pod)
      .filter((volume) => !holds(volume))
      .map((volume) => volume.name);
  return {
    check: ({ object }) => volumes(object).every(holds),
    message: ({ object }) => `volume ${offenders(object).join(', ')} ${demand}`,
  };
}

/** Skips `rule` for a Pod in a user namespace, in the versions of the standards that do so. */
export function unlessInUserNamespace(settings: PodSecuritySettings, rule: PodRule): PodRule {
  if (!relaxesUserNamespaces(settings)) return rule;
  return { ...rule, check: (context) => podSpec(context.object)?.hostUsers === false || rule.check(context) };
}

export const defaultProcMount = everyContainer(
  'must leave securityContext.procMount at Default',
  ({ securityContext }) => (securityContext?.procMount ?? 'Default') === 'Default',
);
