/** `authorizer`: a chain of calls builds a question, and `check` puts it to the caller's `Authorize`. */
import {
  requireAccessPart,
  serviceAccountSubject,
  type AccessDecision,
  type AccessSubject,
  type Authorize,
  type ResourceAccess,
} from '#k8s/values';
import { jsMethod, type Declared } from '../declare.js';
import type { CostRule, CelLibrary } from '../library.js';
import { sizeOf, traversalCost } from '../runtime/cost.js';
import { Boxed, NO_SUCH_OVERLOAD, type CelError, type CelValue } from '../runtime/value.js';
import { quoteString } from '../syntax/literals.js';
import { BOOL, objectType, STRING, type CelType } from '../types.js';
import { method } from './shared.js';

export type { AccessDecision, AccessQuery, AccessSubject, Authorize } from '#k8s/values';

export const AUTHORIZER_TYPE = objectType('kubernetes.authorization.Authorizer');
export const RESOURCE_CHECK_TYPE = objectType('kubernetes.authorization.ResourceCheck');
const PATH_CHECK_TYPE = objectType('kubernetes.authorization.PathCheck');
const GROUP_CHECK_TYPE = objectType('kubernetes.authorization.GroupCheck');
const DECISION_TYPE = objectType('kubernetes.authorization.Decision');

export const CHECK_COST = 350_000;

/** A link of the chain, with as much of the question as is known by then. */
class Question<Access> extends Boxed {
  constructor(
    readonly type: CelType,
    readonly user: AccessSubject,
    readonly authorize: Authorize,
    readonly access: Access,
  ) {
    super();
  }

  narrowed<Next>(type: CelType, access: Next): Question<Next> {
    return new Question(type, this.user, this.authorize, access);
  }

  equals(): CelError {
    return NO_SUCH_OVERLOAD;
  }

  describe(): string {
    const parts = Object.entries<string>(this.access ?? {}).filter(([part, text]) => text !== '' || part === 'group');
    return `authorizer${parts.map(([part, text]) => `.${part}(${quoteString(text)})`).join('')}`;
  }
}

class Answer extends Boxed {
  readonly type = DECISION_TYPE;

  constructor(readonly decision: AccessDecision) {
    super();
  }

  equals(): CelError {
    return NO_SUCH_OVERLOAD;
  }

  describe(): string {
    return this.decision.allowed ? '(allowed)' : '(not allowed)';
  }
}

/** The variable `authorizer`. */
export function authorizerValue(user: AccessSubject, authorize: Authorize): CelValue {
  return new Question(AUTHORIZER_TYPE, user, authorize, undefined);
}

/** The variable `authorizer.requestResource`. */
export function requestResourceValue(user: AccessSubject, authorize: Authorize, request: ResourceAccess): CelValue {
  const { group, resource, subresource, namespace, name } = request;
  return new Question(RESOURCE_CHECK_TYPE, user, authorize, { group, resource, subresource, namespace, name });
}

/** What `requestResourceValue` was made from. */
export function authorizerInputs(
  requestResource: CelValue | undefined,
): Pick<Question<ResourceAccess>, 'user' | 'authorize' | 'access'> | undefined {
  return requestResource instanceof Question ? requestResource : undefined;
}

const path = (from: Question<undefined>, text: string): CelValue =>
  from.narrowed(PATH_CHECK_TYPE, { path: requireAccessPart('path', text) });

const group = (from: Question<undefined>, text: string): CelValue => from.narrowed(GROUP_CHECK_TYPE, { group: text });

const serviceAccount = ({ authorize }: Question<undefined>, namespace: string, name: string): CelValue =>
  authorizerValue(serviceAccountSubject(namespace, name), authorize);

function resource({ user, authorize, access }: Question<{ group: string }>, plural: string): CelValue {
  const whole = {
    ...access,
    resource: requireAccessPart('resource', plural),
    subresource: '',
    namespace: '',
    name: '',
  };
  return requestResourceValue(user, authorize, whole);
}

const check = ({ user, authorize, access }: Question<ResourceAccess | { path: string }>, verb: string): CelValue =>
  new Answer(authorize({ ...access, user, verb }));

function refinement<Part extends keyof ResourceAccess>(part: Part, id = `resourcecheck_${part}`): Declared<Part> {
  const refine = (from: Question<ResourceAccess>, text: string): CelValue =>
    from.narrowed(RESOURCE_CHECK_TYPE, { ...from.access, [part]: text });
  return jsMethod(part, 'never', method(id, [RESOURCE_CHECK_TYPE, STRING], RESOURCE_CHECK_TYPE, refine));
}

function reading<const Name extends string>(
  name: Name,
  result: CelType,
  read: (decision: AccessDecision) => CelValue,
): Declared<Name> {
  return jsMethod(
    name,
    'never',
    method(`decision_${name}`, [DECISION_TYPE], result, ({ decision }: Answer) => read(decision)),
  );
}

export const authorizerLibrary = {
  functions: [
    jsMethod('path', 'sometimes', method('authorizer_path', [AUTHORIZER_TYPE, STRING], PATH_CHECK_TYPE, path)),
    jsMethod('group', 'never', method('authorizer_group', [AUTHORIZER_TYPE, STRING], GROUP_CHECK_TYPE, group)),
    jsMethod(
      'serviceAccount',
      'sometimes',
      method('authorizer_serviceaccount', [AUTHORIZER_TYPE, STRING, STRING], AUTHORIZER_TYPE, serviceAccount),
    ),
    jsMethod(
      'resource',
      'sometimes',
      method('groupcheck_resource', [GROUP_CHECK_TYPE, STRING], RESOURCE_CHECK_TYPE, resource),
    ),
    refinement('subresource'),
    refinement('namespace'),
    refinement('name'),
    {
      ...jsMethod(
        'check',
        'never',
        method('pathcheck_check', [PATH_CHECK_TYPE, STRING], DECISION_TYPE, check),
        method('resourcecheck_check', [RESOURCE_CHECK_TYPE, STRING], DECISION_TYPE, check),
      ),
      cost: () => CHECK_COST,
    },
    reading('allowed', BOOL, ({ allowed }) => allowed),
    reading('reason', STRING, ({ reason }) => reason),
    reading('errored', BOOL, ({ error }) => error !== undefined),
    reading('error', STRING, ({ error }) => error ?? ''),
  ],
} satisfies CelLibrary;

/** The server's worst case: 10 for a list, reading the text, and 50 a requirement, of which every two characters may be one. */
const selectorCost: CostRule = ([, selector]) =>
  10 + traversalCost(sizeOf(selector)) + Math.ceil(sizeOf(selector) / 2) * 50;

export const selectorLibrary = {
  since: '1.32',
  functions: (['fieldSelector', 'labelSelector'] as const).map((part) => ({
    ...refinement(part, `authorizer_${part.toLowerCase()}`),
    cost: selectorCost,
  })),
} satisfies CelLibrary;
