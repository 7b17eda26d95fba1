/**
 * Looks for a request that policies treat in some way. The answer is a confirmed request, or "never" with its bound,
 * or "unknown" with its reason.
 */
import { isDeepStrictEqual } from 'node:util';
import type { Trace } from '../../targets/validating/trace.js';
import { Footprint } from './cel/usage.js';
import { every, not } from './logic/boolean.js';
import { satisfy } from './logic/satisfy.js';
import { FALSE, Unsupported, withFreshTerms, type Term } from './logic/term.js';
import { DEFAULT_RESOURCE_LIMIT } from './logic/z3.js';
import { routesOf, type Route } from './model/routes.js';
import { Setting, type SolveOptions, type Subject } from './model/setting.js';
import { identityOf, World, type Behaviour } from './model/world.js';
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
    const shared = sharedExpressions(question.subjects);
    const refuted = new Set<Term>();
    let [reason, pieces]: [string | undefined, number | undefined] = [undefined, undefined];

    const attempt = async (route: Route, opaque: ReadonlySet<string>): Promise<Answer> => {
      const footprint = new Footprint(bound, opaque);
      const { world, goal, errs } = encode(question, route, setting, footprint);
      const formula = every([goal, ...footprint.assumptions]);
      const preferences = opaque.size > 0 ? [] : [not(errs), ...footprint.preferences];
      const model = refuted.has(formula) ? undefined : await satisfy(formula, preferences, resourceLimit);
      if (model !== undefined) {
        const witness = opaque.size > 0 ? undefined : confirm(model, world, setting, question.holds);
        if (witness) return { status: 'found', witness };
        throw new Unsupported(
          [...footprint.gaps][0] ?? 'the evaluator does not confirm the request that the solver found',
        );
      }
      refuted.add(formula);
      if (footprint.boundsPieces) pieces = footprint.pieces.slots;
      const holdsWithOpenCounts = async (): Promise<boolean> => {
        footprint.leavesCountsOpen = true;
        const open = every([encode(question, route, setting, footprint).goal, ...footprint.assumptions]);
        return (await satisfy(open, [], resourceLimit).catch(asUnknown)) !== undefined;
      };
      const hidden =
        goal === FALSE && isSamePolicy(question) ? undefined : await hiddenByBound(footprint, holdsWithOpenCounts);
      return hidden === undefined ? { status: 'never', summary: '' } : { status: 'unknown', summary: hidden };
    };

    for (const route of routesOf(setting)) {
      // What did not change is costly to encode, and mostly makes no difference.
      if (shared.size > 0 && (await attempt(route, shared).catch(asUnknown)).status === 'never') continue;
      const answer = await attempt(route, new Set()).catch(asUnknown);
      if (answer.status === 'found') return answer;
      if (answer.status === 'unknown') reason ??= answer.summary;
    }
    return reason ? { status: 'unknown', summary: reason } : { status: 'never', summary: describeBound(bound, pieces) };
  });
}

function asUnknown(error: unknown): Answer {
  if (error instanceof Unsupported) return { status: 'unknown', summary: error.message };
  throw error;
}

/** The conditions and validations that two subjects both have. */
function sharedExpressions(subjects: readonly Subject[]): Set<string> {
  const [first = [], second = []] = subjects.map(({ manifest }) =>
    [...(manifest.spec.matchConditions ?? []), ...(manifest.spec.validations ?? [])].map(({ expression }) =>
      identityOf(expression, manifest),
    ),
  );
  return new Set(first.filter((identity) => second.includes(identity)));
}

function encode(
  question: Question,
  route: Route,
  setting: Setting,
  footprint: Footprint,
): { world: World; goal: Term; errs: Term } {
  for (let pass = 0; pass < MOST_PASSES; pass++) {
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

/**
 * Copies of its last item make a list of any length, which is not enough where the items themselves are told apart.
 * A size alone is harmless if the goal fails whatever that size is.
 */
async function hiddenByBound(
  { usages }: Footprint,
  dependsOnSizes: () => Promise<boolean>,
): Promise<string | undefined> {
  const tallied = usages.filter(({ isTallied }) => isTallied);
  const [items, size] = (['items', 'size'] as const).map((by) => tallied.flatMap(({ beyond }) => beyond[by] ?? [])[0]);
  const count = items ?? (size !== undefined && (await dependsOnSizes()) ? size : undefined);
  return count === undefined
    ? undefined
    : `the answer may depend on a list of more than ${count} different items; \`--bound ${count + 1}\` would cover it`;
}

function describeBound(bound: number, pieces?: number): string {
  const strings = pieces === undefined ? '' : `, and strings that split into up to ${pieces} pieces`;
  return `for lists and maps of up to ${bound} items${strings}`;
}
