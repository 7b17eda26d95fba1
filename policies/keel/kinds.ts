import { resource, type KubernetesObject, type LabelSelector, type Resource } from 'vapc';
import { listOf, mapOf, objectOf, text } from '../support/schema.js';
import type { KeelSettings } from './settings.js';

export interface NodeConfig extends KubernetesObject {
  readonly spec?: {
    readonly type?: string;
    readonly parameters?: Readonly<Record<string, string>>;
    readonly services?: readonly string[];
    readonly interval?: string;
    readonly nodeSelector?: LabelSelector;
    readonly watchConfigMaps?: readonly string[];
  };
}

const labelSelector = objectOf({
  matchLabels: mapOf(text),
  matchExpressions: listOf(objectOf({ key: text, operator: text, values: listOf(text) }, 'key', 'operator')),
});

export const nodeConfigKind = ({ group, version, fields }: KeelSettings): Resource<NodeConfig> =>
  resource<NodeConfig>({
    group,
    version,
    kind: 'NodeConfig',
    plural: 'nodeconfigs',
    scope: 'Namespaced',
    schema: objectOf({
      spec: objectOf({
        type: text,
        [fields.parameters]: mapOf(text),
        [fields.services]: listOf(text),
        interval: text,
        nodeSelector: labelSelector,
        [fields.watchConfigMaps]: listOf(text),
      }),
    }),
  });
