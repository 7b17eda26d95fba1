/** The argument that a function is called with. The caller describes it, and each member becomes a CEL variable. */
import type { Shape } from '#k8s/schema';
import * as ir from '../ir/build.js';
import { NULL, opaque, typeOfShape, union, variantsOf, type FieldType, type IrType } from '../ir/type.js';
import { refusals } from './refusal.js';
import { known, record, term, type JsValue } from './value.js';

/** The members of the argument, by name. */
export type ContextShape = Readonly<Record<string, ContextMember>>;

export type ContextMember =
  | { readonly is: 'value'; readonly shape: Shape; readonly nullable?: boolean }
  /** A Kubernetes object of one of several kinds, or null. */
  | { readonly is: 'object'; readonly kinds: readonly ObjectType[] }
  | { readonly is: 'null' | 'authorizer' }
  /** Reading it is refused. `from` ends the sentence "the API server gives no `authorizer` to …". */
  | { readonly is: 'withheld'; readonly from: string };

export interface ObjectType {
  readonly shape: Shape;
  /** Absent where a wildcard matches many kinds. */
  readonly kind?: string;
}

export function contextValueOf(context: ContextShape): JsValue {
  // `object` and `oldObject` are described by one member, and so get one type.
  const types = new Map<ContextMember, IrType>();
  const valueOf = (name: string, member: ContextMember): JsValue => {
    const variable = (type: () => IrType): JsValue => {
      if (!types.has(member)) types.set(member, type());
      return term(ir.identifier(name), types.get(member)!);
    };
    switch (member.is) {
      case 'value':
        return variable(() => typeOfShape(member.shape, member.nullable));
      case 'object':
        return variable(() => union(...member.kinds.map(typeOfObject), NULL));
      case 'authorizer':
        return variable(() => opaque('authorizer'));
      case 'null':
        return known(null);
      case 'withheld':
        return { kind: 'unavailable', refusal: refusals.notInContext(name, member.from) };
    }
  };
  return record(Object.entries(context).map(([name, member]) => [name, valueOf(name, member)]));
}

/** An object whose `kind` is known, so that a test of it picks one type out of several. */
function typeOfObject({ shape, kind }: ObjectType): IrType {
  const [map] = variantsOf(typeOfShape(shape), 'map');
  if (!map || kind === undefined) return typeOfShape(shape);
  const field = (key: string): FieldType | undefined =>
    key === 'kind' ? { type: [{ kind: 'string', values: [kind] }], required: true } : map.field(key);
  return [{ ...map, field, objectKind: kind }];
}
