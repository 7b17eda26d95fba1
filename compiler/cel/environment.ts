import type { KubernetesVersion } from '#k8s/api';
import { LIBRARIES } from './libraries/index.js';
import type { CelLibrary } from './library.js';
import { DYN, type CelType } from './types.js';
import { admissionVariables, type VariableOptions } from './variables.js';

export interface CelEnvironment {
  readonly kubernetes: KubernetesVersion;
  readonly variables: ReadonlyMap<string, CelType>;
  /** What there is beside CEL's own operators and functions. */
  readonly libraries: readonly CelLibrary[];
}

export function admissionEnvironment(options: VariableOptions & Pick<CelEnvironment, 'kubernetes'>): CelEnvironment {
  return { kubernetes: options.kubernetes, variables: admissionVariables(options), libraries: LIBRARIES };
}

/** The type of `variables.x`, given that of its expression. The server keeps only scalars, lists and maps. */
export function variableType(type: CelType | undefined): CelType {
  if (type === undefined || ['opaque', 'object', 'type', 'parameter', 'error'].includes(type.kind)) return DYN;
  return { ...type, parameters: type.parameters.map(variableType) };
}
