import type { JsonObject } from '#base';
import type { ObservedExpression } from '#targets';
import { textAt } from '#analysis/fixtures';
import type { Observation } from './steps.js';

/** An expression that ran, with the values of its parts. */
export interface Heard extends Pick<ObservedExpression, 'role' | 'index' | 'params'> {
  readonly observation: Observation;
}

/** `namespace/name` of a run's param object, if it has one. */
export function paramsNameOf({
  inputs,
}: {
  readonly inputs: { readonly params: JsonObject | null };
}): string | undefined {
  return ['namespace', 'name'].flatMap((key) => textAt(inputs.params, key) ?? []).join('/') || undefined;
}
