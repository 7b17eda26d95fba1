/** What the build asks the solver. It is loaded only once there is a question. */
import { documentOf, type Cache, type Document, type JsonObject } from '#base';
import type { SolverLimits } from '#authoring';
import { invariantsOf, isCompiledValidation, partsOf, type CompiledPolicy, type CompiledValidation } from '#targets';
import {
  fills,
  gapFixtureName,
  Trial,
  witnessOf,
  type FixtureGap,
  type FixtureWitness as ShownFixture,
  type Probe,
  type Survivor,
  type TrialRun,
} from '#analysis/checks';
import type { checkInvariants, Counterexample, SolveOptions } from '#analysis/solve';
import { RememberedAnswers } from './solver-answers.js';

/** A fixture that shows what was asked for, or else why there is none. */
export type FixtureAnswer =
  | { readonly status: 'found'; readonly fixture: ShownFixture }
  | { readonly status: 'never' | 'unknown'; readonly summary: string };

type InvariantResult = Awaited<ReturnType<typeof checkInvariants>>[number];

export interface SolverSettings extends SolverLimits {
  /** Where Z3's answers are kept. */
  readonly cache?: Cache;
}

/** Undefined where the solver is switched off, and for a mutation, whose steps it does not model. */
export function solverFor(
  policy: CompiledPolicy,
  cluster: readonly Document[],
  limits?: SolverSettings,
): Solver | undefined {
  return limits && isCompiledValidation(policy) ? new Solver(policy, cluster, limits) : undefined;
}

export class Solver {
  private readonly options: SolveOptions;
  private readonly memory?: RememberedAnswers;

  constructor(
    private readonly policy: CompiledValidation,
    private readonly cluster: readonly Document[],
    { cache, ...limits }: SolverSettings,
  ) {
    this.memory = cache && new RememberedAnswers(cache, policy.manifest.metadata.name);
    this.options = {
      ...limits,
      memory: this.memory,
      kubernetes: policy.kubernetes,
      cluster: cluster.map(({ value }) => value as JsonObject),
    };
  }

  async invariants(): Promise<readonly InvariantResult[]> {
    if (invariantsOf(this.policy).length === 0) return [];
    const { checkInvariants } = await import('#analysis/solve');
    return this.remembering(checkInvariants(this.policy, this.options));
  }

  async fill(gap: FixtureGap): Promise<FixtureAnswer> {
    const { canRule } = await import('#analysis/solve');
    const answer = await this.remembering(
      canRule(this.policy, gap.index, gap.side === 'pass' ? 'pass' : 'fail', this.options),
    );
    return answer.status === 'found'
      ? this.shown(gapFixtureName(gap, this.policy), answer.witness, (run) => fills(run, gap))
      : answer;
  }

  /** "Never" only if that holds for each part that the mutant changes. */
  async catch({ parts, fixtureName, differs }: Survivor): Promise<FixtureAnswer> {
    const { distinguish } = await import('#analysis/solve');
    const answers: FixtureAnswer[] = [];
    for (const [at, part] of partsOf(this.policy).entries()) {
      const changed = parts[at] as Pick<CompiledValidation, 'manifest' | 'bindings'>;
      if (changed === part) continue;
      const answer = await this.remembering(distinguish(part, changed, this.options));
      answers.push(answer.status === 'found' ? this.shown(fixtureName, answer.witness, differs) : answer);
    }
    return (
      answers.find(({ status }) => status === 'found') ??
      answers.find(({ status }) => status === 'unknown') ??
      answers[0]!
    );
  }

  private remembering<T>(answer: Promise<T>): Promise<T> {
    return answer.finally(() => this.memory?.save());
  }

  private shown(
    name: string,
    { request, cluster: objects }: Counterexample,
    holds: (run: TrialRun, probe: Probe) => boolean,
  ): FixtureAnswer {
    const { source } = this.policy;
    const probe = { request, cluster: this.cluster, ownCluster: objects.map((object) => documentOf(object, source)) };
    const fixture = witnessOf(name, probe, new Trial(this.policy), holds);
    if (fixture !== undefined) return { status: 'found', fixture };
    return {
      status: 'unknown',
      summary: "the solver's request is one that the server's defaults or validation rule out",
    };
  }
}
