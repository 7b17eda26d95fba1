import { CIDR as Range, IP as Address, succeeds } from '#k8s/values';
import { requireString } from './argument.js';

/** An IPv4 or IPv6 address. */
export interface IP {
  family(): 4 | 6;
  /** `0.0.0.0` or `::` */
  isUnspecified(): boolean;
  isLoopback(): boolean;
  isLinkLocalMulticast(): boolean;
  isLinkLocalUnicast(): boolean;
  /** True of private addresses too. */
  isGlobalUnicast(): boolean;
  /** The canonical spelling. */
  toString(): string;
}

/** An address with a prefix length. */
export interface CIDR {
  containsIP(address: IP | string): boolean;
  containsCIDR(range: CIDR | string): boolean;
  /** The address as it was written, with the bits after the prefix. */
  ip(): IP;
  /** The same range, with the bits after the prefix cleared. */
  masked(): CIDR;
  prefixLength(): number;
  toString(): string;
}

/** Refuses leading zeros, zones and IPv4-mapped addresses. Needs Kubernetes 1.31. */
export function ip(text: string): IP {
  return Address.parse(requireString(text));
}

/** Needs Kubernetes 1.31. */
export function isIP(text: string): boolean {
  requireString(text);
  return succeeds(() => Address.parse(text));
}

/** Whether an address is in its one canonical spelling. Fails on what is no address. Needs Kubernetes 1.31. */
export function isCanonicalIP(text: string): boolean {
  return ip(text).toString() === text;
}

/** Needs Kubernetes 1.31. */
export function cidr(text: string): CIDR {
  return Range.parse(requireString(text));
}

/** Needs Kubernetes 1.31. */
export function isCIDR(text: string): boolean {
  requireString(text);
  return succeeds(() => Range.parse(text));
}
