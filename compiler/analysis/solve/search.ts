/**
 * Looks for a request that policies treat in some way. Two encodings share the work. A proof covers requests of any
 * size, so only it can answer "never". A search covers small requests exactly, so only it can answer "found".
 */
import type { Trace } from '#targets';
import { SOLVER_LIMITS } from '#analysis/project';
import { Footprint, type EncodingPlan } from './cel/usage.js';
import { every, not } from './logic/boolean.js';
import { formulaKey, type FormulaAnswer } from './logic/formula-key.js';
import { beforeDeadline, endLimits, LimitReached, startLimits } from './logic/limits.js';
import { satisfy, type Model, type SatisfyOptions } from './logic/satisfy.js';
import { FALSE, Unsupported, withFreshTerms, type Term } from './logic/term.js';
import { DEFAULT_RESOURCE_LIMIT } from './logic/z3.js';
import { routesOf, type RequestRoute } from './model/routes.js';
import { Setting, type SolveOptions, type PolicyWithBindings } from './model/setting.js';
import { identityOf, World, type Behaviour } from './model/world.js';
import { enlargeExcerpts, withoutQuantifiers } from './proof/witnesses.js';
import { confirm, type Counterexample } from './witness.js';

export type SolverAnswer =
  | { readonly status: 'found'; readonly witness: Counterexample }
  /** `isCutShort`: the time or memory ran out, so another run may give an answer. */
  | { readonly status: 'never' | 'unknown'; readonly summary: string; readonly isCutShort?: boolean };

/** What is sought, said twice: as a formula, and as a test on the evaluator's traces. Both lists follow `subjects`. */
export interface SolverQuestion {
  readonly subjects: readonly PolicyWithBindings[];
  readonly goal: (behaviours: readonly Behaviour[]) => Term;
  readonly holds: (traces: readonly Trace[]) => boolean;
  /** Set where the goal can hold only for a request in a version that a rule names. */
  readonly isExact?: boolean;
}

const DEFAULT_BOUND = SOLVER_LIMITS.bound.usual;
/** How many items a proof's excerpts may have at first, and on a second try. */
const EXCERPT_LIMITS = [3, 8] as const;
/** The bounds of the searches that follow when the first finds nothing and there is no proof. */
const WIDER_BOUNDS = [4, 8] as const;
const MOST_PASSES = 24;

export function search(question: SolverQuestion, options: SolveOptions): Promise<SolverAnswer> {
  return withFreshTerms(async () => {
    // The clock starts here, since a question may have waited for others.
    const { timeout = SOLVER_LIMITS.timeout.usual, sharedTime: { upTo, used } = { upTo: 1, used: { seconds: 0 } } } =
      options;
    const start = performance.now();
    startLimits(timeout, start + 1000 * (upTo * timeout - used.seconds));
    try {
      return await new Inquiry(question, options).answer();
    } catch (error) {
      if (error instanceof LimitReached) return { status: 'unknown', summary: error.message, isCutShort: true };
      throw error;
    } finally {
      used.seconds += (performance.now() - start) / 1000;
      endLimits();
    }
  });
}

/** A route that is neither proved nor refuted yet. */
interface OpenRoute {
  readonly route: RequestRoute;
  /** Whether larger excerpts could help the proof. */
  isCramped: boolean;
  /** What kept the proof or the search from deciding, other than the size of the request. */
  obstacle?: string;
  /** Whether the search was stuck on something that more items would not cure. */
  isStuck?: boolean;
}

class Inquiry {
  private readonly setting: Setting;
  private readonly bound: number;
  private readonly resourceLimit: number;
  private readonly caveats = new Set<string>();
  /** Z3's answers so far. Routes often give the same formula. */
  private readonly unsatisfiable = new Set<Term>();
  private readonly stuckProofs = new Map<Term, Unsupported>();
  private readonly stuckSearches = new Map<Term, Unsupported>();

  constructor(
    private readonly question: SolverQuestion,
    private readonly options: SolveOptions,
  ) {
    this.setting = new Setting(question.subjects, options);
    this.bound = options.bound ?? DEFAULT_BOUND;
    this.resourceLimit = options.resourceLimit ?? DEFAULT_RESOURCE_LIMIT;
  }

  /** The cheap steps are tried on every route before the costly ones are on any. */
  async answer(): Promise<SolverAnswer> {
    const shared = sharedExpressions(this.question.subjects);
    const conditions = new Set(
      this.question.subjects.flatMap(({ manifest }) =>
        (manifest.spec.matchConditions ?? []).map(({ expression }) => identityOf(expression, manifest)),
      ),
    );
    const open: OpenRoute[] = [];
    for (const route of routesOf(this.setting, this.question.isExact)) {
      // What did not change is costly to encode, and mostly makes no difference. So are match conditions.
      const opaque = shared.size > 0 ? shared : conditions;
      if (opaque.size > 0 && (await this.prove({ route, isCramped: false }, EXCERPT_LIMITS[0], opaque))) continue;
      const state: OpenRoute = { route, isCramped: false };
      // If the change alone can make a difference, a request is likelier than a proof.
      if (shared.size === 0 && (await this.prove(state, EXCERPT_LIMITS[0]))) continue;
      const witness = await this.find(state);
      if (witness) return { status: 'found', witness };
      if (shared.size > 0 && (await this.prove(state, EXCERPT_LIMITS[0]))) continue;
      open.push(state);
    }

    const widerBounds = WIDER_BOUNDS.filter((wider) => wider > this.bound);
    let reason: string | undefined;
    for (const state of open) {
      if (state.isCramped && (await this.prove(state, Math.max(EXCERPT_LIMITS[1], this.bound)))) continue;
      for (const widerBound of [...widerBounds, ...(widerBounds.length > 0 ? [] : [this.bound])]) {
        const witness = state.isStuck ? undefined : await this.find(state, widerBound);
        if (witness) return { status: 'found', witness };
      }
      reason ??= state.obstacle ?? describeGap(Math.max(this.bound, ...widerBounds));
    }
    if (reason !== undefined) return { status: 'unknown', summary: reason };
    return { status: 'never', summary: ['at any size, cost aside', ...this.caveats].join(', ') };
  }

  /** Whether no request of this route, of any size, meets the goal. */
  private async prove(state: OpenRoute, excerptLimit: number, opaque?: ReadonlySet<string>): Promise<boolean> {
    try {
      const plan = { isProof: true, bound: DEFAULT_BOUND, opaque };
      const { formula, footprint } = beforeDeadline(() => {
        const encoded = this.encode(state.route, plan, excerptLimit);
        const plain = withoutQuantifiers(encoded.formula, encoded.footprint);
        state.isCramped = plain.isCramped;
        return { ...encoded, ...plain };
      });
      state.obstacle = [...footprint.gaps][0] ?? state.obstacle;
      if (await this.solve(formula, { isProof: true, preferences: [], accept: () => true, ifSatisfiable: true }))
        return false;
      for (const caveat of footprint.caveats) this.caveats.add(caveat);
      return true;
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      state.obstacle ??= error.message;
      return false;
    }
  }

  /** A small request of this route that meets the goal, as the evaluator confirms. */
  private async find(state: OpenRoute, widerBound?: number): Promise<Counterexample | undefined> {
    if (this.options.isProofOnly) return undefined;
    let refusal: string | undefined;
    try {
      const plan = { isProof: false, bound: this.bound, widerBound };
      const { world, formula, errs, footprint } = beforeDeadline(() => this.encode(state.route, plan));
      const accept = (model: Model): Counterexample | undefined => {
        const result = confirm(model, world, this.setting, this.question.holds);
        if (typeof result !== 'string') return result;
        refusal ??= [...footprint.gaps][0] ?? result;
        return undefined;
      };
      return await this.solve(formula, { isProof: false, preferences: [not(errs), ...footprint.preferences], accept });
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      state.isStuck = true;
      // That a wider search is too much for Z3 says less than why there is no proof.
      if (widerBound === undefined || refusal !== undefined) state.obstacle = refusal ?? error.message;
      return undefined;
    }
  }

  private async solve<T>(
    formula: Term,
    options: Omit<SatisfyOptions<T>, 'resourceLimit'> & { readonly ifSatisfiable?: T },
  ): Promise<T | undefined> {
    const { accept, isProof } = options;
    if (this.unsatisfiable.has(formula)) return undefined;
    const stuck = isProof ? this.stuckProofs : this.stuckSearches;
    if (stuck.has(formula)) throw stuck.get(formula)!;
    const { memory } = this.options;
    const about = [this.setting.kubernetes, this.resourceLimit, isProof].join();
    const key = memory && formula !== FALSE ? formulaKey([formula, ...options.preferences], about) : undefined;
    const remember = (answer: FormulaAnswer): void => void (key && memory?.set(key, answer));

    const known = key && memory?.get(key);
    if (known === 'no model') return void this.unsatisfiable.add(formula);
    if (known === 'has a model') return options.ifSatisfiable;
    if (known) throw stuck.set(formula, new Unsupported(known.stuck)).get(formula)!;

    let wasOffered = false;
    const offer: typeof accept = (model) => {
      wasOffered = true;
      return accept(model);
    };
    try {
      const result = await satisfy(formula, { ...options, resourceLimit: this.resourceLimit, accept: offer });
      if (result === undefined) this.unsatisfiable.add(formula);
      // A search needs the model itself, so only a proof can do with the bare fact that there is one.
      if (result === undefined || isProof) remember(result === undefined ? 'no model' : 'has a model');
      return result;
    } catch (error) {
      // A model that one route refuses may suit another.
      if (error instanceof Unsupported && !wasOffered) {
        stuck.set(formula, error);
        remember({ stuck: error.message });
      }
      throw error;
    }
  }

  /** Encodes again and again, until the request has all the fields and items that the policies turn out to need. */
  private encode(route: RequestRoute, plan: EncodingPlan, excerptLimit = 0): Encoding {
    const footprint = new Footprint(plan);
    for (let pass = 0; pass < MOST_PASSES; pass++) {
      footprint.beginPass();
      const world = new World(route, this.setting, footprint);
      const behaviours = this.question.subjects.map((subject) => world.behaviourOf(subject));
      world.finish();
      if (footprint.hasGrown) continue;
      const formula = every([this.question.goal(behaviours), ...footprint.assumptions]);
      if (plan.isProof && enlargeExcerpts(formula, footprint, excerptLimit)) continue;
      return { world, footprint, formula, errs: not(every(behaviours.map(({ errs }) => not(errs)))) };
    }
    throw new Unsupported('the comparisons reach ever deeper into the objects');
  }
}

interface Encoding {
  readonly world: World;
  readonly footprint: Footprint;
  /** The goal, with all that is assumed. */
  readonly formula: Term;
  /** Whether any policy meets an error. A counterexample is clearer without one. */
  readonly errs: Term;
}

/** The conditions and validations that two subjects both have. */
function sharedExpressions(subjects: readonly PolicyWithBindings[]): Set<string> {
  const [first = [], second = []] = subjects.map(({ manifest }) =>
    [...(manifest.spec.matchConditions ?? []), ...(manifest.spec.validations ?? [])].map(({ expression }) =>
      identityOf(expression, manifest),
    ),
  );
  return new Set(first.filter((identity) => second.includes(identity)));
}

function describeGap(bound: number): string {
  return `no request was found with up to ${bound} different items in a list, and there is no proof for all requests; a larger \`--bound\` searches further`;
}
