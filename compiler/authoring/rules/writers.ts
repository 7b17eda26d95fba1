/** Guards on who may write what. */
import { isUser } from '../identities.js';
import { isAdmin, type KubernetesObject, type Resource, type UserInfo } from '../vapc.js';
import { isCleaner, notOnlyCleaningUp, notOnlyRemovingFinalizers } from './lifecycle.js';
import { everythingButStatus, inNamespace, type Guard } from './scope.js';

type Write = 'CREATE' | 'UPDATE' | 'DELETE';

interface WriterOptions {
  /** The controller that writes, with broad rights, on behalf of namespaces. */
  readonly writer: UserInfo | string;
  /** The label in which the writer names the namespace that it acts for. */
  readonly ownerLabel: string;
  /** Owners whose objects may lie anywhere. */
  readonly trustedNamespaces?: readonly string[];
  readonly message?: (owner: string) => string;
}

/** What `writer` writes for a namespace lies in that namespace, and keeps the label that says so. */
export function namespaceScopedWriter({
  writer,
  ownerLabel,
  trustedNamespaces = [],
  message = (owner) => `an object owned by namespace ${owner} may only be written in that namespace`,
}: WriterOptions): Guard<KubernetesObject, Write> {
  type Change = { readonly object: KubernetesObject | null; readonly oldObject: KubernetesObject | null };
  const written = ({ object, oldObject }: Change): KubernetesObject => object ?? oldObject!;
  const ownerOf = (object: KubernetesObject): string | undefined => object.metadata.labels?.[ownerLabel];
  return {
    ...everythingButStatus,
    operations: ['CREATE', 'UPDATE', 'DELETE'],
    // A selector matches the old object as well as the new, so an update that drops the label still comes here.
    objectSelector: { matchExpressions: [{ key: ownerLabel, operator: 'Exists' }] },
    when: { byTheWriter: ({ request }) => isUser(request.userInfo, writer), notOnlyRemovingFinalizers },
    rules: {
      staysInOwnerNamespace: {
        check: (change) => {
          const owner = ownerOf(written(change));
          // Not `request.namespace`, which for a Namespace is its own name.
          const { namespace } = written(change).metadata;
          return owner !== undefined && (owner === namespace || trustedNamespaces.includes(owner));
        },
        message: (change) => {
          const owner = ownerOf(written(change));
          return owner === undefined ? `the label ${ownerLabel} may not be removed` : message(owner);
        },
        reason: 'Forbidden',
      },
    },
  };
}

interface ProtectedObjectOptions {
  readonly name: string;
  /** Every namespace unless given. */
  readonly namespace?: string;
  readonly writers?: readonly (UserInfo | string)[];
}

/** Only admins and `writers` create, update or delete the object. The cleaners may too if it lies in a namespace. */
export function protectedObject<T extends KubernetesObject>(
  kind: Resource<T>,
  { name, namespace, writers = [] }: ProtectedObjectOptions,
): Guard<T, Write> {
  const namespaced = kind.scope === 'Namespaced';
  if (namespace !== undefined && !namespaced) throw new TypeError(`a ${kind.kind} lies in no namespace`);
  const who = ['admins', ...writers.map((writer) => (typeof writer === 'string' ? writer : writer.username))];
  return {
    resources: [kind],
    operations: ['CREATE', 'UPDATE', 'DELETE'],
    ...(namespace !== undefined && { namespaceSelector: inNamespace(namespace) }),
    when: {
      // `resourceNames` would miss the deletion of a whole collection, whose request has no name.
      theProtectedObject: ({ object, oldObject }) => (object ?? oldObject)?.metadata.name === name,
      // In a namespace the rule itself lets the cleaners through.
      ...(namespaced ? { notOnlyRemovingFinalizers } : { notOnlyCleaningUp }),
    },
    rules: {
      onlyItsWriters: {
        check: ({ request: { userInfo }, authorizer }) =>
          isUser(userInfo, ...writers) || (namespaced && isCleaner(userInfo)) || isAdmin(authorizer),
        message: `only ${who.join(' and ')} may write or delete the ${kind.kind} ${name}`,
        reason: 'Forbidden',
      },
    },
  };
}
