/** What the packs build their fixtures from. */
import type { JsonMap, JsonValue, Resource, ServiceAccountName } from 'vapc';
import { ClusterRole, ClusterRoleBinding, Role, RoleBinding } from 'vapc/k8s';

export const ADMIN = 'user root in system:masters';
const GARBAGE_COLLECTOR = 'kube-system/generic-garbage-collector';
export const CLEANERS = ['kube-system/namespace-controller', GARBAGE_COLLECTOR] as const;

/** Two ordinary namespaces, named so that no option of a pack is likely to be one of them. */
export const HOME = 'fixture-home';
export const ELSEWHERE = 'fixture-elsewhere';

export const allow = { expect: 'allow' };
export const notMatched = { expect: 'not-matched' };

export const asAccount = (account: ServiceAccountName): string => `serviceaccount ${account}`;

export type FixtureObject = JsonMap & { readonly metadata: JsonMap };

/** An object of `kind`: named `example` and in `HOME`, unless `metadata` says otherwise. */
export function manifest(kind: Resource, content: JsonMap = {}, metadata: JsonMap = {}): FixtureObject {
  return {
    apiVersion: kind.group === '' ? kind.version : `${kind.group}/${kind.version}`,
    kind: kind.kind,
    metadata: { name: 'example', ...(kind.scope === 'Namespaced' && { namespace: HOME }), ...metadata },
    ...content,
  };
}

export const withMetadata = (object: FixtureObject, metadata: JsonMap): FixtureObject => ({
  ...object,
  metadata: { ...object.metadata, ...metadata },
});

export const rbacRule = (group: string, resource: string, verb: string, ...resourceNames: string[]): JsonMap => ({
  apiGroups: [group],
  resources: [resource],
  verbs: [verb],
  ...(resourceNames.length > 0 && { resourceNames }),
});

/** A Role if `metadata` names a namespace, or else a ClusterRole. */
export const role = (metadata: JsonMap, ...rules: JsonMap[]): FixtureObject =>
  manifest(metadata.namespace === undefined ? ClusterRole : Role, { rules }, metadata);

/** A RoleBinding if `metadata` names a namespace, or else a ClusterRoleBinding. */
export function binding(
  metadata: JsonMap,
  roleRef: JsonMap,
  subject: JsonMap = { kind: 'User', name: 'bob' },
): FixtureObject {
  const apiGroup = Role.group;
  const content = { roleRef: { apiGroup, kind: 'ClusterRole', ...roleRef }, subjects: [{ apiGroup, ...subject }] };
  return manifest(metadata.namespace === undefined ? ClusterRoleBinding : RoleBinding, content, metadata);
}

interface Refused {
  /** An object that the policy does not let `as` update. */
  readonly object: FixtureObject;
  readonly as?: string;
  /** What the policy does with such an update. */
  readonly outcome: JsonMap;
  /** One of the object's optional top-level fields, and another value for it. */
  readonly field: string;
  readonly otherValue: JsonValue;
  /** What the policy does with an update that drops the field. */
  readonly withoutField?: JsonMap;
  /** What it does with the object's deletion, if it looks at deletions. */
  readonly onDelete?: JsonMap;
}

const ownerNumber = (digit: number): JsonMap => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  name: `owner-${digit}`,
  uid: `0b7f3a52-6c1d-4e89-9a40-5d2e8c7f1b6${digit}`,
});

/** Shows that an object which breaks a policy can finish being deleted, and that nothing else gets in that way. */
export function finalizerFixtures(refused: Refused): JsonMap[] {
  const { object, as, outcome, field, otherValue, withoutField = allow, onDelete } = refused;
  const held = withMetadata(object, { finalizers: ['example.com/hold'] });
  const dying = withMetadata(held, { deletionTimestamp: '2025-01-01T00:00:00Z' });
  const release = { as, oldObject: dying, remove: 'metadata.finalizers' };
  const releaseWith = (what: string, metadata: JsonMap): JsonMap => ({
    name: `a finalizer goes while ${what} comes`,
    ...release,
    patch: { metadata },
    ...outcome,
  });
  const releaseFrom = (what: string, earlier: JsonValue | undefined): JsonMap => ({
    name: `a finalizer goes while ${field} ${what}`,
    ...release,
    oldObject: { ...dying, [field]: earlier },
    object: dying,
    ...outcome,
  });
  return [
    { name: 'a finalizer goes from an object that is being deleted', ...release, ...notMatched },
    { name: 'a finalizer goes from a live object', ...release, oldObject: held, ...outcome },
    { name: 'an object that is being deleted keeps its finalizer', as, oldObject: dying, object: dying, ...outcome },
    releaseWith('a label', { labels: { smuggled: 'true' } }),
    releaseWith('an annotation', { annotations: { smuggled: 'true' } }),
    releaseWith('an owner', { ownerReferences: [ownerNumber(1)] }),
    releaseFrom('comes', undefined),
    releaseFrom('changes', otherValue),
    { name: `a finalizer goes, and ${field} with it`, ...release, remove: [release.remove, field], ...withoutField },
    ...(onDelete ? [{ name: 'a second deletion', as, oldObject: dying, ...onDelete }] : []),
  ];
}

/** Shows that the garbage collector can orphan an object which breaks a policy, and that nothing else gets in that way. */
function orphanFixtures({ object, as, outcome }: Refused): JsonMap[] {
  const [first, second, third] = [ownerNumber(1), ownerNumber(2), ownerNumber(3)];
  const oldObject = withMetadata(object, { ownerReferences: [first, second] });
  const collector = asAccount(GARBAGE_COLLECTOR);
  const update = (name: string, metadata: JsonMap, result: JsonMap, by = collector): JsonMap => ({
    name,
    as: by,
    oldObject,
    object: withMetadata(object, metadata),
    ...result,
  });
  const labels = { ...(object.metadata['labels'] as JsonMap | undefined), smuggled: 'true' };
  return [
    ...CLEANERS.map((cleaner) => update(`${cleaner} removes every owner`, {}, notMatched, asAccount(cleaner))),
    update('a cleaner removes one owner of two', { ownerReferences: [second] }, notMatched),
    { name: 'someone else removes the owners', as, oldObject, object, ...outcome },
    update('a cleaner keeps the owners', { ownerReferences: [first, second] }, outcome),
    update('a cleaner replaces the owners', { ownerReferences: [third] }, outcome),
    update('the owners go while a label comes', { labels }, outcome),
    update('the owners go while a finalizer comes', { finalizers: ['example.com/hold'] }, outcome),
  ];
}

/** The fixtures for `notOnlyCleaningUp`. Those for `notOnlyRemovingFinalizers` are `finalizerFixtures`. */
export const cleanupFixtures = (refused: Refused): JsonMap[] => [
  ...finalizerFixtures(refused),
  ...orphanFixtures(refused),
];

const aggregating = (label: string): JsonMap => ({ clusterRoleSelectors: [{ matchLabels: { [label]: 'true' } }] });

/** For `finalizerFixtures`, of a ClusterRole: the server never leaves out its `rules`. */
export const aggregated = (clusterRole: FixtureObject): Pick<Refused, 'object' | 'field' | 'otherValue'> => ({
  object: { ...clusterRole, aggregationRule: aggregating('example.com/one') },
  field: 'aggregationRule',
  otherValue: aggregating('example.com/other'),
});

/** For `finalizerFixtures`, of other kinds. */
export const SPEC = { field: 'spec', otherValue: {} };
export const DATA = { field: 'data', otherValue: { other: 'b3RoZXI=' } };
export const SUBJECTS = { field: 'subjects', otherValue: [{ kind: 'ServiceAccount', name: 'other', namespace: HOME }] };
