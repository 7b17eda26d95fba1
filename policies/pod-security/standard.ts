/** One level of the standards as a single test, for a policy that has its own matching. */
import type { Workload } from 'vapc/rules';
import { baselineRules } from './baseline.js';
import { exceptContainers, type PodRule } from './parts.js';
import { restrictedRules } from './restricted.js';
import { settingsOf, type PodSecurityOptions } from './settings.js';

export interface StandardOptions extends Pick<PodSecurityOptions, 'version'> {
  readonly level: 'baseline' | 'restricted';
  /** The names of baseline rules to add that `version` does not have yet. */
  readonly also?: readonly string[];
  /** The names of rules to leave out. */
  readonly without?: readonly string[];
  /** For a rule that is only about containers, the images that it skips. */
  readonly exemptImages?: Readonly<Record<string, (image: string) => boolean>>;
}

export interface PodSecurityStandard {
  readonly allows: (workload: Workload) => boolean;
  /** Names the rules that the workload breaks. */
  readonly message: (workload: Workload) => string;
}

export function podSecurityStandard({
  level,
  also = [],
  without = [],
  exemptImages = {},
  ...options
}: StandardOptions): PodSecurityStandard {
  const settings = settingsOf(options);
  const later = Object.entries(baselineRules(settingsOf({}))).filter(([name]) => also.includes(name));
  const baseline = { ...Object.fromEntries(later), ...baselineRules(settings) };
  const every = { ...baseline, ...restrictedRules(settings) };
  const unknown = [...also, ...without, ...Object.keys(exemptImages)].find((name) => !Object.hasOwn(every, name));
  if (unknown !== undefined) throw new TypeError(`the Pod Security Standards have no rule ${unknown}`);
  const rules = Object.entries(level === 'baseline' ? baseline : every)
    .filter(([name]) => !without.includes(name))
    .map(([name, whole]) => {
      const isExempt = exemptImages[name];
      const rule = isExempt ? exceptContainers(whole, ({ image }) => isExempt(image ?? '')) : whole;
      if (!rule) throw new TypeError(`${name} is also about the Pod, so it cannot exempt images`);
      // These rules read nothing of their context but the object.
      return { name, holds: (object: Workload) => rule.check({ object } as Parameters<PodRule['check']>[0]) };
    });
  return {
    allows: (workload) => rules.every(({ holds }) => holds(workload)),
    message: (workload) =>
      `Pod Security level ${level} is not met:${rules.map(({ name, holds }) => (holds(workload) ? '' : ` ${name}`)).join('')}`,
  };
}
