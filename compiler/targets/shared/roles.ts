/** The parts that an expression can play in a policy. Each target lists its own, in the order that they run. */
import { BOOL, type CelType } from '#cel';

export type ExpressionRole = 'condition' | 'variable' | 'rule' | 'message' | 'annotation' | 'step';

/** Names one expression of a policy: the third rule is `{ role: 'rule', index: 2 }`. A message has its rule's index. */
export interface ExpressionPlace {
  readonly role: ExpressionRole;
  readonly index: number;
}

/** Where the expressions of one role stand in the manifest, and what the API server gives them. */
export interface RoleSpec {
  readonly role: ExpressionRole;
  /** The list under `spec`. */
  readonly list: string;
  /** The way from an item of that list to the CEL. */
  readonly field: readonly string[];
  /** The item's field that names it, if it has one. */
  readonly nameField?: string;
  /** How a message speaks of such an expression: "the API server gives no `authorizer` to …". */
  readonly description: string;
  /** The types that the result may have. Any, if absent. */
  readonly resultTypes?: readonly CelType[];
  /** CEL that does nothing in this role. A mutant puts it in place of a step. */
  readonly idleCel?: string;
  readonly hasVariables: boolean;
  /** Whether it can use `Object{…}`, `JSONPatch{…}` and `jsonpatch.escapeKey`. */
  readonly hasPatchTypes?: boolean;
  /** `declared` means that CEL which uses it compiles, and then fails when it runs. */
  readonly authorizer: 'given' | 'declared' | 'none';
  /** `reduced` lacks `ownerReferences` and `managedFields`. With `none` it is null. */
  readonly namespaceObject: 'whole' | 'reduced' | 'none';
}

export const CONDITION: RoleSpec = {
  role: 'condition',
  list: 'matchConditions',
  field: ['expression'],
  nameField: 'name',
  description: '`when`',
  resultTypes: [BOOL],
  hasVariables: false,
  authorizer: 'given',
  namespaceObject: 'none',
};

/** When it runs, a variable sees what the expression that uses it sees. */
export const VARIABLE: RoleSpec = {
  role: 'variable',
  list: 'variables',
  field: ['expression'],
  nameField: 'name',
  description: 'a variable',
  hasVariables: true,
  authorizer: 'given',
  namespaceObject: 'reduced',
};
