/** A model becomes a counterexample only once the evaluator has confirmed it, as written and with the server's defaults. */
import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '#base';
import { withDefaults } from '#k8s/schema';
import type { AdmissionRequest } from '#k8s/admission';
import { Admission, type Trace } from '#targets';
import { grantObjects, type GrantedRight } from '#analysis/fixtures';
import type { Model } from './logic/satisfy.js';
import { freeFormCrd } from './model/examples.js';
import type { Setting } from './model/setting.js';
import type { World } from './model/world.js';
import { changeObjects, repairsFor } from './repairs.js';

export interface Counterexample {
  /** An AdmissionReview, with the response of the question's first policy. */
  readonly review: JsonObject;
  readonly request: AdmissionRequest;
  /** The Namespace, params and RBAC that it needs. */
  readonly cluster: JsonObject[];
  /** The same in two parts, as a fixture gives it. */
  readonly rights: readonly GrantedRight[];
  readonly objects: readonly JsonObject[];
  /** What each policy of the question does with it. */
  readonly traces: readonly Trace[];
}

type Draft = Pick<Counterexample, 'request' | 'rights' | 'objects'>;

/** The counterexample that a model stands for, or else the reason why it is none. */
export function confirm(
  model: Model,
  world: World,
  setting: Setting,
  holds: (traces: readonly Trace[]) => boolean,
): Counterexample | string {
  const versions = world.request.decodeVersions(model);
  const replay = (draft: Draft): Counterexample | undefined => {
    const { request, rights, objects } = draft;
    const cluster = [
      ...objects,
      ...definitionFor(request, versions),
      ...grantObjects(rights, request.userInfo!.username!),
    ];
    const traces = setting.subjects.map(({ manifest, bindings, params = [] }) =>
      new Admission({ policies: [manifest], bindings, cluster: setting.clusterWith([...params, ...cluster]) }).trace(
        request,
      ),
    );
    const review = {
      apiVersion: 'admission.k8s.io/v1',
      kind: 'AdmissionReview',
      request,
      response: traces[0]!.response,
    };
    return holds(traces) ? { ...draft, cluster, traces, review: review as unknown as JsonObject } : undefined;
  };

  const params = world.params.decode(model);
  const objects = [...world.request.decodeNamespace(model), ...params];
  let witness = replay({ request: world.request.decode(model), rights: world.authorizer.decode(model), objects });
  if (witness === undefined) return 'the evaluator does not confirm the request that the solver found';
  witness = replay({ ...witness, objects: params }) ?? witness;
  for (const right of witness.rights) {
    witness = replay({ ...witness, rights: witness.rights.filter((other) => other !== right) }) ?? witness;
  }
  const isReal = (draft: Draft): boolean =>
    replay({ ...draft, request: asAdmitted(draft.request, setting) }) !== undefined;
  const named = (request: AdmissionRequest): AdmissionRequest => withKindOfResource(request, world);
  let isKnownReal = isReal(witness);
  for (const repair of [named, ...repairsFor(witness.request)]) {
    const request = repair(witness.request);
    const repaired: Counterexample | undefined = isDeepStrictEqual(request, witness.request)
      ? undefined
      : replay({ ...witness, request });
    if (repaired && isReal(repaired)) [witness, isKnownReal] = [repaired, true];
  }
  return isKnownReal ? witness : "the server's defaults rule out each request that the solver found";
}

/** The request once the server has decoded its objects and filled in their defaults. */
function asAdmitted(request: AdmissionRequest, { cluster: { catalogue }, kubernetes }: Setting): AdmissionRequest {
  if (request.operation === 'CONNECT') return request;
  const options = { catalogue, kubernetes };
  const oldObject = request.oldObject && withDefaults(request.oldObject, { ...options, stored: true });
  const update = { ...options, oldObject: oldObject ?? undefined, subresource: request.subResource };
  return { ...request, oldObject, object: request.object && withDefaults(request.object, update) };
}

/** Only a CRD can show that the cluster serves other versions of the request's kind. */
function definitionFor({ kind, resource, namespace }: AdmissionRequest, others: readonly string[]): JsonObject[] {
  const names = { group: resource.group, kind: kind.kind, plural: resource.resource };
  return others.length > 0 ? [freeFormCrd(names, [resource.version, ...others], Boolean(namespace))] : [];
}

/** Where only a resource's plural is known, its kind is guessed from that. */
function withKindOfResource(request: AdmissionRequest, world: World): AdmissionRequest {
  if (world.request.route.served) return request;
  const singular = request.resource.resource.replace(/ies$/, 'y').replace(/(ss|x|ch|sh)es$|s$/, '$1');
  const kind = { ...request.kind, kind: singular.charAt(0).toUpperCase() + singular.slice(1) };
  return { ...changeObjects(request, (object) => (object['kind'] = kind.kind)), kind, requestKind: kind };
}
