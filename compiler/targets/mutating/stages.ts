/**
 * Mutation comes before the server prepares an object for storage, and validation after. A request that was recorded for
 * validation, or made from a fixture, is past that point. So it is taken back for mutation, and forward again afterwards.
 */
import { isJsonObject, ownValue, type JsonObject } from '#base';
import { asDecoded, builtinTypeName, withDefaults } from '#k8s/schema';
import { joinApiVersion, type AdmissionRequest, type Cluster } from '#k8s/admission';

/** What decoding and defaulting need to know of a cluster. */
export type ServedKinds = Pick<Cluster, 'catalogue' | 'kubernetes'>;

/** Only the server gives an object a `uid`, and on CREATE it does so after mutation. */
function isPrepared(object: JsonObject | null | undefined): boolean {
  return Boolean(ownValue(ownValue(object, 'metadata'), 'uid'));
}

/** The object as the first step sees it. */
export function objectToMutate(request: AdmissionRequest, cluster: ServedKinds): JsonObject {
  const given: JsonObject = { apiVersion: joinApiVersion(request.kind), kind: request.kind.kind, ...request.object };
  if (request.operation === 'CREATE' && isPrepared(given)) {
    const metadata = { ...(given['metadata'] as JsonObject) };
    for (const key of lateMetadataOf(metadata)) delete metadata[key];
    given['metadata'] = metadata;
    if (hasStatusSubresource(request, cluster)) delete given['status'];
  }
  return asDecoded(given, cluster);
}

/** `mutated` with what `objectToMutate` took away, so that it differs from the request's object only by the mutation. */
export function withLateFields(mutated: JsonObject, request: AdmissionRequest, cluster: ServedKinds): JsonObject {
  const given = request.object!;
  if (request.operation !== 'CREATE' || !isPrepared(given)) return mutated;
  const old = given['metadata'] as JsonObject;
  const metadata = isJsonObject(mutated['metadata']) ? { ...mutated['metadata'] } : {};
  for (const key of lateMetadataOf(old)) if (old[key] !== undefined) metadata[key] ??= old[key];
  const status = hasStatusSubresource(request, cluster) ? given['status'] : undefined;
  return { ...mutated, metadata, ...(status !== undefined && { status }) };
}

/** What validation sees of a mutated object. A Pod's class of service, say, follows from the resources that it now has. */
export function objectToValidate(mutated: JsonObject, request: AdmissionRequest, cluster: ServedKinds): JsonObject {
  const { kind, oldObject, subResource } = request;
  if (!isPrepared(request.object) || !builtinTypeName(joinApiVersion(kind), kind.kind)) return mutated;
  const { catalogue, kubernetes } = cluster;
  return withDefaults(mutated, {
    catalogue,
    kubernetes,
    oldObject: oldObject ?? undefined,
    subresource: subResource || undefined,
  });
}

function lateMetadataOf({ name, generateName }: JsonObject): string[] {
  const isGenerated =
    typeof name === 'string' && typeof generateName === 'string' && name.slice(0, -5) === generateName.slice(0, 58);
  return ['uid', 'creationTimestamp', 'generation', ...(isGenerated ? ['name'] : [])];
}

function hasStatusSubresource({ resource, subResource, kind }: AdmissionRequest, { catalogue }: ServedKinds): boolean {
  return !subResource && kind.kind !== 'Node' && catalogue.byResource(resource, 'status') !== undefined;
}
