/** Replays fixtures through cel-js, as a check on our own evaluator. */
export { loadCelJs } from './cel-js.js';
export { agree, WatchedEvaluation } from './compare.js';
export { COST_LIMIT, KNOWN_DIFFERENCES, PATCH_LITERALS } from './known-differences.js';
export { secondOpinionOn, type SecondOpinion } from './opinion.js';
export { sumOfTallies, type SecondOpinionTally } from './tally.js';
