/** Runs a policy's own functions as JavaScript, on the very inputs that its CEL saw. */
import { causeOf, sameJson, setOwn, WholeDouble, type Json, type JsonObject } from '#base';
import type { Request } from '#k8s/api';
import { asDecoded } from '#k8s/schema';
import { nativeAuthorizer, RawCelError, type MutatingPolicy, type Policy } from '#authoring';
import {
  effectiveCheck,
  effectiveStep,
  failureListText,
  fallbackMessage,
  type AnyDefinition,
  type Evaluation,
  type MutatingEvaluation,
  type PolicyEvaluation,
  type ServedKinds,
  type StepResult,
} from '#targets';
import { describeRole, isCostOverrun, type EvaluatedExpression } from './expressions.js';
import { TOO_SLOW, withinTimeLimit } from './time-limit.js';
import type { TrialRun } from './trial.js';

/** What a function gave, in the form of its CEL's result. */
type NativeResult = { readonly value: unknown } | { readonly thrown: unknown };

type NativeContext = Parameters<ReturnType<typeof effectiveCheck>>[0];

/** The prototype of a request's objects. It has only `hasOwnProperty`, so `labels['constructor']` is absent, as in CEL. */
const BARE = Object.create(null, {
  hasOwnProperty: Object.getOwnPropertyDescriptor(Object.prototype, 'hasOwnProperty') ?? {},
}) as object;

/** After so many slow calls a function is not called again, so that a policy's checks end in seconds. */
const MOST_SLOW_CALLS = 2;
const slowCalls = new WeakMap<AnyDefinition, Map<string, number>>();

/** An expression as the CEL evaluated it, with the inputs that it saw. */
export interface NativeCall {
  readonly evaluated: EvaluatedExpression;
  readonly evaluation: Evaluation | MutatingEvaluation;
  readonly run: TrialRun;
}

/** How a function's result compares with that of its CEL. It is empty where they agree. */
export interface NativeComparison {
  /** What JavaScript does, where it disagrees with the CEL. */
  readonly difference?: string;
  /** JavaScript's error, where the CEL stands for it by failing or by being false. */
  readonly thrown?: string;
  /** The object that a step makes as JavaScript, where it is not that of its CEL. */
  readonly object?: JsonObject;
  /** JavaScript took too long, so nothing was compared. */
  readonly isTooSlow?: boolean;
}

/** One comparison for each call. */
export function compareWithJavaScript(definition: AnyDefinition, calls: readonly NativeCall[]): NativeComparison[] {
  const slow = slowCalls.get(definition) ?? new Map<string, number>();
  slowCalls.set(definition, slow);
  const names = calls.map(({ evaluated }) => describeRole(evaluated));
  const contexts = new Map<PolicyEvaluation, NativeContext>();
  const tasks = calls.map(({ evaluated, evaluation, run }, index) => {
    const context = contexts.get(evaluation) ?? contextOf(evaluation.inputs, shared);
    contexts.set(evaluation, context);
    return (): NativeComparison => {
      const { error } = evaluated.result;
      if (error !== undefined && isCostOverrun(error)) return {};
      if ((slow.get(names[index]!) ?? 0) >= MOST_SLOW_CALLS) return { isTooSlow: true };
      if (run.mutation && evaluated.role === 'step')
        return compareStep(definition as MutatingPolicy, evaluated, evaluation, run.cluster);
      return compare(definition, evaluated, call(definition, evaluated, context));
    };
  });
  const countSlow = (index: number): void => void slow.set(names[index]!, (slow.get(names[index]!) ?? 0) + 1);
  return withinTimeLimit(tasks, countSlow).map((result) => (result === TOO_SLOW ? { isTooSlow: true } : result));
}

/** A step edits what it is given, so it gets copies. The two objects are compared with the server's defaults in both. */
function compareStep(
  definition: MutatingPolicy,
  { name, result }: EvaluatedExpression,
  { inputs }: PolicyEvaluation,
  kinds: ServedKinds,
): NativeComparison {
  const { before, after, failure } = result as StepResult;
  const context = contextOf({ ...inputs, object: before }, copied);
  let object: JsonObject;
  try {
    effectiveStep(definition, name)(context as never);
    object = asDecoded(JSON.parse(JSON.stringify(context.object)) as JsonObject, kinds);
  } catch (thrown) {
    if (thrown instanceof RawCelError) return {};
    return failure ? { thrown: causeOf(thrown) } : { difference: `throws (${causeOf(thrown)})` };
  }
  if (!failure && sameJson(object, asDecoded(after, kinds))) return {};
  return { difference: failure ? 'succeeds' : 'makes another', object };
}

function compare(
  definition: AnyDefinition,
  { role, result }: EvaluatedExpression,
  native: NativeResult,
): NativeComparison {
  if ('value' in native) {
    const agrees = result.error === undefined && isSame(native.value, result.value);
    return agrees ? {} : { difference: `gives ${JSON.stringify(native.value)}` };
  }
  if (native.thrown instanceof RawCelError) return {};
  const thrown = causeOf(native.thrown);
  const admits = role === 'rule' && result.value === true && definition.failurePolicy !== 'Ignore';
  return admits ? { difference: `throws (${thrown})` } : { thrown };
}

function call(
  anyDefinition: AnyDefinition,
  { role, name, listed }: EvaluatedExpression,
  context: NativeContext,
): NativeResult {
  try {
    if (role === 'condition') return { value: Boolean(anyDefinition.when?.[name]?.(context)) };
    const definition = anyDefinition as Policy;
    if (role === 'rule') return { value: Boolean(checkOf(definition, name)(context)) };
    if (role !== 'message') return { value: definition.auditAnnotations?.[name]?.(context) };
    const messageOf = (rule: string): string => {
      const message = definition.rules[rule]?.message ?? fallbackMessage(rule);
      return typeof message === 'function' ? message(context) : message;
    };
    const failed = listed?.map((each) => ({ ...each, text: () => messageOf(each.name) }));
    return { value: failed ? failureListText(name, failed) : messageOf(name) };
  } catch (thrown) {
    return { thrown };
  }
}

const checks = new WeakMap<Policy, Map<string, (context: NativeContext) => unknown>>();

function checkOf(definition: Policy, rule: string): (context: NativeContext) => unknown {
  const known =
    checks.get(definition) ??
    new Map(Object.keys(definition.rules).map((name) => [name, effectiveCheck(definition, name)]));
  checks.set(definition, known);
  return known.get(rule) ?? effectiveCheck(definition, rule);
}

function contextOf(
  { object, oldObject, request, params, namespaceObject, authorize }: PolicyEvaluation['inputs'],
  plain: (value: Json) => unknown,
): NativeContext {
  const sent = plain(request) as Request;
  const userInfo = { ...sent.userInfo, username: sent.userInfo.username ?? '', groups: sent.userInfo.groups ?? [] };
  const { group, resource } = sent.requestResource ?? sent.resource;
  const place = {
    group,
    resource,
    subresource: sent.subResource ?? '',
    namespace: sent.namespace ?? '',
    name: sent.name ?? '',
  };
  return {
    object: plain(object) as NativeContext['object'],
    oldObject: plain(oldObject) as NativeContext['oldObject'],
    request: { ...sent, userInfo },
    params: plain(params),
    namespaceObject: plain(namespaceObject) as NativeContext['namespaceObject'],
    authorizer: nativeAuthorizer(userInfo, authorize, place),
  };
}

const plainValues = new WeakMap<object, unknown>();

/** Generated requests share most of their parts, which are converted once. */
function shared(value: Json): unknown {
  if (typeof value !== 'object' || value === null) return converted(value, shared);
  if (!plainValues.has(value)) plainValues.set(value, converted(value, shared));
  return plainValues.get(value);
}

function copied(value: Json): unknown {
  return converted(value, copied);
}

/** JSON as `JSON.parse` would give it. */
function converted(value: Json, convertPart: (part: Json) => unknown): unknown {
  if (typeof value !== 'object' || value === null) return typeof value === 'bigint' ? Number(value) : value;
  if (value instanceof WholeDouble) return value.value;
  if (Array.isArray(value)) return value.map((item) => convertPart(item));
  const members = Object.create(BARE) as Record<string, unknown>;
  for (const key of Object.keys(value)) setOwn(members, key, convertPart(value[key] ?? null));
  return members;
}

/** An annotation of `null` and one of `''` are both left out. */
function isSame(native: unknown, cel: unknown): boolean {
  return (native ?? '') === (cel ?? '');
}
