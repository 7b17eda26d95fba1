/** The requests of an API server's audit log, as admission saw them, as far as the log tells. */
import {
  InputError,
  isJsonObject,
  orSkipped,
  ownValue,
  streamDocuments,
  type Document,
  type JsonObject,
  type ReadOptions,
} from '#base';
import { apiVersionOf, type Operation, type ResourceSpec } from '#k8s/api';
import { withDefaults } from '#k8s/schema';
import type { Cluster } from '#k8s/admission';
import { requestFor } from '#analysis/fixtures';
import { isApiObject, withMetadata } from '../objects.js';
import { eventOf, type AuditEvent } from './audit-event.js';
import { BadLines } from './bad-lines.js';
import type { Sighting } from './sighting.js';

const OPERATIONS = new Map<string | undefined, Operation>([
  ['create', 'CREATE'],
  ['update', 'UPDATE'],
  ['patch', 'UPDATE'],
  ['delete', 'DELETE'],
  ['deletecollection', 'DELETE'],
]);

/** A log has no old objects, so the latest state of this many is kept, which bounds memory. */
const MOST_REMEMBERED = 20_000;

/**
 * The writes and connections that succeeded. One that was refused tells nothing new about a policy.
 * With `onUnreadable`, a bad line or file is reported and left out. Without it, that throws.
 */
export async function* readAuditLog(
  paths: readonly string[],
  cluster: Cluster,
  { onUnreadable }: Pick<ReadOptions, 'onUnreadable'> = {},
): AsyncGenerator<Sighting> {
  const latest = new Map<string, JsonObject>();
  const badLines = onUnreadable && new BadLines(onUnreadable);
  const reading: ReadOptions = { onUnreadable: badLines && ((error) => badLines.add(error)) };
  let isEmpty = paths.length > 0;
  for await (const document of streamDocuments(paths, reading)) {
    isEmpty = false;
    yield* orSkipped(reading, () => sightingsOf(document, cluster, latest));
  }
  badLines?.reportTheRest();
  if (isEmpty && !badLines?.hasAny)
    throw new InputError({ id: 'bad-audit-log', message: `there is no audit event in ${paths.join(', ')}` });
}

/** Also notes in `latest` what the event shows of its object. */
function sightingsOf(document: Document, cluster: Cluster, latest: Map<string, JsonObject>): Sighting[] {
  const event = eventOf(document);
  const { stage = 'ResponseComplete', objectRef, responseStatus } = event;
  if (stage !== 'ResponseComplete' || !objectRef?.resource || (responseStatus?.code ?? 200) >= 400) return [];
  const entry = new Entry(event, cluster);
  const old = latest.get(entry.key);
  const object = entry.newObject(old);
  const sent = object && object !== entry.answer ? event.requestObject : undefined;

  // A deletion that finalizers hold up, and a read, answer with the object as it then is.
  const state = entry.resource.kind === 'Scale' ? undefined : (object ?? entry.answer);
  if (!entry.isDryRun && entry.concernsStoredObject && (state || entry.operation)) {
    latest.delete(entry.key);
    if (state) latest.set(entry.key, state);
    if (latest.size > MOST_REMEMBERED) latest.delete(latest.keys().next().value!);
  }
  return entry.sightings(object, old).map((sighting) => ({ ...sighting, sent, span: () => document.span() }));
}

class Entry {
  readonly resource: ResourceSpec;
  /** Undefined for a read. */
  readonly operation: Operation | undefined;
  /** The response, if it is an object of the request's kind. */
  readonly answer: JsonObject | undefined;
  private readonly type: { apiVersion: string; kind: string };
  private readonly place: { name?: string; namespace?: string };
  private readonly query: URLSearchParams;

  constructor(
    private readonly event: AuditEvent,
    private readonly cluster: Cluster,
  ) {
    const { verb, objectRef, requestURI = '', responseObject } = event;
    this.resource = resourceOf(event, cluster);
    const { kind, subresource, scope } = this.resource;
    this.operation = subresource && kind.endsWith('Options') ? 'CONNECT' : OPERATIONS.get(verb);
    const answer = isApiObject(responseObject) && responseObject.kind === kind ? responseObject : undefined;
    const [name, namespace] = [objectRef?.name ?? answer?.metadata.name, objectRef?.namespace];
    this.answer = answer;
    this.type = { apiVersion: apiVersionOf(this.resource), kind };
    this.place = { ...(name && { name }), ...(namespace && scope === 'Namespaced' && { namespace }) };
    this.query = new URLSearchParams(requestURI.replace(/^[^?]*/, ''));
  }

  get key(): string {
    const { group, version, plural } = this.resource;
    return [group, version, plural, this.place.namespace, this.place.name].join('/');
  }

  get isDryRun(): boolean {
    return (
      this.query.has('dryRun') || (this.operation === 'DELETE' && Boolean(ownValue(this.event.requestObject, 'dryRun')))
    );
  }

  /** Not so for an eviction, a token or a connection. */
  get concernsStoredObject(): boolean {
    return this.resource.subresource === undefined || this.operation === 'UPDATE' || this.operation === undefined;
  }

  /** The answer has all that defaulting and mutation added. A patch's own body is no object. */
  newObject(known: JsonObject | undefined): JsonObject | undefined {
    const { verb, requestObject } = this.event;
    if (this.operation !== 'CREATE' && this.operation !== 'UPDATE') return undefined;
    if (this.answer && this.concernsStoredObject) return this.answer;
    if (verb === 'patch' || !isJsonObject(requestObject)) return undefined;
    const { catalogue, kubernetes } = this.cluster;
    const oldObject = this.operation === 'UPDATE' ? this.ofOwnKind(known) : undefined;
    const sent = withMetadata({ ...requestObject, ...this.type }, this.place);
    return withDefaults(sent, { catalogue, kubernetes, oldObject, subresource: this.resource.subresource });
  }

  sightings(object: JsonObject | undefined, known: JsonObject | undefined): Sighting[] {
    const old = this.ofOwnKind(known);
    const standIn = { ...this.type, metadata: this.place };
    const lacks = object ? undefined : 'object';
    switch (this.operation) {
      case 'CREATE':
        return [this.sighting('CREATE', object ?? standIn, null, lacks)];
      case 'UPDATE':
        return [
          this.sighting(
            'UPDATE',
            object ?? standIn,
            old ?? object ?? standIn,
            lacks ?? (old ? undefined : 'oldObject'),
          ),
        ];
      case 'DELETE': {
        const deleted = this.deletedObjects(old);
        return (
          deleted?.map((each) => this.sighting('DELETE', null, each)) ?? [
            this.sighting('DELETE', null, standIn, 'object'),
          ]
        );
      }
      case 'CONNECT':
        return [this.sighting('CONNECT', { ...this.type, ...connectOptions(this.query) }, null)];
      default:
        return [];
    }
  }

  private deletedObjects(old: JsonObject | undefined): JsonObject[] | undefined {
    const items = ownValue(this.event.responseObject, 'items');
    if (Array.isArray(items)) return items.filter(isJsonObject).map((item) => ({ ...item, ...this.type }));
    if (old) return [old];
    return (
      this.answer && [
        withMetadata(this.answer, { deletionTimestamp: undefined, deletionGracePeriodSeconds: undefined }),
      ]
    );
  }

  private ofOwnKind(object: JsonObject | undefined): JsonObject | undefined {
    return object?.['kind'] === this.type.kind ? object : undefined;
  }

  private sighting(
    operation: Operation,
    object: JsonObject | null,
    oldObject: JsonObject | null,
    lacks?: Sighting['lacks'],
  ): Sighting {
    const { verb, user, impersonatedUser, requestObject } = this.event;
    const usual = requestFor(this.resource, { operation, object, oldObject });
    const options = operation === 'DELETE' && isJsonObject(requestObject) ? requestObject : usual.options;
    const place = verb === 'deletecollection' ? { ...this.place, name: undefined } : this.place;
    const userInfo = { groups: [], ...(impersonatedUser ?? user) };
    return { request: { ...usual, ...place, userInfo, options, dryRun: this.isDryRun }, lacks };
  }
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
