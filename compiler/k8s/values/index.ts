/** Kubernetes' values (quantities, addresses, versions, times), shared by the CEL libraries and the authors' wrappers. */
export {
  requireAccessPart,
  serviceAccountSubject,
  type AccessDecision,
  type AccessQuery,
  type AccessSubject,
  type Authorize,
  type ResourceAccess,
} from './access.js';
export { CIDR } from './cidr.js';
export { Duration, SECOND } from './duration.js';
export { formats, type FormatName } from './formats.js';
export { goQuote, namedEscape, splitAtMost, trimSpace } from './go-text.js';
export { isInt64 } from './integers.js';
export { IP } from './ip.js';
export { Quantity } from './quantity.js';
export { compileLinear, Regex } from './regex/index.js';
export { nativeEquivalent } from './regex/native.js';
export { Semver } from './semver.js';
export { Timestamp } from './timestamp.js';
export { checkRequestUri, Url } from './url.js';
export { failureOf, succeeds, ValueError, withContext } from './value-error.js';
