import type { SecondOpinionTally } from '#analysis/second-opinion';
import type { TestResult } from './test.js';

/** The keys that the JSON of `build` and `test` has beside the cases and the diagnostics. */
export interface ResultDetails {
  readonly policies: readonly string[];
  readonly generatedRequests: number;
  readonly secondOpinion?: SecondOpinionTally;
  readonly invariants: readonly {
    readonly policy: string;
    readonly name: string;
    readonly status: string;
    readonly summary: string;
    readonly answer?: 'proved' | 'refuted' | 'unknown';
  }[];
}

export function resultDetails({ policies, generated, invariants, secondOpinion }: TestResult): ResultDetails {
  return {
    policies: policies.map(({ definition }) => definition.name),
    generatedRequests: generated,
    ...(secondOpinion && { secondOpinion }),
    invariants: invariants.map(({ suite, name, status, summary, answer }) => ({
      policy: suite,
      name,
      status,
      summary,
      answer,
    })),
  };
}
