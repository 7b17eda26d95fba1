import type { PolicyManifest } from '../../k8s/api/manifests.js';
import { CompileError } from '../../cel/compile-error.js';
import { compile, type Program } from '../../cel/compile.js';
import { admissionEnvironment, variableType, type Environment } from '../../cel/environment.js';
import { BOOL, fullTypeName, NULL, STRING, type Type } from '../../cel/types.js';
import type { KubernetesVersion } from '../../k8s/kubernetes-version.js';
import { BoundedCache } from '../../base/bounded-cache.js';

export type Compiled = Program | CompileError;

/** A policy's expressions, each compiled with what the server declares for it. The lists follow the manifest's. */
export interface PolicyPrograms {
  readonly matchConditions: readonly Compiled[];
  readonly variables: readonly Compiled[];
  /** Of two variables with one name, the later counts. */
  readonly variableIndexes: ReadonlyMap<string, number>;
  readonly validations: readonly Compiled[];
  readonly messages: readonly (Compiled | undefined)[];
  readonly auditAnnotations: readonly Compiled[];
}

/** By their text and all that is declared for it. Policies and their mutants share most of their expressions. */
const programs = new BoundedCache<Compiled>();

/** A number for each list of variables, so that a key need not spell out the whole list. */
const variableLists = new BoundedCache<number>();
let listsNumbered = 0;

export function programsOf({ spec }: PolicyManifest, kubernetes: KubernetesVersion): PolicyPrograms {
  const params = Boolean(spec.paramKind);
  const types = new Map<string, Type>();
  let variableList = 0;

  const compileAs = (text: string, resultTypes?: readonly Type[], lacks?: 'authorizer' | 'variables'): Compiled => {
    const result = resultTypes?.map(fullTypeName).join() ?? '';
    return programs.get(`${kubernetes} ${params} ${variableList} ${lacks} ${result} ${text}`, () => {
      const declared = { authorizer: lacks !== 'authorizer', variables: lacks === 'variables' ? undefined : types };
      return compileOrExplain(text, admissionEnvironment({ kubernetes, params, ...declared }), resultTypes);
    });
  };

  const matchConditions = (spec.matchConditions ?? []).map(({ expression }) =>
    compileAs(expression, [BOOL], 'variables'),
  );
  // Each variable sees those before it.
  const variables = (spec.variables ?? []).map(({ name, expression }) => {
    const compiled = compileAs(expression);
    const type = variableType(compiled instanceof CompileError ? undefined : compiled.type);
    types.set(name, type);
    variableList = variableLists.get(`${variableList} ${fullTypeName(type)}\n${name}`, () => ++listsNumbered);
    return compiled;
  });
  return {
    matchConditions,
    variables,
    variableIndexes: new Map(spec.variables?.map(({ name }, index) => [name, index])),
    validations: (spec.validations ?? []).map(({ expression }) => compileAs(expression, [BOOL])),
    messages: (spec.validations ?? []).map(({ messageExpression }) =>
      messageExpression ? compileAs(messageExpression, [STRING], 'authorizer') : undefined,
    ),
    auditAnnotations: (spec.auditAnnotations ?? []).map(({ valueExpression }) =>
      compileAs(valueExpression, [STRING, NULL]),
    ),
  };
}

function compileOrExplain(text: string, environment: Environment, resultTypes?: readonly Type[]): Compiled {
  try {
    return compile(text, environment, resultTypes);
  } catch (error) {
    if (error instanceof CompileError) return error;
    throw error;
  }
}
