import type { KubernetesVersion } from '#k8s/api';
import { LIBRARIES } from './libraries/index.js';
import type { Library } from './library.js';
import { DYN, type Type } from './types.js';
import { admissionVariables, type VariableOptions } from './variables.js';

export interface Environment {
  readonly kubernetes: KubernetesVersion;
  readonly variables: ReadonlyMap<string, Type>;
  /** What there is beside CEL's own operators and functions. */
  readonly libraries: readonly Library[];
}

export function admissionEnvironment(options: VariableOptions & Pick<Environment, 'kubernetes'>): Environment {
  return { kubernetes: options.kubernetes, variables: admissionVariables(options), libraries: LIBRARIES };
}

/** The type of `variables.x`, given that of its expression. The server keeps only scalars, lists and maps. */
export function variableType(type: Type | undefined): Type {
  if (type === undefined || ['opaque', 'object', 'type', 'parameter', 'error'].includes(type.kind)) return DYN;
  return { ...type, parameters: type.parameters.map(variableType) };
}
