import type { Authorizer, Decision, ResourceCheck } from '#k8s/api';
import {
  requireAccessPart,
  serviceAccountSubject,
  type AccessDecision,
  type AccessSubject,
  type Authorize,
  type ResourceAccess,
} from '#k8s/values';

/** The `authorizer` that a rule gets in a native run. */
export function nativeAuthorizer(user: AccessSubject, authorize: Authorize, request: ResourceAccess): Authorizer {
  const resourceCheck = (access: ResourceAccess): ResourceCheck => ({
    subresource: (subresource) => resourceCheck({ ...access, subresource }),
    namespace: (namespace) => resourceCheck({ ...access, namespace }),
    name: (name) => resourceCheck({ ...access, name }),
    fieldSelector: (fieldSelector) => resourceCheck({ ...access, fieldSelector }),
    labelSelector: (labelSelector) => resourceCheck({ ...access, labelSelector }),
    check: (verb) => decision(authorize({ ...access, user, verb })),
  });
  return {
    group: (group) => ({
      resource: (plural) =>
        resourceCheck({
          group,
          resource: requireAccessPart('resource', plural),
          subresource: '',
          namespace: '',
          name: '',
        }),
    }),
    path: (path) => {
      requireAccessPart('path', path);
      return { check: (verb) => decision(authorize({ path, user, verb })) };
    },
    serviceAccount: (namespace, name) => nativeAuthorizer(serviceAccountSubject(namespace, name), authorize, request),
    requestResource: resourceCheck(request),
  };
}

function decision({ allowed, reason, error }: AccessDecision): Decision {
  return { allowed: () => allowed, reason: () => reason, errored: () => error !== undefined, error: () => error ?? '' };
}
