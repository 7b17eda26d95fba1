/**
 * Compares what a server and vapc make of one object. The server's answer also holds the work of its other stages, such
 * as a uid or a cluster IP. So the object that vapc made is sent too, past the mutation, and the two answers must be alike.
 */
import { changesBetween, describeChanges, describePath, ownValue, type JsonChange, type JsonObject } from '#base';
import type { AnyPolicyManifest, KubernetesVersion } from '#k8s/api';
import type { AdmissionRequest, Cluster } from '#k8s/admission';
import { Trial, type MutationRun } from '#analysis/checks';
import type { ClusterResponse } from '../connection/index.js';
import { withMetadata } from '../objects.js';
import { wasAdmitted } from './exchange.js';
import { MARK, witnessMarkOf, type InstrumentedPolicy } from './instruments.js';
import { asSeenBy } from './older-servers.js';
import type { ServerExchange } from './trial.js';
import { refusalOf, Unsendable } from './unsendable.js';

interface MutationBench {
  readonly policy: InstrumentedPolicy;
  readonly cluster: Cluster;
  readonly kubernetes: KubernetesVersion;
  readonly send: (request: AdmissionRequest) => Promise<ClusterResponse>;
}

const MOST_LINES = 20;

export async function exchangeMutation(sent: AdmissionRequest, bench: MutationBench): Promise<ServerExchange> {
  const { policy, send } = bench;
  const [installed, witness] = policy.policies;
  const run = runLocally(installed, sent, bench);
  const {
    before,
    after,
    response: { status },
  } = run.mutation;
  const carrying = (object: JsonObject | null, mark: string): AdmissionRequest => marked({ ...sent, object }, mark);
  const control = (object: JsonObject | null): Promise<ClusterResponse> =>
    send(carrying(object, `${policy.mark}/none`));

  const response = await send(carrying(before, policy.mark));
  const found = (...differences: string[]): ServerExchange => ({
    response,
    comparison: { differences, verdict: run.outcome.verdict },
  });
  const local = status ? `vapc denies (${status.code}): ${status.message}` : 'vapc admits';
  if (!wasAdmitted(sent, response)) {
    const refusal = `(${response.status}): ${refusalOf(response)}`;
    if (status?.code === response.status && refusal.includes(status.message)) return found();
    if (isDeniedBy(installed, response)) return found(`the server denies ${refusal}`, local);
    if (!wasAdmitted(sent, await control(before))) return { response };
    return found(`the server takes the object as it is, but refuses it once it is mutated ${refusal}`, local);
  }
  if (status) return found('the server admits', local);

  const forWitness = carrying(before, witnessMarkOf(policy.mark));
  const [matchesThere, matchesHere] = [
    isDeniedBy(witness, await send(forWitness)),
    !runLocally(witness, forWitness, bench).response.allowed,
  ];
  if (matchesThere !== matchesHere) return found(`only ${matchesThere ? 'the server' : 'vapc'} matches the request`);

  if (ownValue(response.body, 'kind') !== sent.kind.kind) {
    if (after === before) return found();
    throw new Unsendable(`the server does not answer with the ${sent.kind.kind}, so the change cannot be seen`);
  }
  const expected = await control(after);
  if (!expected.ok) return found(`the server refuses the object that vapc makes: ${refusalOf(expected)}`);
  let changes = changesIn(expected, response);
  if (changes.length > 0) {
    // What differs between two equal requests, such as a generated name, is chance.
    const chance = new Set(changesIn(expected, await control(after)).map(({ path }) => describePath(path)));
    changes = changes.filter(({ path }) => !chance.has(describePath(path)));
  }
  if (changes.length === 0) return found();
  return found(
    ["from vapc's object (-) to the server's (+):", ...describeChanges(changes).slice(0, MOST_LINES)].join('\n'),
  );
}

function runLocally(
  manifest: AnyPolicyManifest,
  request: AdmissionRequest,
  { policy, cluster, kubernetes }: MutationBench,
): MutationRun {
  const bindings = policy.bindings.filter(({ spec }) => spec.policyName === manifest.metadata.name);
  return new Trial(policy.compiled, { manifest, bindings }, kubernetes).runIn(
    cluster,
    asSeenBy(kubernetes, request),
  ) as MutationRun;
}

function marked(request: AdmissionRequest, mark: string): AdmissionRequest {
  return { ...request, userInfo: { ...request.userInfo, extra: { ...request.userInfo?.extra, [MARK]: [mark] } } };
}

function isDeniedBy({ metadata }: AnyPolicyManifest, response: ClusterResponse): boolean {
  return !response.ok && refusalOf(response).includes(`policy '${metadata.name}' with binding`);
}

function changesIn(...responses: [ClusterResponse, ClusterResponse]): JsonChange[] {
  const [from, to] = responses.map(({ body }) =>
    withMetadata(body as JsonObject, { uid: undefined, creationTimestamp: undefined, managedFields: undefined }),
  );
  return changesBetween(from!, to!);
}
