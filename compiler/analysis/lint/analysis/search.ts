import type { ExpressionSite } from '../site.js';
import { AbstractInterpreter, TooComplex } from './interpreter.js';
import type { RequestPlace } from './place.js';
import type { RequestScenario } from './scenario.js';
import { mayBe } from './values.js';
import { isNull, isPresent, type Answers, type EvaluationEvent } from './world.js';

const MOST_STEPS = 100_000;

/** Ways to answer every question at once. One of these plain requests often is the one that is looked for. */
const GUESSES: readonly ((question: string) => boolean)[] = [
  (question) => question.endsWith('[*]'),
  () => true,
  (question) => question.startsWith('has '),
  () => false,
];

/**
 * Looks for a request for which `goal` gives a result, by answering one open question after another.
 * `goal` gives none where it cannot be met, whatever the open answers are. A search that takes too long finds nothing.
 */
export function findRequest<T>(
  scenario: RequestScenario,
  given: Answers,
  goal: (world: AbstractInterpreter) => T | undefined | false,
): T | undefined {
  const pending = [given];
  for (let steps = 0; steps < MOST_STEPS && pending.length > 0;) {
    const answers = pending.pop()!;
    const world = new AbstractInterpreter(scenario, answers);
    const result = unlessTooComplex(() => goal(world));
    steps += world.steps + answers.size;
    if (!result) continue;
    if (world.openQuestion === undefined) return result;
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
  return undefined;
}

/** What each expression of a policy does with a request of which nothing more is known. It has none that cannot run. */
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
