/** A request and the cluster that it meets: matching, params and RBAC. */
export { Cluster } from './cluster.js';
export { namespaceObjectShape, ORDINARY_REQUEST_SHAPE, REQUEST_SHAPE } from './context-shapes.js';
export { convertObject } from './conversion.js';
export { locateProblem } from './field-diagnostics.js';
export { joinApiVersion, kindOf, resourceOf, splitApiVersion } from './group-version.js';
export { Matcher, type Mismatch } from './matching/matcher.js';
export {
  isExempt,
  isOnRoute,
  routeKeyOf,
  routeOf,
  ruleCovers,
  type Route,
  type VersionedResource,
} from './matching/route.js';
export {
  describeSelector,
  labelsOf,
  NAMESPACE_NAME_LABEL,
  selectorOf,
  selects,
  type Selector,
} from './matching/selector.js';
export { paramKindError, paramsFinder, type FoundParams } from './params.js';
export { missingParts, prepareRequest } from './prepare.js';
export { RbacAuthorizer } from './rbac/authorizer.js';
export { builtinRbac, RBAC_GROUP } from './rbac/objects.js';
export { isReview, requestOf, type AdmissionRequest, type AdmissionResponse } from './review.js';
export { hideSecrets, REDACTED, secretTextsOf } from './secrets.js';
export { SELECTOR, stringFields, STRINGS, structureProblems, type FieldProblem, type Structure } from './structure.js';
export { describeErrors, goJson, truncateBytes } from './wording.js';
