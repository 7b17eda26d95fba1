import type { Diagnostic, Span } from '../diagnostics/diagnostic.js';
import type { PolicyFixtures } from '../fixtures/read.js';
import type { CompiledPolicy } from '../language/compiled.js';
import { survivorsOf } from '../prove/mutation/survivors.js';
import { shortened } from '../prove/source-text.js';
import { Solver, type Answer } from './solver.js';

/** A mutant that no fixture notices. */
export interface Survival {
  /** `survived`: a request tells it from the policy. `equivalent`: none does, up to the solver's bound. */
  readonly status: 'survived' | 'equivalent' | 'undecided';
  readonly description: string;
  readonly span: Span;
  readonly cel?: string;
  /** The fixture that would notice it. */
  readonly fixture?: string;
  /** The solver's bound, or why it could not decide. */
  readonly summary?: string;
}

export interface MutationResult {
  readonly policy: string;
  readonly mutants: number;
  readonly survivors: readonly Survival[];
}

const STATUSES = { found: 'survived', never: 'equivalent', unknown: 'undecided' } as const;
const NO_SOLVER: Answer = { status: 'unknown', summary: 'the solver is switched off' };

export async function mutate(
  policy: CompiledPolicy,
  fixtures: PolicyFixtures,
  useSolver: boolean,
): Promise<MutationResult> {
  const { mutants, survivors } = survivorsOf(policy, fixtures);
  const solver = useSolver ? new Solver(policy, fixtures.cluster) : undefined;
  const survivals: Survival[] = [];
  for (const survivor of survivors) {
    const { mutant, span, cel, suggestion } = survivor;
    const answer: Answer =
      suggestion === undefined
        ? ((await solver?.catch(survivor)) ?? NO_SOLVER)
        : { status: 'found', fixture: suggestion };
    const detail = answer.status === 'found' ? { fixture: answer.fixture } : { summary: answer.summary };
    survivals.push({ status: STATUSES[answer.status], description: mutant.description, span, cel, ...detail });
  }
  return { policy: policy.definition.name, mutants, survivors: survivals };
}

export function mutationDiagnostics({ policy, survivors }: MutationResult): Diagnostic[] {
  return survivors.flatMap(({ status, description, span, cel, fixture, summary }): Diagnostic[] => {
    if (status === 'equivalent') return [];
    const outlook =
      fixture === undefined
        ? `no request was found that would, nor is it proved that there is none: ${summary}`
        : `this one would:\n${fixture.trimEnd()}`;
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
