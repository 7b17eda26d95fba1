import type { JsonObject } from '#base';
import type { ResourceSpec } from '#k8s/api';

/** The CustomResourceDefinition of a kind that has one version. */
export function crdOf(
  { group, version, kind, plural, scope }: Pick<ResourceSpec, 'group' | 'version' | 'kind' | 'plural' | 'scope'>,
  openAPIV3Schema: JsonObject,
): JsonObject {
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      names: { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase() },
      scope,
      conversion: { strategy: 'None' },
      versions: [{ name: version, served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  };
}
