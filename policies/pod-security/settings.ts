import type { LabelSelector } from 'vapc';
import { settle } from '../support/options.js';

const VERSIONS = ['1.30', '1.31', '1.32', '1.33', '1.34', '1.35', '1.36', '1.37'] as const;

export type Level = 'privileged' | 'baseline' | 'restricted';

export interface PodSecurityOptions {
  /** The policies are `<name>-baseline` and `<name>-restricted`. `pod-security` unless given. */
  readonly name?: string;
  /** The namespace label whose value is a level. `vapc/pod-security` unless given. */
  readonly label?: string;
  /** The level of a namespace that has no such label, or one with another value. `privileged` unless given. */
  readonly defaultLevel?: Level;
  /** The release whose standards apply, whatever the cluster runs. `1.34` unless given. */
  readonly version?: (typeof VERSIONS)[number];
  /** Refuses Deployments, Jobs and the like too, and not only the Pods that they make. */
  readonly workloads?: boolean;
  /** `['kube-system']` unless given where `defaultLevel` guards every namespace, and otherwise none. */
  readonly exemptNamespaces?: readonly string[];
  readonly exemptUsers?: readonly string[];
  readonly exemptRuntimeClasses?: readonly string[];
}

export type PodSecuritySettings = Required<PodSecurityOptions>;

/** From the laxest to the strictest. */
export const LEVELS: readonly Level[] = ['privileged', 'baseline', 'restricted'];

export function settingsOf(options: PodSecurityOptions): PodSecuritySettings {
  const defaults: PodSecuritySettings = {
    name: 'pod-security',
    label: 'vapc/pod-security',
    defaultLevel: 'privileged',
    version: '1.34',
    workloads: false,
    exemptNamespaces: includes(options.defaultLevel ?? 'privileged', 'baseline') ? ['kube-system'] : [],
    exemptUsers: [],
    exemptRuntimeClasses: [],
  };
  const settings = settle(defaults, options);
  requireChoice('defaultLevel', settings.defaultLevel, LEVELS);
  requireChoice('version', settings.version, VERSIONS);
  return settings;
}

function requireChoice(option: string, value: string, choices: readonly string[]): void {
  if (!choices.includes(value))
    throw new TypeError(`${option} is one of ${choices.join(', ')}, not ${JSON.stringify(value)}`);
}

export function includes(level: Level, other: Level): boolean {
  return LEVELS.indexOf(level) >= LEVELS.indexOf(other);
}

/** The namespaces that are at this level or a stricter one. */
export function namespacesAt(
  level: Level,
  { label, defaultLevel, exemptNamespaces }: PodSecuritySettings,
): LabelSelector {
  const byLabel = includes(defaultLevel, level)
    ? ({ key: label, operator: 'NotIn', values: LEVELS.filter((other) => !includes(other, level)) } as const)
    : ({ key: label, operator: 'In', values: LEVELS.filter((other) => includes(other, level)) } as const);
  const byName = { key: 'kubernetes.io/metadata.name', operator: 'NotIn', values: exemptNamespaces } as const;
  return { matchExpressions: exemptNamespaces.length > 0 ? [byLabel, byName] : [byLabel] };
}
