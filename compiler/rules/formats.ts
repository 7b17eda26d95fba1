/** Kubernetes' and Go's formats, in CEL that 1.30 accepts: the server's own `format` library needs 1.32. */
import { duration } from '../api/wrappers/time.js';

const DNS_SUBDOMAIN = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const LABEL_NAME = /[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?/;
const LABEL_VALUE = new RegExp(`^(${LABEL_NAME.source})?$`);
const LABEL_KEY = new RegExp(`^(${DNS_SUBDOMAIN.source.slice(1, -1)}/)?${LABEL_NAME.source}$`);
const MAX_SUBDOMAIN_LENGTH = 253;

/** Whether `name` can name a ConfigMap, a Secret or most other objects. */
export function isDnsSubdomain(name: string): boolean {
  return name.length <= MAX_SUBDOMAIN_LENGTH && DNS_SUBDOMAIN.test(name);
}

export function isLabelKey(key: string): boolean {
  return key.indexOf('/') <= MAX_SUBDOMAIN_LENGTH && LABEL_KEY.test(key);
}

export function isLabelValue(value: string): boolean {
  return LABEL_VALUE.test(value);
}

interface Requirement {
  readonly key: string;
  readonly operator: string;
  readonly values?: readonly string[];
}

function isRequirement({ key, operator, values = [] }: Requirement): boolean {
  const operators = values.length > 0 ? ['In', 'NotIn'] : ['Exists', 'DoesNotExist'];
  return isLabelKey(key) && operators.includes(operator) && values.every(isLabelValue);
}

/** Whether the server would take this as a built-in kind's label selector. */
export function isLabelSelector({
  matchLabels = {},
  matchExpressions = [],
}: {
  readonly matchLabels?: Readonly<Record<string, string>>;
  readonly matchExpressions?: readonly Requirement[];
}): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => isLabelKey(key) && isLabelValue(value)) &&
    matchExpressions.every(isRequirement)
  );
}

const DURATION = /^\+?(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+$/;
/** 2^63 nanoseconds, less a margin for rounding. */
const MAX_SECONDS = 9_223_372_036.85;
const SECONDS_IN: Readonly<Record<string, number>> = { h: 3600, m: 60, s: 1, ms: 1e-3, ns: 1e-9 };

/** The units that the table leaves out are the three spellings of a microsecond. */
const secondsOfPart = (part: string): number =>
  parseFloat(part) * (SECONDS_IN[part.match(/[^0-9.]+/)?.[0] ?? ''] ?? 1e-6);

/** Whether Go's `time.ParseDuration` reads `text` as more than nothing. CEL's `duration()` fails on all else. */
export function isPositiveDuration(text: string): boolean {
  return (
    DURATION.test(text) &&
    (text.match(/[0-9.]+[^0-9.]+/g) ?? []).reduce((sum, part) => sum + secondsOfPart(part), 0) < MAX_SECONDS &&
    duration(text).isGreaterThan(duration('0s'))
  );
}
