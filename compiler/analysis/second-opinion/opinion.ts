/**
 * A second opinion on the fixtures. vapc's own evaluator is the judge; cel-js, which others wrote, evaluates the same
 * CEL text on the same requests, so that a mistake in vapc's evaluator does not go unnoticed.
 */
import { inspect } from 'node:util';
import type { Diagnostic } from '#base';
import { describeValue, nodesOf, type CelResult, type Program } from '#cel';
import { partsOf, withExceptionsOf, type CompiledPolicy } from '#targets';
import type { Fixture, PolicyFixtures } from '#analysis/fixtures';
import { Trial } from '#analysis/checks';
import { loadCelJs, type CelJsAnswer, type CelJsEvaluator } from './cel-js.js';
import { agree, WatchedEvaluation } from './compare.js';
import { COST_LIMIT, PATCH_LITERALS, type KnownDifference } from './known-differences.js';
import { emptyTally, type SecondOpinionTally } from './tally.js';

export interface SecondOpinion {
  readonly tally: SecondOpinionTally;
  readonly diagnostics: readonly Diagnostic[];
}

interface Disagreement {
  readonly text: string;
  readonly ours: CelResult;
  readonly theirs: CelJsAnswer;
}

/** What became of one expression: nothing if the two agree. */
type Comparison = { readonly known?: KnownDifference; readonly disagreement?: Disagreement };

export async function secondOpinionOn(policy: CompiledPolicy, own: PolicyFixtures): Promise<SecondOpinion> {
  const fixtures = [...own.fixtures, ...(own.ofEnvironments ?? [])];
  const tally = emptyTally();
  if (fixtures.length === 0) return { tally, diagnostics: [] };
  const celJs = await loadCelJs();
  const trialsByEnvironment = new Map(
    [...new Set(fixtures.map(({ exceptionsOf }) => exceptionsOf))].map((environment) => [
      environment,
      partsOf(withExceptionsOf(policy, environment)).map((part) => new Trial(part)),
    ]),
  );
  const warnings = new Map<string, Diagnostic>();
  for (const fixture of fixtures) {
    const comparisons = trialsByEnvironment.get(fixture.exceptionsOf)!.flatMap((trial) => {
      // The two nearly always agree, and then no known difference needs to be looked for.
      const quick = compareOn(fixture, trial, celJs, false);
      return quick.some(({ disagreement }) => disagreement) ? compareOn(fixture, trial, celJs, true) : quick;
    });
    const disagreements = comparisons.flatMap(({ disagreement }) => disagreement ?? []);
    const known = comparisons.find((comparison) => comparison.known)?.known;
    for (const each of disagreements) if (!warnings.has(each.text)) warnings.set(each.text, warningOf(fixture, each));
    if (disagreements.length > 0) {
      tally.disagreed++;
    } else if (known) {
      tally.leftOut++;
      tally.knownDifferences[known.id] = (tally.knownDifferences[known.id] ?? 0) + 1;
    } else if (comparisons.length > 0) {
      tally.agreed++;
    } else {
      tally.ranNoCel++;
    }
  }
  return { tally, diagnostics: [...warnings.values()] };
}

/** Compares each expression that the server would evaluate for the fixture. A variable counts where it is used. */
function compareOn(fixture: Fixture, trial: Trial, celJs: CelJsEvaluator, isThorough: boolean): Comparison[] {
  const { variables = [] } = trial.policy.manifest.spec;
  const expressions: WatchedEvaluation[] = [];
  const ofVariables: { name: string; watched: WatchedEvaluation }[] = [];
  const watch = (program: Program, variable?: string): WatchedEvaluation['observe'] => {
    const watched = new WatchedEvaluation(program, isThorough);
    if (variable === undefined) expressions.push(watched);
    else ofVariables.push({ name: variable, watched });
    return watched.observe;
  };
  trial.run(fixture, {
    observe: ({ role, index, program }) => watch(program, role === 'variable' ? variables[index]!.name : undefined),
  });

  const compare = (watched: WatchedEvaluation): Comparison => {
    const { program, activation, result: ours } = watched;
    const beside = ofVariables.filter((variable) => variable.watched.activation === activation);
    const isStopped = beside.some((variable) => variable.watched.result === undefined);
    if (ours === undefined || activation === undefined || isStopped) return { known: COST_LIMIT };
    const theirs = celJs.evaluate(program.text, activation, variables);
    if (agree(ours, theirs)) return {};
    if (!isThorough) return { disagreement: { text: program.text, ours, theirs } };
    const used = beside.filter(({ name }) => theirs.variablesRead.has(name)).map((variable) => variable.watched);
    const known = [watched, ...used].map((part) => part.explain(theirs)).find(Boolean);
    return known ? { known } : { disagreement: { text: program.text, ours, theirs } };
  };
  return expressions.flatMap((watched) => {
    if (!nodesOf(watched.program.expr).some(({ kind }) => kind === 'struct')) return compare(watched);
    // cel-js cannot read the step, but it can still check the variables that the step used.
    const used = ofVariables.filter((variable) => variable.watched.activation === watched.activation);
    return [{ known: PATCH_LITERALS }, ...used.map((variable) => compare(variable.watched))];
  });
}

function warningOf(fixture: Fixture, { text, ours, theirs }: Disagreement): Diagnostic {
  return {
    id: 'second-opinion',
    severity: 'warning',
    message: `${fixture.policy}: in "${fixture.name}", cel-js disagrees with vapc's evaluator`,
    span: fixture.span(),
    notes: [
      { message: `the expression is:\n${text}` },
      { message: `vapc gives ${describeValue(ours)}` },
      { message: `cel-js gives ${'error' in theirs ? `error: ${theirs.error.message}` : inspect(theirs.value)}` },
    ],
    help: 'run `vapc verify`, which asks a real API server',
  };
}
