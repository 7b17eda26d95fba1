/** The requests of an API server's audit log, as admission saw them, as far as the log tells. */
import { InputError, orSkipped, STDIN, type JsonObject, type Span } from '#base';
import type { ResourceSpec } from '#k8s/api';
import type { Cluster } from '#k8s/admission';
import { answerOf, verdictOf, type LoggedAnswer } from './log/answer.js';
import { LogEntry } from './log/entry.js';
import type { AuditEvent } from './log/event.js';
import { eventsOf, type LogSource } from './log/events.js';
import type { LogListeners } from './log/faults.js';
import type { LoggedEvent } from './log/file.js';
import { StoredObjects } from './log/stored-objects.js';
import type { Sighting } from './sighting.js';

/** How many events of a log were not put to the policies, by reason. */
export interface PassedOver {
  /** Reads, requests for no resource, and the stages before a request's last. Admission sees none of these. */
  noWrite: number;
  denied: number;
  /** Refused for another reason than admission. */
  failed: number;
}

/** One write or connection of a log, whatever the server answered. */
export interface LoggedRequest {
  readonly verdict: LoggedAnswer['verdict'];
  readonly auditID: string | undefined;
  readonly span: () => Span;
  /** Several if a collection was deleted. */
  sightings(): Sighting[];
  /** The request as exactly as it can be had. `stored` is the live object, for where the log has shown none. */
  rebuild(stored?: JsonObject): RebuiltRequest;
  /** Set if the request was about a stored object that the log has not shown. */
  readonly unseen?: { readonly resource: ResourceSpec; readonly name: string; readonly namespace?: string };
  /** The objects that `isWatched` picks, as the log had shown them before this request. */
  readonly watched: readonly JsonObject[];
}

export interface RebuiltRequest extends Sighting {
  readonly answer: LoggedAnswer;
  /** What had to be guessed. */
  readonly assumptions: readonly string[];
}

export interface AuditLogOptions extends LogListeners {
  /** Is counted up. */
  readonly passedOver?: PassedOver;
  /** Picks the objects, such as Namespaces, that each request is to bring in `watched`. */
  readonly isWatched?: (object: JsonObject) => boolean;
}

/**
 * The writes and connections that succeeded. One that was refused tells nothing new about a policy.
 * With `onUnreadable`, a bad line or file is reported and left out. Without it, that throws.
 */
export async function* readAuditLog(
  paths: readonly string[],
  cluster: Cluster,
  options: AuditLogOptions = {},
): AsyncGenerator<Sighting> {
  for await (const request of readLoggedRequests(paths, cluster, options)) {
    if (request.verdict === 'admitted') yield* request.sightings();
    else if (options.passedOver) options.passedOver[request.verdict]++;
  }
}

export async function* readLoggedRequests(
  sources: readonly LogSource[],
  cluster: Cluster,
  { passedOver, isWatched, warn, onUnreadable }: AuditLogOptions = {},
): AsyncGenerator<LoggedRequest> {
  const stored = new StoredObjects(isWatched);
  let isEmpty = sources.length > 0;
  const listeners: LogListeners = {
    warn,
    onUnreadable:
      onUnreadable &&
      ((error) => {
        isEmpty = false;
        onUnreadable(error);
      }),
  };
  for await (const logged of eventsOf(sources, listeners)) {
    isEmpty = false;
    const [request] = isFinished(logged.event) ? orSkipped(listeners, () => [requestOf(logged, cluster, stored)]) : [];
    if (request) yield request;
    else if (passedOver) passedOver.noWrite++;
  }
  if (!isEmpty) return;
  const names = sources.map((source) => (typeof source === 'string' ? source : STDIN));
  throw new InputError({ id: 'bad-audit-log', message: `there is no audit event in ${names.join(', ')}` });
}

function isFinished({ stage, objectRef }: AuditEvent): boolean {
  return (stage ?? 'ResponseComplete') === 'ResponseComplete' && Boolean(objectRef?.resource);
}

/** Undefined for a read. Also notes in `stored` what the event shows of its object. */
function requestOf(
  { event, time, from, span }: LoggedEvent,
  cluster: Cluster,
  stored: StoredObjects,
): LoggedRequest | undefined {
  const entry = new LogEntry(event, cluster, from === 'gke');
  const { operation, resource, place } = entry;
  const verdict = verdictOf(event);
  const old = stored.before(entry.key, time);
  const watched = operation === undefined ? [] : stored.watchedBefore(time);
  const object = verdict === 'admitted' ? entry.newObject(old) : undefined;

  // A deletion that finalizers hold up, and a read, answer with the object as it then is.
  const state = resource.kind === 'Scale' ? undefined : (object ?? entry.answer);
  if (verdict === 'admitted' && !entry.isDryRun && entry.concernsStoredObject && (state || operation))
    stored.note(entry.key, time, state);
  if (operation === undefined) return undefined;

  const sent = object && object !== entry.answer ? event.requestObject : undefined;
  const needsOld = !old && (operation === 'UPDATE' || operation === 'DELETE');
  return {
    verdict,
    auditID: event.auditID ?? undefined,
    span,
    watched,
    unseen: needsOld && place.name !== undefined ? { ...place, resource, name: place.name } : undefined,
    sightings: () => entry.sightings(object, old).map((sighting) => ({ ...sighting, sent, span })),
    rebuild(live) {
      const known = old ?? live;
      const isShown = object !== undefined && object === entry.answer;
      const rebuilt = isShown ? { sighting: entry.sightings(object, known)[0], assumptions: [] } : entry.rebuilt(known);
      // The deletion of a collection that was empty reached no policy.
      const sighting =
        rebuilt.sighting ??
        new LogEntry({ ...event, responseObject: null }, cluster, false).sightings(undefined, known)[0]!;
      const ofToday =
        known === old
          ? []
          : ['the log has no earlier state, so the object as it is in the cluster now stands in for that'];
      return {
        ...sighting,
        span,
        answer: answerOf(event, sighting),
        assumptions: [...ofToday, ...rebuilt.assumptions],
      };
    },
  };
}
