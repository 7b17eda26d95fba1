/** How often the fixtures make each rule, and each condition in it, true and false. A step is true if it changes the object. */
import type { Span } from '#base';
import type { Expr } from '#cel';
import {
  expressionAt,
  isDefaultCondition,
  partsOf,
  targetOf,
  type CompiledExpression,
  type CompiledPolicy,
  type Observe,
} from '#targets';
import type { Fixture } from '#analysis/fixtures';
import { simpleConditionsOf } from '../conditions.js';
import { isNegatedAt, sourceOf } from '../expressions.js';
import { decidingExpressions, isTest } from '../mutants/mutants.js';
import { evaluationsOf } from '../outcome.js';
import { oneLine } from '../source-text.js';
import { Trial } from '../trial.js';
import { didStepChange } from '../mutation/steps.js';

/** How many fixtures made something true, and how many false. In a loop, one fixture can do both. */
export interface TruthCounts {
  whenTrue: number;
  whenFalse: number;
}

export interface ConditionCoverage extends TruthCounts {
  readonly cel: string;
  readonly source: Span;
  /** The counts are those of the CEL, which is here the negation of its TypeScript. */
  readonly isNegated?: boolean;
}

export interface FixtureVisit {
  readonly fixture: string;
  readonly span: Span;
  readonly result: 'true' | 'false' | 'error' | 'value';
}

export interface ExpressionCoverage extends Pick<CompiledExpression, 'name' | 'cel' | 'source'>, TruthCounts {
  readonly role: 'when' | 'variable' | 'rule' | 'step';
  readonly conditions: readonly ConditionCoverage[];
  readonly visits: FixtureVisit[];
  /** The most that it cost on a fixture, with the variables that it was the first to use. */
  highestCost: number;
}

export interface PolicyCoverage {
  readonly policy: string;
  readonly source: Span;
  readonly expressions: readonly ExpressionCoverage[];
}

export interface CoverageTally {
  readonly covered: number;
  readonly total: number;
}

export function coverageOf(policy: CompiledPolicy, fixtures: readonly Fixture[]): PolicyCoverage {
  // Every part has a copy of `when`, which is written once.
  const expressions = partsOf(policy).flatMap((part, at) =>
    coverageOfPart(part, fixtures).filter(({ role }) => at === 0 || role !== 'when'),
  );
  return { policy: policy.definition.name, source: policy.source, expressions };
}

function coverageOfPart(policy: CompiledPolicy, fixtures: readonly Fixture[]): ExpressionCoverage[] {
  const place = ({ start, end }: Expr): string => `${start}:${end}`;
  const entries = decidingExpressions(policy.manifest).flatMap(({ role, index, expr }) => {
    const compiled = expressionAt(policy, { role, index });
    // A default condition is the project's, so no single policy's fixtures have to try it.
    if (!compiled || isDefaultCondition(policy.definition, compiled.name)) return [];
    const { name, cel, source } = compiled;
    const conditions = new Map(
      simpleConditionsOf(expr, isTest(role)).map((node): [string, ConditionCoverage] => [
        place(node),
        {
          cel: oneLine(cel.slice(node.start, node.end)),
          source: sourceOf(compiled, node),
          isNegated: isNegatedAt(compiled, node) || undefined,
          whenTrue: 0,
          whenFalse: 0,
        },
      ]),
    );
    const counts = { whenTrue: 0, whenFalse: 0, highestCost: 0, visits: [] };
    const coverage: ExpressionCoverage = {
      role: role === 'condition' ? 'when' : role === 'variable' || role === 'step' ? role : 'rule',
      name,
      cel,
      source,
      conditions: [...conditions.values()],
      ...counts,
    };
    return [{ role, index, conditions, coverage }];
  });
  const bySite = new Map(entries.map((entry) => [`${entry.role} ${entry.index}`, entry]));

  const trial = new Trial(policy);
  for (const fixture of fixtures) {
    const [held, failed, reached] = [new Set<TruthCounts>(), new Set<TruthCounts>(), new Set<ExpressionCoverage>()];
    const count = (sides: TruthCounts | undefined, value: unknown): void => {
      if (sides && typeof value === 'boolean') (value ? held : failed).add(sides);
    };
    const observe: Observe = ({ role, index }) => {
      const entry = bySite.get(`${role} ${index}`);
      if (entry) reached.add(entry.coverage);
      return entry && ((node, value) => count(entry.conditions.get(place(node)), value));
    };
    const run = trial.run(fixture, { observe });
    for (const evaluation of evaluationsOf(run.trace)) {
      for (const { role, index, coverage } of entries) {
        const result = targetOf(policy.manifest).resultOf(evaluation, { role, index });
        count(coverage, run.mutation && role === 'step' ? didStepChange(run, index) : result?.value);
        if (result) coverage.highestCost = Math.max(coverage.highestCost, result.cost + result.variablesCost);
      }
    }
    for (const sides of held) sides.whenTrue++;
    for (const sides of failed) sides.whenFalse++;
    const span = fixture.span();
    for (const coverage of reached) {
      const result =
        coverage.role === 'variable' ? 'value' : failed.has(coverage) ? 'false' : held.has(coverage) ? 'true' : 'error';
      coverage.visits.push({ fixture: fixture.name, span, result });
    }
  }
  return entries.map(({ coverage }) => coverage);
}

export function isCovered({ whenTrue, whenFalse }: TruthCounts): boolean {
  return whenTrue > 0 && whenFalse > 0;
}

export type CoverageColumn = 'rules' | 'steps' | 'conditions';

/** The tallies to show. A project without mutations has no use for `steps`. */
export function columnsOf(policies: readonly PolicyCoverage[]): CoverageColumn[] {
  return talliesOf(policies).steps.total > 0 ? ['rules', 'steps', 'conditions'] : ['rules', 'conditions'];
}

/** A rule, a step or a condition is covered once it has been both true and false. */
export function talliesOf(policies: readonly PolicyCoverage[]): Record<CoverageColumn, CoverageTally> {
  const expressions = policies.flatMap((policy) => policy.expressions);
  const tally = (all: readonly TruthCounts[]): CoverageTally => ({
    covered: all.filter(isCovered).length,
    total: all.length,
  });
  return {
    rules: tally(expressions.filter(({ role }) => role === 'rule')),
    steps: tally(expressions.filter(({ role }) => role === 'step')),
    conditions: tally(expressions.flatMap(({ conditions }) => conditions)),
  };
}

export function describeTally({ covered, total }: CoverageTally): string {
  return `${covered}/${total} (${total === 0 ? 100 : Math.floor((100 * covered) / total)}%)`;
}

export function describeLack({ whenTrue, whenFalse }: TruthCounts): string {
  return whenTrue > 0 ? 'never false' : whenFalse > 0 ? 'never true' : 'never reached';
}
