/** One fixture, put to the server and to the local evaluator in the same surroundings. */
import { setTimeout as sleep } from 'node:timers/promises';
import { documentOf } from '#base';
import type { AnyBindingManifest, KubernetesVersion } from '#k8s/api';
import type { AccessSubject } from '#k8s/values';
import { Cluster, type AdmissionRequest } from '#k8s/admission';
import { Admission, isCompiledMutation, policyGroupsOf, type Trace } from '#targets';
import type { Fixture, PolicyOutcome } from '#analysis/fixtures';
import { describeObject, isApiObject, keyOf, withMetadata, type ApiObject } from '../objects.js';
import { accountOf } from './accounts.js';
import { differences, serverAnswerOf } from './answers.js';
import { confined, inGroupOf, refuseRealGrant, withLabelledObjects } from './confinement.js';
import { asSent, httpRequestFor, markedUser, refuseRealConnection, wasAdmitted } from './exchange.js';
import type { PolicyInstallation } from './installation.js';
import type { InstrumentedPolicy } from './instruments.js';
import { asSeenBy } from './older-servers.js';
import { grantsFor } from './rights.js';
import type { ServiceAddresses } from './service-addresses.js';
import type { FixtureStage } from './stage.js';
import { requestTargetOf, type RequestTarget } from './request-target.js';
import { refusalOf, Unsendable } from './unsendable.js';
import type { ObjectWriter } from './writer.js';
import type { ClusterResponse } from '../connection/index.js';
import { exchangeMutation } from './mutations.js';

export interface VerifyRun {
  readonly run: string;
  readonly kubernetes: KubernetesVersion;
  readonly standIns: readonly ApiObject[];
  readonly writer: ObjectWriter;
  readonly stage: FixtureStage;
  readonly installation: PolicyInstallation;
  readonly addresses: ServiceAddresses;
  readonly signal?: AbortSignal;
}

export interface ServerComparison {
  /** Empty if the server and vapc agree. */
  readonly differences: readonly string[];
  /** What vapc made of the request as it was sent: all of it for a policy with rules, and the verdict for a mutation. */
  readonly trace?: Trace;
  readonly verdict?: PolicyOutcome['verdict'];
}

export interface ServerExchange {
  readonly response: ClusterResponse;
  /** Absent if something other than the policy refused the request. */
  readonly comparison?: ServerComparison;
}

/** Admission and authorization read from caches, which follow a write within moments. */
const PAUSES_MS = [10, 50, 250, 1000];
const PASSING_REFUSALS = [403, 404, 409, 500];

/** Throws `Unsendable` unless the request reaches the policy. */
export async function tryFixture(
  fixture: Fixture,
  policy: InstrumentedPolicy,
  bench: VerifyRun,
): Promise<ServerComparison> {
  const { isThrowaway } = bench.writer;
  refuseRealConnection(fixture.request, isThrowaway);
  const request = isThrowaway
    ? fixture.request
    : forSharedCluster(await bench.addresses.fit(fixture.request), policy, bench.run);
  const marked = markedUser(request, policy.mark);
  const user = isThrowaway ? marked : inGroupOf(marked, bench.run);
  const subject = requestTargetOf(request, bench.writer.catalogue);
  const cluster = await setStage(fixture, subject, user, bench);
  const { kubernetes } = bench;
  const groups = policyGroupsOf(
    policy.policies.map((manifest, at) => ({ manifest, bindings: at === 0 ? policy.bindings : [] })),
  );
  const local = new Admission({ ...groups, cluster, defaultCostGate: true });
  const send = (sent: AdmissionRequest): Promise<ClusterResponse> =>
    bench.writer.connection.request(httpRequestFor(sent, subject.object));

  const exchange = async (sent: AdmissionRequest): Promise<ServerExchange> => {
    if (isCompiledMutation(policy.compiled)) return exchangeMutation(sent, { policy, cluster, kubernetes, send });
    const response = await send(sent);
    const answer = serverAnswerOf(response, wasAdmitted(sent, response), policy);
    const trace = local.trace(asSeenBy(kubernetes, sent));
    return { response, comparison: answer && { differences: differences(answer, trace), trace } };
  };
  const attempt = async (pauses: readonly number[]): Promise<ServerComparison> => {
    const { response, comparison } = await exchange(
      asSent(request, user, await storedOldObject(request, subject, bench.writer)),
    );
    const mayPass = comparison ? comparison.differences.length > 0 : PASSING_REFUSALS.includes(response.status);
    if (mayPass && pauses.length > 0) {
      await sleep(pauses[0], undefined, { signal: bench.signal });
      return attempt(pauses.slice(1));
    }
    if (comparison) return comparison;
    throw new Unsendable(`another stage refused it: ${refusalOf(response)}`);
  };

  const { policies, mutation } = local.trace(asSent(request, user, undefined));
  const [own] = mutation?.passes[0] ?? policies;
  const wanting =
    own?.bindings.flatMap(({ binding, error }): AnyBindingManifest[] => (error === undefined ? [] : [binding])) ?? [];
  if (wanting.length === 0) return attempt(PAUSES_MS);
  if (!isThrowaway) throw new Unsendable("a binding that lacks its params would deny other people's requests");
  return bench.installation.requiringParams(wanting, () => attempt(PAUSES_MS));
}

/** A new object is only sent as a dry run, so it needs the run's label only where the policy selects by it. */
function forSharedCluster(
  request: AdmissionRequest,
  { selectsByLabel }: InstrumentedPolicy,
  run: string,
): AdmissionRequest {
  const isScale = request.subResource === 'scale';
  if (isScale && selectsByLabel)
    throw new Unsendable('a Scale has no labels, by which a policy with params is kept from other users');
  return !isScale && (selectsByLabel || request.oldObject) ? withLabelledObjects(request, run) : request;
}

/** Gives the server the fixture's cluster, its old object and the user's grants, and returns the same for vapc. */
async function setStage(
  fixture: Fixture,
  subject: RequestTarget,
  user: AccessSubject,
  bench: VerifyRun,
): Promise<Cluster> {
  const given = [...fixture.cluster, ...fixture.ownCluster].map(({ value }) => value).filter(isApiObject);
  const { isThrowaway } = bench.writer;
  const objects = new Map<string, ApiObject>();
  const add = (object: ApiObject): unknown =>
    objects.set(keyOf(object), isThrowaway ? object : confined(object, user, bench.run));
  if (!isThrowaway && subject.role === 'old') refuseRealGrant(subject.object);
  for (const object of given) add(bench.writer.placed(object));
  const localCluster = (): Cluster => {
    const documents = [...bench.standIns, ...objects.values()].map((object) =>
      documentOf(object, { file: fixture.file }),
    );
    return new Cluster(documents, bench.kubernetes);
  };

  const key = keyOf(subject.object);
  if (subject.role === 'new') objects.delete(key);
  // A Pod of the fixture's own may name a node, which the server would then connect to.
  else if (subject.role === 'old' || fixture.request.operation === 'CONNECT' || !objects.has(key)) add(subject.object);
  for (const account of isThrowaway
    ? []
    : [subject.object, ...objects.values()].flatMap((each) => accountOf(each) ?? [])) {
    if (!objects.has(keyOf(account)) && keyOf(account) !== key) add(account);
  }
  for (const { metadata } of [subject.object, ...objects.values()]) {
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: metadata.namespace ?? '' } };
    if (metadata.namespace && !objects.has(keyOf(namespace))) add(namespace);
  }
  grantsFor(fixture.request, user, localCluster().authorize, bench.run).forEach(add);

  const theirs = await bench.stage.set({ objects, subject: subject.object });
  if (theirs.has(key)) {
    throw new Unsendable(
      `the cluster has a ${describeObject(subject.object.kind, subject.object.metadata)} of its own`,
    );
  }
  for (const [name, object] of theirs) objects.set(name, object);
  return localCluster();
}

async function storedOldObject(
  request: AdmissionRequest,
  { object, role }: RequestTarget,
  writer: ObjectWriter,
): Promise<ApiObject | undefined> {
  const isScale = request.subResource === 'scale';
  if (role !== 'old' && !isScale) return undefined;
  const stored = await writer.read(object, isScale ? 'scale' : undefined);
  if (stored === undefined)
    throw new Unsendable('the old object does not stay stored: one in deletion needs a finalizer');
  if (!isScale) return withMetadata(stored, { managedFields: undefined });
  const scaled = await writer.replace({ ...stored, spec: request.oldObject?.['spec'] ?? {} }, 'scale', object);
  return withMetadata(scaled, { managedFields: undefined });
}
