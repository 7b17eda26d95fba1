/** The server's measures of cost, and its limits. */
import type { KubernetesVersion } from '#k8s/api';
import { isMap, mapSize } from './maps.js';
import { codePointCount } from './text.js';
import { Boxed, isList, type CelResult } from './value.js';

/** What one evaluation of one expression may cost. */
export const EXPRESSION_COST_LIMIT = 1_000_000;

/** What a binding's validations and messages may cost together. Its audit annotations have a second such budget. */
export const BINDING_COST_BUDGET = 10_000_000;

/** What all the match conditions of a policy may cost together. */
export const MATCH_CONDITIONS_COST_BUDGET = 2_500_000;

/** Before this release, Kubernetes' own functions cost 1 each, unless the gate `StrictCostEnforcementForVAP` is on. */
export const STRICT_COST_SINCE: KubernetesVersion = '1.32';

/**
 * A key of an activation. Where it is true, that gate is as the release has it by default. Otherwise costs are strict,
 * so that a policy which is tested for 1.30 does not run out of cost when the cluster is upgraded.
 */
export const DEFAULT_COST_GATE = Symbol('default cost gate');

/** Code points, bytes, elements or entries; 1 for what has no size, an error included. */
export function sizeOf(value: CelResult | undefined): number {
  if (typeof value === 'string') return codePointCount(value);
  if (typeof value !== 'object') return 1;
  if (isList(value) || value instanceof Uint8Array) return value.length;
  if (isMap(value)) return mapSize(value);
  return (value instanceof Boxed ? value.costSize?.() : undefined) ?? 1;
}

/** The cost of reading `size` characters. The server multiplies by 0.1, which can round differently from dividing by 10. */
export function traversalCost(size: number): number {
  return Math.ceil(size * 0.1);
}

/** The cost of running a regular expression over a text. */
export function regexCost(textSize: number, patternSize: number): number {
  return traversalCost(1 + textSize) * Math.ceil(patternSize * 0.25);
}
