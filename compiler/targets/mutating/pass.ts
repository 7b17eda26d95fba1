/** One pass of the mutating policies over a request. The server makes at most two. */
import type { JsonObject } from '#base';
import type { GroupVersionKind, MutatingBindingManifest, MutatingPolicyManifest } from '#k8s/api';
import { convertObject, joinApiVersion } from '#k8s/admission';
import type { PolicyRun, PolicyTraceOf } from '../shared/trace.js';
import type { MutatingEvaluator } from './policy-evaluator.js';
import type { MutatingEvaluation, MutatingPolicyTrace } from './trace.js';

/** A policy that matched, with one binding and one param object. */
export interface Invocation {
  readonly run: PolicyRun;
  readonly evaluator: MutatingEvaluator;
}

/** Which invocations with `reinvocationPolicy: IfNeeded` the second pass runs again. */
export class Reinvocations {
  /** Whether there is to be a second pass. */
  isWanted = false;
  private waiting: PolicyRun[] = [];
  private readonly due: PolicyRun[] = [];

  add(run: PolicyRun): void {
    this.waiting.push(run);
  }

  /** Called when the object has changed: all that have run so far are to run again. */
  request(): void {
    this.isWanted = true;
    for (const run of this.waiting) this.due.push(run);
    this.waiting = [];
  }

  isDue({ binding, params }: PolicyRun): boolean {
    return this.due.some((run) => run.binding === binding && run.params === params);
  }
}

/** The object in one API version. It is `dirty` once a step has succeeded on it, even one that changed nothing. */
interface Draft {
  readonly apiVersion: string;
  object: JsonObject;
  isDirty: boolean;
}

export class Pass {
  /** Policies that match in different versions each change their own copy, and the server keeps only the last one used. */
  private readonly drafts = new Map<string, Draft>();
  private last: Draft | undefined;
  private isAborted = false;

  constructor(
    private readonly object: JsonObject,
    private readonly kind: GroupVersionKind,
    private readonly reinvocations: Reinvocations,
    private readonly isSecond: boolean,
  ) {}

  run(
    matched: readonly PolicyTraceOf<MutatingPolicyManifest, MutatingBindingManifest, Invocation>[],
  ): MutatingPolicyTrace[] {
    const traces = matched.map((trace) => ({
      ...trace,
      bindings: trace.bindings.map((bound) => ({
        ...bound,
        evaluations: bound.evaluations.flatMap((each) => (this.isAborted ? [] : this.invoke(each, trace.policy))),
      })),
    }));
    if (this.last?.isDirty) this.reinvocations.request();
    return traces;
  }

  /** The object after the pass, in the request's version. */
  get result(): JsonObject {
    const { last, kind } = this;
    return last?.isDirty ? convertObject(last.object, kind.kind, last.apiVersion, joinApiVersion(kind)) : this.object;
  }

  private invoke({ run, evaluator }: Invocation, policy: MutatingPolicyManifest): MutatingEvaluation {
    const draft = this.draftIn(joinApiVersion(run.context.version.kind));
    const runsSteps = !this.isSecond || this.reinvocations.isDue(run);
    const evaluation = evaluator.evaluate({ ...run, context: run.context.withObject(draft.object) }, runsSteps);
    if (evaluation.steps.length === 0) return evaluation;

    this.last = draft;
    this.isAborted = evaluation.steps.some(({ failure }) => failure && failure.kind !== 'error');
    draft.isDirty ||= evaluation.steps.some(({ failure }) => !failure);
    if (evaluation.object !== draft.object) this.reinvocations.request();
    draft.object = evaluation.object!;
    if (policy.spec.reinvocationPolicy === 'IfNeeded') this.reinvocations.add(run);
    return evaluation;
  }

  private draftIn(apiVersion: string): Draft {
    let draft = this.drafts.get(apiVersion);
    if (draft === undefined) {
      const object = convertObject(this.object, this.kind.kind, joinApiVersion(this.kind), apiVersion);
      this.drafts.set(apiVersion, (draft = { apiVersion, object, isDirty: false }));
    }
    return draft;
  }
}
