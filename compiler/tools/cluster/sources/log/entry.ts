/** One event about a resource, and the admission requests that it stands for. */
import { InputError, isJsonObject, ownValue, parseJson, valueAt, type Json, type JsonObject } from '#base';
import { apiVersionOf, type Operation, type ResourceSpec } from '#k8s/api';
import { withDefaults } from '#k8s/schema';
import type { Cluster } from '#k8s/admission';
import { requestFor } from '#analysis/fixtures';
import { isApiObject, mapAt, withMetadata } from '../../objects.js';
import type { Sighting } from '../sighting.js';
import type { AuditEvent } from './event.js';
import { applyLoggedPatch, isApply, withOperations } from './patch.js';

const OPERATIONS = new Map<string | undefined, Operation>([
  ['create', 'CREATE'],
  ['update', 'UPDATE'],
  ['patch', 'UPDATE'],
  ['delete', 'DELETE'],
  ['deletecollection', 'DELETE'],
]);

/** The annotations in which the server notes what each mutating webhook did. */
const WEBHOOK_NOTE = /^(mutation|patch)\.webhook\.admission\.k8s\.io\/(round_\d+_index_\d+)$/;

export class LogEntry {
  readonly resource: ResourceSpec;
  /** Undefined for a read. */
  readonly operation: Operation | undefined;
  /** The response, if it is an object of the request's kind. */
  readonly answer: JsonObject | undefined;
  readonly place: { name?: string; namespace?: string };
  private readonly type: { apiVersion: string; kind: string };
  private readonly query: URLSearchParams;

  /** `isOfGke` says that the event lacks the URL's query and the user's groups. */
  constructor(
    readonly event: AuditEvent,
    private readonly cluster: Cluster,
    private readonly isOfGke: boolean,
  ) {
    const { verb, objectRef, requestURI, responseObject, responseStatus } = event;
    this.resource = resourceOf(event, cluster);
    const { kind, subresource, scope } = this.resource;
    // A server-side apply, and for some kinds a PUT, creates an object that is not there.
    const written = responseStatus?.code === 201 ? 'CREATE' : OPERATIONS.get(verb);
    this.operation = subresource && kind.endsWith('Options') ? 'CONNECT' : written;
    const answer = isApiObject(responseObject) && responseObject.kind === kind ? responseObject : undefined;
    // A name that the server generated for a refused object is only in the refusal.
    const refused = verb === 'create' ? responseStatus?.details?.name : undefined;
    const [name, namespace] = [objectRef?.name ?? answer?.metadata.name ?? refused, objectRef?.namespace];
    this.answer = answer;
    this.type = { apiVersion: apiVersionOf(this.resource), kind };
    this.place = { ...(name && { name }), ...(namespace && scope === 'Namespaced' && { namespace }) };
    this.query = new URLSearchParams(requestURI?.replace(/^[^?]*/, '') ?? '');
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
    if ((verb === 'patch' && this.operation !== 'CREATE') || !isJsonObject(requestObject)) return undefined;
    return this.defaulted(requestObject, this.operation === 'UPDATE' ? this.oldObjectOf(known) : undefined);
  }

  /** `known` is the stored object, and for `scale` the workload. */
  sightings(object: JsonObject | undefined, known: JsonObject | undefined): Sighting[] {
    const old = this.oldObjectOf(known);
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
        return [
          this.sighting(
            'CONNECT',
            { ...this.type, ...connectOptions(this.query) },
            null,
            this.isOfGke ? 'object' : undefined,
          ),
        ];
      default:
        return [];
    }
  }

  /**
   * For a request whose result the log does not show, such as a denied one: its object is worked out from what was sent.
   * `assumptions` says what had to be guessed for that.
   */
  rebuilt(known: JsonObject | undefined): { sighting: Sighting | undefined; assumptions: string[] } {
    const { verb, requestObject: body = null } = this.event;
    const old = this.oldObjectOf(known);
    const assumptions: string[] = [];
    const mutated = (object: JsonObject): JsonObject => this.afterWebhooks(object, assumptions);
    if (verb === 'patch' && !old && isApply(body) && !this.resource.subresource) {
      assumptions.push('no earlier state is known, so the server-side apply was taken to create the object');
      return { sighting: this.sighting('CREATE', mutated(this.defaulted(body, undefined)), null), assumptions };
    }
    // A Scale has only one field to write, so a patch of it says all.
    const base = old ?? (this.type.kind === 'Scale' ? { ...this.type, metadata: this.place, spec: {} } : undefined);
    const patched = verb === 'patch' && base ? applyLoggedPatch(base, body, this.cluster) : undefined;
    if (patched?.assumption) assumptions.push(patched.assumption);
    const object = patched ? this.defaulted(patched.object, old) : this.newObject(known);
    return { sighting: this.sightings(object && mutated(object), known)[0], assumptions };
  }

  /** The server logs each webhook's patch from level Request up. */
  private afterWebhooks(object: JsonObject, assumptions: string[]): JsonObject {
    const notes = mapAt(this.event.annotations);
    const calls = Object.keys(notes).flatMap((key) => WEBHOOK_NOTE.exec(key)?.[2] ?? []);
    let result = object;
    for (const call of [...new Set(calls)].sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))) {
      const [mutation, patch] = ['mutation', 'patch'].map((kind) =>
        jsonIn(notes[`${kind}.webhook.admission.k8s.io/${call}`]),
      );
      const operations = ownValue(patch, 'patch');
      const patched = Array.isArray(operations) ? withOperations(result, operations) : undefined;
      const name = ownValue(mutation ?? patch, 'webhook') as string;
      if (!patched && ownValue(mutation, 'mutated') !== false)
        assumptions.push(`the webhook ${name} changed the object in a way that is not known, and that is left out`);
      result = patched ?? result;
    }
    return result;
  }

  private defaulted(body: JsonObject, oldObject: JsonObject | undefined): JsonObject {
    const { catalogue, kubernetes } = this.cluster;
    const sent = withMetadata({ ...body, ...this.type }, this.place);
    return withDefaults(sent, { catalogue, kubernetes, oldObject, subresource: this.resource.subresource });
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

  private oldObjectOf(known: JsonObject | undefined): JsonObject | undefined {
    if (known?.['kind'] === this.type.kind) return known;
    return known && this.type.kind === 'Scale' ? scaleOf(known) : undefined;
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
    // The groups of a service account or a node follow from its name.
    const lacksGroups = this.isOfGke && !/^system:(?:serviceaccount|node):/.test(userInfo.username ?? '');
    return { request: { ...usual, ...place, userInfo, options, dryRun: this.isDryRun }, lacks, lacksGroups };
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

/** Undefined for a custom resource, whose CRD may keep its replicas anywhere. */
function scaleOf(workload: JsonObject): JsonObject | undefined {
  if (!['apps/v1', 'v1'].includes(workload['apiVersion'] as string)) return undefined;
  const metadata = Object.entries(mapAt(workload, 'metadata')).filter(([key]) =>
    ['name', 'namespace', 'uid', 'resourceVersion', 'creationTimestamp'].includes(key),
  );
  const replicas = valueAt(workload, ['spec', 'replicas']);
  return {
    apiVersion: 'autoscaling/v1',
    kind: 'Scale',
    metadata: Object.fromEntries(metadata),
    spec: replicas ? { replicas } : {},
    status: { replicas: valueAt(workload, ['status', 'replicas']) ?? 0 },
  };
}

function jsonIn(text: Json | undefined): Json | undefined {
  try {
    return typeof text === 'string' ? parseJson(text) : undefined;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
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
