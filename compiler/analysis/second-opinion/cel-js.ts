/** cel-js, set up with what Kubernetes adds to CEL. It parses and evaluates the text by itself. */
import type { Environment, ParseResult } from '@marcbachmann/cel-js';
import { BoundedCache, type Json } from '#base';
import { AUTHORIZER_TYPE, authorizerInputs, RESOURCE_CHECK_TYPE, type Activation } from '#cel';
import { nativeAuthorizer } from '#authoring';
import { registerMacros, withGeneralHas } from './macros.js';
import { registerPlainFunctions } from './plain-functions.js';
import { toCelJs } from './values.js';
import { registerWrapperFunctions, type HoldWrapper } from './wrapper-functions.js';

/** What cel-js made of an expression. */
export type CelJsAnswer = ({ readonly value: unknown } | { readonly error: CelJsFailure }) & {
  /** The policy's variables that it evaluated on the way. */
  readonly variablesRead: ReadonlySet<string>;
};

export interface CelJsFailure {
  /** cel-js's name for the kind of error, such as `no_such_key`. */
  readonly code: string | undefined;
  readonly message: string;
  readonly stage: 'parse' | 'evaluate';
}

export interface NamedExpression {
  readonly name: string;
  readonly expression: string;
}

const DATA_VARIABLES = ['object', 'oldObject', 'params', 'request', 'namespaceObject'];
/** The server limits an expression's length, and not the size of a literal. */
const LIMITS = { maxListElements: Infinity, maxMapEntries: Infinity, maxDepth: 1000 };

let loaded: Promise<CelJsEvaluator> | undefined;

export function loadCelJs(): Promise<CelJsEvaluator> {
  return (loaded ??= import('@marcbachmann/cel-js').then((celJs) => {
    const environment = new celJs.Environment({
      enableOptionalTypes: true,
      unlistedVariablesAreDyn: true,
      homogeneousAggregateLiterals: false,
      limits: LIMITS,
    });
    registerPlainFunctions(environment, celJs);
    registerMacros(environment, celJs);
    return new CelJsEvaluator(environment, registerWrapperFunctions(environment));
  }));
}

export class CelJsEvaluator {
  private readonly programs = new BoundedCache<ParseResult>();
  private readonly contexts = new WeakMap<Activation, Record<string, unknown>>();

  constructor(
    readonly environment: Environment,
    private readonly hold: HoldWrapper,
  ) {}

  /** Takes only the request's data and its authorizer from `activation`. The policy's `variables` are evaluated anew. */
  evaluate(text: string, activation: Activation, variables: readonly NamedExpression[] = []): CelJsAnswer {
    const variablesRead = new Set<string>();
    const context = { ...this.contextOf(activation), variables: {} };
    for (const { name, expression } of variables) {
      let known: { value: unknown } | undefined;
      const get = (): unknown => {
        variablesRead.add(name);
        return (known ??= { value: this.run(expression, context) }).value;
      };
      Object.defineProperty(context.variables, name, { get, configurable: true });
    }
    try {
      return { value: this.run(text, context), variablesRead };
    } catch (thrown) {
      const { name, code, summary, message } = thrown as Error & { code?: string; summary?: string };
      return {
        error: { code, message: summary ?? message, stage: name === 'ParseError' ? 'parse' : 'evaluate' },
        variablesRead,
      };
    }
  }

  private run(text: string, context: object): unknown {
    const program = this.programs.get(text, () => {
      const parsed = this.environment.parse(text);
      const general = withGeneralHas(parsed.ast);
      return general === text ? parsed : this.environment.parse(general);
    });
    return program(context);
  }

  private contextOf(activation: Activation): Record<string, unknown> {
    let context = this.contexts.get(activation);
    if (context) return context;
    context = Object.fromEntries(DATA_VARIABLES.map((name) => [name, toCelJs((activation[name] ?? null) as Json)]));
    const inputs = authorizerInputs(activation['authorizer.requestResource']);
    if (inputs)
      context['authorizer'] = this.holdAuthorizer(nativeAuthorizer(inputs.user, inputs.authorize, inputs.access));
    this.contexts.set(activation, context);
    return context;
  }

  private holdAuthorizer(authorizer: ReturnType<typeof nativeAuthorizer>): unknown {
    const requestResource = this.hold(RESOURCE_CHECK_TYPE.name, authorizer.requestResource);
    return Object.assign(this.hold(AUTHORIZER_TYPE.name, authorizer) as object, { requestResource });
  }
}
