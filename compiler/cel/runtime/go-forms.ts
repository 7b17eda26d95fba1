/**
 * How the server holds a list or a map. CEL cannot tell the forms apart, but the code that turns a mutation's result into
 * a patch can. They are noted only in the expressions of mutating policies.
 */
import type { CelResult, CelValue } from './value.js';

/**
 * `built` by a literal or a macro, of CEL's own values. `strings` is Go's `[]string`, which `split` gives.
 * What has no form holds plain Go values: data from the request, and a list that `+` has joined.
 */
export type GoForm = 'built' | 'strings';

const forms = new WeakMap<object, GoForm>();

export function noteGoForm(value: CelResult, form: GoForm): void {
  if (typeof value === 'object' && value !== null) forms.set(value, form);
}

export function goFormOf(value: CelValue): GoForm | undefined {
  return typeof value === 'object' && value !== null ? forms.get(value) : undefined;
}
