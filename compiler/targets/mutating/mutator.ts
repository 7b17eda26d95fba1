/** The API server's plugin for mutating policies: which of them run, how often, and on which object. */
import { jsonPatchBetween, sameJson, stringifyJson, type JsonObject } from '#base';
import type { KubernetesVersion, MutatingBindingManifest, MutatingPolicyManifest } from '#k8s/api';
import { asDecoded, builtinTypeName } from '#k8s/schema';
import type { AdmissionRequest, AdmissionResponse, Cluster } from '#k8s/admission';
import { Dispatcher, type BoundPolicy, type Dispatched } from '../shared/dispatcher.js';
import type { Passage } from '../shared/passage.js';
import { Pass, Reinvocations, type Invocation } from './pass.js';
import { MutatingEvaluator } from './policy-evaluator.js';
import { mutatingResponseOf } from './response.js';
import { objectToMutate, objectToValidate, withLateFields } from './stages.js';
import type { MutatingPolicyTrace, MutationTrace } from './trace.js';
import { staticFirst } from '../shared/static-order.js';
import { asWritten } from './patch/go-data.js';

export type BoundMutatingPolicy = BoundPolicy<MutatingPolicyManifest, MutatingBindingManifest, Invocation>;

/** The server matches every policy before it runs the first. So the dispatcher is only asked what is to be run. */
const COLLECTOR: Dispatched<MutatingPolicyManifest, Invocation> = {
  evaluatorOf(policy, kubernetes) {
    const evaluator = new MutatingEvaluator(policy, kubernetes);
    return { evaluate: (run) => ({ run, evaluator }) };
  },
  hasEffect: () => true,
};

export class Mutator {
  private readonly dispatcher: Dispatcher<MutatingPolicyManifest, MutatingBindingManifest, Invocation>;

  constructor(policies: readonly BoundMutatingPolicy[], cluster: Cluster, kubernetes: KubernetesVersion) {
    this.dispatcher = new Dispatcher(COLLECTOR, staticFirst(policies, kubernetes), cluster, kubernetes);
  }

  /** Unless `isTraced`, the passes list only the policies that matched. */
  mutate(passage: Passage, isTraced: boolean): MutationTrace {
    const { request } = passage;
    const uid = request.uid ?? '';
    const match = (each: Passage): ReturnType<Mutator['dispatcher']['run']> =>
      isTraced ? this.dispatcher.trace(each) : this.dispatcher.run(each);
    const object = request.object ?? null;
    if (request.operation === 'DELETE' || object === null) {
      return { response: { uid, allowed: true }, before: object, after: object, request, passes: [] };
    }

    const matched = match(passage);
    // A kind that only a policy's TypeScript declares has its schema in that policy's view of the cluster.
    const context = matched.flatMap(({ bindings }) => bindings.flatMap(({ evaluations }) => evaluations))[0]?.run
      .context;
    const given = context?.request ?? request;
    const before = context ? objectToMutate(given, context.cluster) : object;

    const reinvocations = new Reinvocations();
    const passes: MutatingPolicyTrace[][] = [];
    let after = before;
    let response: AdmissionResponse;
    do {
      const pass = new Pass(after, request.kind, reinvocations, passes.length > 0);
      passes.push(pass.run(passes.length === 0 ? matched : match(passage.withObject(after))));
      response = mutatingResponseOf(passes.at(-1)!, uid);
      after = pass.result;
      if (context && after['kind'] === 'Secret') after = asDecoded(after, context.cluster);
    } while (response.allowed && passes.length < 2 && reinvocations.isWanted);

    const warnings = assumptionsIn(passes);
    if (warnings.length > 0) response.warnings = warnings;
    if (!context || !response.allowed || sameJson(before, after))
      return { response, before, after: before, request, passes };
    const mutated = withLateFields(after, given, context.cluster);
    let next: AdmissionRequest | undefined;
    // A review that was written by hand gets a `status` filled in. That is none of the mutation's work.
    const { status, ...withoutStatus } = mutated;
    const isFilledIn = object['status'] === undefined && sameJson(status, before['status']);
    return {
      response: { ...response, ...patchFields(object, isFilledIn ? withoutStatus : mutated) },
      before,
      after,
      // Preparing the object for storage is costly, and only validation needs it.
      get request() {
        return (next ??= { ...request, object: objectToValidate(mutated, given, context.cluster) });
      },
      passes,
    };
  }
}

function patchFields(given: JsonObject, mutated: JsonObject): Pick<AdmissionResponse, 'patchType' | 'patch'> {
  const isBuiltin = builtinTypeName(mutated['apiVersion'] as string, mutated['kind'] as string) !== undefined;
  const operations = jsonPatchBetween(given, isBuiltin ? mutated : asWritten(mutated));
  if (operations.length === 0) return {};
  return { patchType: 'JSONPatch', patch: Buffer.from(stringifyJson(operations)).toString('base64') };
}

/** A result that rests on a guess must not pass for the server's. */
function assumptionsIn(passes: readonly MutatingPolicyTrace[][]): string[] {
  const warnings = new Set<string>();
  const visit = ({ policy, bindings }: MutatingPolicyTrace): void => {
    for (const { evaluations } of bindings) {
      for (const { steps } of evaluations) {
        for (const { assumption } of steps) {
          if (assumption) warnings.add(`vapc cannot be sure of policy '${policy.metadata.name}': ${assumption}`);
        }
      }
    }
  };
  for (const traces of passes) traces.forEach(visit);
  return [...warnings];
}
