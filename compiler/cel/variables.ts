/** The variables that the API server declares for the expressions of a policy. */
import { BOOL, DYN, INT, listOf, mapOf, objectType, STRING, TIMESTAMP, type Type } from './types.js';

export interface VariableOptions {
  readonly params?: boolean;
  readonly authorizer?: boolean;
  /** The fields of `variables`. Without this there is no such variable. */
  readonly variables?: ReadonlyMap<string, Type>;
  /** Types to use instead of `dyn`, as the server does when it looks for warnings. */
  readonly types?: { readonly object?: Type; readonly params?: Type };
}

const strings = (...names: string[]): Record<string, Type> => Object.fromEntries(names.map((name) => [name, STRING]));

const KIND = objectType('kubernetes.GroupVersionKind', strings('group', 'version', 'kind'));
const RESOURCE = objectType('kubernetes.GroupVersionResource', strings('group', 'version', 'resource'));

const REQUEST = objectType('kubernetes.AdmissionRequest', {
  ...strings('subResource', 'requestSubResource', 'name', 'namespace', 'operation'),
  kind: KIND,
  resource: RESOURCE,
  requestKind: KIND,
  requestResource: RESOURCE,
  userInfo: objectType('kubernetes.UserInfo', {
    ...strings('username', 'uid'),
    groups: listOf(STRING),
    extra: mapOf(STRING, listOf(STRING)),
  }),
  dryRun: BOOL,
  options: DYN,
});

const NAMESPACE = objectType('kubernetes.Namespace', {
  metadata: objectType('kubernetes.NamespaceMetadata', {
    ...strings('name', 'generateName', 'namespace', 'UID', 'resourceVersion'),
    labels: mapOf(STRING, STRING),
    annotations: mapOf(STRING, STRING),
    creationTimestamp: TIMESTAMP,
    deletionGracePeriodSeconds: INT,
    deletionTimestamp: TIMESTAMP,
    generation: INT,
    finalizers: listOf(STRING),
  }),
  spec: objectType('kubernetes.NamespaceSpec', { finalizers: listOf(STRING) }),
  status: objectType('kubernetes.NamespaceStatus', {
    conditions: listOf(
      objectType('kubernetes.NamespaceCondition', {
        ...strings('status', 'type', 'message', 'reason'),
        lastTransitionTime: TIMESTAMP,
      }),
    ),
    phase: STRING,
  }),
});

export const VARIABLES = objectType('kubernetes.variables');

export function admissionVariables(options: VariableOptions): Map<string, Type> {
  const { object = DYN, params = DYN } = options.types ?? {};
  const variables = new Map(
    Object.entries({ object, oldObject: object, request: REQUEST, namespaceObject: NAMESPACE }),
  );
  if (options.params) variables.set('params', params);
  if (options.variables) variables.set('variables', objectType(VARIABLES.name, options.variables));
  if (options.authorizer) {
    variables.set('authorizer', objectType('kubernetes.authorization.Authorizer'));
    variables.set('authorizer.requestResource', objectType('kubernetes.authorization.ResourceCheck'));
  }
  return variables;
}
