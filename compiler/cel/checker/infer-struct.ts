/** `Object{…}` and `JSONPatch{…}`. The server knows no schema here, so an `Object` may have any field, of any type. */
import type { Expr, StructLiteral } from '../ast.js';
import { JSON_PATCH } from '../runtime/patch-values.js';
import { describeType, DYN, isOptionalType, objectType, optionalOf, STRING, type CelType } from '../types.js';
import type { Inference } from './inference.js';

const JSON_PATCH_FIELDS = new Map(Object.entries({ op: STRING, path: STRING, from: STRING, value: DYN }));

/** The server gives a field that `JSONPatch` does not have a type that only `dyn` fits. */
const NO_TYPE = objectType('');

/** The type of a field of `Object`, `Object.spec` and so on, or of `JSONPatch`. Undefined for any other type. */
export function patchFieldType({ name }: CelType, field: string): CelType | undefined {
  if (name === JSON_PATCH.name) return JSON_PATCH_FIELDS.get(field) ?? NO_TYPE;
  return /^Object(?:\.|$)/.test(name) ? DYN : undefined;
}

export function inferStruct(inference: Inference, node: StructLiteral, visit: (child: Expr) => CelType): CelType {
  const type = objectType(node.typeName.replace(/^\./, ''));
  if (!inference.environment.hasPatchTypes || !patchFieldType(type, ''))
    return inference.undeclared(node, node.typeName);
  for (const { name, value, optional } of node.fields) {
    let given = visit(value);
    if (optional && isOptionalType(given)) given = given.parameters[0]!;
    else if (optional && given.kind !== 'dyn') inference.mismatch(value, optionalOf(given), given);
    const wanted = patchFieldType(type, name)!;
    if (inference.unifier.assign([wanted], [given])) continue;
    const types = `'${describeType(wanted)}' but provided type is '${describeType(given)}'`;
    inference.report(value, `expected type of field '${name}' is ${types}`);
  }
  return type;
}
