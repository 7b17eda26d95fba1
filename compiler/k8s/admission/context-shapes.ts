/**
 * The fields of `request` and `namespaceObject`, as a policy's expressions see them. CEL's declarations, the compiler's
 * types, lint, import and the reader of reviews are all made from these.
 */
import type { Request, UserInfo } from '#k8s/api';
import { ANY, type Field, type ObjectShape, type Shape } from '#k8s/schema';

const TEXT: Shape = { kind: 'string' };
const TEXTS: Shape = { kind: 'list', items: TEXT };

const required = (shape: Shape): Field => ({ shape, required: true, nullable: false });
const optional = (shape: Shape): Field => ({ shape, required: false, nullable: false });

/** With `T`, a field that the authors' type has and the shape lacks, or the reverse, is a type error. */
function struct<T>(fields: Readonly<Record<keyof T, Field>>, name?: string): ObjectShape {
  return { kind: 'object', name, fields: new Map(Object.entries<Field>(fields)), open: false };
}

function withFields(shape: ObjectShape, changes: Readonly<Record<string, Field>>): ObjectShape {
  return { ...shape, fields: new Map([...shape.fields, ...Object.entries(changes)]) };
}

const GROUP_VERSION = { group: required(TEXT), version: required(TEXT) };
const KIND = struct({ ...GROUP_VERSION, kind: required(TEXT) }, 'GroupVersionKind');
const RESOURCE = struct({ ...GROUP_VERSION, resource: required(TEXT) }, 'GroupVersionResource');

export const USER_INFO_SHAPE = struct<UserInfo>(
  {
    username: required(TEXT),
    uid: optional(TEXT),
    // The server adds `system:authenticated` or `system:unauthenticated` to nearly every user. It adds neither when an
    // authenticator, such as a token file, itself answers `system:anonymous`, and the key is then left out.
    groups: { ...optional(TEXTS), emptyIfAbsent: true },
    extra: optional({ kind: 'map', values: TEXTS }),
  },
  'UserInfo',
);

export const REQUEST_SHAPE = struct<Request>(
  {
    operation: required(TEXT),
    userInfo: required(USER_INFO_SHAPE),
    kind: required(KIND),
    resource: required(RESOURCE),
    subResource: optional(TEXT),
    requestKind: required(KIND),
    requestResource: required(RESOURCE),
    requestSubResource: optional(TEXT),
    name: optional(TEXT),
    namespace: optional(TEXT),
    dryRun: required({ kind: 'bool' }),
    options: { ...optional({ kind: 'map', values: ANY }), nullable: true },
  },
  'AdmissionRequest',
);

/** A request of an ordinary client, which has groups and options. Lint asks for no guard against the others. */
export const ORDINARY_REQUEST_SHAPE = withFields(REQUEST_SHAPE, {
  userInfo: required(withFields(USER_INFO_SHAPE, { groups: required(TEXTS) })),
  options: required(ANY),
});

/** @param metadata The shape of `ObjectMeta`. It is handed in, since the table of built-in shapes is slow to read. */
export function namespaceObjectShape(metadata: Shape): ObjectShape {
  return struct({
    metadata: required(metadata),
    spec: required(struct({ finalizers: optional(TEXTS) })),
    status: required(struct({ phase: optional(TEXT) })),
  });
}
