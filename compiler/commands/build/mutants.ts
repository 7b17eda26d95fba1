import type { Diagnostic, Span } from '#base';
import type { SolverLimits } from '#authoring';
import type { CompiledPolicy } from '#targets';
import type { PolicyFixtures } from '#analysis/fixtures';
import { shortened, survivorsOf, type FixtureWitness } from '#analysis/checks';
import { solverFor, type FixtureAnswer } from './solver.js';

/** A mutant that no fixture notices. */
export interface Survival {
  /** `survived`: a request tells it from the policy. `equivalent`: it is proved that none does. */
  readonly status: 'survived' | 'equivalent' | 'undecided';
  readonly description: string;
  readonly span: Span;
  readonly cel?: string;
  /** The name of the fixture that would notice it, whose text is with the first of the mutants that it notices. */
  readonly noticedBy?: string;
  readonly fixture?: string;
  /** For which requests that is proved, or why the solver could not decide. */
  readonly summary?: string;
}

export interface MutationResult {
  readonly policy: string;
  readonly mutants: number;
  readonly survivors: readonly Survival[];
}

const STATUSES = { found: 'survived', never: 'equivalent', unknown: 'undecided' } as const;
const NO_SOLVER: FixtureAnswer = { status: 'unknown', summary: 'the solver is switched off' };
const NOT_MODELLED: FixtureAnswer = { status: 'unknown', summary: 'the solver does not model steps' };

/** Without `limits`, the solver is not asked. */
export async function mutate(
  policy: CompiledPolicy,
  fixtures: PolicyFixtures,
  limits?: SolverLimits,
): Promise<MutationResult> {
  const { mutants, survivors } = survivorsOf(policy, fixtures);
  const solver = solverFor(policy, fixtures.cluster, limits);
  const unsolved = limits ? NOT_MODELLED : NO_SOLVER;
  const survivals: Survival[] = [];
  const suggested: FixtureWitness[] = [];
  for (const survivor of survivors) {
    const { mutant, span, cel, differs } = survivor;
    const earlier = suggested.find(({ run, probe }) => differs(run, probe));
    const fixture = earlier ?? survivor.search();
    const answer: FixtureAnswer = fixture
      ? { status: 'found', fixture }
      : ((await solver?.catch(survivor)) ?? unsolved);
    if (answer.status === 'found' && !earlier) suggested.push(answer.fixture);
    const detail =
      answer.status === 'found'
        ? { noticedBy: answer.fixture.name, ...(!earlier && { fixture: answer.fixture.text }) }
        : { summary: answer.summary };
    survivals.push({ status: STATUSES[answer.status], description: mutant.description, span, cel, ...detail });
  }
  return { policy: policy.definition.name, mutants, survivors: survivals };
}

export function mutationDiagnostics({ policy, survivors }: MutationResult): Diagnostic[] {
  return survivors.flatMap(({ status, description, span, cel, noticedBy, fixture, summary }): Diagnostic[] => {
    if (status === 'equivalent') return [];
    const noticer = fixture === undefined ? `"${noticedBy}", above, would` : `this one would:\n${fixture.trimEnd()}`;
    const outlook =
      noticedBy === undefined
        ? `no request was found that would, nor is it proved that there is none: ${summary}`
        : noticer;
    const notes = [...(cel === undefined ? [] : [`in the CEL: ${shortened(cel, 140)}`]), outlook].map((message) => ({
      message,
    }));
    const kind =
      status === 'survived'
        ? ({ id: 'surviving-mutant', severity: 'error' } as const)
        : ({ id: 'undecided-mutant', severity: 'warning' } as const);
    return [{ ...kind, message: `${policy}: no fixture notices if ${description}`, span, notes }];
  });
}
