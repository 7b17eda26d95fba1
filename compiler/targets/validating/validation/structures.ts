/** The fields of a policy and of a binding. Like kubectl, vapc refuses any other: it is most likely a typo. */
import { stringFields, STRINGS, type Structure } from '../../../k8s/admission/structure.js';

export const SELECTOR: Structure = {
  fields: {
    matchLabels: { map: 'string' },
    matchExpressions: { list: { fields: { ...stringFields('key', 'operator'), values: STRINGS } } },
  },
};

const RULES: Structure = {
  list: {
    fields: {
      apiGroups: STRINGS,
      apiVersions: STRINGS,
      operations: STRINGS,
      resources: STRINGS,
      resourceNames: STRINGS,
      scope: 'string',
    },
  },
};

const MATCH_RESOURCES: Structure = {
  fields: {
    matchPolicy: 'string',
    namespaceSelector: SELECTOR,
    objectSelector: SELECTOR,
    resourceRules: RULES,
    excludeResourceRules: RULES,
  },
};

const METADATA: Structure = {
  fields: {
    ...stringFields('name', 'generateName', 'namespace', 'uid', 'resourceVersion', 'selfLink'),
    ...stringFields('creationTimestamp', 'deletionTimestamp'),
    labels: { map: 'string' },
    annotations: { map: 'string' },
    finalizers: STRINGS,
    generation: 'any',
    deletionGracePeriodSeconds: 'any',
    ownerReferences: 'any',
    managedFields: 'any',
  },
};

const listOf = (...names: string[]): Structure => ({ list: { fields: stringFields(...names) } });

const manifest = (spec: Record<string, Structure>): Structure => ({
  fields: { ...stringFields('apiVersion', 'kind'), metadata: METADATA, spec: { fields: spec }, status: 'any' },
});

export const POLICY = manifest({
  failurePolicy: 'string',
  paramKind: { fields: stringFields('apiVersion', 'kind') },
  matchConstraints: MATCH_RESOURCES,
  matchConditions: listOf('name', 'expression'),
  variables: listOf('name', 'expression'),
  validations: listOf('expression', 'message', 'messageExpression', 'reason'),
  auditAnnotations: listOf('key', 'valueExpression'),
});

export const BINDING = manifest({
  policyName: 'string',
  validationActions: STRINGS,
  paramRef: { fields: { ...stringFields('name', 'namespace', 'parameterNotFoundAction'), selector: SELECTOR } },
  matchResources: MATCH_RESOURCES,
});
