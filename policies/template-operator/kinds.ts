import { resource, type KubernetesObject, type Resource } from 'vapc';
import { flag, listOf, objectOf, text } from '../support/schema.js';
import type { TemplateOperatorSettings } from './settings.js';

export interface ObjectReference {
  readonly name?: string;
  readonly namespace?: string;
}

interface Parameter {
  readonly exposeInStatus?: boolean;
  readonly valueFrom?: { readonly secretKeyRef?: ObjectReference; readonly configMapKeyRef?: ObjectReference };
}

export interface Template extends KubernetesObject {
  readonly spec?: { readonly parameters?: readonly Parameter[]; readonly targetNamespaces?: readonly string[] };
}

export interface TemplateInstance extends KubernetesObject {
  readonly spec?: {
    readonly parameters?: readonly Parameter[];
    readonly templateRef?: ObjectReference;
    readonly serviceAccountRef?: { readonly serviceAccountName?: string };
  };
}

const reference = objectOf({ name: text, namespace: text });
const valueFrom = objectOf({ secretKeyRef: reference, configMapKeyRef: reference });
const parameters = listOf(objectOf({ exposeInStatus: flag, valueFrom }));

export const templateKind = ({ group, version, fields }: TemplateOperatorSettings): Resource<Template> =>
  resource<Template>({
    group,
    version,
    kind: 'Template',
    plural: 'templates',
    scope: 'Namespaced',
    schema: objectOf({ spec: objectOf({ [fields.parameters]: parameters, [fields.targetNamespaces]: listOf(text) }) }),
  });

export const instanceKind = ({ group, version, fields }: TemplateOperatorSettings): Resource<TemplateInstance> =>
  resource<TemplateInstance>({
    group,
    version,
    kind: 'TemplateInstance',
    plural: 'templateinstances',
    scope: 'Namespaced',
    schema: objectOf({
      spec: objectOf({
        [fields.parameters]: parameters,
        [fields.templateRef]: reference,
        [fields.serviceAccountRef]: objectOf({ [fields.serviceAccountName]: text }),
      }),
    }),
  });
