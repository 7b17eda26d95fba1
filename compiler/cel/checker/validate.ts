/** What the server refuses in an expression whose types fit: bad literals, and lists or maps of mixed types. */
import type { Expr } from '../ast.js';
import { childrenOf } from '../tree.js';
import { isOptionalType, optionalOf, sameType, type CelType } from '../types.js';
import type { Inference } from './inference.js';

export function validate(inference: Inference, node: Expr, mayMix = false): void {
  const typeOf = (one: Expr): CelType => inference.unifier.finish(inference.types.get(one)!);
  const call = inference.calls.get(node);
  const { kubernetes } = inference.environment;
  const fault = call?.declaration.validate?.({ node, member: call.member, args: call.args, kubernetes, typeOf });
  if (fault) inference.report(fault.node, fault.message);

  /** Reports the items whose type is not that of the first. */
  const requireAlike = (items: readonly { value: Expr; optional: boolean }[], most: number): void => {
    const types = items.map(({ value, optional }) => {
      const type = typeOf(value);
      if (optional && !isOptionalType(type)) inference.mismatch(value, optionalOf(type), type);
      return optional ? (type.parameters[0] ?? type) : type;
    });
    const others = types.flatMap((type, i) => (sameType(types[0]!, type) ? [] : [i]));
    for (const i of others.slice(0, most)) inference.mismatch(items[i]!.value, types[0]!, types[i]!);
  };
  if (node.kind === 'list' && !mayMix) requireAlike(node.elements, 1);
  if (node.kind === 'map' && !mayMix) {
    requireAlike(
      node.entries.map(({ key }) => ({ value: key, optional: false })),
      Infinity,
    );
    requireAlike(node.entries, Infinity);
  }
  for (const child of childrenOf(node)) validate(inference, child, mayMix || call?.name === 'format');
}
