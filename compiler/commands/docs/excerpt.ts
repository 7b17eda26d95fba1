/** Cuts a fixture's objects down to what an example needs. The policy decides the excerpt as it decides the whole. */
import { isJsonObject, sameJson, valueAt, withValueAt, type Json, type JsonObject, type Path } from '#base';
import { withDefaults } from '#k8s/schema';
import type { AdmissionRequest, Cluster } from '#k8s/admission';
import { inUsualOrder } from '#analysis/fixtures';

type Objects = Record<'object' | 'oldObject', JsonObject | null>;

interface Cutting {
  /** The example that this one stands beside. Where the two differ is the point of both, so that is kept. */
  readonly other: AdmissionRequest | undefined;
  /** The excerpt of the refused example. An allowed one shows the same fields, even if it is allowed without them. */
  readonly shown?: JsonObject | null;
  readonly cluster: Cluster;
  readonly hasSameOutcome: (request: AdmissionRequest) => boolean;
}

/** What tells a reader which object, or which item of a list, this is. */
const NAMING = /^(?:apiVersion|kind|metadata(?:\.name|\.namespace)?|.*\.\d+\.name)$/;
const SET_BY_SERVER = /^(?:status|metadata\.(?:uid|creationTimestamp|generation|resourceVersion))(?:\.|$)/;

export function excerptOf(request: AdmissionRequest, { other, shown, cluster, hasSameOutcome }: Cutting): Objects {
  const whole = request.object ?? request.oldObject;
  const contrasts = [other && (other.object ?? other.oldObject), request.object && request.oldObject].filter(
    isJsonObject,
  );
  if (!whole) return { object: null, oldObject: null };

  const isDefault = (path: Path): boolean => {
    const without = withValueAt(whole, path, undefined) as JsonObject;
    const restored = withDefaults(without, { catalogue: cluster.catalogue, kubernetes: cluster.kubernetes });
    return sameJson(valueAt(restored, path), valueAt(whole, path));
  };
  const showsContrast = (path: Path): boolean =>
    !SET_BY_SERVER.test(path.join('.')) &&
    contrasts.some((contrast) => {
      const [own, theirs] = [valueAt(whole, path), valueAt(contrast, path)];
      if (sameJson(own, theirs)) return false;
      if (theirs === undefined) return !isDefault(path);
      return own === undefined || keysOf(own).length === 0 || keysOf(own).some((key) => showsContrast([...path, key]));
    });

  let kept = request;
  const cut = (path: Path): void => {
    const without = (object: JsonObject | null = null): JsonObject | null =>
      valueAt(object, path) === undefined ? object : (withValueAt(object, path, undefined) as JsonObject);
    const isWanted = path.length === 0 || NAMING.test(path.join('.')) || valueAt(shown, path) !== undefined;
    if (!isWanted && !showsContrast(path)) {
      const smaller = { ...kept, object: without(kept.object), oldObject: without(kept.oldObject) };
      if (hasSameOutcome(smaller)) return void (kept = smaller);
    }
    // From the last, so that taking an item out of a list does not move those still to come.
    const keys = new Set([kept.object, kept.oldObject].flatMap((object) => keysOf(valueAt(object, path))));
    for (const key of [...keys].reverse()) cut([...path, key]);
  };
  cut([]);
  const { object = null, oldObject = null } = kept;
  return { object: object && inUsualOrder(object), oldObject: oldObject && inUsualOrder(oldObject) };
}

function keysOf(value: Json | undefined): (string | number)[] {
  return Array.isArray(value) ? [...value.keys()] : isJsonObject(value) ? Object.keys(value) : [];
}
