import type { KubernetesVersion } from '#k8s/api';
import { LIBRARIES } from './libraries/index.js';
import type { CelLibrary } from './library.js';
import { DYN, type CelType } from './types.js';
import { admissionVariables, type VariableOptions } from './variables.js';
import { jsonPatchLibrary } from './libraries/json-patch.js';

export interface CelEnvironment {
  readonly kubernetes: KubernetesVersion;
  readonly variables: ReadonlyMap<string, CelType>;
  /** What there is beside CEL's own operators and functions. */
  readonly libraries: readonly CelLibrary[];
  /** Whether there are `Object{…}` and `JSONPatch{…}`. */
  readonly hasPatchTypes?: boolean;
  /** Whether the result may become part of a patch, for which it matters how a list or a map was made. */
  readonly notesGoForms?: boolean;
}

const STEP_LIBRARIES = [...LIBRARIES, jsonPatchLibrary];

/** With `hasPatchTypes` it is that of a mutating policy's step. */
export function admissionEnvironment(
  options: VariableOptions & Omit<CelEnvironment, 'variables' | 'libraries'>,
): CelEnvironment {
  const { kubernetes, hasPatchTypes, notesGoForms = hasPatchTypes } = options;
  const libraries = hasPatchTypes ? STEP_LIBRARIES : LIBRARIES;
  return { kubernetes, variables: admissionVariables(options), libraries, hasPatchTypes, notesGoForms };
}

/** The type of `variables.x`, given that of its expression. The server keeps only scalars, lists and maps. */
export function variableType(type: CelType | undefined): CelType {
  if (type === undefined || ['opaque', 'object', 'type', 'parameter', 'error'].includes(type.kind)) return DYN;
  return { ...type, parameters: type.parameters.map(variableType) };
}
