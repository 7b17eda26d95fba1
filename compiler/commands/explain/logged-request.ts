/** Chooses one request of an audit log, and gathers what the log and the cluster know of it. */
import { displayPath, documentOf, InputError, type Diagnostic } from '#base';
import type { Cluster } from '#k8s/admission';
import type { PolicySet } from '#analysis/project';
import { nameIncludes } from '#analysis/fixtures';
import { describeRequest } from '#analysis/checks';
import { readLoggedRequests, type LoggedRequest, type LogSource, type RebuiltRequest } from '#tools/cluster';
import { liveClusterFor, namespaceOrParamsTest, rebuiltWith, userOf } from '../cluster/sources.js';
import { choosePolicies } from './choose-policies.js';
import type { ExplainedPolicies, FoundRequest, RequestChoice } from './find-request.js';
import { doubtsAbout, surroundingsToExplain } from './surroundings.js';

const MOST_LISTED = 20;

export async function findLoggedRequest(
  sources: readonly LogSource[],
  line: number | undefined,
  policies: ExplainedPolicies,
  options: RequestChoice,
): Promise<FoundRequest> {
  const live = await liveClusterFor(options, false);
  const { set, ...surroundings } = await surroundingsToExplain(live, policies, options);
  const logged = await chooseLogged(sources, line, set, surroundings.cluster, options);
  const cluster = surroundings.including(logged.watched.map((object) => documentOf(object, logged.span())));
  const { answer, assumptions, ...rebuilt } = await rebuiltWith(live, logged);
  const request = options.as === undefined ? rebuilt.request : { ...rebuilt.request, userInfo: userOf(options) };
  const sighting = { ...rebuilt, request, span: undefined };

  const chosen = choosePolicies(set, options.policy ?? []).set;
  const needsObject = (alone: PolicySet): boolean =>
    doubtsAbout(sighting, alone, cluster, live).some(({ id }) => id === 'log-lacks-object');
  const none = { ...set, policies: [], mutating: { ...set.mutating, policies: [] } };
  const unjudged =
    rebuilt.lacks !== 'object'
      ? undefined
      : [
          ...chosen.mutating.policies.filter((one) =>
            needsObject({ ...none, mutating: { ...set.mutating, policies: [one] } }),
          ),
          ...chosen.policies.filter((one) => needsObject({ ...none, policies: [one] })),
        ];
  const guessed = assumptions.map((message): Diagnostic => ({ id: 'log-assumption', severity: 'warning', message }));
  return {
    set,
    request,
    cluster: cluster.base,
    span: logged.span,
    answer,
    doubts: [...guessed, ...doubtsAbout(sighting, chosen, cluster, live)],
    unjudged: unjudged?.map(({ manifest }) => manifest.metadata.name),
  };
}

/** By audit ID or line any request can be chosen, and otherwise a denied one, or a log's only one. */
async function chooseLogged(
  sources: readonly LogSource[],
  line: number | undefined,
  set: PolicySet,
  cluster: Cluster,
  { auditId, name, namespace, onWarning, onProgress }: RequestChoice,
): Promise<LoggedRequest> {
  const isWatched = namespaceOrParamsTest(set);
  const isPointedAt = auditId !== undefined || line !== undefined;
  const onUnreadable = ({ diagnostics }: InputError): void =>
    diagnostics.forEach((each) => {
      if (each.span?.line === undefined && each.id === 'unreadable') throw new InputError(each);
      onWarning?.({ ...each, severity: 'warning' });
    });
  let [read, fitting] = [0, 0];
  let first: LoggedRequest | undefined;
  let latest: { readonly auditID: string | undefined; readonly message: string }[] = [];

  for await (const logged of readLoggedRequests(sources, cluster, { warn: onWarning, onUnreadable, isWatched })) {
    read++;
    onProgress?.(`${read} requests`);
    if (read === 1) first = logged;
    const isWanted = isPointedAt
      ? (auditId === undefined || logged.auditID?.startsWith(auditId)) &&
        (line === undefined || logged.span().line === line)
      : logged.verdict === 'denied';
    // Overlapping exports repeat events.
    if (!isWanted || latest.some(({ auditID }) => auditID !== undefined && auditID === logged.auditID)) continue;
    const rebuilt = logged.rebuild();
    const message = describeLogged(rebuilt, logged);
    if ((namespace !== undefined && rebuilt.request.namespace !== namespace) || !nameIncludes(message, name ?? ''))
      continue;
    if (++fitting === 1) first = logged;
    latest = [...latest.slice(1 - MOST_LISTED), { auditID: logged.auditID, message }];
  }

  const isNarrowed = isPointedAt || name !== undefined || namespace !== undefined;
  if (first && (fitting === 1 || (read === 1 && !isNarrowed))) return first;
  if (fitting === 0) {
    const what = isPointedAt ? 'the one that was named' : `denied by admission${isNarrowed ? ', and fits' : ''}`;
    const message = `none of the log's ${read.toLocaleString('en')} writes and connections is ${what}`;
    const help = isPointedAt ? undefined : 'any other can be chosen with --audit-id, or as FILE:LINE';
    throw new InputError({ id: 'no-match', message, help });
  }
  const count = `${fitting.toLocaleString('en')} ${isPointedAt ? '' : 'denied '}requests`;
  throw new InputError({
    id: 'ambiguous',
    message: `${count} fit, and one is explained at a time${fitting > MOST_LISTED ? `; these are the last ${MOST_LISTED}` : ''}`,
    notes: latest.map(({ message }) => ({ message })),
    help: 'choose one with --audit-id and the beginning of its ID, or list fewer with --name or --namespace',
  });
}

/** `6c3dfaae-… 2025-06-01T10:00:00Z CREATE deployments shop/web, by alice: denied by images` */
function describeLogged({ request, answer }: RebuiltRequest, logged: LoggedRequest): string {
  const { auditID, time, verdict, policy } = answer;
  const id = auditID ?? `${displayPath(logged.span().file)}:${logged.span().line}`;
  const outcome = policy === undefined ? verdict : `denied by ${policy}`;
  return [id, time?.replace(/\.\d+/, ''), `${describeRequest(request)}: ${outcome}`].filter(Boolean).join(' ');
}
