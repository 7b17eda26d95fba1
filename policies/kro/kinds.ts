import { resource, type KubernetesObject, type Resource } from 'vapc';
import { objectOf, text } from '../support/schema.js';
import type { KroSettings } from './settings.js';

export interface Graph extends KubernetesObject {
  readonly spec?: { readonly serviceAccountName?: string };
}

export const graphKind = ({ group, version }: KroSettings): Resource<Graph> =>
  resource<Graph>({
    group,
    version,
    kind: 'Graph',
    plural: 'graphs',
    scope: 'Namespaced',
    schema: objectOf({ spec: objectOf({ serviceAccountName: text }) }),
  });

export const definitionKind = ({ group, version }: KroSettings): Resource<KubernetesObject> =>
  resource({
    group,
    version,
    kind: 'ResourceGraphDefinition',
    plural: 'resourcegraphdefinitions',
    scope: 'Cluster',
    schema: objectOf({ spec: objectOf({}) }),
  });
