/** Finds the bindings in a cluster that deny every request that they match, because their params are missing. */
import { valueAt, type Diagnostic, type JsonObject } from '#base';
import type { AnyBindingManifest, AnyPolicyManifest, ParamRef } from '#k8s/api';
import { joinApiVersion, labelsOf, selectorOf, selects } from '#k8s/admission';
import { TARGETS } from '#targets';
import { ClusterError, listObjects, resourcePath, type Connection, type Discovery } from './connection/index.js';
import { describeObject } from './objects.js';

type ParamKind = NonNullable<AnyPolicyManifest['spec']['paramKind']>;

export interface LockOutSearch {
  readonly connection: Connection;
  readonly discovery: () => Promise<Discovery>;
}

/**
 * A diagnostic for each such binding among `live`, the cluster's policies and bindings.
 * The binding's actions do not matter: without its params, one that only warns denies too.
 */
export async function findLockOuts(
  live: readonly JsonObject[],
  search: LockOutSearch,
): Promise<Map<JsonObject, Diagnostic>> {
  const found = new Map<JsonObject, Diagnostic>();
  for (const { policyKind, bindingKind, resources } of TARGETS) {
    const policies = new Map(
      live.filter(({ kind }) => kind === policyKind).map((policy) => [valueAt(policy, ['metadata', 'name']), policy]),
    );
    for (const object of live.filter(({ kind }) => kind === bindingKind)) {
      const { metadata, spec } = object as unknown as AnyBindingManifest;
      const policy = policies.get(spec.policyName) as unknown as AnyPolicyManifest | undefined;
      if (!policy?.spec.paramKind || policy.spec.failurePolicy === 'Ignore') continue;
      try {
        const cause = await whyNoParams(policy.spec.paramKind, spec.paramRef, search);
        if (cause === undefined) continue;
        const message = `${bindingKind} ${metadata.name} denies every request that it matches: ${cause}`;
        const help = `apply its params, or run \`kubectl delete ${resources.binding} ${metadata.name}\`; a parent kustomization or Helm can cause this: see docs/gitops.md`;
        found.set(object, { id: 'cluster-lock-out', severity: 'error', message, help });
      } catch (error) {
        if (!(error instanceof ClusterError)) throw error;
        // `status` needs no right to read params that the project does not emit.
        const message = `cannot tell whether ${bindingKind} ${metadata.name} has its params: ${error.message}`;
        found.set(object, { id: 'cluster-unlisted', severity: error.status === 403 ? 'warning' : 'error', message });
      }
    }
  }
  return found;
}

/** Undefined if the binding finds params, or may go without. */
async function whyNoParams(
  { apiVersion, kind }: ParamKind,
  paramRef: ParamRef | undefined,
  { connection, discovery }: LockOutSearch,
): Promise<string | undefined> {
  const { resources, unavailable } = await discovery();
  if (unavailable.includes(apiVersion)) throw new ClusterError(`${apiVersion} did not answer`);
  const resource = resources.find((each) => each.kind === kind && joinApiVersion(each) === apiVersion);
  if (resource === undefined) return `the cluster does not serve ${kind} of ${apiVersion}, the kind of its params`;
  if (paramRef === undefined) return undefined;
  const { name, namespace, selector } = paramRef;
  if (namespace && !resource.namespaced) return `its \`paramRef\` has a namespace, and a ${kind} has none`;
  if (paramRef.parameterNotFoundAction !== 'Deny') return undefined;

  if (name && (namespace || !resource.namespaced)) {
    const param = await connection.get(resourcePath(resource, { namespace, name }));
    return param ? undefined : `there is no ${describeObject(kind, { namespace, name })}`;
  }
  // With no namespace, each request gets the params of its own. That only some namespaces have them may be meant.
  const query: Record<string, string> = name ? { fieldSelector: `metadata.name=${name}` } : {};
  for await (const param of listObjects(connection, resourcePath(resource, { namespace }), query)) {
    if (name || selects(selectorOf(selector), labelsOf(param))) return undefined;
  }
  if (name) return `no namespace has a ${kind} ${name}`;
  return `no ${kind}${namespace ? ` in ${namespace}` : ''} has the labels that it selects`;
}
