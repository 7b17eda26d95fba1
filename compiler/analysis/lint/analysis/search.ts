import type { ExpressionSite } from '../site.js';
import { AbstractInterpreter, TooComplex } from './interpreter.js';
import type { RequestPlace } from './place.js';
import type { RequestScenario } from './scenario.js';
import { mayBe } from './values.js';
import { isNull, isPresent, type Answers, type EvaluationEvent } from './world.js';

const MOST_STEPS = 100_000;

/** Ways to answer every question at once, such as "every field is there". One of them often ends the search early. */
const GUESSES: readonly ((question: string) => boolean)[] = [
  (question) => question.endsWith('[*]'),
  () => true,
  (question) => question.startsWith('has '),
  () => false,
];

/** Gives no result only where it cannot be met, however the open questions are answered. */
type Goal<T> = (world: AbstractInterpreter) => T | undefined | false;

/** Looks for a request for which `goal` gives a result. A search that takes too long finds nothing. */
export function findRequest<T>(scenario: RequestScenario, given: Answers, goal: Goal<T>): T | undefined {
  return search(scenario, given, goal).found;
}

/** Whether no request meets `goal`. It is false if the search takes too long to be sure. */
export function isImpossible(scenario: RequestScenario, given: Answers, goal: Goal<boolean>): boolean {
  return search(scenario, given, goal).isExhausted === true;
}

/** Answers one open question after another, depth first. */
function search<T>(scenario: RequestScenario, given: Answers, goal: Goal<T>): { found?: T; isExhausted?: boolean } {
  const pending = [given];
  let hasGivenUp = false;
  for (let steps = 0; steps < MOST_STEPS && pending.length > 0;) {
    const answers = pending.pop()!;
    const world = new AbstractInterpreter(scenario, answers);
    const result = unlessTooComplex(() => goal(world) ?? false);
    steps += world.steps + answers.size;
    hasGivenUp ||= result === undefined;
    if (!result) continue;
    if (world.openQuestion === undefined) return { found: result };
    for (const answer of [false, true]) pending.push(new Map(answers).set(world.openQuestion, answer));
    if (answers !== given) continue;
    for (const answerTo of GUESSES) {
      const guessed = new Map(given);
      const guess = (question: string): boolean => guessed.set(question, answerTo(question)).get(question)!;
      if (!unlessTooComplex(() => goal(new AbstractInterpreter(scenario, guessed, guess)))) continue;
      pending.push(guessed);
      break;
    }
  }
  return { isExhausted: pending.length === 0 && !hasGivenUp };
}

/** What each expression does with the scenario's request. Those that the match conditions rule out are left out. */
export function survey(scenario: RequestScenario): Map<ExpressionSite, readonly EvaluationEvent[]> {
  let world = new AbstractInterpreter(scenario, new Map());
  const applies = unlessTooComplex(() => mayBe(world.conditions(), true)) !== false;
  const events = new Map<ExpressionSite, readonly EvaluationEvent[]>();
  for (const site of scenario.sites) {
    if (site.list === 'variables' || (!applies && site.list !== 'matchConditions')) continue;
    world.steps = 0;
    const result = unlessTooComplex(() => world.run(site));
    if (result) events.set(site, result.events);
    else world = new AbstractInterpreter(scenario, new Map());
  }
  return events;
}

/** The answers which say that everything around `place` is there. */
export function reaching(place: RequestPlace): Map<string, boolean> {
  return new Map(
    place.ancestors().flatMap(
      (ancestor) =>
        [
          [isPresent(ancestor), true],
          [isNull(ancestor), false],
        ] as const,
    ),
  );
}

function unlessTooComplex<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof TooComplex) return undefined;
    throw error;
  }
}
