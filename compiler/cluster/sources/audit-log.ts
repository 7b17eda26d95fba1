/** The requests of an API server's audit log, as admission saw them, as far as the log tells. */
import type { Cluster } from '../../admission/cluster.js';
import type { AdmissionRequest } from '../../admission/review.js';
import { stringFields, STRINGS, structureProblems, type Structure } from '../../admission/structure.js';
import { locateProblem } from '../../admission/field-diagnostics.js';
import type { Operation } from '../../api/manifests.js';
import { apiVersionOf, type ResourceSpec } from '../../api/resource.js';
import { InputError } from '../../diagnostics/diagnostic.js';
import { requestFor } from '../../fixtures/short-form.js';
import type { Document } from '../../input/document.js';
import { streamDocuments } from '../../input/stream.js';
import { withDefaults } from '../../schema/defaults/index.js';
import { isJsonObject, ownValue, type Json, type JsonObject } from '../../values/json.js';
import { isApiObject, withMetadata } from '../objects.js';
import type { Sighting } from './sighting.js';

interface AuditEvent {
  readonly stage?: string;
  readonly verb?: string;
  readonly requestURI?: string;
  readonly user?: AdmissionRequest['userInfo'];
  readonly impersonatedUser?: AdmissionRequest['userInfo'];
  readonly objectRef?: Partial<
    Record<'apiGroup' | 'apiVersion' | 'resource' | 'subresource' | 'namespace' | 'name', string>
  >;
  readonly responseStatus?: { readonly code?: number };
  readonly requestObject?: Json;
  readonly responseObject?: Json;
}

const USER: Structure = {
  fields: { ...stringFields('username', 'uid'), groups: STRINGS, extra: { map: STRINGS } },
  open: true,
};
const EVENT: Structure = {
  fields: {
    ...stringFields('stage', 'verb', 'requestURI'),
    user: USER,
    impersonatedUser: USER,
    objectRef: {
      fields: stringFields('apiGroup', 'apiVersion', 'resource', 'subresource', 'namespace', 'name'),
      open: true,
    },
  },
  open: true,
};

const OPERATIONS = new Map<string | undefined, Operation>([
  ['create', 'CREATE'],
  ['update', 'UPDATE'],
  ['patch', 'UPDATE'],
  ['delete', 'DELETE'],
  ['deletecollection', 'DELETE'],
]);

/** A log has no old objects, so the latest state of this many is kept, which bounds memory. */
const MOST_REMEMBERED = 20_000;

/** The writes and connections that succeeded. One that was refused tells nothing new about a policy. */
export async function* readAuditLog(paths: readonly string[], cluster: Cluster): AsyncGenerator<Sighting> {
  const latest = new Map<string, JsonObject>();
  for await (const document of streamDocuments(paths)) {
    const event = eventOf(document);
    const { stage = 'ResponseComplete', verb, objectRef, responseStatus, responseObject } = event;
    if (stage !== 'ResponseComplete' || !objectRef?.resource || (responseStatus?.code ?? 200) >= 400) continue;
    const keyOf = (name?: string): string =>
      [objectRef.apiGroup, objectRef.apiVersion, objectRef.resource, objectRef.namespace, name].join('/');
    const query = new URLSearchParams(event.requestURI?.replace(/^[^?]*/, ''));

    for (const sighting of sightingsOf(event, query, latest.get(keyOf(objectRef.name)), cluster)) {
      yield { ...sighting, span: () => document.span() };
    }
    if (
      query.has('dryRun') ||
      ownValue(event.requestObject, 'dryRun') ||
      !['status', undefined].includes(objectRef.subresource)
    )
      continue;
    const state = isApiObject(responseObject) ? responseObject : wholeRequestObject(event);
    const key = keyOf(isApiObject(state) ? state.metadata.name : objectRef.name);
    if (state || OPERATIONS.has(verb)) latest.delete(key);
    if (state && (verb !== 'delete' || ownValue(state['metadata'], 'finalizers'))) latest.set(key, state);
    if (latest.size > MOST_REMEMBERED) latest.delete(latest.keys().next().value!);
  }
}

function eventOf(document: Document): AuditEvent {
  const { value } = document;
  if (ownValue(value, 'verb') === undefined || (ownValue(value, 'kind') ?? 'Event') !== 'Event') {
    const help = 'an audit log has one `audit.k8s.io/v1` Event a line';
    throw new InputError({ id: 'bad-audit-log', message: 'this is no audit event', span: document.span(), help });
  }
  const [problem] = structureProblems(value, EVENT);
  if (problem)
    throw new InputError(
      locateProblem(problem, { id: 'bad-audit-log', subject: 'audit event', span: document.span.bind(document) }),
    );
  return value as AuditEvent;
}

/** A patch's body is no object, and a deletion's is its options. */
function wholeRequestObject({ verb, requestObject }: AuditEvent): JsonObject | undefined {
  return (verb === 'create' || verb === 'update') && isJsonObject(requestObject) ? requestObject : undefined;
}

function sightingsOf(
  event: AuditEvent,
  query: URLSearchParams,
  known: JsonObject | undefined,
  cluster: Cluster,
): Sighting[] {
  const { verb, objectRef: { name, namespace } = {}, requestObject, responseObject } = event;
  const resource = resourceOf(event, cluster);
  const operation = resource.kind.endsWith('Options') && resource.subresource ? 'CONNECT' : OPERATIONS.get(verb);
  if (operation === undefined) return [];

  const type = { apiVersion: apiVersionOf(resource), kind: resource.kind };
  const place = { ...(name && { name }), ...(namespace && resource.scope === 'Namespaced' && { namespace }) };
  const standIn = { ...type, metadata: place };
  const answered = isApiObject(responseObject) && responseObject.kind === type.kind ? responseObject : undefined;
  const sighting = (object: JsonObject | null, oldObject: JsonObject | null, lacks?: Sighting['lacks']): Sighting => {
    const usual = requestFor(resource, { operation, object, oldObject });
    const options = operation === 'DELETE' && isJsonObject(requestObject) ? requestObject : usual.options;
    const userInfo = { groups: [], ...(event.impersonatedUser ?? event.user) };
    const named = verb === 'deletecollection' ? { ...place, name: undefined } : place;
    return { request: { ...usual, ...named, userInfo, options, dryRun: query.has('dryRun') }, lacks };
  };

  if (operation === 'CONNECT') return [sighting({ ...type, ...connectOptions(query) }, null)];
  if (operation === 'DELETE') {
    const items = ownValue(responseObject, 'items');
    if (Array.isArray(items)) return items.filter(isJsonObject).map((item) => sighting(null, { ...type, ...item }));
    const old =
      known ??
      (answered && withMetadata(answered, { deletionTimestamp: undefined, deletionGracePeriodSeconds: undefined }));
    return [sighting(null, old ? { ...type, ...old } : standIn, old ? undefined : 'object')];
  }
  const old =
    operation === 'UPDATE' && known && (known['kind'] ?? type.kind) === type.kind ? { ...type, ...known } : undefined;
  const sent = wholeRequestObject(event);
  const given = sent && withMetadata({ ...type, ...sent }, place);
  // The answer has all that defaulting and mutation added. To a subresource such as `token` it is more than was asked.
  const isAnswerFaithful = answered && !(operation === 'CREATE' && resource.subresource);
  const object = isAnswerFaithful
    ? answered
    : given &&
      withDefaults(given, {
        catalogue: cluster.catalogue,
        kubernetes: cluster.kubernetes,
        oldObject: old,
        subresource: resource.subresource,
      });
  if (operation === 'CREATE') return [sighting(object ?? standIn, null, object ? undefined : 'object')];
  return [sighting(object ?? standIn, old ?? object ?? standIn, !object ? 'object' : old ? undefined : 'oldObject')];
}

function resourceOf(
  { objectRef = {}, requestObject, responseObject }: AuditEvent,
  { catalogue }: Cluster,
): ResourceSpec {
  const { apiGroup: group = '', apiVersion: version = 'v1', resource = '', subresource, namespace } = objectRef;
  const served = catalogue.byResource({ group, version, resource }, subresource);
  if (served) return served;
  const kind = [responseObject, requestObject].find(isApiObject)?.kind ?? '';
  return { group, version, plural: resource, subresource, kind, scope: namespace ? 'Namespaced' : 'Cluster' };
}

function connectOptions(query: URLSearchParams): JsonObject {
  const streams = ['stdin', 'stdout', 'stderr', 'tty'].filter(
    (name) => !['false', '0'].includes(query.get(name) ?? '0'),
  );
  const [container, command] = [query.get('container'), query.getAll('command')];
  const ports = query.getAll('ports').flatMap((list) => list.split(',').map(Number));
  return {
    ...Object.fromEntries(streams.map((name) => [name, true])),
    ...(container && { container }),
    ...(command.length > 0 && { command }),
    ...(ports.length > 0 && { ports }),
  };
}
