import type { BindingManifest, PolicyManifest } from '../../k8s/api/manifests.js';
import { CompileError } from '../../cel/compile-error.js';
import type { Activation } from '../../cel/compile.js';
import { LazyVariables } from '../../cel/runtime/lazy-variables.js';
import { CelError, type Outcome as CelOutcome } from '../../cel/runtime/value.js';
import type { JsonObject } from '../../base/json.js';
import type { PolicyPrograms } from '../validating/programs.js';
import type { RequestContext } from './request-context.js';
import type { Observe, Outcome, Site } from '../validating/trace.js';

/** One run of a policy: for one request, binding and param object. */
export interface Run {
  readonly context: RequestContext;
  readonly policy: PolicyManifest;
  readonly binding: BindingManifest;
  readonly params: JsonObject | null;
  readonly observe: Observe | undefined;
}

type List = Exclude<Site['list'], 'variables'>;

/** Evaluates one of a policy's lists of expressions, and stops after the one that passes the budget. */
export function evaluateList(programs: PolicyPrograms, list: List, run: Run, budget: number): (Outcome | undefined)[] {
  const { policy, binding, observe } = run;
  const variables = programs.variables.length > 0 ? new Variables(programs, list, run) : undefined;
  const activation = variables?.activation ?? activationFor(list, run, NO_VARIABLES);
  const listed = programs[list];
  // Sized at once: an array that grows by `push` takes room for 17, and this runs for every policy of every request.
  const outcomes = new Array<Outcome | undefined>(listed.length);
  for (let index = 0, left = budget; index < listed.length; index++) {
    if (left < 0) return outcomes.slice(0, index);
    const program = listed[index];
    if (program === undefined || program instanceof CompileError) {
      outcomes[index] = program && { error: `compilation error: ${program.message}`, cost: 0, variablesCost: 0 };
      continue;
    }
    const { value, cost } = program.evaluate(activation, observe?.({ policy, binding, list, index, program }));
    const variablesCost = variables?.takeCost() ?? 0;
    left -= cost + variablesCost;
    const isError = value instanceof CelError;
    outcomes[index] = isError ? { error: value.message, cost, variablesCost } : { value, cost, variablesCost };
  }
  return outcomes;
}

const NO_VARIABLES = new LazyVariables(() => undefined);

/** The server evaluates a variable when it is first used, and afresh for each list, with what that list can see. */
class Variables {
  readonly activation: Activation;
  private readonly values: (CelOutcome | undefined)[];
  private cost = 0;

  constructor(
    private readonly programs: PolicyPrograms,
    list: List,
    private readonly run: Run,
  ) {
    this.values = new Array<CelOutcome | undefined>(programs.variables.length);
    this.activation = activationFor(list, run, new LazyVariables((name) => this.valueOf(name)));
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
    if (this.values[index] === undefined) {
      // `dyn(variables)` and a repeated name both let a variable reach itself.
      this.values[index] = new CelError(`composited variable "${name}" refers to itself`);
      this.values[index] = this.evaluate(name, index);
    }
    return this.values[index];
  }

  private evaluate(name: string, index: number): CelOutcome {
    const program = this.programs.variables[index]!;
    if (program instanceof CompileError) {
      return new CelError(`composited variable "${name}" fails to compile: ${program.message}`);
    }
    const { policy, binding, observe } = this.run;
    const observer = observe?.({ policy, binding, list: 'variables', index, program });
    const { value, cost } = program.evaluate(this.activation, observer);
    this.cost += cost;
    if (!(value instanceof CelError)) return value;
    return new CelError(`composited variable "${name}" fails to evaluate: ${value.message}`);
  }
}

function activationFor(list: List, { context, params }: Run, variables: LazyVariables): Activation {
  const { object, oldObject, request, namespaceObject } = context.inputs;
  const isCondition = list === 'matchConditions';
  const hasAuthorizer = isCondition || list === 'validations';
  return {
    object,
    oldObject,
    params,
    request: isCondition ? context.conditionRequest : request,
    namespaceObject: isCondition ? null : list === 'auditAnnotations' ? context.wholeNamespace : namespaceObject,
    authorizer: hasAuthorizer ? context.authorizer : undefined,
    'authorizer.requestResource': hasAuthorizer ? context.requestResource : undefined,
    variables,
  };
}
