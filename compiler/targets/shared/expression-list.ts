/** Runs the expressions of one role, with the variables and the cost budget that they share. */
import {
  CelError,
  CompileError,
  DEFAULT_COST_GATE,
  LazyVariables,
  type Activation,
  type CelResult as CelOutcome,
} from '#cel';
import type { ProgramOrError, SharedPrograms } from './programs.js';
import type { RoleSpec } from './roles.js';
import type { ExpressionResult, PolicyRun } from './trace.js';
import { withGoValues } from './go-values.js';

export const OUT_OF_BUDGET =
  'validation failed due to running out of cost budget, no further validation rules will be run';

/** Stops after the expression that passes the budget. A gap in `listed` gives a gap in the results. */
export function evaluateList<Listed extends ProgramOrError | undefined>(
  spec: RoleSpec,
  listed: readonly Listed[],
  programs: SharedPrograms,
  run: PolicyRun,
  budget: number,
): (ExpressionResult | Extract<Listed, undefined>)[] {
  const variables = spec.hasVariables && programs.variables.length > 0 ? new Variables(programs, spec, run) : undefined;
  const activation = variables?.activation ?? activationFor(spec, run, NO_VARIABLES);
  // Sized at once: an array that grows by `push` takes room for 17, and this runs for every policy of every request.
  const results = new Array<ExpressionResult | Extract<Listed, undefined>>(listed.length);
  for (let index = 0, left = budget; index < listed.length; index++) {
    if (left < 0) return results.slice(0, index);
    const program = listed[index];
    if (program === undefined) continue;
    const result = (results[index] = resultOf(spec, index, program, run, activation, variables));
    left -= result.cost + result.variablesCost;
  }
  return results;
}

/** Runs one expression with variables of its own, as the server does each step of a mutating policy. */
export function evaluateAlone(
  spec: RoleSpec,
  index: number,
  program: ProgramOrError,
  programs: SharedPrograms,
  run: PolicyRun,
): ExpressionResult {
  const variables = new Variables(programs, spec, run);
  return resultOf(spec, index, program, run, variables.activation, variables);
}

function resultOf(
  { role }: RoleSpec,
  index: number,
  program: ProgramOrError,
  { policy, binding, params, observe }: PolicyRun,
  activation: Activation,
  variables: Variables | undefined,
): ExpressionResult {
  if (program instanceof CompileError)
    return { error: `compilation error: ${program.message}`, cost: 0, variablesCost: 0 };
  const { value, cost } = program.evaluate(activation, observe?.({ policy, binding, params, role, index, program }));
  const variablesCost = variables?.takeCost() ?? 0;
  return value instanceof CelError ? { error: value.message, cost, variablesCost } : { value, cost, variablesCost };
}

export function costOf(results: readonly (ExpressionResult | undefined)[]): number {
  let total = 0;
  for (let i = 0; i < results.length; i++) {
    const result = results[i];
    if (result) total += result.cost + result.variablesCost;
  }
  return total;
}

/** An expression's error as the server reports it. */
export function describeExpressionError(expression: string, error: string): string {
  return error.startsWith('compilation error: ') ? error : `expression '${expression}' resulted in error: ${error}`;
}

const NO_VARIABLES = new LazyVariables(() => undefined);

const UNDER_WAY = new CelError('a variable that is being evaluated');

/** The server evaluates a variable when it is first used, and afresh for each list, with what that list can see. */
class Variables {
  readonly activation: Activation;
  private readonly values: (CelOutcome | undefined)[];
  private cost = 0;

  constructor(
    private readonly programs: SharedPrograms,
    spec: RoleSpec,
    private readonly run: PolicyRun,
  ) {
    this.values = new Array<CelOutcome | undefined>(programs.variables.length);
    this.activation = activationFor(spec, run, new LazyVariables((name) => this.valueOf(name)));
  }

  /** The cost of the variables that were evaluated since the last call. */
  takeCost(): number {
    const { cost } = this;
    this.cost = 0;
    return cost;
  }

  private valueOf(name: string): CelOutcome | undefined {
    const index = this.programs.variableIndexes.get(name);
    if (index === undefined) return undefined;
    const known = this.values[index];
    // `dyn(variables)` and a repeated name both let a variable reach itself.
    if (known === UNDER_WAY) return new CelError(`composited variable "${name}" refers to itself`);
    if (known !== undefined) return known;
    this.values[index] = UNDER_WAY;
    return (this.values[index] = this.evaluate(name, index));
  }

  private evaluate(name: string, index: number): CelOutcome {
    const program = this.programs.variables[index]!;
    if (program instanceof CompileError) {
      return new CelError(`composited variable "${name}" fails to compile: ${program.message}`);
    }
    const { policy, binding, params, observe } = this.run;
    const observer = observe?.({ policy, binding, params, role: 'variable', index, program });
    const { value, cost } = program.evaluate(this.activation, observer);
    this.cost += cost;
    if (!(value instanceof CelError)) return value;
    return new CelError(`composited variable "${name}" fails to evaluate: ${value.message}`);
  }
}

function activationFor(spec: RoleSpec, { context, params }: PolicyRun, variables: LazyVariables): Activation {
  const { object, oldObject, request, namespaceObject } = context.inputs;
  const hasAuthorizer = spec.authorizer === 'given';
  const activation: Activation = {
    object,
    oldObject,
    params,
    request: spec.role === 'condition' ? context.conditionRequest : request,
    namespaceObject:
      spec.namespaceObject === 'none'
        ? null
        : spec.namespaceObject === 'whole'
          ? context.wholeNamespace
          : namespaceObject,
    authorizer: hasAuthorizer ? context.authorizer : undefined,
    'authorizer.requestResource': hasAuthorizer ? context.requestResource : undefined,
    variables,
    [DEFAULT_COST_GATE]: context.hasDefaultCostGate,
  };
  return context.hasGoValues ? withGoValues(activation) : activation;
}
