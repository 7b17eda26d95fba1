import { Semver as Version, succeeds } from '#k8s/values';
import { requireString } from './argument.js';

/** A semantic version. A pre-release comes before its release, and build metadata does not count. */
export interface Semver {
  isGreaterThan(other: Semver): boolean;
  isLessThan(other: Semver): boolean;
  /** -1, 0 or 1. */
  compareTo(other: Semver): number;
  major(): number;
  minor(): number;
  patch(): number;
}

/** Reads `1.2.3-rc.1`. With `normalize` it also reads `v1.2` and `01.02.03`. Needs Kubernetes 1.34. */
export function semver(text: string, normalize = false): Semver {
  return Version.parse(requireString(text), normalize);
}

/** Needs Kubernetes 1.34. */
export function isSemver(text: string, normalize = false): boolean {
  requireString(text);
  return succeeds(() => Version.parse(text, normalize));
}
