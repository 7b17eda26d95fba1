/** The fields that every policy and binding has. Like kubectl, vapc refuses unknown fields: they are most likely typos. */
import { SELECTOR, stringFields, STRINGS, type Structure } from '#k8s/admission';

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

export const listOfRecords = (...names: string[]): Structure => ({ list: { fields: stringFields(...names) } });

const manifest = (spec: Record<string, Structure>): Structure => ({
  fields: { ...stringFields('apiVersion', 'kind'), metadata: METADATA, spec: { fields: spec }, status: 'any' },
});

/** @param own The fields of `spec` that only this target has. */
export function policyStructure(own: Record<string, Structure>): Structure {
  return manifest({
    failurePolicy: 'string',
    paramKind: { fields: stringFields('apiVersion', 'kind') },
    matchConstraints: MATCH_RESOURCES,
    matchConditions: listOfRecords('name', 'expression'),
    variables: listOfRecords('name', 'expression'),
    ...own,
  });
}

export function bindingStructure(own: Record<string, Structure>): Structure {
  return manifest({
    policyName: 'string',
    ...own,
    paramRef: { fields: { ...stringFields('name', 'namespace', 'parameterNotFoundAction'), selector: SELECTOR } },
    matchResources: MATCH_RESOURCES,
  });
}
