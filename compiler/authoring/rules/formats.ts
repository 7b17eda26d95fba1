/** Kubernetes' and Go's formats, in CEL that 1.30 accepts: the server's own `format` library needs 1.32. */
import { decimal, isDecimal } from '../wrappers/decimal.js';
import { duration } from '../wrappers/time.js';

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

/** The length of the unit that ends a part such as `90m`. A microsecond has three spellings. */
function unitSeconds(part: string): number {
  if (part.endsWith('h')) return 3600;
  if (part.endsWith('m')) return 60;
  if (part.endsWith('ms')) return 1e-3;
  if (part.endsWith('ns')) return 1e-9;
  return /[0-9.]s/.test(part) ? 1 : 1e-6;
}

function amountOf(part: string): number {
  const amount = /[0-9.]*/.exec(part)?.[0] ?? '';
  return isDecimal(amount) ? decimal(amount) : 0;
}

/** Whether Go's `time.ParseDuration` reads `text` as more than nothing. CEL's `duration()` fails on all else. */
export function isPositiveDuration(text: string): boolean {
  if (!DURATION.test(text)) return false;
  const parts = text.match(/[0-9.]+[^0-9.]+/g) ?? [];
  const seconds = parts.reduce((sum, part) => sum + amountOf(part) * unitSeconds(part), 0);
  return seconds < MAX_SECONDS && duration(text).isGreaterThan(duration('0s'));
}
