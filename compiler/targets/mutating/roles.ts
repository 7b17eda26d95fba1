import type { Mutation } from '#k8s/api';
import { listOf, objectType } from '#cel';
import { CONDITION, VARIABLE, type RoleSpec } from '../shared/roles.js';

const STEP = {
  role: 'step',
  list: 'mutations',
  description: 'a step',
  hasVariables: true,
  hasPatchTypes: true,
  authorizer: 'given',
  namespaceObject: 'whole',
} as const;

/** A step is written in one of two forms. Both have the role `step`, and their index in `spec.mutations`. */
export const APPLY_STEP: RoleSpec = {
  ...STEP,
  field: ['applyConfiguration', 'expression'],
  resultTypes: [objectType('Object')],
  idleCel: 'Object{}',
};

export const PATCH_STEP: RoleSpec = {
  ...STEP,
  field: ['jsonPatch', 'expression'],
  resultTypes: [listOf(objectType('JSONPatch'))],
  idleCel: '[JSONPatch{}].filter(patch, false)',
};

export const MUTATING_ROLES = [CONDITION, VARIABLE, APPLY_STEP, PATCH_STEP];

export function roleOfStep({ patchType }: Mutation): RoleSpec {
  return patchType === 'JSONPatch' ? PATCH_STEP : APPLY_STEP;
}

export function celOfStep({ patchType, jsonPatch, applyConfiguration }: Mutation): string {
  return (patchType === 'JSONPatch' ? jsonPatch : applyConfiguration)?.expression ?? '';
}
