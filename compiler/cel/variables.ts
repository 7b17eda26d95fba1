/** The variables that the API server declares for the expressions of a policy. */
import type { Shape } from '#k8s/schema';
import { REQUEST_SHAPE } from '#k8s/admission';
import { BOOL, DYN, INT, listOf, mapOf, objectType, STRING, TIMESTAMP, type CelType } from './types.js';

export interface VariableOptions {
  readonly params?: boolean;
  readonly authorizer?: boolean;
  /** The fields of `variables`. Without this there is no such variable. */
  readonly variables?: ReadonlyMap<string, CelType>;
  /** Types to use instead of `dyn`, as the server does when it looks for warnings. */
  readonly types?: { readonly object?: CelType; readonly params?: CelType };
}

const strings = (...names: string[]): Record<string, CelType> =>
  Object.fromEntries(names.map((name) => [name, STRING]));

/** The declared type of a part of `request`. The server declares its free-form part, `options`, as `dyn`. */
function typeOfShape(shape: Shape): CelType {
  switch (shape.kind) {
    case 'string':
      return STRING;
    case 'bool':
      return BOOL;
    case 'list':
      return listOf(typeOfShape(shape.items));
    case 'map':
      return shape.values.kind === 'any' ? DYN : mapOf(STRING, typeOfShape(shape.values));
    case 'object': {
      const fields = [...shape.fields].map(([name, field]) => [name, typeOfShape(field.shape)] as const);
      return objectType(`kubernetes.${shape.name}`, new Map(fields));
    }
    default:
      return DYN;
  }
}

const REQUEST = typeOfShape(REQUEST_SHAPE);

/** The server declares more of a Namespace than authors are offered, and some of it under other names or types. */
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

export function admissionVariables(options: VariableOptions): Map<string, CelType> {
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
