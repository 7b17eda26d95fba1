import { readFileSync } from 'node:fs';
import { installedPath } from '#base';
import type { KubernetesVersion, LabelSelector } from '#k8s/api';
import { SELECTOR, stringFields, STRINGS, type Structure } from '../structure.js';

export const RBAC_GROUP = 'rbac.authorization.k8s.io';

export interface PolicyRule {
  readonly verbs?: readonly string[];
  readonly apiGroups?: readonly string[];
  readonly resources?: readonly string[];
  readonly resourceNames?: readonly string[];
  readonly nonResourceURLs?: readonly string[];
}

export interface RbacSubject {
  readonly kind?: string;
  readonly name?: string;
  readonly namespace?: string;
}

/** A Role, a ClusterRole, or a binding of either. */
export interface RbacObject {
  readonly kind: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly labels?: Record<string, string>;
    readonly resourceVersion?: string;
  };
  readonly rules?: readonly PolicyRule[];
  readonly aggregationRule?: { readonly clusterRoleSelectors?: readonly LabelSelector[] };
  readonly roleRef?: { readonly kind?: string; readonly name?: string };
  readonly subjects?: readonly RbacSubject[];
}

export const RBAC_FIELDS: Readonly<Record<string, Structure>> = {
  rules: {
    list: {
      fields: {
        verbs: STRINGS,
        apiGroups: STRINGS,
        resources: STRINGS,
        resourceNames: STRINGS,
        nonResourceURLs: STRINGS,
      },
    },
  },
  aggregationRule: { fields: { clusterRoleSelectors: { list: SELECTOR } } },
  roleRef: { fields: stringFields('apiGroup', 'kind', 'name') },
  subjects: { list: { fields: stringFields('apiGroup', 'kind', 'name', 'namespace') } },
};

let builtin: readonly { readonly releases: readonly string[]; readonly object: RbacObject }[] | undefined;

/** What a new server of that release holds, as scripts/admission/generate-builtin-rbac.js recorded it. */
export function builtinRbac(kubernetes: KubernetesVersion): RbacObject[] {
  const file = installedPath('compiler/k8s/admission/rbac/builtin.gen.json');
  builtin ??= JSON.parse(readFileSync(file, 'utf8')) as NonNullable<typeof builtin>;
  return builtin.filter(({ releases }) => releases.includes(kubernetes)).map(({ object }) => object);
}
