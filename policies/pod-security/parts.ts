/** What the rules of both levels are built from. */
import type { Rule } from 'vapc';
import type { Container, PodSecurityContext, SecurityContext, Volume } from 'vapc/k8s';
import { containers, podSpec, type Workload } from 'vapc/rules';
import { relaxesUserNamespaces } from './allowed.js';
import type { PodSecuritySettings } from './settings.js';

export type PodRule = Rule<Workload>;

type ContainerTest = (container: Container, pod: Workload) => boolean;

/** For each rule that looks at the containers one by one, how to make it with some of them left out. */
const narrowers = new WeakMap<PodRule, (isExempt: ContainerTest) => PodRule>();

/** The same rule for all containers but some. Nothing if the rule is also about the Pod. */
export const exceptContainers = (rule: PodRule, isExempt: ContainerTest): PodRule | undefined =>
  narrowers.get(rule)?.(isExempt);

/** Skips `rule` for some Pods. */
export function unlessPod(isSkipped: (pod: Workload) => boolean, rule: PodRule): PodRule {
  const wider: PodRule = { ...rule, check: (context) => isSkipped(context.object) || rule.check(context) };
  if (narrowers.has(rule)) narrowers.set(wider, (isExempt) => unlessPod(isSkipped, exceptContainers(rule, isExempt)!));
  return wider;
}

/** A rule whose message names the containers that break it. */
export function everyContainer(demand: string, holds: ContainerTest): PodRule {
  const offenders = (pod: Workload): string[] =>
    containers(pod)
      .filter((container) => !holds(container, pod))
      .map((container) => container.name);
  const rule: PodRule = {
    check: ({ object }) => containers(object).every((container) => holds(container, object)),
    message: ({ object }) => `container ${offenders(object).join(', ')} ${demand}`,
  };
  narrowers.set(rule, (isExempt) =>
    everyContainer(demand, (container, pod) => isExempt(container, pod) || holds(container, pod)),
  );
  return rule;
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
  return relaxesUserNamespaces(settings) ? unlessPod((pod) => podSpec(pod)?.hostUsers === false, rule) : rule;
}

export const defaultProcMount = everyContainer(
  'must leave securityContext.procMount at Default',
  ({ securityContext }) => (securityContext?.procMount ?? 'Default') === 'Default',
);
