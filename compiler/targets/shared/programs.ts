/** Compiles a policy's CEL as the API server does: each expression with the variables that its role is given. */
import { BoundedCache } from '#base';
import type { AnyPolicyManifest, KubernetesVersion } from '#k8s/api';
import {
  admissionEnvironment,
  compile,
  CompileError,
  fullTypeName,
  variableType,
  type CelType,
  type Program,
} from '#cel';
import { CONDITION, VARIABLE, type RoleSpec } from './roles.js';

export type ProgramOrError = Program | CompileError;

/** The expressions that every kind of policy has. The lists follow the manifest's. */
export interface SharedPrograms {
  readonly matchConditions: readonly ProgramOrError[];
  readonly variables: readonly ProgramOrError[];
  /** Of two variables with one name, the later counts. */
  readonly variableIndexes: ReadonlyMap<string, number>;
}

/** By their text and all that is declared for it. A policy and its mutants share most of their expressions. */
const programs = new BoundedCache<ProgramOrError>();

/** A number for each list of variables, so that a key need not spell out the whole list. */
const variableLists = new BoundedCache<number>();
let listsNumbered = 0;

/** Compiles the conditions and the variables. `compileAs` compiles the policy's other expressions, which may use them. */
export function sharedProgramsOf(
  { kind, spec }: AnyPolicyManifest,
  kubernetes: KubernetesVersion,
): SharedPrograms & { compileAs: (role: RoleSpec, text: string) => ProgramOrError } {
  const params = Boolean(spec.paramKind);
  const notesGoForms = kind === 'MutatingAdmissionPolicy';
  const types = new Map<string, CelType>();
  let variableList = 0;

  const compileAs = (
    { role, field, authorizer, hasVariables, hasPatchTypes, resultTypes }: RoleSpec,
    text: string,
  ): ProgramOrError =>
    programs.get(`${kubernetes} ${params} ${notesGoForms} ${variableList} ${role} ${field[0]} ${text}`, () => {
      const declared = { params, authorizer: authorizer !== 'none', variables: hasVariables ? types : undefined };
      try {
        return compile(
          text,
          admissionEnvironment({ kubernetes, hasPatchTypes, notesGoForms, ...declared }),
          resultTypes,
        );
      } catch (error) {
        if (error instanceof CompileError) return error;
        throw error;
      }
    });

  const matchConditions = (spec.matchConditions ?? []).map(({ expression }) => compileAs(CONDITION, expression));
  // Each variable sees those before it.
  const variables = (spec.variables ?? []).map(({ name, expression }) => {
    const compiled = compileAs(VARIABLE, expression);
    const type = variableType(compiled instanceof CompileError ? undefined : compiled.type);
    types.set(name, type);
    variableList = variableLists.get(`${variableList} ${fullTypeName(type)}\n${name}`, () => ++listsNumbered);
    return compiled;
  });
  const variableIndexes = new Map(spec.variables?.map(({ name }, index) => [name, index]));
  return { matchConditions, variables, variableIndexes, compileAs };
}
