/** How the fixtures fared on cel-js. Each fixture is in one of the four counts. */
export interface SecondOpinionTally {
  readonly evaluator: 'cel-js';
  agreed: number;
  /** cel-js gave another answer, or none, for a reason in `known-differences.ts`. */
  leftOut: number;
  disagreed: number;
  /** The policy does not match the request, so there was nothing to evaluate. */
  ranNoCel: number;
  /** The fixtures that were left out, by the difference's id. */
  readonly knownDifferences: Record<string, number>;
}

export function emptyTally(): SecondOpinionTally {
  return { evaluator: 'cel-js', agreed: 0, leftOut: 0, disagreed: 0, ranNoCel: 0, knownDifferences: {} };
}

export function sumOfTallies(tallies: readonly SecondOpinionTally[]): SecondOpinionTally {
  const sum = emptyTally();
  for (const tally of tallies) {
    for (const count of ['agreed', 'leftOut', 'disagreed', 'ranNoCel'] as const) sum[count] += tally[count];
    for (const [id, count] of Object.entries(tally.knownDifferences)) {
      sum.knownDifferences[id] = (sum.knownDifferences[id] ?? 0) + count;
    }
  }
  return sum;
}
