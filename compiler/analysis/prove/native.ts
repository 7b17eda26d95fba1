/** Runs a policy's own functions as JavaScript, on the very inputs that its CEL saw. */
import type { Evaluation } from '../../targets/validating/trace.js';
import type { Request } from '../../k8s/api/context.js';
import type { Policy } from '../../authoring/policy.js';
import { RawCelError } from '../../authoring/raw.js';
import { nativeAuthorizer } from '../../authoring/wrappers/authorizer.js';
import { causeOf } from '../../base/diagnostics/diagnostic.js';
import { effectiveCheck } from '../../targets/validating/effective-check.js';
import { isJsonObject, setOwn, WholeDouble, type Json } from '../../base/json.js';
import { isCostOverrun, type Evaluated } from './expressions.js';

/** What a function gave, in the form of its CEL's result. */
type NativeResult = { readonly value: unknown } | { readonly thrown: unknown };

type NativeContext = Parameters<ReturnType<typeof effectiveCheck>>[0];

/** Keys such as `constructor` are data, so objects inherit nothing but the one method that rules can call. */
const BARE = Object.create(null, {
  hasOwnProperty: Object.getOwnPropertyDescriptor(Object.prototype, 'hasOwnProperty') ?? {},
}) as object;
const NOT_ASCII = /[^\0-\x7f]/;

export class NativeRun {
  private context?: NativeContext;

  constructor(
    private readonly definition: Policy,
    private readonly inputs: Evaluation['inputs'],
  ) {}

  /**
   * `difference` is what JavaScript does where it disagrees with the CEL, other than in the ways that the language
   * reference lists. `thrown` is its error, where the CEL may stand for that by failing or by being false.
   */
  compare(evaluated: Evaluated): { difference?: string; thrown?: string } {
    const { value, error } = evaluated.result;
    if (error !== undefined && isCostOverrun(error)) return {};
    const native = this.call(evaluated);
    if ('thrown' in native ? native.thrown instanceof RawCelError : error === undefined && isSame(native.value, value))
      return {};
    const { object, oldObject, request, params, namespaceObject } = this.inputs;
    if ([object, oldObject, request, params, namespaceObject].some(hasDeliberateDifference)) return {};
    if ('value' in native) return { difference: `gives ${JSON.stringify(native.value)}` };
    const thrown = causeOf(native.thrown);
    return evaluated.role === 'rule' && value === true && this.definition.failurePolicy !== 'Ignore'
      ? { difference: `throws (${thrown})` }
      : { thrown };
  }

  private call({ role, name }: Evaluated): NativeResult {
    const { definition } = this;
    const context = (this.context ??= contextOf(this.inputs));
    try {
      if (role === 'condition') return { value: Boolean(definition.when?.[name]?.(context)) };
      if (role === 'rule') return { value: Boolean(checkOf(definition, name)(context)) };
      const text = role === 'message' ? definition.rules[name]?.message : definition.auditAnnotations?.[name];
      return { value: typeof text === 'function' ? text(context) : text };
    } catch (thrown) {
      return { thrown };
    }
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

function contextOf({
  object,
  oldObject,
  request,
  params,
  namespaceObject,
  authorize,
}: Evaluation['inputs']): NativeContext {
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

/** JSON as `JSON.parse` would give it. Generated requests share most of their parts, which are converted once. */
function plain(value: Json): unknown {
  if (typeof value !== 'object' || value === null) return typeof value === 'bigint' ? Number(value) : value;
  if (value instanceof WholeDouble) return value.value;
  let converted = plainValues.get(value);
  if (converted === undefined) {
    if (Array.isArray(value)) converted = value.map(plain);
    else {
      const members: Record<string, unknown> = (converted = Object.create(BARE) as Record<string, unknown>);
      for (const key of Object.keys(value)) setOwn(members, key, plain(value[key] ?? null));
    }
    plainValues.set(value, converted);
  }
  return converted;
}

/** An annotation of `null` and one of `''` are both left out. */
function isSame(native: unknown, cel: unknown): boolean {
  return (native ?? '') === (cel ?? '');
}

/** CEL counts code points, changes the case of ASCII alone, and keeps integers exact beyond 2^53. */
function hasDeliberateDifference(value: Json): boolean {
  if (typeof value === 'string') return NOT_ASCII.test(value);
  if (Array.isArray(value)) return value.some(hasDeliberateDifference);
  return isJsonObject(value) ? Object.entries(value).flat().some(hasDeliberateDifference) : typeof value === 'bigint';
}
