/** Quantities, URLs and the like, as values. Their functions and methods are in `builtins/wrappers.ts`. */
import { wrapperSource } from '../../authoring/wrappers/source.js';
import type { KubernetesVersion } from '../../k8s/kubernetes-version.js';
import * as ir from '../ir/build.js';
import { nameOf, opaque, STRING } from '../ir/type.js';
import type { Lowering } from './lowering.js';
import { refusals } from './refusal.js';
import { is, term, type Leaf, type Term } from './value.js';

export const FIRST_ACCEPTED: Readonly<Record<string, KubernetesVersion>> = { ip: '1.31', cidr: '1.31', semver: '1.34' };

/** The call that makes a captured wrapper again. */
export function wrapperTerm(cx: Lowering, value: unknown): Term | undefined {
  const source = typeof value === 'object' ? wrapperSource(value) : undefined;
  if (!source) return undefined;
  cx.require(FIRST_ACCEPTED[source.name] ?? '1.30', `\`${source.name}\``);
  return term(ir.call(source.name, ir.text(source.text)), opaque(source.name));
}

export function wrapperName({ type }: Term): string {
  return nameOf(type[0]!);
}

export function wrapperText(wrapper: Term): Term | undefined {
  const hasText = ['ip', 'cidr', 'duration', 'timestamp'].includes(wrapperName(wrapper));
  return hasText ? term(ir.call('string', wrapper.expr), STRING) : undefined;
}

export function wrapperProperty(cx: Lowering, wrapper: Term, key: Leaf): Term {
  if (wrapper.expr.kind === 'identifier' && wrapperName(wrapper) === 'authorizer' && is(key, 'requestResource')) {
    return term(ir.member(wrapper.expr, ir.text('requestResource')), opaque('resourceCheck'));
  }
  return cx.refuse(refusals.unsupported(`this property of a ${wrapperName(wrapper)}`, 'call one of its methods'));
}
