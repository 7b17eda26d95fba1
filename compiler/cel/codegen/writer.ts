import type { Expr } from '../ast.js';
import type { EvaluationPlan } from '../plan.js';
import { EXPRESSION_COST_LIMIT, type DEFAULT_COST_GATE } from '../runtime/cost.js';
import { CelError, NO_SUCH_OVERLOAD, type CelResult, type CelValue } from '../runtime/value.js';

/** The values of the declared variables. One that is undefined is an error where it is used. */
export interface Activation {
  readonly [variable: string]: CelValue | undefined;
  readonly [DEFAULT_COST_GATE]?: boolean;
}

/** How an evaluator is generated. A program has one evaluator for each combination that is used. */
export interface EvaluatorMode {
  readonly isObserved: boolean;
  readonly hasStrictCost: boolean;
  readonly notesGoForms: boolean;
}

/** Called each time a node has been evaluated. Coverage, `explain` and the second opinion use this. */
export type NodeObserver = (node: Expr, value: CelResult, activation: Activation) => void;

export interface CelEvaluation {
  readonly value: CelResult;
  readonly cost: number;
}

export type Evaluator = (activation: Activation, observe?: NodeObserver) => CelEvaluation;

const COST_LIMIT_EXCEEDED = new CelError('operation cancelled: actual cost limit exceeded');

/** A piece of JavaScript that the writer itself made. */
class Code {
  constructor(readonly text: string) {}
}

export type { Code };

/** A variable, a constant or a label in the generated code. */
export type CodeName = Code;

type Part = Code | number | readonly Code[];

/**
 * The only way to make code. What is interpolated is other code or a number, and never a string, so that no text of a
 * policy can reach the source: that goes through `Writer.constant`. A list is joined with commas.
 */
export function js(template: TemplateStringsArray, ...parts: Part[]): Code {
  const textOf = (part: Part): string =>
    typeof part === 'number' ? String(part) : part instanceof Code ? part.text : part.map(textOf).join(', ');
  return new Code(template.reduce((text, piece, i) => text + textOf(parts[i - 1]!) + piece));
}

/** Collects the body of one function, in which `cost` is the running total. */
export class Writer {
  private readonly lines: string[] = [];
  private readonly constants = new Map<unknown, CodeName>();
  private readonly infallible = new Set<CodeName>();
  private names = 0;

  constructor(
    readonly plan: EvaluationPlan,
    readonly mode: EvaluatorMode,
  ) {}

  /** A name for any value or function, which is passed in by reference. */
  constant(value: unknown): CodeName {
    if (!this.constants.has(value)) this.constants.set(value, this.neverFails(js`k${this.constants.size}`));
    return this.constants.get(value)!;
  }

  fresh(): CodeName {
    return js`v${this.names++}`;
  }

  variable(initial: Code = js`undefined`): CodeName {
    const name = this.fresh();
    this.write(js`let ${name} = ${initial};`);
    return name;
  }

  write(code: Code): void {
    this.lines.push(code.text);
  }

  block(opening: Code, body: () => void): void {
    this.write(js`${opening} {`);
    body();
    this.write(js`}`);
  }

  neverFails(name: CodeName): CodeName {
    this.infallible.add(name);
    return name;
  }

  canFail(name: CodeName): boolean {
    return !this.infallible.has(name);
  }

  isError(name: CodeName): Code {
    return this.canFail(name) ? this.isInstance(name, CelError) : js`false`;
  }

  /** Most values are strings or bools. Where `instanceof` is never reached, V8 spends no time on optimising it. */
  isInstance(name: CodeName, type: unknown): Code {
    return js`(typeof ${name} === 'object' && ${name} instanceof ${this.constant(type)})`;
  }

  /** The error for a value that should have been a bool. */
  notABool(name: CodeName): Code {
    return js`${this.isError(name)} ? ${name} : ${this.constant(NO_SUCH_OVERLOAD)}`;
  }

  charge(amount: Code | number): void {
    if (amount !== 0) this.write(js`cost += ${amount};`);
  }

  /** Cost only grows, so it is enough to look where time can be spent: in loops, after costly calls, and at the end. */
  enforceLimit(): void {
    this.write(js`if (cost > ${EXPRESSION_COST_LIMIT}) return { value: ${this.constant(COST_LIMIT_EXCEEDED)}, cost };`);
  }

  observe(node: Expr, value: Code): void {
    if (this.mode.isObserved) this.write(js`observe(${this.constant(node)}, ${value}, activation);`);
  }

  finish(result: CodeName): Evaluator {
    this.enforceLimit();
    const source = [
      `'use strict'; const [${js`${[...this.constants.values()]}`.text}] = constants;`,
      'return (activation, observe) => { let cost = 0;',
      ...this.lines,
      `return { value: ${result.text}, cost }; };`,
    ];
    // eslint-disable-next-line @typescript-eslint/no-implied-eval -- the source is made by `js` alone
    const factory = new Function('constants', source.join('\n')) as (constants: unknown[]) => Evaluator;
    return factory([...this.constants.keys()]);
  }
}
