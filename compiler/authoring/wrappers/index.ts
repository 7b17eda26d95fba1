/** The functions of Kubernetes' CEL, for rules. Each also runs as JavaScript, and throws where the server would fail. */
export { decimal, isDecimal } from './decimal.js';
export { equal } from './equal.js';
export { format } from './format.js';
export { cidr, ip, isCanonicalIP, isCIDR, isIP, type CIDR, type IP } from './network.js';
export { isQuantity, quantity, type Quantity } from './quantity.js';
export { matchesRe2 } from './regex.js';
export { isSemver, semver, type Semver } from './semver.js';
export { duration, timestamp, type Duration, type Timestamp } from './time.js';
export { isURL, url, type Url } from './url.js';
