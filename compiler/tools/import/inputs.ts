/** What a policy's functions can read, as the types of the authoring API describe it. */
import type { Operation } from '#k8s/api';
import { builtinShapeNamed } from '#k8s/schema';
import { namespaceObjectShape, REQUEST_SHAPE } from '#k8s/admission';
import type { ModuleNames } from './names.js';
import type { MatchedResource } from './targets.js';
import { kindsOf, NULL, union, type ValueKinds } from './translate/kinds.js';

export interface ContextInput {
  readonly kinds: ValueKinds;
  /** Its TypeScript type, for the parameter of a helper. */
  readonly type: string;
}

/** The name of the type of all that a policy matches. */
export const MATCHED = 'Matched';

export function inputsOf(
  targets: readonly MatchedResource[],
  operations: readonly Operation[],
  params: ContextInput | undefined,
  names: ModuleNames,
): Map<string, ContextInput> {
  const matched = union(...targets.map(({ kinds }) => kinds));
  const types = new Set(targets.map(({ type }) => type));
  const type = types.size === 1 ? [...types][0]! : MATCHED;
  const objectOn = (...without: Operation[]): ContextInput => {
    const absent = operations.filter((operation) => without.includes(operation));
    if (absent.length === operations.length) return { kinds: NULL, type: 'null' };
    return absent.length > 0 ? { kinds: union(matched, NULL), type: `${type} | null` } : { kinds: matched, type };
  };
  const namespace = kindsOf(namespaceObjectShape(builtinShapeNamed('ObjectMeta')!));
  return new Map([
    ['object', objectOn('DELETE')],
    ['oldObject', objectOn('CREATE', 'CONNECT')],
    ['request', { kinds: kindsOf(REQUEST_SHAPE), type: names.imported('vapc', 'Request') }],
    ...(params ? [['params', params] as const] : []),
    ['namespaceObject', { kinds: union(namespace, NULL), type: `${names.imported('vapc', 'NamespaceObject')} | null` }],
    ['authorizer', { kinds: [{ family: 'wrapper' }], type: names.imported('vapc', 'Authorizer') }],
  ]);
}
