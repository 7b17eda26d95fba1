/** Quantities, URLs and the like, as values. Their functions and methods are in `builtins/wrappers.ts`. */
import { firstAccepted, FUNCTION_TABLE, jsMethodOf, type CelType, type FunctionRow } from '#cel';
import { wrapperSource } from '#authoring';
import * as ir from '../ir/build.js';
import { nameOf, opaque, STRING } from '../ir/type.js';
import type { Lowering } from './lowering.js';
import { refusals } from './refusal.js';
import { is, term, type LeafValue, type CelTerm } from './value.js';

/** The IR's name for one of CEL's types: `url` for `kubernetes.URL`, `groupCheck` for `….GroupCheck`. */
export function wrapperNameOf({ name }: CelType): string {
  return name.replace(/^.*\./, '').replace(/^[A-Z]+/, (capitals) => capitals.toLowerCase());
}

/** The CEL functions that a rule calls as methods of a wrapper, by the methods' names. */
export function wrapperMethods(wrapper: string): ReadonlyMap<string, FunctionRow> {
  const rows = FUNCTION_TABLE.filter(
    (row) => jsMethodOf(row) && wrapperNameOf(row.overload.parameters[0]!) === wrapper,
  );
  // A method may have a row for each of several releases. The first says since when it exists.
  return new Map(rows.map((row) => [jsMethodOf(row)!, rows.find(({ name }) => name === row.name)!]));
}

/** The call that makes a captured wrapper again. */
export function wrapperTerm(cx: Lowering, value: unknown): CelTerm | undefined {
  const source = typeof value === 'object' ? wrapperSource(value) : undefined;
  if (!source) return undefined;
  cx.require(firstAccepted(source.name), `\`${source.name}\``);
  return term(ir.call(source.name, ir.text(source.text)), opaque(source.name));
}

export function wrapperName({ type }: CelTerm): string {
  return nameOf(type[0]!);
}

export function wrapperText(wrapper: CelTerm): CelTerm | undefined {
  const hasText = wrapperMethods(wrapperName(wrapper)).has('toString');
  return hasText ? term(ir.call('string', wrapper.expr), STRING) : undefined;
}

export function wrapperProperty(cx: Lowering, wrapper: CelTerm, key: LeafValue): CelTerm {
  if (wrapper.expr.kind === 'identifier' && wrapperName(wrapper) === 'authorizer' && is(key, 'requestResource')) {
    return term(ir.member(wrapper.expr, ir.text('requestResource')), opaque('resourceCheck'));
  }
  return cx.refuse(refusals.unsupported(`this property of a ${wrapperName(wrapper)}`, 'call one of its methods'));
}
