/** Which objects are the policies' params, and where a cluster has other ones than the policies bring. */
import { changesBetween, type Diagnostic, type Document } from '#base';
import { everyPolicyOf, type PolicySet } from '#analysis/project';
import { isApiObject, type ApiObject } from '#tools/cluster';

/** Tells an object that a binding may take for its params. With a selector, that is any object of the kind. */
export function paramsTest(set: PolicySet): (object: ApiObject) => boolean {
  const bindings = [...set.bindings, ...set.mutating.bindings].map(({ manifest }) => manifest.spec);
  const wanted = everyPolicyOf(set).flatMap(({ metadata, spec: { paramKind } }) =>
    bindings.flatMap(({ policyName, paramRef }) =>
      paramKind && paramRef && policyName === metadata.name ? [{ kind: paramKind.kind, name: paramRef.name }] : [],
    ),
  );
  return ({ kind, metadata }) =>
    wanted.some((each) => each.kind === kind && (!each.name || each.name === metadata.name));
}

/**
 * An audit judges with the params that would be applied with the policies. Without a warning, a clean result would be
 * taken for the verdict of the cluster as it is. `overriding` are the objects that the user gave in place of both.
 */
export function replacedParamsWarnings(
  set: PolicySet,
  running: readonly Document[],
  overriding: readonly Document[],
): Diagnostic[] {
  if (running.length === 0) return [];
  const isParams = paramsTest(set);
  const paramsByName = (documents: readonly Document[]): Map<string, ApiObject> =>
    new Map(documents.flatMap(({ value }) => (isApiObject(value) && isParams(value) ? [[nameOf(value), value]] : [])));
  const [inCluster, overridden] = [paramsByName(running), paramsByName(overriding)];
  return [...paramsByName(set.objects)].flatMap(([name, own]): Diagnostic[] => {
    const stored = inCluster.get(name);
    if (!stored || overridden.has(name) || !hasOtherContent(own, stored)) return [];
    return [
      {
        id: 'cluster-differs',
        severity: 'warning',
        message: `the params ${name} were taken from the policies, and the cluster has other values`,
        help: "name the cluster's environment with --environment, or give its params with --cluster",
      },
    ];
  });
}

function nameOf({ kind, metadata: { namespace, name } }: ApiObject): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

/** A field that only the stored object has may be a default, so it counts only as a list's item or in `data`. */
function hasOtherContent(own: ApiObject, stored: ApiObject): boolean {
  return changesBetween(own, stored).some(({ op, path }) => {
    if (['apiVersion', 'metadata', 'status', 'stringData'].includes(String(path[0]))) return false;
    return op !== 'add' || typeof path.at(-1) === 'number' || (path[0] === 'data' && !('stringData' in own));
  });
}
