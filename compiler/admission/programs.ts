import type { PolicyManifest } from '../api/manifests.js';
import { CompileError } from '../cel/compile-error.js';
import { compile, type Program } from '../cel/compile.js';
import { admissionEnvironment, variableType, type Environment } from '../cel/environment.js';
import { BOOL, fullTypeName, NULL, STRING, type Type } from '../cel/types.js';
import type { KubernetesVersion } from '../values/kubernetes-version.js';
import { BoundedCache } from './bounded-cache.js';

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

/** What is declared, with the programs that were compiled for it. Policies and their mutants share most. */
interface Scope {
  readonly environment: Environment;
  readonly programs: BoundedCache<Compiled>;
}

const scopes = new BoundedCache<Scope>();

export function programsOf({ spec }: PolicyManifest, kubernetes: KubernetesVersion): PolicyPrograms {
  const params = Boolean(spec.paramKind);
  const types = new Map<string, Type>();
  const scopeOf = (authorizer: boolean, variables?: ReadonlyMap<string, Type>): Scope => {
    const declared = variables && [...variables].map(([name, type]) => [name, fullTypeName(type)]);
    return scopes.get(JSON.stringify([kubernetes, params, authorizer, declared]), () => ({
      environment: admissionEnvironment({ kubernetes, params, authorizer, variables: variables && new Map(variables) }),
      programs: new BoundedCache(),
    }));
  };

  // Each variable sees those before it.
  const variables = (spec.variables ?? []).map(({ name, expression }) => {
    const compiled = compileIn(scopeOf(true, types), expression);
    types.set(name, variableType(compiled instanceof CompileError ? undefined : compiled.type));
    return compiled;
  });
  const rules = scopeOf(true, types);
  return {
    matchConditions: (spec.matchConditions ?? []).map(({ expression }) => compileIn(scopeOf(true), expression, [BOOL])),
    variables,
    variableIndexes: new Map(spec.variables?.map(({ name }, index) => [name, index])),
    validations: (spec.validations ?? []).map(({ expression }) => compileIn(rules, expression, [BOOL])),
    messages: (spec.validations ?? []).map(({ messageExpression }) =>
      messageExpression ? compileIn(scopeOf(false, types), messageExpression, [STRING]) : undefined,
    ),
    auditAnnotations: (spec.auditAnnotations ?? []).map(({ valueExpression }) =>
      compileIn(rules, valueExpression, [STRING, NULL]),
    ),
  };
}

function compileIn({ environment, programs }: Scope, text: string, resultTypes?: readonly Type[]): Compiled {
  return programs.get(`${resultTypes?.map(fullTypeName).join() ?? ''} ${text}`, () => {
    try {
      return compile(text, environment, resultTypes);
    } catch (error) {
      if (error instanceof CompileError) return error;
      throw error;
    }
  });
}
