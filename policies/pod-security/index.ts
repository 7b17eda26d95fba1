/** The Pod Security Standards. A restricted namespace gets both policies, and a baseline one the first. */
import { equal, policy, type ConditionContext, type JsonMap, type Policy, type Predicate } from 'vapc';
import { Pod, PodEphemeralContainers } from 'vapc/k8s';
import { containers, podMetadata, podSpec, workloads, type Workload } from 'vapc/rules';
import { baselineRules } from './baseline.js';
import { baselineFixtures } from './fixtures/baseline.js';
import { restrictedFixtures } from './fixtures/restricted.js';
import type { PodRule } from './parts.js';
import { restrictedRules } from './restricted.js';
import { namespacesAt, settingsOf, type Level, type PodSecurityOptions, type PodSecuritySettings } from './settings.js';

export { podSecurityStandard, type PodSecurityStandard, type StandardOptions } from './standard.js';
export type { Level, PodSecurityOptions };

export function podSecurity(options: PodSecurityOptions = {}): Policy[] {
  const settings = settingsOf(options);
  const resources: readonly (typeof workloads)[number][] = settings.workloads
    ? workloads
    : [Pod, PodEphemeralContainers];
  const standard = (level: Level, rules: Record<string, PodRule>, fixtures: JsonMap[]): Policy =>
    policy({
      name: `${settings.name}-${level}`,
      resources,
      when: conditions(settings),
      rules: Object.fromEntries(Object.entries(rules).map(([name, rule]) => [name, { ...rule, reason: 'Forbidden' }])),
      bindings: [{ namespaceSelector: namespacesAt(level, settings) }],
      fixtures,
    });
  return [
    standard('baseline', baselineRules(settings), baselineFixtures(settings)),
    standard('restricted', restrictedRules(settings), restrictedFixtures(settings)),
  ];
}

type Condition = Predicate<ConditionContext<Workload>>;

const images = (pod: Workload): string[] => containers(pod).map((container) => container.image ?? '');

/** A Pod that was there before its namespace's label can still be labelled and deleted, and a workload scaled. */
const runsSomethingNew: Condition = ({ object, oldObject }) => {
  if (oldObject === null) return true;
  if (object.kind === 'Pod') return !equal(images(object), images(oldObject));
  return !equal(podSpec(object), podSpec(oldObject)) || !equal(podMetadata(object), podMetadata(oldObject));
};

function conditions({ exemptUsers, exemptRuntimeClasses }: PodSecuritySettings): Record<string, Condition> {
  const notAnExemptUser: Condition = ({ request }) => !exemptUsers.includes(request.userInfo.username);
  const notAnExemptRuntime: Condition = ({ object }) =>
    !exemptRuntimeClasses.includes(podSpec(object)?.runtimeClassName ?? '');
  return {
    runsSomethingNew,
    ...(exemptUsers.length > 0 && { notAnExemptUser }),
    ...(exemptRuntimeClasses.length > 0 && { notAnExemptRuntime }),
  };
}

export default podSecurity();
