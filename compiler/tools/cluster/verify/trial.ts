/** One fixture, put to the server and to the local evaluator in the same surroundings. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Admission } from '../../../targets/admission.js';
import { Cluster } from '../../../k8s/admission/cluster.js';
import type { AdmissionRequest } from '../../../k8s/admission/review.js';
import type { Trace } from '../../../targets/validating/trace.js';
import type { Fixture } from '../../../analysis/fixtures/fixture.js';
import { documentOf } from '../../../base/input/document.js';
import type { AccessSubject } from '../../../k8s/values/access.js';
import type { KubernetesVersion } from '../../../k8s/kubernetes-version.js';
import { describeObject, isApiObject, keyOf, withMetadata, type ApiObject } from '../objects.js';
import { differences, serverAnswerOf } from './answers.js';
import { asSent, httpRequestFor, markedUser, refuseRealConnection, wasAdmitted } from './exchange.js';
import type { Installation } from './installation.js';
import type { Instrumented } from './instruments.js';
import { asSeenBy } from './older-servers.js';
import { grantsFor } from './rights.js';
import type { Stage } from './stage.js';
import { subjectOf, type Subject } from './subject.js';
import { refusalOf, Unsendable } from './unsendable.js';
import type { Writer } from './writer.js';

export interface Bench {
  readonly run: string;
  readonly kubernetes: KubernetesVersion;
  readonly standIns: readonly ApiObject[];
  readonly writer: Writer;
  readonly stage: Stage;
  readonly installation: Installation;
  readonly signal?: AbortSignal;
}

export interface TrialResult {
  /** Empty if the server and vapc agree. */
  readonly differences: readonly string[];
  /** What vapc made of the request as it was sent. */
  readonly trace: Trace;
}

/** Admission and authorization read from caches, which follow a write within moments. */
const PAUSES_MS = [10, 50, 250, 1000];
const PASSING_REFUSALS = [403, 404, 409, 500];

/** Throws `Unsendable` unless the request reaches the policy. */
export async function tryFixture(fixture: Fixture, policy: Instrumented, bench: Bench): Promise<TrialResult> {
  const { request } = fixture;
  refuseRealConnection(request, bench.writer.isThrowaway);
  const user = markedUser(request, policy.mark);
  const subject = subjectOf(request, bench.writer.catalogue);
  const cluster = await setStage(fixture, subject, user, bench);
  const local = new Admission({ policies: policy.policies, bindings: policy.bindings, cluster });

  const attempt = async (pauses: readonly number[]): Promise<TrialResult> => {
    const sent = asSent(request, user, await storedOldObject(request, subject, bench.writer));
    const response = await bench.writer.connection.request(httpRequestFor(sent, subject.object));
    const answer = serverAnswerOf(response, wasAdmitted(sent, response), policy);
    const trace = local.trace(asSeenBy(bench.kubernetes, sent));
    const found = answer && differences(answer, trace);
    const mayPass = found ? found.length > 0 : PASSING_REFUSALS.includes(response.status);
    if (mayPass && pauses.length > 0) {
      await sleep(pauses[0], undefined, { signal: bench.signal });
      return attempt(pauses.slice(1));
    }
    if (found) return { differences: found, trace };
    throw new Unsendable(`another stage refused it: ${refusalOf(response)}`);
  };

  const [own] = local.trace(asSent(request, user, undefined)).policies;
  const wanting = own?.bindings.filter(({ error }) => error !== undefined).map(({ binding }) => binding) ?? [];
  if (wanting.length === 0) return attempt(PAUSES_MS);
  if (!bench.writer.isThrowaway)
    throw new Unsendable("a binding that lacks its params would deny other people's requests");
  return bench.installation.requiringParams(wanting, () => attempt(PAUSES_MS));
}

/** Gives the server the fixture's cluster, its old object and the user's grants, and returns the same for vapc. */
async function setStage(fixture: Fixture, subject: Subject, user: AccessSubject, bench: Bench): Promise<Cluster> {
  const given = [...fixture.cluster, ...fixture.ownCluster].map(({ value }) => value).filter(isApiObject);
  const objects = new Map(given.map((object) => bench.writer.placed(object)).map((object) => [keyOf(object), object]));
  const add = (object: ApiObject): unknown => objects.set(keyOf(object), object);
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
  theirs.forEach(add);
  return localCluster();
}

async function storedOldObject(
  request: AdmissionRequest,
  { object, role }: Subject,
  writer: Writer,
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
