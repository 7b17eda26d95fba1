import { changesBetween, documentOf, type Document, type JsonObject } from '#base';
import type { AccessQuery, Authorize } from '#k8s/values';
import { Cluster, type AdmissionRequest } from '#k8s/admission';
import type { CompiledPolicy } from '#targets';
import { declaredResourcesOf, policySetOf } from '#analysis/project';
import type { FixtureDraft, GrantedRight } from '#analysis/fixtures';
import { evaluationsOf, Trial } from '#analysis/checks';
import { describeObject, withMetadata } from '../objects.js';
import { rewriting, type Sighting } from '../sources/sighting.js';
import { Redactor } from './redact.js';

export interface RecorderOptions {
  readonly policy: CompiledPolicy;
  /** The cluster that this policy's fixtures see. */
  readonly fixtureCluster: readonly Document[];
  /** The cluster that the requests come from, as far as it is known. */
  readonly origin: Cluster;
}

/**
 * Makes one policy's fixtures. Each expects what the policy does with it today, and brings the Namespace, params and
 * rights that this rests on, so it passes as written. Nothing is evaluated for it before its secrets are out.
 */
export class Recorder {
  readonly drafts: FixtureDraft[] = [];
  private readonly trial: Trial;
  private readonly seen = new Set<string>();

  constructor(private readonly options: RecorderOptions) {
    const { policy, origin } = options;
    this.trial = new Trial(policy, policy, origin.kubernetes);
  }

  /** As a creation; for a policy that covers only updates, as one that changes nothing. */
  addObject({ request }: Sighting): void {
    const creation = { ...request, object: request.object && asNew(request.object) };
    const name = describeObject(request.kind.kind, request.object?.['metadata'] as JsonObject);
    const draft = this.draftOf(name, creation) ?? this.draftOf(name, rewriting(request));
    if (draft) this.keep(name, draft);
  }

  /**
   * A log repeats itself, so only the first request counts of those with the same user, resource and outcome.
   * Gives the outcome, or undefined if no rule or step runs. `origin` is the cluster as it was at the time.
   */
  addRequest({ request }: Sighting, origin = this.options.origin): FixtureDraft['outcome'] | undefined {
    const { userInfo, operation, resource, subResource } = request;
    const target = [resource.resource, subResource].filter(Boolean).join('/');
    const act = `${userInfo?.username} ${operation.toLowerCase()}s ${describeObject(target, request)}`;
    const draft = this.draftOf(act, request, origin);
    if (!draft) return undefined;
    // Two changes are alike if they are to the same fields.
    const { change, ...outcome } = draft.outcome;
    const fields =
      change &&
      changesBetween(change.before, change.after).map(({ path }) => path.filter((step) => typeof step === 'string'));
    this.keep(JSON.stringify([userInfo?.username, operation, resource, subResource, outcome, fields]), draft);
    return draft.outcome;
  }

  private keep(likeness: string, draft: FixtureDraft): void {
    if (this.seen.size === this.seen.add(likeness).size) return;
    const namesakes = this.drafts.filter(({ name }) => name.replace(/ \(\d+\)$/, '') === draft.name).length;
    this.drafts.push(namesakes === 0 ? draft : { ...draft, name: `${draft.name} (${namesakes + 1})` });
  }

  /** Undefined if no rule or step of the policy runs for the request. */
  private draftOf(name: string, original: AdmissionRequest, origin = this.options.origin): FixtureDraft | undefined {
    const { policy, fixtureCluster } = this.options;
    const redactor = new Redactor([original.oldObject, original.object]);
    const [oldObject, object] = [original.oldObject, original.object].map((each) => each && redactor.clean(each));
    const request = { ...original, oldObject, object };

    const granted = new Map<string, GrantedRight>();
    const authorize: Authorize = (query) => {
      const decision = origin.authorize(query);
      const right = rightOf(query, request);
      if (decision.allowed && !query.user.groups.includes('system:masters')) granted.set(JSON.stringify(right), right);
      return decision;
    };
    const atOrigin = this.trial.runIn(origin, request, { authorize });
    if (atOrigin.outcome.verdict === 'not-matched') return undefined;

    const params = evaluationsOf(atOrigin.trace).flatMap(({ inputs }) => inputs.params ?? []);
    const { namespace = '' } = request;
    const home = origin.hasNamespace(namespace)
      ? [{ apiVersion: 'v1', kind: 'Namespace', ...origin.namespace(namespace) }]
      : [];
    const brought = [...home, ...new Set(params)].map((each) => asNew(redactor.clean(each as JsonObject)));
    const cluster = new Cluster(
      [...fixtureCluster, ...brought.map((each) => documentOf(each, policy.source))],
      policy.kubernetes,
      declaredResourcesOf(policySetOf([policy])),
    );
    const asFixture: Authorize = (query) =>
      granted.has(JSON.stringify(rightOf(query, request))) ? { allowed: true, reason: '' } : cluster.authorize(query);
    const { outcome } = this.trial.runIn(cluster, request, { authorize: asFixture });
    return { name, request, outcome, can: [...granted.values()], cluster: brought, verbatim: true };
  }
}

function rightOf(query: AccessQuery, { userInfo }: AdmissionRequest): GrantedRight {
  const { verb, user } = query;
  const serviceAccount = user.username === userInfo?.username ? undefined : user.username.split(':').slice(2).join('/');
  if ('path' in query) return { verb, path: query.path, serviceAccount };
  const { group, resource, subresource, namespace, name } = query;
  const place = { group: group || undefined, namespace: namespace || undefined, name: name || undefined };
  return { verb, resource: subresource ? `${resource}/${subresource}` : resource, ...place, serviceAccount };
}

/** Without what only a stored object has. */
function asNew(object: JsonObject): JsonObject {
  return withMetadata(object, {
    resourceVersion: undefined,
    deletionTimestamp: undefined,
    deletionGracePeriodSeconds: undefined,
  });
}
