/** What a policy's functions are called with, and what is known of it before they start. */
import { builtinShapeNamed } from '../../k8s/schema/builtin.js';
import type { Shape } from '../../k8s/schema/shape.js';
import * as ir from '../ir/build.js';
import {
  ANY,
  BOOL,
  listOf,
  mapOf,
  NULL,
  opaque,
  recordOf,
  STRING,
  typeOfShape,
  union,
  variantsOf,
} from '../ir/type.js';
import type { FieldType, Type } from '../ir/type.js';
import { refusals } from './refusal.js';
import { known, record, term, type Value } from './value.js';

export type Role = 'check' | 'condition' | 'message' | 'annotation';

export interface ObjectType {
  readonly shape: Shape;
  /** Absent where a wildcard matches many kinds. */
  readonly kind?: string;
}

const required = (type: Type): FieldType => ({ type, required: true });
const optional = (type: Type): FieldType => ({ type, required: false });
const strings = (...names: string[]): Type =>
  recordOf(Object.fromEntries(names.map((name) => [name, required(STRING)])));
const STRINGS = listOf(() => STRING);

const REQUEST = recordOf({
  operation: required(STRING),
  userInfo: required(
    recordOf({
      username: required(STRING),
      uid: optional(STRING),
      groups: { ...optional(STRINGS), emptyIfAbsent: true },
      extra: optional(mapOf(() => STRINGS)),
    }),
  ),
  kind: required(strings('group', 'version', 'kind')),
  resource: required(strings('group', 'version', 'resource')),
  subResource: optional(STRING),
  requestKind: required(strings('group', 'version', 'kind')),
  requestResource: required(strings('group', 'version', 'resource')),
  requestSubResource: optional(STRING),
  name: optional(STRING),
  namespace: optional(STRING),
  dryRun: required(BOOL),
  options: optional(
    union(
      mapOf(() => ANY),
      NULL,
    ),
  ),
});

function namespaceType(): Type {
  return recordOf({
    metadata: required(typeOfShape(builtinShapeNamed('ObjectMeta')!)),
    spec: required(recordOf({ finalizers: optional(STRINGS) })),
    status: required(recordOf({ phase: optional(STRING) })),
  });
}

/** An object whose `kind` is known, so that a test of it picks one type out of several. */
function typeOfObject({ shape, kind }: ObjectType): Type {
  const [map] = variantsOf(typeOfShape(shape), 'map');
  if (!map || kind === undefined) return typeOfShape(shape);
  const field = (key: string): FieldType | undefined =>
    key === 'kind' ? required([{ kind: 'string', values: [kind] }]) : map.field(key);
  return [{ ...map, field, objectKind: kind }];
}

export function contextFor(role: Role, objects: readonly ObjectType[], params: Shape | undefined): Value {
  const variable = (name: string, type: Type): [string, Value] => [name, term(ir.identifier(name), type)];
  const withheld = (name: string, where: string): [string, Value] => [
    name,
    { kind: 'unavailable', refusal: refusals.notInContext(name, where) },
  ];
  const object = union(...objects.map(typeOfObject), NULL);
  return record([
    variable('object', object),
    variable('oldObject', object),
    variable('request', REQUEST),
    params ? variable('params', typeOfShape(params)) : ['params', known(null)],
    role === 'condition'
      ? withheld('namespaceObject', '`when`')
      : variable('namespaceObject', union(namespaceType(), NULL)),
    role === 'message' || role === 'annotation'
      ? withheld('authorizer', role === 'message' ? 'a message' : 'an audit annotation')
      : variable('authorizer', opaque('authorizer')),
  ]);
}
