import type { ServiceAccountName } from 'vapc';

export interface TemplateOperatorSettings {
  /** What the policies' names, and the write scope's message, start with. */
  readonly prefix: string;
  readonly group: string;
  readonly version: string;
  readonly operator: ServiceAccountName;
  /** Namespaces whose instances may write anywhere. */
  readonly trustedNamespaces: readonly string[];
  /** The namespace whose Templates are held to their target namespaces. */
  readonly providerNamespace: string;
  /** The exempt controllers, which have to copy labels and edit objects in order to run them. */
  readonly controlPlane: { readonly users: readonly string[]; readonly serviceAccountsOf: readonly string[] };
  readonly ownerLabel: string;
  /** The label of objects that only the operator changes. */
  readonly strictLabel: { readonly key: string; readonly value: string };
  readonly finalizerPrefix: string;
  /** The annotation by which an instance adopts an object, and the separator between its namespace and its name. */
  readonly instanceRef: { readonly annotation: string; readonly separator: string };
  /** Fields of `spec`; `serviceAccountName` is the one inside `serviceAccountRef`. */
  readonly fields: Readonly<
    Record<'parameters' | 'serviceAccountRef' | 'serviceAccountName' | 'targetNamespaces' | 'templateRef', string>
  >;
}

export const defaults: TemplateOperatorSettings = {
  prefix: 'template-operator-v2',
  group: 'templates.v2.stakater.com',
  version: 'v1alpha1',
  operator: 'template-operator-system/template-operator',
  trustedNamespaces: ['platform-templates'],
  providerNamespace: 'platform-templates',
  controlPlane: {
    users: ['system:kube-controller-manager', 'system:kube-scheduler'],
    serviceAccountsOf: ['kube-system'],
  },
  ownerLabel: 'templates.v2.stakater.com/instance-namespace',
  strictLabel: { key: 'templates.v2.stakater.com/sync', value: 'strict' },
  finalizerPrefix: 'templates.v2.stakater.com/',
  instanceRef: { annotation: 'templates.v2.stakater.com/instance-ref', separator: '/' },
  fields: {
    parameters: 'parameters',
    serviceAccountRef: 'serviceAccountRef',
    serviceAccountName: 'name',
    targetNamespaces: 'targetNamespaces',
    templateRef: 'templateRef',
  },
};
