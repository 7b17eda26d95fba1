/**
 * The few tests that decided an expression. In `a && items.all(i, b || c)` that is `a` if it is false, and else `b` and
 * `c` for the first item that fails.
 */
import { ownValue, type Json } from '#base';
import { childrenOf, describeValue, type Expr } from '#cel';
import type { CompiledExpression } from '#targets';
import { oneLine, shortened, type SourceText } from '../source-text.js';
import {
  isConstant,
  isPresenceTest,
  LONGEST_VALUE,
  MOST_VALUES,
  type Evaluated,
  type ExplanationStep,
  type Observation,
} from './steps.js';

/** An expression that ran, with the TypeScript that it came from, if any. */
export interface ObservedSource {
  readonly observation: Observation;
  readonly compiled: CompiledExpression | undefined;
}

/** Each deciding test, with the values that it read as its `steps`. A test in a policy's variable is followed there. */
export function decidingSteps(
  expression: ObservedSource,
  variableNamed: (name: string) => ObservedSource | undefined,
  sources: SourceText,
): ExplanationStep[] {
  const shown = (source: ObservedSource, node: Expr, runs: readonly Evaluated[], isOwnCode = true): ExplanationStep => {
    const origin = originOf(source, node);
    const written = isOwnCode && origin && sources.at(origin.source);
    const values = runs
      .slice(0, MOST_VALUES)
      .map(({ value }) => (written && origin.isNegated && typeof value === 'boolean' ? !value : value))
      .map((value) => shortened(describeValue(value), LONGEST_VALUE));
    const text = written || oneLine(source.observation.cel.slice(node.start, node.end));
    return { text, ...(written && { span: origin.source }), values, times: runs.length, steps: [] };
  };

  const testOf = (source: ObservedSource, run: Evaluated, items: readonly ExplanationStep[]): ExplanationStep => {
    const test = shown(source, run.node, [run]);
    const read = [...groupedByNode(inputsOf(run))].map(([node, runs]) => {
      const input = shown(source, node, runs);
      // A part that has only the whole test as its TypeScript is shown as CEL.
      return input.text === test.text ? shown(source, node, runs, false) : input;
    });
    const distinct = new Map([...items, ...read].map((step) => [step.text, step]));
    return { ...test, steps: [...distinct.values()].filter(({ text }) => text !== test.text) };
  };

  const visit = (source: ObservedSource, run: Evaluated, items: readonly ExplanationStep[]): ExplanationStep[] => {
    const variable = variableNamed(variableReadBy(run.node) ?? '');
    const inVariable = typeof run.value === 'boolean' && variable?.observation.whole;
    if (inVariable) return visit(variable, inVariable, items);
    // That a guard of the compiler's let the evaluation go on is no news.
    const isPassedGuard = (part: Evaluated): boolean =>
      source.compiled !== undefined && isPresenceTest(part.node) && !originOf(source, part.node);
    const parts = decisiveParts(run).filter((part, at, all) => at === all.length - 1 || !isPassedGuard(part));
    if (parts.length === 0) return isConstant(run.node) ? [] : [testOf(source, run, items)];
    return parts.flatMap((part) => visit(source, part, [...items, ...nameOfItem(run, part)]));
  };

  const { whole } = expression.observation;
  const steps = whole ? visit(expression, whole, []) : [];
  return [...new Map(steps.map((step) => [JSON.stringify(step), step])).values()];
}

/** Where the project's own TypeScript has this very value. */
function originOf({ compiled }: ObservedSource, node: Expr): CompiledExpression['origins'][number] | undefined {
  const origin = compiled?.origins.find(({ start, end }) => start === node.start && end === node.end);
  return origin?.isPart || origin?.library ? undefined : origin;
}

/** The parts that gave a node its value. None for a single test, such as `a < b`. */
function decisiveParts({ node, value, parts }: Evaluated): readonly Evaluated[] {
  const isBoolean = typeof value === 'boolean';
  const alike = parts.filter((part) => (isBoolean ? part.value === value : typeof part.value !== 'boolean'));
  switch (node.kind) {
    case 'logical':
      // One false operand decides `&&`, and one true operand `||`. Otherwise all do.
      return value === (node.operator === '&&') ? parts : alike.slice(0, 1);
    case 'conditional':
      return parts.filter((part) => !isConstant(part.node));
    case 'unary':
      return parts.filter((part) => decisiveParts(part).length > 0 || variableReadBy(part.node) !== undefined);
    case 'comprehension': {
      if (node.macro !== 'all' && node.macro !== 'exists') return [];
      const passes = alike.filter((part) => part.node === node.body);
      // `[value].all(name, …)` is how CEL gives a value a name.
      const isNaming = node.range.kind === 'list' && node.range.elements.length === 1;
      return isNaming || value !== (node.macro === 'all') ? passes.slice(0, 1) : [];
    }
    default:
      return [];
  }
}

/** `c.name → 'sidecar'`, which says for which item of a loop the test was made. */
function nameOfItem({ node, parts }: Evaluated, pass: Evaluated): ExplanationStep[] {
  if (node.kind !== 'comprehension') return [];
  const list = parts.find((part) => part.node === node.range)?.value;
  const index = parts.filter((part) => part.node === node.body).indexOf(pass);
  const name = Array.isArray(list) ? ownValue(list[index] as Json, 'name') : undefined;
  if (typeof name !== 'string') return [];
  return [{ text: `${node.variables.at(-1)}.name`, values: [describeValue(name)], times: 1, steps: [] }];
}

/** What a test read: its operands, and the fields that those were computed from. */
function inputsOf({ node, parts }: Evaluated): Evaluated[] {
  if (node.kind === 'has') return [];
  if (node.kind === 'unary') return parts.flatMap(inputsOf);
  const fieldsIn = (run: Evaluated): Evaluated[] =>
    isField(run.node) ? [run] : run.node.kind === 'has' ? [] : run.parts.flatMap(fieldsIn);
  const isOperand = ({ node: part, value }: Evaluated): boolean =>
    node.kind !== 'comprehension' && !isConstant(part) && !isField(part) && typeof value !== 'boolean';
  // The list of a loop says less than the fields that its passes read.
  const passes = parts.filter((part) => node.kind === 'comprehension' && part.node !== node.range);
  return (passes.length > 0 ? passes : parts)
    .flatMap((part) => (isOperand(part) ? [part, ...fieldsIn(part)] : fieldsIn(part)))
    .filter((part) => part.node.kind !== 'identifier' || !['variables', 'authorizer'].includes(part.node.name));
}

/** `a.b[0]`, also where `dyn()` or `orValue()` wraps it. */
function isField(node: Expr): boolean {
  if (node.kind === 'identifier') return true;
  if (node.kind === 'select' || node.kind === 'index') return isField(node.operand);
  return node.kind === 'call' && ['dyn', 'orValue'].includes(node.name) && isField(childrenOf(node)[0]!);
}

function variableReadBy(node: Expr): string | undefined {
  const isOfVariables =
    node.kind === 'select' && node.operand.kind === 'identifier' && node.operand.name === 'variables';
  return isOfVariables ? node.field : undefined;
}

function groupedByNode(runs: readonly Evaluated[]): Map<Expr, Evaluated[]> {
  const groups = new Map<Expr, Evaluated[]>();
  for (const run of runs) {
    if (!groups.has(run.node)) groups.set(run.node, []);
    groups.get(run.node)!.push(run);
  }
  return groups;
}
