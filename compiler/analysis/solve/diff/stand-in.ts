/** The generator of requests reads a compiled policy. This makes one of any mutation's manifest, with seeds that it matches. */
import { documentOf, withValueAt, type Document, type JsonObject } from '#base';
import type { KubernetesVersion, LabelSelector, MatchResources, Operation, ResourceRule } from '#k8s/api';
import { ANY, shapeOfResource, type Catalogue, type ServedResource } from '#k8s/schema';
import type { CompiledPolicy, PolicyManifests } from '#targets';
import { readsOf, sampleOf, type Probe } from '#analysis/checks';

/** A wildcard matches hundreds of kinds, and a few of them show what a step does. */
const MOST_KINDS = 8;
const USUAL_KINDS = ['Pod', 'Deployment', 'ConfigMap', 'Service', 'Namespace'];

export function standInFor(
  manifests: PolicyManifests,
  catalogue: Catalogue,
  kubernetes: KubernetesVersion,
): CompiledPolicy {
  const { metadata, spec } = manifests.manifest;
  const isUsual = ({ kind, subresource }: ServedResource): number => Number(USUAL_KINDS.includes(kind) && !subresource);
  const served = (spec.matchConstraints.resourceRules ?? []).flatMap((rule) =>
    catalogue.resources
      .filter((resource) => isNamedBy(rule, resource))
      .sort((a, b) => isUsual(b) - isUsual(a))
      .slice(0, MOST_KINDS)
      .map((resource) => ({
        ...resource,
        names: rule.resourceNames?.length ? rule.resourceNames : undefined,
        operations: operationsOf(rule, resource),
      }))
      .filter(({ operations }) => operations.length > 0),
  );
  const params = spec.paramKind && catalogue.byKind(spec.paramKind.apiVersion, spec.paramKind.kind);
  const definition = { name: metadata.name, resources: served, operations: [], params, steps: {}, definedAt: [] };
  const shapes = {
    resources: served.map((resource) => shapeOfResource(resource) ?? ANY),
    params: params && shapeOfResource(params),
  };
  return { ...manifests, definition, shapes, kubernetes, source: { file: metadata.name }, expressions: [] };
}

function isNamedBy({ apiGroups, apiVersions, resources }: ResourceRule, served: ServedResource): boolean {
  const fits = (patterns: readonly string[], value: string): boolean =>
    patterns.includes('*') || patterns.includes(value);
  return (
    fits(apiGroups, served.group) &&
    fits(apiVersions, served.version) &&
    resources.some((pattern) => {
      const [plural = '', subresource = ''] = pattern.split('/');
      return fits([plural], served.plural) && fits([subresource], served.subresource ?? '');
    })
  );
}

function operationsOf({ operations }: ResourceRule, served: ServedResource): Operation[] {
  return served.operations.filter(
    (each) => each !== 'DELETE' && (operations.includes('*') || operations.includes(each)),
  );
}

/** For each binding, the probe with the labels that it selects, and with a param object if the cluster has none. */
export function selectedVariantsOf(probe: Probe, policy: CompiledPolicy): Probe[] {
  const { manifest, bindings, shapes, source } = policy;
  const { matchConstraints, paramKind } = manifest.spec;
  return bindings.map(({ spec: { matchResources, paramRef } }) => {
    const labelsBy = (key: keyof MatchResources & `${string}Selector`): JsonObject => ({
      ...labelsFor(matchConstraints[key]),
      ...labelsFor(matchResources?.[key]),
    });
    const { 'kubernetes.io/metadata.name': named, ...namespaceLabels } = labelsBy('namespaceSelector');
    const namespace = probe.request.namespace && ((named as string | undefined) ?? probe.request.namespace);
    const objectLabels = Object.entries(labelsBy('objectSelector'));
    const placed = (object: JsonObject | null | undefined): typeof object => {
      let result =
        object && named && namespace
          ? (withValueAt(object, ['metadata', 'namespace'], namespace) as JsonObject)
          : object;
      for (const [key, value] of objectLabels)
        result &&= withValueAt(result, ['metadata', 'labels', key], value) as JsonObject;
      return result;
    };
    const objects: JsonObject[] = [];
    if (namespace && Object.keys(namespaceLabels).length > 0)
      objects.push({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace, labels: namespaceLabels } });
    if (paramKind && paramRef && !probe.cluster.some(({ value }) => (value as JsonObject)['kind'] === paramKind.kind)) {
      const home = policy.definition.params?.scope === 'Cluster' ? undefined : (paramRef.namespace ?? namespace);
      const metadata = {
        name: paramRef.name ?? 'example',
        ...(home && { namespace: home }),
        labels: labelsFor(paramRef.selector),
      };
      objects.push({
        ...(sampleOf(shapes.params ?? ANY, readsOf(manifest).params) as JsonObject),
        ...paramKind,
        metadata,
      });
    }
    const { object, oldObject } = probe.request;
    return {
      request: { ...probe.request, namespace, object: placed(object), oldObject: placed(oldObject) },
      cluster: probe.cluster,
      ownCluster: [...probe.ownCluster, ...objects.map((each): Document => documentOf(each, source))],
    };
  });
}

function labelsFor({ matchLabels, matchExpressions = [] }: LabelSelector = {}): JsonObject {
  const wanted = matchExpressions.filter(({ operator }) => operator === 'In' || operator === 'Exists');
  return { ...Object.fromEntries(wanted.map(({ key, values }) => [key, values?.[0] ?? 'x'])), ...matchLabels };
}
