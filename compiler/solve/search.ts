/**
 * Looks for a request that policies treat in some way. The answer is a confirmed request, or "never" with its bound,
 * or "unknown" with its reason.
 */
import { isDeepStrictEqual } from 'node:util';
import type { Trace } from '../admission/trace.js';
import { Footprint } from './cel/usage.js';
import { every, not } from './logic/boolean.js';
import { satisfy } from './logic/satisfy.js';
import { FALSE, Unsupported, withFreshTerms, type Term } from './logic/term.js';
import { DEFAULT_RESOURCE_LIMIT } from './logic/z3.js';
import { routesOf, type Route } from './model/routes.js';
import { Setting, type SolveOptions, type Subject } from './model/setting.js';
import { World, type Behaviour } from './model/world.js';
import { confirm, type Witness } from './witness.js';

export type Answer =
  | { readonly status: 'found'; readonly witness: Witness }
  | { readonly status: 'never' | 'unknown'; readonly summary: string };

/** One thing said twice: of the encoding, and of the evaluator's account. Both lists follow `subjects`. */
export interface Question {
  readonly subjects: readonly Subject[];
  readonly goal: (behaviours: readonly Behaviour[]) => Term;
  readonly holds: (traces: readonly Trace[]) => boolean;
}

const DEFAULT_BOUND = 2;
const MOST_PASSES = 12;

export function search(question: Question, options: SolveOptions): Promise<Answer> {
  return withFreshTerms(async () => {
    const { bound = DEFAULT_BOUND, resourceLimit = DEFAULT_RESOURCE_LIMIT } = options;
    const setting = new Setting(question.subjects, options);
    const asked = new Set<Term>();
    let [reason, pieces]: [string | undefined, number | undefined] = [undefined, undefined];
    for (const route of routesOf(setting)) {
      try {
        const { world, goal, errs } = encode(question, route, setting, bound);
        const { footprint } = world;
        if (footprint.boundsPieces) pieces = footprint.pieces.slots;
        const formula = every([goal, ...footprint.assumptions]);
        const model = asked.has(formula)
          ? undefined
          : await satisfy(formula, [not(errs), ...footprint.preferences], resourceLimit);
        if (model === undefined) {
          asked.add(formula);
          reason ??= goal === FALSE && isSamePolicy(question) ? undefined : hiddenByBound(footprint);
          continue;
        }
        const witness = confirm(model, world, setting, question.holds);
        if (witness) return { status: 'found', witness };
        reason ??= [...footprint.gaps][0] ?? 'the evaluator does not confirm the request that the solver found';
      } catch (error) {
        if (!(error instanceof Unsupported)) throw error;
        reason ??= error.message;
      }
    }
    return reason ? { status: 'unknown', summary: reason } : { status: 'never', summary: describeBound(bound, pieces) };
  });
}

function encode(
  question: Question,
  route: Route,
  setting: Setting,
  bound: number,
): { world: World; goal: Term; errs: Term } {
  const footprint = new Footprint(bound);
  while (footprint.pass < MOST_PASSES) {
    footprint.beginPass();
    const world = new World(route, setting, footprint);
    const behaviours = question.subjects.map((subject) => world.behaviourOf(subject));
    world.finish();
    if (footprint.hasGrown) continue;
    return { world, goal: question.goal(behaviours), errs: not(every(behaviours.map(({ errs }) => not(errs)))) };
  }
  throw new Unsupported('the comparisons reach ever deeper into the objects');
}

function isSamePolicy({ subjects: [a, b] }: Question): boolean {
  return isDeepStrictEqual([a?.manifest.spec, a?.bindings, a?.params], [b?.manifest.spec, b?.bindings, b?.params]);
}

/** Copies of its last item make a list of any length, which is not enough where the items themselves are told apart. */
function hiddenByBound({ usages }: Footprint): string | undefined {
  const count = usages.find(({ beyond, isTallied }) => beyond !== undefined && isTallied)?.beyond;
  return count === undefined
    ? undefined
    : `the answer may depend on a list of more than ${count} different items; \`--bound ${count + 1}\` would cover it`;
}

function describeBound(bound: number, pieces?: number): string {
  const strings = pieces === undefined ? '' : `, and strings that split into up to ${pieces} pieces`;
  return `for lists and maps of up to ${bound} items${strings}`;
}
