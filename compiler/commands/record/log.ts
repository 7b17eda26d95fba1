/** Makes fixtures of the requests of an audit log: those that were admitted, and those that admission denied. */
import { documentOf, InputError, type Diagnostic, type JsonObject, type ReadOptions, type Span } from '#base';
import type { Cluster } from '#k8s/admission';
import { readLoggedRequests, type LiveCluster, type LoggedRequest, type Recorder, type Sighting } from '#tools/cluster';
import {
  DISAGREEMENT_HELP,
  namespaceOrParamsTest,
  rebuiltWith,
  type OpenSurroundings,
  type RequestSourceOptions,
} from '../cluster/sources.js';

export interface LogRecordingOptions extends RequestSourceOptions {
  /** Records only the request with this `auditID`, or whose ID begins so. */
  readonly auditId?: string;
}

interface LogRecording {
  /** By the name of their policy. */
  readonly recorders: ReadonlyMap<string, Recorder>;
  readonly surroundings: OpenSurroundings;
  readonly live: LiveCluster | undefined;
  readonly reading: ReadOptions;
}

export async function recordLog(
  { recorders, surroundings, live, reading }: LogRecording,
  options: LogRecordingOptions,
): Promise<void> {
  const { auditLog = [], auditId, namespace, onWarning, onProgress } = options;
  const remarks = new CountedRemarks();
  let [read, chosen, incomplete] = [0, 0, 0];

  let latest: { watched?: readonly JsonObject[]; cluster: Cluster } = { cluster: surroundings.cluster };
  /** The cluster with the Namespaces and params that the log had shown by the time of the request. */
  const clusterAt = ({ watched, span }: LoggedRequest): Cluster => {
    if (watched !== latest.watched) {
      const place = span();
      latest = { watched, cluster: surroundings.including(watched.map((object) => documentOf(object, place))) };
    }
    return latest.cluster;
  };

  const add = (logged: LoggedRequest, sighting: Sighting, deniedBy?: string): void => {
    chosen++;
    if (sighting.lacks) return void incomplete++;
    for (const [name, recorder] of recorders) {
      const outcome = recorder.addRequest(sighting, clusterAt(logged));
      // A rule with actions of its own is a policy `NAME.RULE` on the server.
      const hasDenied = deniedBy === name || (deniedBy?.startsWith(`${name}.`) && !recorders.has(deniedBy));
      if (hasDenied && !outcome?.deny?.length && outcome?.verdict !== 'error')
        remarks.add(
          'log-disagrees',
          `on the server \`${deniedBy}\` denied, and here it does not`,
          sighting.span,
          DISAGREEMENT_HELP,
        );
      if (outcome && sighting.lacksGroups)
        remarks.add(
          'log-lacks-groups',
          "the log does not name the user's groups, so the fixture lacks them",
          sighting.span,
        );
    }
  };
  const isInScope = ({ request }: Sighting): boolean => namespace === undefined || request.namespace === namespace;

  const logOptions = { ...reading, warn: onWarning, isWatched: namespaceOrParamsTest(surroundings.set) };
  for await (const logged of readLoggedRequests(auditLog, surroundings.cluster, logOptions)) {
    read++;
    onProgress?.(`${read} requests`);
    if (auditId !== undefined && !logged.auditID?.startsWith(auditId)) continue;
    if (auditId !== undefined || logged.verdict === 'denied') {
      if (!isInScope(logged.rebuild())) continue;
      const rebuilt = await rebuiltWith(live, logged);
      add(logged, rebuilt, rebuilt.answer.policy);
      if (!rebuilt.lacks)
        for (const assumption of rebuilt.assumptions) remarks.add('log-assumption', assumption, logged.span);
    } else if (logged.verdict === 'admitted') {
      for (const sighting of logged.sightings().filter(isInScope)) add(logged, sighting);
    } else if (isInScope(logged.sightings()[0] ?? logged.rebuild())) {
      remarks.add(
        'log-failed-request',
        'the server refused for another reason than admission, so nothing is recorded',
        logged.span,
      );
    }
  }

  if (auditId !== undefined && chosen === 0)
    throw new InputError({
      id: 'no-match',
      message: `the log has no write or connection with the audit ID \`${auditId}\``,
    });
  for (const warning of remarks.warnings) onWarning?.(warning);
  if (incomplete === 0) return;
  onWarning?.({
    id: 'log-lacks-object',
    severity: 'warning',
    message: `${incomplete} of ${chosen} requests are left out, since the log lacks their object or its earlier state`,
    help: 'log these resources at level RequestResponse; with --context, a denied update is recorded against the live object',
  });
}

/** One warning for each thing that is to be said, at the first request that it concerns. */
class CountedRemarks {
  private readonly remarks = new Map<string, Omit<Diagnostic, 'severity'> & { count: number }>();

  add(id: Diagnostic['id'], message: string, span: (() => Span) | undefined, help?: string): void {
    if (!this.remarks.has(message)) this.remarks.set(message, { id, message, span: span?.(), help, count: 0 });
    this.remarks.get(message)!.count++;
  }

  get warnings(): Diagnostic[] {
    return [...this.remarks.values()].map(({ count, message, ...rest }) => ({
      ...rest,
      severity: 'warning',
      message: `${count.toLocaleString('en')} request${count === 1 ? '' : 's'}: ${message}`,
    }));
  }
}
