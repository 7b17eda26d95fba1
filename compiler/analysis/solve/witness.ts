/** A model becomes a counterexample only once the evaluator has confirmed it. */
import { Admission } from '../../targets/admission.js';
import type { AdmissionRequest } from '../../k8s/admission/review.js';
import type { Trace } from '../../targets/validating/trace.js';
import type { Right } from '../fixtures/fixture.js';
import { grantObjects } from '../fixtures/grants.js';
import { valueAt } from '../../base/input/document.js';
import { cloneJson, isJsonObject, type JsonObject } from '../../base/json.js';
import type { Model } from './logic/satisfy.js';
import type { Setting } from './model/setting.js';
import type { World } from './model/world.js';

export interface Witness {
  /** An AdmissionReview, with the response of the question's first policy. */
  readonly review: JsonObject;
  readonly request: AdmissionRequest;
  /** The Namespace, params and RBAC that it needs. */
  readonly cluster: JsonObject[];
  /** The same in two parts, as a fixture gives it. */
  readonly rights: readonly Right[];
  readonly objects: readonly JsonObject[];
  /** What each policy of the question does with it. */
  readonly traces: readonly Trace[];
}

type Draft = Pick<Witness, 'request' | 'rights' | 'objects'>;

export function confirm(
  model: Model,
  world: World,
  setting: Setting,
  holds: (traces: readonly Trace[]) => boolean,
): Witness | undefined {
  const replay = (draft: Draft): Witness | undefined => {
    const { request, rights, objects } = draft;
    const cluster = [...objects, ...grantObjects(rights, request.userInfo!.username!)];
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
  if (witness === undefined) return undefined;
  witness = replay({ ...witness, objects: params }) ?? witness;
  for (const right of witness.rights) {
    witness = replay({ ...witness, rights: witness.rights.filter((other) => other !== right) }) ?? witness;
  }
  for (const improve of [withKindOfResource, withSelectors]) {
    witness = replay({ ...witness, request: improve(witness.request, world) }) ?? witness;
  }
  return witness;
}

function mapObjects(request: AdmissionRequest, change: (copy: JsonObject) => void): AdmissionRequest {
  const [object, oldObject] = [request.object, request.oldObject].map((each) => each && cloneJson(each));
  for (const copy of [object, oldObject]) if (copy) change(copy);
  return { ...request, object, oldObject };
}

/** Where only a resource's plural is known, its kind is guessed from that. */
function withKindOfResource(request: AdmissionRequest, world: World): AdmissionRequest {
  if (world.request.route.served) return request;
  const singular = request.resource.resource.replace(/ies$/, 'y').replace(/(ss|x|ch|sh)es$|s$/, '$1');
  const kind = { ...request.kind, kind: singular.charAt(0).toUpperCase() + singular.slice(1) };
  return { ...mapObjects(request, (object) => (object['kind'] = kind.kind)), kind, requestKind: kind };
}

/** The server refuses a workload whose selector does not select its own template. */
function withSelectors(request: AdmissionRequest): AdmissionRequest {
  return mapObjects(request, ({ spec }) => {
    const template = valueAt(spec, ['template']);
    if (request.kind.group !== 'apps' || !isJsonObject(spec) || !isJsonObject(template)) return;
    const metadata = isJsonObject(template['metadata']) ? template['metadata'] : {};
    const labels = { app: 'example', ...(metadata['labels'] as JsonObject | undefined) };
    template['metadata'] = { ...metadata, labels };
    spec['selector'] = { matchLabels: labels };
  });
}
