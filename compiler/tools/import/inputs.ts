/** What a policy's functions can read, as the types of the authoring API describe it. */
import type { Operation } from '../../k8s/api/manifests.js';
import { builtinShapeNamed } from '../../k8s/schema/builtin.js';
import type { Names } from './names.js';
import type { Target } from './targets.js';
import { BOOL, kindsOf, listOf, mapOf, NULL, recordOf, STRING, UNDEFINED, union, UNKNOWN } from './translate/kinds.js';
import type { Kinds } from './translate/kinds.js';

export interface Input {
  readonly kinds: Kinds;
  /** Its TypeScript type, for the parameter of a helper. */
  readonly type: string;
}

const optional = (kinds: Kinds): Kinds => union(kinds, UNDEFINED);
const KIND = recordOf({ group: STRING, version: STRING, kind: STRING });
const RESOURCE = recordOf({ group: STRING, version: STRING, resource: STRING });

const REQUEST = recordOf({
  operation: STRING,
  userInfo: recordOf({
    username: STRING,
    uid: optional(STRING),
    groups: listOf(STRING),
    extra: optional(mapOf(listOf(STRING))),
  }),
  kind: KIND,
  resource: RESOURCE,
  subResource: optional(STRING),
  requestKind: KIND,
  requestResource: RESOURCE,
  requestSubResource: optional(STRING),
  name: optional(STRING),
  namespace: optional(STRING),
  dryRun: BOOL,
  options: union(mapOf(UNKNOWN), NULL, UNDEFINED),
});

/** The name of the type of all that a policy matches. */
export const MATCHED = 'Matched';

export function inputsOf(
  targets: readonly Target[],
  operations: readonly Operation[],
  params: Input | undefined,
  names: Names,
): Map<string, Input> {
  const matched = union(...targets.map(({ kinds }) => kinds));
  const types = new Set(targets.map(({ type }) => type));
  const type = types.size === 1 ? [...types][0]! : MATCHED;
  const objectOn = (...without: Operation[]): Input => {
    const absent = operations.filter((operation) => without.includes(operation));
    if (absent.length === operations.length) return { kinds: NULL, type: 'null' };
    return absent.length > 0 ? { kinds: union(matched, NULL), type: `${type} | null` } : { kinds: matched, type };
  };
  const namespace = recordOf({
    metadata: kindsOf(builtinShapeNamed('ObjectMeta')!),
    spec: recordOf({ finalizers: optional(listOf(STRING)) }),
    status: recordOf({ phase: optional(STRING) }),
  });
  return new Map([
    ['object', objectOn('DELETE')],
    ['oldObject', objectOn('CREATE', 'CONNECT')],
    ['request', { kinds: REQUEST, type: names.imported('vapc', 'Request') }],
    ...(params ? [['params', params] as const] : []),
    ['namespaceObject', { kinds: union(namespace, NULL), type: `${names.imported('vapc', 'NamespaceObject')} | null` }],
    ['authorizer', { kinds: [{ family: 'wrapper' }], type: names.imported('vapc', 'Authorizer') }],
  ]);
}
