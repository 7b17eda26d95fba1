import { isJsonObject, valueAt, withValueAt, type Document, type Path } from '#base';
import type { UserInfo } from '#k8s/api';
import type { AdmissionRequest } from '#k8s/admission';
import { systemGroups, user } from '#authoring';
import { DEFAULT_IDENTITY } from '#analysis/fixtures';
import type { Probe } from '../trial.js';

export const SIDES = ['object', 'oldObject'] as const;

type Side = (typeof SIDES)[number];

const MOST_ATTEMPTS = 500;
const SERVER_METADATA = ['uid', 'resourceVersion', 'creationTimestamp'];

/** Paths that are never removed. Their schema calls them optional, but a server or a reader of the fixture needs them. */
const KEPT = /^(apiVersion|kind|metadata(\.name|\.namespace)?)$|^spec\.(selector\b|template\.metadata($|\.labels))/;

/** Makes a probe smaller: it removes one part after another, larger ones first, for as long as `holds` stays true. */
export function shrink(probe: Probe, holds: (candidate: Probe) => boolean): Probe {
  let [best, attempts] = [probe, 0];

  function adopt(changes: Partial<AdmissionRequest>, ownCluster = best.ownCluster): boolean {
    const candidate = { cluster: best.cluster, ownCluster, request: { ...best.request, ...changes } };
    if (attempts++ < MOST_ATTEMPTS && holds(candidate)) best = candidate;
    return best === candidate;
  }

  function remove(path: Path, sides: readonly Side[]): boolean {
    const holding = sides.filter((side) => valueAt(best.request[side], path) !== undefined);
    const objects = holding.map((side) => [side, withValueAt(best.request[side], path, undefined)] as const);
    return holding.length === sides.length && adopt(Object.fromEntries(objects));
  }

  /** A rule on updates often needs the two objects to stay alike, so a part is first taken from both. */
  function prune(side: Side, path: Path): void {
    const value = valueAt(best.request[side], path);
    const steps = Array.isArray(value) ? [...value.keys()].reverse() : isJsonObject(value) ? Object.keys(value) : [];
    for (const inner of steps.map((step) => [...path, step])) {
      const isGone = !KEPT.test(inner.join('.')) && (remove(inner, SIDES) || remove(inner, [side]));
      if (!isGone) prune(side, inner);
    }
  }

  for (const document of probe.ownCluster) {
    const others = best.ownCluster.filter((other) => other !== document);
    adopt({}, others);
  }
  adopt({}, best.ownCluster.map(withoutServerMetadata));
  simplerUsers(best.request.userInfo).some((userInfo) => adopt({ userInfo }));
  adopt({ dryRun: false, options: undefined });
  const { operation, subResource } = best.request;
  if (operation === 'UPDATE' && !subResource) adopt({ operation: 'CREATE', oldObject: null, options: undefined });
  for (const side of SIDES) prune(side, []);
  return best;
}

/** Users that are shorter to write in a fixture: the default one, and then this one as `user NAME in GROUPS`. */
function simplerUsers({ username = '', groups = [] }: AdmissionRequest['userInfo'] = {}): UserInfo[] {
  const own = groups.filter((group) => group !== systemGroups.authenticated);
  return [DEFAULT_IDENTITY, ...(own.includes(systemGroups.unauthenticated) ? [] : [user(username, { groups: own })])];
}

function withoutServerMetadata(document: Document): Document {
  const value = SERVER_METADATA.reduce(
    (rest, key) => withValueAt(rest, ['metadata', key], undefined) ?? rest,
    document.value,
  );
  return { ...document, value };
}
