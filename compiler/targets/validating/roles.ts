import { BOOL, NULL, STRING } from '#cel';
import { CONDITION, VARIABLE, type RoleSpec } from '../shared/roles.js';

export const RULE: RoleSpec = {
  role: 'rule',
  list: 'validations',
  field: ['expression'],
  description: 'a rule',
  resultTypes: [BOOL],
  hasVariables: true,
  authorizer: 'given',
  namespaceObject: 'reduced',
};

export const MESSAGE: RoleSpec = {
  role: 'message',
  list: 'validations',
  field: ['messageExpression'],
  description: 'a message',
  resultTypes: [STRING],
  hasVariables: true,
  authorizer: 'none',
  namespaceObject: 'reduced',
};

export const ANNOTATION: RoleSpec = {
  role: 'annotation',
  list: 'auditAnnotations',
  field: ['valueExpression'],
  nameField: 'key',
  description: 'an audit annotation',
  resultTypes: [STRING, NULL],
  hasVariables: true,
  authorizer: 'declared',
  namespaceObject: 'whole',
};

export const VALIDATING_ROLES = [CONDITION, VARIABLE, RULE, MESSAGE, ANNOTATION];
