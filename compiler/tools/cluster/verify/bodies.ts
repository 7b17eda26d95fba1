/** A fixture's object has what the server would give it, such as a uid. These take that back, or put the real one in. */
import { cloneJson, isJsonObject, ownValue, parseJson, stringifyJson, valueAt, type JsonObject } from '#base';
import { unmergeLabelKeys } from '#k8s/schema';
import { withMetadata } from '../objects.js';

const SERVER_OWNED = ['uid', 'resourceVersion', 'creationTimestamp', 'deletionTimestamp', 'deletionGracePeriodSeconds'];

/** `object` with the identity of `stored`, or with none. */
export function withIdentityOf<T extends JsonObject>(object: T, stored: JsonObject | undefined): T {
  const identity = Object.fromEntries(SERVER_OWNED.map((key) => [key, ownValue(stored?.['metadata'], key)]));
  const [madeUp, real] = [ownValue(object['metadata'], 'uid'), identity['uid']];
  // A Job's selector and labels repeat its uid.
  const repeatsUid = object['kind'] === 'Job' && typeof madeUp === 'string' && typeof real === 'string';
  const renamed = repeatsUid
    ? (parseJson(stringifyJson(object).replaceAll(stringifyJson(madeUp), `"${real}"`)) as T)
    : object;
  return withMetadata(renamed, { ...identity, managedFields: undefined });
}

export function creationBody<T extends JsonObject>(object: T): T {
  const body = cloneJson(object);
  const { apiVersion, kind, spec } = body;
  if (apiVersion === 'batch/v1' && kind === 'Job' && ownValue(spec, 'manualSelector') !== true) {
    const places = [
      ['metadata', 'labels'],
      ['spec', 'selector', 'matchLabels'],
      ['spec', 'template', 'metadata', 'labels'],
    ];
    for (const labels of places.map((path) => valueAt(body, path)).filter(isJsonObject)) {
      delete labels['controller-uid'];
      delete labels['batch.kubernetes.io/controller-uid'];
    }
  }
  // The server works this out from the class, and refuses a Pod that says otherwise.
  if (apiVersion === 'v1' && kind === 'Pod' && isJsonObject(spec) && spec['priorityClassName']) delete spec['priority'];
  if (apiVersion === 'v1' && kind === 'Pod' && isJsonObject(spec)) unmergeLabelKeys(spec as never);
  return isJsonObject(body['metadata']) ? withIdentityOf(body, undefined) : body;
}
